"""LangGraph's SQLite saver, writing each checkpoint in one transaction with our own step."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver

from eca.core.database import Database
from eca.core.faults import fault_point


class Saver(SqliteSaver):
    def __init__(self, database: Database, saving: Callable[[str], AbstractContextManager[None]]) -> None:
        """`saving` is entered with each checkpoint's id, around its write."""
        # The default serializer can run callables that it finds in the database.
        super().__init__(database.driver, serde=JsonPlusSerializer(allowed_msgpack_modules=None))
        self._saving = saving
        self.setup()

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        fault_point("checkpoint.before")
        with self._saving(checkpoint["id"]):
            saved = super().put(config, checkpoint, metadata, new_versions)
        fault_point("checkpoint.after")
        return saved

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        """Keep no half-finished step: the journal already makes a node safe to run again."""

    def get_next_version(self, current: Any, channel: None) -> Any:
        """Plain integers, which halve the size of a checkpoint."""
        return (current or 0) + 1
