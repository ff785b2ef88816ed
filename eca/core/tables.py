"""The database schema. Any change here needs a migration, and a test checks that the two agree."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Float,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    UniqueConstraint,
)

METADATA = MetaData()
# In SQLite, INTEGER already has 64 bits, and a primary key auto-increments only with that exact type name.
ID = BigInteger().with_variant(Integer, "sqlite")


def _required(name: str, kind: Any = String, *, index: bool = False) -> Column[Any]:
    return Column(name, kind, nullable=False, index=index)


def _key(name: str, kind: Any = ID) -> Column[Any]:
    return Column(name, kind, primary_key=True)


THREAD = Table(
    "thread",
    METADATA,
    _key("id", String),
    _required("workspace"),
    _required("project"),  # the folder whose settings apply; a fork has its own workspace but its parent's project
    _required("title"),
    _required("created", Float),
    _required("model"),  # the model that was used last
    Column("error", String),  # the error that stopped the last run
    Column("restoring", ID),  # the record of a rewind or an apply that may not have written every file yet
    Column("parent", String, index=True),
    Column("forked_at", Integer),
    Column("repository", String),
    Column("ref", String),
    Column("relation", String),  # to the parent: fork, or a kind of child
)
RECORD = Table(
    "record",
    METADATA,
    _key("id"),
    Column("parent", ID, index=True),
    _required("kind"),
    _required("at", Float),
    _required("data"),
    sqlite_autoincrement=True,  # ids are cited as evidence, so none may be reused
)
STEP = Table(
    "step",
    METADATA,
    _key("key"),
    Column("parent", ID),
    _required("thread"),
    _required("number", Integer),
    _required("id"),
    Column("node", String),
    Column("next", String),
    _required("why"),
    _required("summary"),
    _required("evidence"),
    Column("usage", String),
    _required("at", Float),
    _required("state"),
    Column("seconds", Float),
    UniqueConstraint("thread", "number", name="uq_step_thread_number"),
)
BLOB = Table("blob", METADATA, _key("digest", String), _required("data", LargeBinary))
# A cache of the digest and stat of each file in a workspace, so that a new process need not read every file.
SCAN = Table("scan", METADATA, _key("workspace", String), _required("data", LargeBinary))
WINDOW = Table(
    "context_window",
    METADATA,
    _key("model", String),  # the model's name and its endpoint
    _required("tokens", Integer),
    _required("at", Float),
)
# The parts of records' texts in the search index, which can be rebuilt from the log. A passage's terms are under the
# same id in `passage_terms`.
PASSAGE = Table(
    "passage",
    METADATA,
    _key("id"),
    _required("record", ID, index=True),
    _required("start", Integer),
    _required("stop", Integer),
    _required("terms", Integer),
    _required("kind"),
    _required("speaker"),
    _required("session"),
    _required("at", Float),
    _required("traits", Integer),
    sqlite_autoincrement=True,  # another process may hold ids from before a rebuild
)
EMBEDDING = Table("embedding", METADATA, _key("passage"), _key("model", String), _required("vector", LargeBinary))
FACT = Table(
    "fact",
    METADATA,
    _key("id"),
    _required("project", index=True),
    _required("topic"),  # a newer fact replaces an older one with the same topic
    _required("lesson"),  # a `NewFact`, as JSON
    _required("at", Float),
    Column("thread", String),
    Column("origin", ID, index=True),  # the `Result` record that stated the fact
    Column("rewound", Boolean, nullable=False, default=False),
    sqlite_autoincrement=True,
)
RETRIEVAL = Table(
    "retrieval",
    METADATA,
    _key("id"),
    _required("project", index=True),
    Column("thread", String),
    _required("at", Float),
    _required("query"),
    _required("scores"),
)
# The head of the branch that the memory library keeps for a project.
NOTEBOOK = Table("notebook", METADATA, _key("project", String), _required("head", Integer))
# The user's messages to threads that are running.
INBOX = Table("inbox", METADATA, _key("id"), _required("thread"), _required("text"), sqlite_autoincrement=True)
# For each thread that workers have to run, the one job that may run it.
TICKET = Table(
    "ticket",
    METADATA,
    _key("thread", String),
    _required("job", ID),
    _required("deaths", Integer),  # how many of the thread's workers have died recently
    _required("step", Integer),  # the thread's step number when the last of them died
)
