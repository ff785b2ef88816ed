"""The database schema. Any change here needs a migration, and a test checks that the two agree."""

from typing import Any

from sqlalchemy import BigInteger, Integer, Table, UniqueConstraint
from sqlmodel import Field, SQLModel

# In SQLite, INTEGER already has 64 bits, and a primary key auto-increments only with that exact type name.
ID: Any = BigInteger().with_variant(Integer, "sqlite")


class ThreadRow(SQLModel, table=True):
    __tablename__ = "thread"

    id: str = Field(primary_key=True)
    workspace: str
    project: str  # the folder whose settings apply; a fork has its own workspace but its parent's project
    title: str
    created: float
    model: str  # the model that was used last
    error: str | None = None  # the error that stopped the last run
    # The id of the record of a rewind or an apply that may not have written every file yet.
    restoring: int | None = Field(default=None, sa_type=ID)
    parent: str | None = Field(default=None, index=True)
    forked_at: int | None = None
    repository: str | None = None
    ref: str | None = None
    relation: str | None = None  # to the parent: fork, or a kind of child


class RecordRow(SQLModel, table=True):
    __tablename__ = "record"
    __table_args__ = ({"sqlite_autoincrement": True},)  # ids are cited as evidence, so none may be reused

    id: int | None = Field(default=None, primary_key=True, sa_type=ID)
    parent: int | None = Field(default=None, index=True, sa_type=ID)
    kind: str
    at: float
    data: str


class StepRow(SQLModel, table=True):
    __tablename__ = "step"
    __table_args__ = (UniqueConstraint("thread", "number", name="uq_step_thread_number"),)

    key: int | None = Field(default=None, primary_key=True, sa_type=ID)
    parent: int | None = Field(default=None, sa_type=ID)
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
    """A cache of the digest and stat of each file in a workspace, so that a new process need not read every file."""

    __tablename__ = "scan"

    workspace: str = Field(primary_key=True)
    data: bytes


class WindowRow(SQLModel, table=True):
    __tablename__ = "context_window"

    model: str = Field(primary_key=True)  # the model's name and its endpoint
    tokens: int
    at: float


class PassageRow(SQLModel, table=True):
    """A part of a record's text, in the search index, which can be rebuilt from the log.

    The passage's terms are under the same id in the FTS5 table `passage_terms`.
    """

    __tablename__ = "passage"
    __table_args__ = ({"sqlite_autoincrement": True},)  # another process may hold ids from before a rebuild

    id: int | None = Field(default=None, primary_key=True, sa_type=ID)
    record: int = Field(index=True, sa_type=ID)
    start: int
    stop: int
    terms: int
    kind: str
    speaker: str
    session: str
    at: float
    traits: int


class EmbeddingRow(SQLModel, table=True):
    """The embedding vector of a passage, which can be rebuilt from the log."""

    __tablename__ = "embedding"

    passage: int = Field(primary_key=True, sa_type=ID)
    model: str = Field(primary_key=True)
    vector: bytes


class FactRow(SQLModel, table=True):
    __tablename__ = "fact"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int | None = Field(default=None, primary_key=True, sa_type=ID)
    project: str = Field(index=True)
    topic: str  # a newer fact replaces an older one with the same topic
    lesson: str  # a `NewFact`, as JSON
    at: float
    thread: str | None = None
    origin: int | None = Field(default=None, index=True, sa_type=ID)  # the `Result` record that stated the fact
    rewound: bool = False


class RetrievalRow(SQLModel, table=True):
    __tablename__ = "retrieval"

    id: int | None = Field(default=None, primary_key=True, sa_type=ID)
    project: str = Field(index=True)
    thread: str | None = None
    at: float
    query: str
    scores: str


class NotebookRow(SQLModel, table=True):
    """The head of the branch that the memory library keeps for a project."""

    __tablename__ = "notebook"

    project: str = Field(primary_key=True)
    head: int


class InboxRow(SQLModel, table=True):
    """A message from the user to a thread that is already running."""

    __tablename__ = "inbox"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int | None = Field(default=None, primary_key=True, sa_type=ID)
    thread: str
    text: str


class TicketRow(SQLModel, table=True):
    """For each thread that workers have to run, the one job that may run it."""

    __tablename__ = "ticket"

    thread: str = Field(primary_key=True)
    job: int = Field(sa_type=ID)
    deaths: int  # how many of the thread's workers have died recently
    step: int  # the thread's step number when the last of them died


# Statements go through SQLAlchemy Core: ORM sessions cost three times as much for each step.
THREAD: Table = SQLModel.metadata.tables["thread"]
RECORD: Table = SQLModel.metadata.tables["record"]
STEP: Table = SQLModel.metadata.tables["step"]
BLOB: Table = SQLModel.metadata.tables["blob"]
SCAN: Table = SQLModel.metadata.tables["scan"]
WINDOW: Table = SQLModel.metadata.tables["context_window"]
PASSAGE: Table = SQLModel.metadata.tables["passage"]
EMBEDDING: Table = SQLModel.metadata.tables["embedding"]
FACT: Table = SQLModel.metadata.tables["fact"]
RETRIEVAL: Table = SQLModel.metadata.tables["retrieval"]
NOTEBOOK: Table = SQLModel.metadata.tables["notebook"]
INBOX: Table = SQLModel.metadata.tables["inbox"]
TICKET: Table = SQLModel.metadata.tables["ticket"]
