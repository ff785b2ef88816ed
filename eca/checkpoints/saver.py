"""LangGraph's savers, writing each checkpoint in one transaction with our own step."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver

from eca.core.database import Database
from eca.core.faults import fault_point

Saving = Callable[[str], AbstractContextManager[None]]


class WithOurStep(BaseCheckpointSaver[Any]):
    def __init__(self, database: Database, saving: Saving) -> None:
        # The default serializer can run callables that it finds in the database.
        super().__init__(database.driver, serde=JsonPlusSerializer(allowed_msgpack_modules=None))  # type: ignore[misc]
        self._database, self._saving = database, saving

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        with self._database.using():
            return super().get_tuple(config)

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


class _Sqlite(WithOurStep, SqliteSaver):
    pass


def open_saver(database: Database, saving: Saving) -> WithOurStep:
    """`saving` is entered with each checkpoint's id, around its write."""
    with database.using():
        if database.dialect == "sqlite":
            (saver := _Sqlite(database, saving)).setup()
            return saver
        return _open_postgres(database, saving)


def _open_postgres(database: Database, saving: Saving) -> WithOurStep:
    from langgraph.checkpoint.postgres import PostgresSaver

    class _Postgres(WithOurStep, PostgresSaver):
        pass

    saver, execute = _Postgres(database, saving), database.driver.execute
    has_tables = execute("SELECT to_regclass('checkpoint_migrations')").fetchone()[0]
    if not has_tables or execute("SELECT count(*) FROM checkpoint_migrations").fetchone()[0] < len(saver.MIGRATIONS):
        with database.upgrading():
            saver.setup()
    return saver
