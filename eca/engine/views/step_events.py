"""Rebuilds the main events of a stored step, so that a front end can show a run that another process makes."""

from collections.abc import Iterator

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.core import events
from eca.core.records import Check, Reply, Request, Result, Steering, Verdict, id_of
from eca.workspace.diffs import patch_excerpt


def events_of(step: Step, store: Store) -> Iterator[events.Event]:
    """Yield the step's messages, calls and checks. A workflow's step yields only its summary."""
    state = step.state
    if step.is_workflow:
        yield events.Notice(text=f"{step.node}: {step.summary}" if step.node else step.summary)
    elif step.node == "screen" and state.task.call and isinstance(reply := store.log.nearest(state.head, Reply), Reply):
        call = reply.calls[state.task.call.index]
        yield events.CallStarted(tool=call.name, subject=call.subject, arguments=call.values)
    for record in store.log.get_many([id_of(ref) for ref in step.evidence]).values():
        match step.agent_node, record:
            case None | "recall", Request() if step.agent_next == "recall" or isinstance(record, Steering):
                yield events.Steered(text=record.typed or record.text)
            case "plan" | "act", Reply(fault=None) if record.text:
                yield events.Delta(type="text", text=record.text)
            case "record", Result():
                yield from _result_events(record, store)
            case "quality_gate", Verdict(accepted=False) if step.agent_next == "record":
                yield events.Notice(text=f"Not finished: {record.reason}.")
            case "verify", Check():
                yield events.CheckStarted(command=record.command)
                yield events.Delta(type="output", text=record.text)
                yield events.CheckEnded(ref=record.ref, **record.model_dump())


def _result_events(result: Result, store: Store) -> Iterator[events.Event]:
    reply = store.log.nearest(result.id, Reply)
    assert isinstance(reply, Reply)
    if result.command:
        yield events.Delta(type="output", text=result.text)
    diff = patch_excerpt(result.changes, store.blobs)
    fields = result.model_dump(include={"ok", "source", "text", "command"})
    tool = reply.calls[result.call].name
    yield events.CallEnded(tool=tool, ref=result.ref, diff=diff, **fields)
    if result.todos is not None:
        yield events.TodosChanged(todos=result.todos)
