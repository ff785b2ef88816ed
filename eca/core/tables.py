"""The database schema. Any change here needs a migration, and a test holds the two together."""

from sqlalchemy import Table, UniqueConstraint
from sqlmodel import Field, SQLModel


class ThreadRow(SQLModel, table=True):
    __tablename__ = "thread"

    id: str = Field(primary_key=True)
    workspace: str
    project: str  # whose settings apply; a fork has its own workspace and its parent's project
    title: str
    created: float
    model: str  # the last one used
    error: str | None = None  # why the last run could not go on
    restoring: int | None = None  # the record of a rewind whose files may not all be in place yet
    parent: str | None = None
    forked_at: int | None = None


class RecordRow(SQLModel, table=True):
    __tablename__ = "record"
    __table_args__ = ({"sqlite_autoincrement": True},)  # ids are cited as evidence, so none may come back

    id: int | None = Field(default=None, primary_key=True)
    parent: int | None = Field(default=None, index=True)
    kind: str
    at: float
    data: str


class StepRow(SQLModel, table=True):
    __tablename__ = "step"
    __table_args__ = (UniqueConstraint("thread", "number", name="uq_step_thread_number"),)

    key: int | None = Field(default=None, primary_key=True)
    parent: int | None = None
    thread: str
    number: int
    id: str
    node: str | None = None
    next: str | None = None
    why: str
    summary: str
    evidence: str
    usage: str | None = None
    at: float
    state: str


class BlobRow(SQLModel, table=True):
    __tablename__ = "blob"

    digest: str = Field(primary_key=True)
    data: bytes


class ScanRow(SQLModel, table=True):
    """Derived: the digest of each file of a workspace by its stat, so that a new process need not read them all."""

    __tablename__ = "scan"

    workspace: str = Field(primary_key=True)
    data: bytes


class WindowRow(SQLModel, table=True):
    __tablename__ = "context_window"

    model: str = Field(primary_key=True)  # with its endpoint
    tokens: int
    at: float


# Statements go through SQLAlchemy Core: ORM sessions cost three times as much for each step.
THREAD: Table = SQLModel.metadata.tables["thread"]
RECORD: Table = SQLModel.metadata.tables["record"]
STEP: Table = SQLModel.metadata.tables["step"]
BLOB: Table = SQLModel.metadata.tables["blob"]
SCAN: Table = SQLModel.metadata.tables["scan"]
WINDOW: Table = SQLModel.metadata.tables["context_window"]
