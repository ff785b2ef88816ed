"""Builds what a person is shown when they are asked to approve a phase, a check or a call."""

import difflib
import json
from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from eca.core.records import Call
from eca.core.state import Phase, ProofMode, Waiting
from eca.permissions.calls import Permission, paths_in
from eca.tools.registry import Effect, Tool

_RUNS_ON = "It runs in the background, also after the task, until it is stopped."
_RUNS_AGAIN = "It runs twice or more: here, and then in a copy of the project, to compare without the change."


def approval_for_phase(phases: Sequence[Phase]) -> Waiting:
    first, *later = phases
    detail = [f"- {todo}" for todo in first.todos]
    for phase in later:
        detail += [f"Then: {phase.title}", *(f"- {todo}" for todo in phase.todos)]
    return Waiting(kind="phase", prompt=f'Start the phase "{first.title}"?', detail="\n".join(detail))


def approval_for_check(check: str | None, tests: str | None, permission: Permission, proof: ProofMode) -> Waiting:
    roles = {"the check": check, "the wider tests": tests}
    wanted = " and ".join(f"`{command}` as {role}" for role, command in roles.items() if command)
    detail = "" if proof == "off" else _RUNS_AGAIN
    return _waiting(f"Run {wanted}?", detail, permission).model_copy(update={"command": check or ""})


def approval_for_call(call: Call, tool: Tool, permission: Permission) -> Waiting:
    """Build the approval request for a call. Nothing is shortened, so the person sees all that they approve."""
    values = tool.decoded(call.values)
    if tool.effect is Effect.FETCH:
        prompt, detail = f"Fetch {values['url']}?", ""
    elif tool.approval_reason or not (values.keys() & {"command", "code"} or any(paths_in(values))):
        prompt, detail = f"Allow {call.name}?", json.dumps(values, indent=2, ensure_ascii=False) if values else ""
    elif "command" in values:
        prompt, detail = f"Run `{values['command']}`?", _RUNS_ON if values.get("background") else ""
    elif "code" in values:
        prompt, detail = f"Run this {values.get('language')} code?", str(values["code"])
    else:
        prompt = f"Allow {call.name} on {', '.join(dict.fromkeys(paths_in(values)))}?"
        detail = "\n".join(_preview(values))
    command = values.get("command") if call.name == "bash" else ""
    return _waiting(prompt, detail, permission).model_copy(update={"command": str(command)})


def _waiting(prompt: str, detail: str, permission: Permission) -> Waiting:
    reason, rules, always_asks = permission.reason, permission.rules, permission.always_asks
    return Waiting(kind="tool", prompt=prompt, reason=reason, detail=detail, rules=rules, always_asks=always_asks)


def _preview(values: JsonValue) -> Iterator[str]:
    """Yield a diff made from the call's arguments alone, since reading the file may be what needs approval."""
    if not isinstance(values, dict):
        return
    edits = values.get("edits")
    for each in edits if isinstance(edits, list) else ():
        yield from _preview(each)
    old, new = str(values.get("old_string", "")), str(values.get("new_string", values.get("content", "")))
    path = str(values.get("path"))
    yield from difflib.unified_diff(old.splitlines(), new.splitlines(), path, path, lineterm="")
