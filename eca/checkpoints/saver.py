"""LangGraph's checkpointer over the `step` table. A step is a checkpoint, so nothing is stored twice."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    PendingWrite,
)

from eca.checkpoints.steps import Step, Steps
from eca.core.errors import UsageError
from eca.core.state import State

_CHECKPOINT_FORMAT = 4  # LangGraph's format version, in which the channel `branch:to:NODE` names the next node


class StepSaver(BaseCheckpointSaver[int]):
    """The checkpoints of one thread."""

    def __init__(
        self,
        steps: Steps,
        head: Callable[[], Step],
        save: Callable[[str, State], None],
        pending_writes: Callable[[Step], list[PendingWrite]] = lambda step: [],
    ) -> None:
        """`save` is called with a checkpoint's id and state, to store the step that a node has just finished."""
        super().__init__()
        self._steps, self._head, self._save, self._pending_writes = steps, head, save, pending_writes

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple:
        head = self._head_for(config)
        wanted = config["configurable"].get("checkpoint_id")
        step = self._steps.find(head.thread, wanted) if wanted and wanted != head.id else head
        return self._checkpoint(head.thread, step, self._steps.parent_of(step))

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        """The steps of the current branch, newest first."""
        head = self._head_for(config) if config else self._head()
        wanted = (config or {}).get("configurable", {}).get("checkpoint_id")
        if config and wanted:
            return iter([self.get_tuple(config)])
        tip = self._steps.find(head.thread, before["configurable"]["checkpoint_id"]) if before else head
        steps = self._steps.branch(tip)[: -1 if before else None]
        pairs = reversed([*zip(steps, [None, *steps], strict=False)])
        found = (self._checkpoint(head.thread, step, parent) for step, parent in pairs)
        return islice((each for each in found if (filter or {}).items() <= each.metadata.items()), limit)

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        if metadata["source"] != "loop":
            raise UsageError(
                "Only a thread's own nodes can change its state. To give it a task, use `eca.start`. "
                "To continue from an earlier step, use `eca.fork` or `eca.rewind`."
            )
        self._save(checkpoint["id"], State.model_validate(checkpoint["channel_values"]))
        return _config(config["configurable"]["thread_id"], checkpoint["id"])

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        """Store nothing. The journal already holds an unfinished node's work and the user's answers."""

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple:
        return await asyncio.to_thread(self.get_tuple, config)

    async def alist(self, config: RunnableConfig | None, **options: Any) -> AsyncIterator[CheckpointTuple]:
        for each in await asyncio.to_thread(lambda: [*self.list(config, **options)]):
            yield each

    async def aput(self, *arguments: Any, **options: Any) -> RunnableConfig:
        return await asyncio.to_thread(self.put, *arguments, **options)

    async def aput_writes(self, *arguments: Any, **options: Any) -> None:
        """Store nothing, as `put_writes` does."""

    def _head_for(self, config: RunnableConfig) -> Step:
        head, thread = self._head(), config["configurable"]["thread_id"]
        if thread != head.thread:
            raise UsageError(f"This graph is bound to thread {head.thread}, not {thread}. Pass that as `thread_id`.")
        return head

    def _checkpoint(self, thread: str, step: Step, parent: Step | None) -> CheckpointTuple:
        values = dict(step.state) | ({f"branch:to:{step.next}": None} if step.next else {})
        checkpoint = Checkpoint(
            v=_CHECKPOINT_FORMAT,
            id=step.id,
            ts=datetime.fromtimestamp(step.at, UTC).isoformat(),
            channel_values=values,
            channel_versions=dict.fromkeys(values, 1),
            versions_seen={},
            updated_channels=None,
        )
        metadata = CheckpointMetadata(source="loop" if step.node else "update", step=step.number, parents={})
        parent_config = _config(thread, parent.id) if parent else None
        return CheckpointTuple(
            _config(thread, step.id), checkpoint, metadata, parent_config, self._pending_writes(step)
        )


def _config(thread: str, checkpoint: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread, "checkpoint_ns": "", "checkpoint_id": checkpoint}}
