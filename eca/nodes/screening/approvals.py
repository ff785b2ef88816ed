"""What a person is shown when they are asked to approve something."""

import difflib
import json
from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from eca.core.records import Call
from eca.core.state import Phase, Waiting
from eca.permissions.calls import Permission, paths_in
from eca.tools.registry import Tool


def about_phase(phases: Sequence[Phase]) -> Waiting:
    first, *later = phases
    detail = [f"- {todo}" for todo in first.todos]
    for phase in later:
        detail += [f"Then: {phase.title}", *(f"- {todo}" for todo in phase.todos)]
    return Waiting(kind="phase", prompt=f'Start the phase "{first.title}"?', detail="\n".join(detail))


def about_check(command: str, permission: Permission) -> Waiting:
    return Waiting(
        kind="tool", prompt=f"Run `{command}` as the check?", reason=permission.reason, rules=permission.rules
    )


def about_call(call: Call, tool: Tool, permission: Permission) -> Waiting:
    """Nothing is shortened here: what is approved is what was shown."""
    values = tool.decoded(call.values)
    if tool.asks:
        prompt, detail = f"Allow {call.name}?", json.dumps(values, indent=2, ensure_ascii=False) if values else ""
    elif "command" in values:
        prompt, detail = f"Run `{values['command']}`?", ""
    elif "code" in values:
        prompt, detail = f"Run this {values.get('language')} code?", str(values["code"])
    else:
        prompt, detail = (
            f"Allow {call.name} on {', '.join(dict.fromkeys(paths_in(values)))}?",
            "\n".join(_preview(values)),
        )
    return Waiting(kind="tool", prompt=prompt, reason=permission.reason, detail=detail, rules=permission.rules)


def _preview(values: JsonValue) -> Iterator[str]:
    """The change as the arguments give it. No file is opened, since that may be the very thing to approve."""
    if not isinstance(values, dict):
        return
    edits = values.get("edits")
    for each in edits if isinstance(edits, list) else ():
        yield from _preview(each)
    old, new = str(values.get("old_string", "")), str(values.get("new_string", values.get("content", "")))
    path = str(values.get("path"))
    yield from difflib.unified_diff(old.splitlines(), new.splitlines(), path, path, lineterm="")
