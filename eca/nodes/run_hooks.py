"""The `run_hooks` node: run the hooks of one event, and do what they ask."""

from collections.abc import Iterable
from dataclasses import replace

from eca.config.hooks import find_hooks
from eca.core.events import Notice, Steered
from eca.core.files import file_names
from eca.core.hooks import HeldMessage, Hooks
from eca.core.records import Briefing, Note, Request, Result, Steering
from eca.core.state import Ending, Ruling, State, Status
from eca.core.text import one_line
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.hook_input import check_hooks, hooks_for, tool_hooks
from eca.nodes.effects.hooks import Answer, run_hook
from eca.nodes.screening.admission import admit, ruling_to_run
from eca.nodes.screening.approvals import approval_for_call
from eca.nodes.screening.claims import new_commands, rule_on_check, stop_if_hooked
from eca.permissions.calls import Permission
from eca.tools.context import ToolError

_MAX_STOP_BLOCKS = 8  # in a row


def load_hooks(state: State, run: RunContext) -> None:
    """Give a new task its hooks, and mark those for its message as due."""

    def find() -> Hooks | None:
        hooks = [each for each in find_hooks(run.store.home, run.project).hooks if each.event != "Notification"]
        return Hooks(hooks=hooks) if hooks else None

    if found := run.journal.maybe(Hooks, find):
        state.task.hooks = found.id
        if hooks_for("UserPromptSubmit", state, run) or hooks_for("SessionStart", state, run):
            state.task.hook = "UserPromptSubmit"


def run_hooks(state: State, run: RunContext) -> Report:
    event, state.task.hook = state.task.hook, None
    assert event
    handle = {"UserPromptSubmit": _on_message, "PreToolUse": _before_call, "PostToolUse": _after_call, "Stop": _on_stop}
    answer = handle[event](state, run)
    if answer.context and state.task.hook != "UserPromptSubmit":
        run.journal.write(Note(text=run.harness.note("hook_context", text=answer.context)))
    if answer.ends_task:
        state.task.calls_cancelled = True
        state.task.ending = Ending(
            status=Status.BLOCKED, reason=f"A {event} hook ended the task. {answer.reason}".strip()
        )
    return Report(f"{event}: " + (f"blocked. {one_line(answer.reason)}" if answer.decision == "block" else "go on"))


def _combined(answers: Iterable[Answer]) -> Answer:
    """The strictest decision wins."""
    every = list(answers)
    decision = next((name for name in ("block", "ask", "allow") if any(each.decision == name for each in every)), "")
    reasons = (each.reason for each in every if each.decision == decision and each.reason)
    contexts = (each.context for each in every if each.context)
    return Answer(decision, "\n".join(reasons), "\n".join(contexts), any(each.ends_task for each in every))


def _on_message(state: State, run: RunContext) -> Answer:
    task, journal = state.task, run.journal
    held = next(journal.latest(HeldMessage, task.request), None)
    text = held.text if held else journal.get(task.request, Request).text
    hooks = hooks_for("UserPromptSubmit", state, run)
    answer = _combined(run_hook(hook, {"prompt": text}, state, run) for hook in hooks)
    refusal = f"A hook refused your message, so it was not sent. {answer.reason}".strip()
    if answer.decision == "block" and held:
        run.emit(Notice(type="warning", text=refusal))
    elif answer.decision == "block":
        task.ending, task.hook = Ending(status=Status.BLOCKED, reason=refusal), "UserPromptSubmit"
    elif held:
        journal.write(Steering(text=held.text, through=held.through))
        run.emit(Steered(text=held.text))
    elif len(list(journal.latest(Briefing))) == 1 and not (task.split or task.workflow):
        starting = hooks_for("SessionStart", state, run)
        contexts = [run_hook(hook, {"source": "startup"}, state, run).context for hook in starting]
        answer.context = "\n".join(filter(None, [*contexts, answer.context]))
    return answer


def _before_call(state: State, run: RunContext) -> Answer:
    task = state.task
    assert task.call
    call = run.journal.call(task.call.index)
    if task.claim:
        hooks = check_hooks(new_commands(state, run).values(), call, state, run)
    else:
        hooks = tool_hooks("PreToolUse", call, state, run)
    answer = _combined(run_hook(*each, state, run) for each in hooks)
    try:
        if answer.decision == "block":
            raise ToolError(run.harness.note("hook_refused", reason=answer.reason))
        if task.calls_cancelled:
            raise ToolError(run.harness.note("withdrawn"))
        permission = admit(call, state, run)  # the rules may have changed, if the thread was stopped meanwhile
    except ToolError as refusal:
        task.call.ruling, task.waiting, task.claim = Ruling.REFUSE, None, None
        run.tell_model(state, Result(text=str(refusal), ok=False))
        return answer
    if answer.decision == "ask":
        permission = Permission(False, "", True, f"A hook asks for approval. {answer.reason}".strip(), always_asks=True)
    elif answer.decision == "allow" and not (permission.always_asks or task.objected):
        permission = replace(permission, needs_approval=False)
    if task.claim:
        task.call.ruling = rule_on_check(permission, state, run)
        task.hook = stop_if_hooked(state, run)
        return answer
    tool = run.tool(call.name)
    task.waiting = approval_for_call(call, tool, permission) if permission.needs_approval else None
    task.call.ruling = Ruling.APPROVE if task.waiting else ruling_to_run(tool)
    return answer


def _after_call(state: State, run: RunContext) -> Answer:
    assert state.task.call
    state.task.call.ruling = Ruling.DONE
    result = next(run.journal.latest(Result))
    response = {"tool_response": {"success": result.ok, "stdout": result.text, "stderr": ""}}
    edited = tuple(name for name in file_names(result.changes) if name in result.seen)
    hooks = tool_hooks("PostToolUse", run.open_call(state), state, run)
    answer = _combined(run_hook(hook, given | response, state, run, edited) for hook, given in hooks)
    answer.context = "\n".join(filter(None, [answer.reason if answer.decision == "block" else "", answer.context]))
    return answer


def _on_stop(state: State, run: RunContext) -> Answer:
    """Run the Stop hooks. They run before the check, so that the check covers what they change."""
    task = state.task
    assert task.claim
    given = {"stop_hook_active": task.stop_blocks > 0, "last_assistant_message": task.claim.summary}
    answer = _combined(run_hook(hook, given, state, run) for hook in hooks_for("Stop", state, run))
    if answer.decision != "block" or answer.ends_task:
        task.stop_blocks = 0
    elif task.stop_blocks >= _MAX_STOP_BLOCKS:
        reason = f"A Stop hook still objects after {_MAX_STOP_BLOCKS} tries. {answer.reason}"
        task.ending = Ending(status=Status.BLOCKED, reason=reason.strip())
    else:
        task.stop_blocks += 1
        task.claim = task.waiting = None
        objection = run.harness.note("hook_objects", reason=answer.reason)
        run.tell_model(state, Result(text=objection, ok=False, source="gate"))
        run.emit(Notice(text=f"Not finished: a Stop hook objects. {one_line(answer.reason, 200)}".strip()))
        if task.call:
            task.call.ruling = Ruling.REFUSE
    return Answer(answer.decision, answer.reason, ends_task=answer.ends_task)
