"""The `delegate` calls of a reply, and what the model is told of each."""

from collections.abc import Iterator

from eca.core.children import Assignment, ChildReport, Merge
from eca.core.files import file_names
from eca.core.state import State
from eca.core.text import join_names
from eca.nodes.children.waiting import child_id
from eca.nodes.context import RunContext
from eca.nodes.effects.hook_input import tool_hooks
from eca.nodes.screening.admission import admit
from eca.tools.context import ToolError
from eca.tools.proposals import Delegation
from eca.tools.registry import Effect

MAX_TOGETHER = 20


def calls_to_run_together(state: State, run: RunContext) -> Iterator[Assignment]:
    """The open call, and the later `delegate` calls that need no approval, up to a call that may change something."""
    assert state.task.call
    first = state.task.call.index
    for index in (first, *state.task.pending[: MAX_TOGETHER - 1]):
        call = run.journal.call(index)
        tool = run.tools.get(call.name)
        if tool and tool.effect is Effect.READ:
            continue
        try:
            if not (tool and tool.effect is Effect.DELEGATE) or (
                index != first
                and (admit(call, state, run).needs_approval or tool_hooks("PreToolUse", call, state, run))
            ):
                return
            wanted = tool(run.tool_context(state), call.values)
        except ToolError:
            return  # the model is told when the call's turn comes
        assert isinstance(wanted, Delegation)
        yield Assignment(
            thread=child_id(index, run), position=index, task=wanted.task, agent=wanted.agent, may_write=wanted.write
        )


def describe_delegation(child: ChildReport, merge: Merge, run: RunContext) -> str:
    merged = f"Its changes were merged: {join_names(names, 30)}." if (names := file_names(merge.changes)) else ""
    facts = [
        *child.evidence,
        *(f"Warning: {text}" for text in (*child.warnings, *merge.warnings)),
        merged if merge.ok else merge.text,
    ]
    footer = run.harness.note("child_ended", thread=child.thread, status=child.status)
    return "\n".join(filter(None, [child.answer, f"[{footer}]", *facts]))
