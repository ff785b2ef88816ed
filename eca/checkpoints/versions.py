"""Upgrading a stored state to the present graph's version.

A state is stored with every field, so a changed default does not change its meaning. To add, remove or rename a
field or a node, append a function to `UPGRADES`. Each is a pure function of plain JSON, and never changes once
released.
"""

from collections.abc import Callable
from typing import Any

Values = dict[str, Any]


def _spell_out_defaults(state: Values) -> Values:
    """Version 1 left out each field that had its default value."""
    task = {
        **dict.fromkeys(("agent", "check"), ""),
        **dict.fromkeys(("briefed", "acting", "unwatched", "withdrawn", "objected", "must_check", "crowded"), False),
        **dict.fromkeys(("changed", "steps", "repairs", "todo_refusals", "bad_replies"), 0),
        **dict.fromkeys(("call", "waiting", "phase", "claim", "checked", "ending")),
        **{name: [] for name in ("pending", "phases_left", "reminded", "loops")},
        "first_todo": 1,
        "usage": {},
        **state["task"],
    }
    parts: dict[str, Values] = {
        "usage": {"input_tokens": 0, "cached_tokens": 0, "output_tokens": 0, "cost": None, "estimated": False},
        "call": {"reads_only": False, "repetition": None},
        "waiting": {"options": [], "reason": "", "detail": "", "rules": [], "step": None},
        "claim": {"evidence": "", "command": "", "unverified_reason": "", "blocked_reason": ""},
        "ending": {"reason": ""},
    }
    return {
        **dict.fromkeys(("after", "snapshot", "persona", "equipment")),
        "agent": "",
        "orders": "",
        "former_workspaces": [],
        "windows": {},
        **state,
        "todos": [{"status": "pending"} | todo for todo in state.get("todos", [])],
        "task": task | {name: defaults | task[name] for name, defaults in parts.items() if task[name] is not None},
    }


# The first takes version 1 to 2, the second 2 to 3, and so on.
UPGRADES: tuple[Callable[[Values], Values], ...] = (_spell_out_defaults,)
GRAPH_VERSION = len(UPGRADES) + 1


def upgraded(state: Values) -> Values:
    for upgrade in UPGRADES[state["version"] - 1 :]:
        state = upgrade(state) | {"version": state["version"] + 1}
    return state
