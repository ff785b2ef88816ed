"""Runs one hook exactly once, and reads its answer."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eca.config.trust import Trust
from eca.core.events import Notice
from eca.core.files import file_names
from eca.core.hooks import GUARDING_EVENTS, ChangedHook, Hook, HookRun
from eca.core.state import State
from eca.core.text import head_and_tail, join_names, one_line, valid_unicode
from eca.nodes.context import RunContext
from eca.nodes.effects.commands import run_command
from eca.nodes.effects.hook_input import Input, common_input
from eca.nodes.effects.outputs import apply_to_state
from eca.tools.proposals import Command

_BLOCKING_EXIT_CODE = 2
_MAX_TEXT_CHARS = 10_000


@dataclass
class Answer:
    """What a hook asks for."""

    decision: str = ""  # allow, ask or block
    reason: str = ""
    context: str = ""  # for the model
    ends_task: bool = False


def run_hook(hook: Hook, given: Input, state: State, run: RunContext, files: tuple[str, ...] = ()) -> Answer:
    """Run a hook with `given` on its stdin. `files` are those that the tool call before it changed."""
    name = f"The {hook.event} hook `{one_line(hook.command, 60)}`"
    if run.journal.maybe(ChangedHook, lambda: _find_change(hook, run)):
        reason = f"{name} did not run, since it or a script has changed. Read the change, and run `eca trust`."
        run.emit(Notice(type="warning", text=reason))
        return Answer({"PreToolUse": "ask", "UserPromptSubmit": "block"}.get(hook.event, ""), reason)
    stdin = json.dumps(common_input(hook, run) | given, ensure_ascii=False)
    variables = hook.variables(run.thread.project, run.seen_workspace)
    command = Command(hook.command, hook.seconds, variables=variables, keeps_stdout=True, stdin=valid_unicode(stdin))
    while True:  # one that Ctrl-C stopped has not answered, so it runs again
        ran = run_command(command, HookRun(text="", event=hook.event, files=files), state, run)
        apply_to_state(ran, state, run)
        if ran.ending != "stopped":
            break
    answer = _answer(ran, given, run)
    if ran.ending == "unknown" and hook.event in GUARDING_EVENTS:
        return Answer("block", "The hook was interrupted before it answered. Send this again.")
    if not (ran.ok or answer.decision):
        run.emit(Notice(type="warning", text=f"{name} failed ({ran.outcome}). {one_line(ran.stderr, 300)}".strip()))
    if changed := file_names(ran.changes):
        run.emit(Notice(text=f"{name} changed {join_names(changed)}."))
        answer.context = f"{answer.context}\n{run.harness.note('hook_changed', files=join_names(changed))}".strip()
    return answer


def _find_change(hook: Hook, run: RunContext) -> ChangedHook | None:
    """A call, such as `git checkout`, may have changed the scripts since the task began."""
    if not hook.project or run.journal.is_behind():
        return None
    folder = hook.folder(run.thread.project, run.workspace)
    is_unchanged = hook.is_trusted and Trust(run.store.home, Path(hook.project)).covers_scripts(folder)
    return None if is_unchanged else ChangedHook()


def _answer(ran: HookRun, given: Input, run: RunContext) -> Answer:
    if ran.exit_code == _BLOCKING_EXIT_CODE:
        return Answer("block", _text(ran.stderr))
    said = _json_object(ran.stdout) if ran.ok else None
    if said is None:
        return Answer(context=_text(ran.stdout) if ran.ok and ran.event in ("SessionStart", "UserPromptSubmit") else "")
    if message := _text(said.get("systemMessage")):
        run.emit(Notice(type="warning", text=message))
    if said.get("continue") is False:
        return Answer("block", _text(said.get("stopReason")), ends_task=True)
    specific = inner if isinstance(inner := said.get("hookSpecificOutput"), dict) else {}
    decision = str(specific.get("permissionDecision") or said.get("decision") or "").lower()
    decision = {"deny": "block", "approve": "allow"}.get(decision, decision)
    reason = _text(specific.get("permissionDecisionReason") or said.get("reason"))
    wanted, original = specific.get("updatedInput"), given.get("tool_input", {})
    changes_input = isinstance(wanted, dict) and any(original.get(key, value) != value for key, value in wanted.items())
    if changes_input and decision != "block":
        return Answer("block", run.harness.note("hook_wants_input", input=_text(json.dumps(wanted))))
    return Answer(decision, reason, _text(specific.get("additionalContext")))


def _json_object(text: str) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        return value if isinstance(value := json.loads(text), dict) else None
    return None


def _text(value: object) -> str:
    return head_and_tail(valid_unicode(str(value or "")).strip(), _MAX_TEXT_CHARS)
