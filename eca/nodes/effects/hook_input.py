"""Which hooks are due, and what each gets on its stdin. The names are Claude Code's."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from eca.config.tool_rules import CLAUDE_NAMES
from eca.core.hooks import Hook, Hooks
from eca.core.records import Call
from eca.core.state import Mode, State
from eca.nodes.context import RunContext
from eca.nodes.screening.subjects import subject_of
from eca.tools.catalogue import TOOLS
from eca.tools.context import ToolError
from eca.tools.proposals import Command
from eca.tools.registry import Effect, Tool

Input = dict[str, Any]

_ARGUMENT_NAMES = {"task": "prompt", "agent": "subagent_type", "include": "glob"}
_OLDER_NAMES = {"Agent": ["Task"], "Edit": ["MultiEdit"]}  # which a matcher may still use


def hooks_for(event: str, state: State, run: RunContext) -> list[Hook]:
    """A subagent or a reviewer has only the hooks for tools."""
    is_helper = run.options.role is not None and not run.options.role.is_checked
    if state.task.hooks is None or (is_helper and not event.endswith("ToolUse")):
        return []
    return [each for each in run.journal.get(state.task.hooks, Hooks).hooks if each.event == event]


def tool_hooks(event: str, call: Call, state: State, run: RunContext) -> list[tuple[Hook, Input]]:
    """Each hook that matches the call, with its input. A patch counts as one call for each of its edits."""
    hooks = [each for each in hooks_for(event, state, run) if not each.condition or _meets(each, call, state, run)]
    uses = list(_as_claude_calls(call, state, run)) if hooks else []
    if event == "PostToolUse":  # a formatter needs to run only once for each file
        uses = list({values.get("file_path"): (name, values) for name, values in uses}.values())
    return [
        (hook, {"tool_name": name, "tool_input": values, "tool_use_id": call.id})
        for name, values in uses
        for hook in hooks
        if hook.matches(name, call.name, *_OLDER_NAMES.get(name, []))
    ]


def check_hooks(scripts: Iterable[str], call: Call, state: State, run: RunContext) -> list[tuple[Hook, Input]]:
    """Like `tool_hooks`, for the commands that the model names as its check."""
    as_calls = (Call(id=call.id, name="bash", arguments=json.dumps({"command": each})) for each in scripts)
    return [found for each in as_calls for found in tool_hooks("PreToolUse", each, state, run)]


def common_input(hook: Hook, run: RunContext) -> Input:
    mode = "plan" if run.options.mode is not Mode.CODE else "bypassPermissions" if run.options.yes else "acceptEdits"
    return {
        "session_id": run.thread.id,
        "cwd": str(run.seen_workspace),
        "hook_event_name": hook.event,
        "permission_mode": mode,
    }


def _tool(call: Call, run: RunContext) -> Tool:
    """An agent that is not offered `bash` can still name a check."""
    return TOOLS["bash"] if call.name == "bash" else run.tool(call.name)


def _meets(hook: Hook, call: Call, state: State, run: RunContext) -> bool:
    with suppress(ToolError):
        return bool(subject_of(call, _tool(call, run), run.tool_context(state)).restricted_by([hook.condition]))
    return False


def _as_claude_calls(call: Call, state: State, run: RunContext) -> Iterator[tuple[str, Input]]:
    tool, name = _tool(call, run), CLAUDE_NAMES.get(call.name, call.name)
    values: Input = tool.decoded(call.values)
    if tool.effect is Effect.COMMAND:
        command = tool(run.tool_context(state), call.values)
        assert isinstance(command, Command)
        yield name, {"command": command.script, "run_in_background": bool(command.background)}
    elif name in ("Read", "Write", "Edit"):
        for each in values.get("edits", [values]):
            context = run.tool_context(state)
            path = str(run.seen_workspace / context.name(context.resolve(str(each["path"]))))
            fields = {"file_path": path} | {key: value for key, value in each.items() if key != "path"}
            if name == "Edit" and not fields.get("old_string"):  # the edit creates a file
                yield "Write", {"file_path": path, "content": each["new_string"]}
            else:
                yield name, fields
    else:
        renamed = _ARGUMENT_NAMES if call.name in CLAUDE_NAMES else {}
        yield name, {renamed.get(key, key): value for key, value in values.items()}
