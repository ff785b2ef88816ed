"""Upgrading a stored state to the current graph version.

A stored state leaves out only the values in `_USUAL`, so changing a default does not change what it means. To add,
remove or rename a field or a node, append a function to `UPGRADES`. Each is a pure function of plain JSON, and must
never change once released.
"""

from collections.abc import Callable
from typing import Any

Values = dict[str, Any]


def _fill_in_defaults(state: Values) -> Values:
    """Upgrade from version 1, which did not store the fields that had their default value."""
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


def _add_proof(state: Values) -> Values:
    """Version 3 has the `prove` node. A task that began before it goes on without a proof."""
    task = state["task"] | {"proof": "off", "proved": None, "tests": "", "check_failed": False}
    return state | {"task": task | {"claim": task["claim"] and task["claim"] | {"tests": ""}}}


def _add_children(state: Values) -> Values:
    """Version 4 has child threads."""
    return state | {"task": state["task"] | {"delegated": [], "split": None, "review": "none"}}


def _add_workflows(state: Values) -> Values:
    """Version 5 has workflows, hooks, changed commands and a budget of time, and counts tokens written to a cache."""
    usage = state["task"]["usage"] | {"cache_write_tokens": 0}
    hooks = {"hooks": None, "hook": None, "stop_blocks": 0}
    call = state["task"]["call"] and state["task"]["call"] | {"command": ""}
    return state | {"task": state["task"] | hooks | {"workflow": None, "seconds": 0, "usage": usage, "call": call}}


# The first function upgrades version 1 to 2, the second 2 to 3, and so on.
UPGRADES: tuple[Callable[[Values], Values], ...] = (_fill_in_defaults, _add_proof, _add_children, _add_workflows)
GRAPH_VERSION = len(UPGRADES) + 1


# From version 5 on, these values are left out of a stored state. Like the upgrades, they must never change.
_USUAL: Values = {"agent": "", "persona": None, "equipment": None, "former_workspaces": [], "windows": {}, "todos": []}
_USUAL_TASK: Values = {
    **dict.fromkeys(("agent", "check", "tests"), ""),
    **dict.fromkeys(("unwatched", "withdrawn", "objected", "must_check", "check_failed", "crowded"), False),
    **dict.fromkeys(("changed", "seconds", "stop_blocks", "repairs", "todo_refusals", "bad_replies"), 0),
    **dict.fromkeys(
        ("call", "waiting", "split", "workflow", "hooks", "hook", "phase", "claim", "checked", "proved", "ending")
    ),
    **{name: [] for name in ("pending", "delegated", "phases_left", "reminded", "loops")},
    "first_todo": 1,
    "briefed": True,
    "acting": True,
    "review": "none",
    "proof": "report",
}
_USUAL_USAGE: Values = {"cached_tokens": 0, "cache_write_tokens": 0, "cost": None, "estimated": False}


def shortened(state: Values) -> Values:
    def unusual(values: Values, usual: Values) -> Values:
        return {name: value for name, value in values.items() if name not in usual or usual[name] != value}

    task = unusual(state["task"], _USUAL_TASK) | {"usage": unusual(state["task"]["usage"], _USUAL_USAGE)}
    return unusual(state, _USUAL) | {"task": task}


def upgraded(state: Values) -> Values:
    if state["version"] >= 5:
        task = _USUAL_TASK | state["task"] | {"usage": _USUAL_USAGE | state["task"]["usage"]}
        state = _USUAL | state | {"task": task}
    for upgrade in UPGRADES[state["version"] - 1 :]:
        state = upgrade(state) | {"version": state["version"] + 1}
    return state
