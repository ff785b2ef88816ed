"""eca as a node of another program's LangGraph graph."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import methodcaller
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.types import interrupt

from eca.core.errors import EcaError
from eca.core.events import Stopped
from eca.core.files import digest
from eca.core.records import Decision
from eca.core.state import Status
from eca.engine.engine import Engine
from eca.engine.session import Action

_NO_TASK = "00000000-0000-0000-0000-000000000000"  # LangGraph stores a `Command(resume=...)` under this task id


@dataclass(frozen=True)
class TaskNode:
    engine: Engine
    run: Callable[[str, int | None, Action], Stopped]  # takes a thread, the step being answered, and the action
    task: str | Callable[[Any], str]
    output: str

    def visit(self, state: Any, config: RunnableConfig) -> dict[str, Any]:
        thread = _thread_for(config)
        if self.engine.store.threads.find(thread):
            result = self.run(thread, None, methodcaller("resume"))
        else:
            text = self.task if isinstance(self.task, str) else self.task(state)
            result = self.run(thread, None, methodcaller("start", text))

        asked = 0
        while waiting := result.status is Status.WAITING and result.waiting:
            # LangGraph reruns a node from the start, and replays the earlier answers in order. Skip those answers.
            payload = {"thread": thread, **waiting.model_dump(mode="json")}
            for _ in range(asked, self.engine.count_waits(thread)):
                answer, asked = interrupt(payload), asked + 1
                _forget_resume_value(config)
            result = self.run(
                waiting.thread or thread, waiting.step, methodcaller("respond", Decision.from_answer(answer, waiting))
            )

        if result.status in (Status.ERROR, Status.INTERRUPTED):
            raise EcaError(
                " ".join([f"Thread {thread} stopped. It will continue when this node runs again.", *result.warnings])
            )
        return {self.output: result.model_dump(mode="json")}


def _thread_for(config: RunnableConfig) -> str:
    """Derive a thread id that is unique to this visit of the node, and stays the same after a restart.

    The checkpoint namespace ends in LangGraph's task id, which has both properties.
    """
    host = config["configurable"]
    return "node-" + digest(f"{host.get('thread_id')} {host['checkpoint_ns']}".encode())[:12]


def _forget_resume_value(config: RunnableConfig) -> None:
    """Clear the resume value that LangGraph has stored.

    Otherwise `invoke(None)` would give the last answer to the node's next interrupt, and so approve something that
    nobody has seen.
    """
    host = config["configurable"]
    root = {"thread_id": host["thread_id"], "checkpoint_ns": "", "checkpoint_id": host["checkpoint_map"][""]}
    host["__pregel_checkpointer"].put_writes({"configurable": root}, [("__resume__", None)], _NO_TASK)
