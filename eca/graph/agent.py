"""The agent's graph. After a node, the first edge whose condition holds is taken. Conditions read only the state."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from eca.core.state import Ruling, State
from eca.graph.definition import Condition, Edge, Graph

if TYPE_CHECKING:
    from eca.nodes.context import Node


def _ruling_is(*rulings: Ruling) -> Condition:
    return lambda state: state.task.call and state.task.call.ruling in rulings


def _has_run_subagent(state: State) -> bool:
    call = state.task.call
    return call is not None and call.ruling is Ruling.DELEGATE and call.index in state.task.delegated


def _has_check_to_run(state: State) -> bool:
    return state.needs_check and bool(state.task.check)


_ENDED = Edge("finish", "the task has ended", lambda state: state.task.ending)
_CALLS = Edge("screen", "a call is pending", lambda state: state.task.pending)
_ANSWERED = Edge("quality_gate", "the model says it is done", lambda state: state.task.claim)
_CHECK = Edge("verify", "there is a check to run", _has_check_to_run)
_PROVE = Edge("prove", "there is a change to prove", lambda state: state.needs_proof)
_DELEGATE = Edge("run_children", "the call is for a subagent", _ruling_is(Ruling.DELEGATE))
_REVIEW = Edge("review", "a review is due", lambda state: state.task.review == "due")
_OVERFLOWED = Edge("compact", "the request overflowed", lambda state: state.task.needs_compaction)
_UNUSABLE = Edge("recall", "the reply was unusable")
_HOOKS = Edge("run_hooks", "hooks are due", lambda state: state.task.hook)
_BY_RULING = (
    Edge("run_tool", "the call is allowed", _ruling_is(Ruling.RUN)),
    Edge("merge", "its subagent has run", _has_run_subagent),
    _DELEGATE,
    Edge("approve_tool", "the call needs approval", _ruling_is(Ruling.APPROVE)),
    Edge("confirm_phase", "a plan is proposed", _ruling_is(Ruling.PROPOSE)),
    Edge("ask_user", "the model has a question", _ruling_is(Ruling.ASK)),
    Edge("recover", "the call only repeats", _ruling_is(Ruling.REPEAT)),
    _CHECK,
    _PROVE,
    _ANSWERED,
)

_EDGES: dict[str | None, tuple[Edge, ...]] = {
    None: (Edge("recall", "there is a task"),),
    "recall": (
        _ENDED,
        _HOOKS,
        Edge("run_children", "the task is split", lambda state: state.task.split),
        Edge("compact", "the request would not fit", lambda state: state.task.needs_compaction),
        Edge("act", "work is under way", lambda state: state.task.acting),
        Edge("plan", "nothing is approved or changed yet"),
    ),
    "plan": (_CALLS, _HOOKS, _CHECK, _PROVE, _ANSWERED, _OVERFLOWED, _UNUSABLE),
    "act": (_CALLS, _HOOKS, _CHECK, _PROVE, _ANSWERED, _OVERFLOWED, _UNUSABLE),
    "screen": (_HOOKS, *_BY_RULING, Edge("record", "the call is refused")),
    "run_hooks": (
        Edge("record", "the call has its result", _ruling_is(Ruling.REFUSE, Ruling.DONE)),
        _ENDED,
        Edge("run_hooks", "more hooks are due", lambda state: state.task.hook),
        *_BY_RULING,
        Edge("recall", "the model is to go on"),
    ),
    "approve_tool": (
        Edge("run_tool", "the call is approved", _ruling_is(Ruling.RUN)),
        _DELEGATE,
        Edge("verify", "the check is approved", _has_check_to_run),
        _PROVE,
        _ANSWERED,
        Edge("record", "the call is rejected"),
    ),
    "confirm_phase": (Edge("record", "the phase is decided"),),
    "ask_user": (Edge("record", "the person has answered"),),
    "run_tool": (
        _HOOKS,
        Edge("record", "there is a result"),
    ),
    "run_children": (
        Edge("rank", "the attempts have ended", lambda state: state.task.split and state.task.split.attempts),
        Edge("merge", "the children have ended"),
    ),
    "rank": (_REVIEW, Edge("merge", "the attempts are ranked")),
    "review": (
        Edge("merge", "the reviewer has chosen", lambda state: state.task.split),
        Edge("quality_gate", "the reviewer has answered"),
    ),
    "merge": (
        _ENDED,
        Edge("merge", "there is another item", lambda state: state.task.split),
        Edge("record", "the subagent's work is taken"),
    ),
    "record": (
        Edge("confirm_phase", "the next phase is due", lambda state: state.task.waiting),
        _CALLS,
        Edge("recall", "every call is answered"),
    ),
    "recover": (
        _ENDED,
        Edge("ask_user", "telling the model did not help", lambda state: state.task.waiting),
        Edge("record", "the model is told"),
    ),
    "compact": (Edge("recall", "the request fits"),),
    "verify": (_PROVE, Edge("quality_gate", "the check has run")),
    "prove": (Edge("quality_gate", "the proof is worked out"),),
    "quality_gate": (
        _ENDED,
        _REVIEW,
        Edge("verify", "files changed after the check", lambda state: state.task.claim),
        Edge("record", "there is more to do"),
    ),
    "finish": (Edge(None, "the outcome is written"),),
}


def _load_nodes() -> Mapping[str, "Node"]:
    from eca.graph.agent_nodes import NODES

    return NODES


AGENT = Graph(_EDGES, frozenset({"approve_tool", "confirm_phase", "ask_user", "run_children", "review"}), _load_nodes)
