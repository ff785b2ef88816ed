"""The list of threads."""

import re
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sqlalchemy import insert, select, update

from eca.core.database import Database
from eca.core.errors import NotFound, UsageError, suggest
from eca.core.tables import THREAD
from eca.core.text import valid_unicode


@dataclass
class Thread:
    """A row of the `thread` table. `ThreadRow` describes the fields."""

    id: str
    workspace: str
    project: str
    title: str
    model: str
    created: float = field(default_factory=time.time)
    error: str | None = None
    restoring: int | None = None
    parent: str | None = None
    forked_at: int | None = None
    repository: str | None = None  # if set, workers run the thread, and `workspace` is the latest worker's folder
    ref: str | None = None
    relation: str | None = None

    @property
    def is_child(self) -> bool:
        """Whether its parent runs it. A fork has a parent too, but is independent of it."""
        return self.relation not in (None, "fork")

    @property
    def works_alone(self) -> bool:
        """Whether nobody else changes files where it does, as in a worker's folder or a child's copy."""
        return bool(self.repository) or (self.is_child and not self.is_stage)

    @property
    def is_stage(self) -> bool:
        return self.relation == "stage"

    @property
    def owner(self) -> str:
        """The thread whose folder, inbox and worker this one uses: a stage's workflow, or else the thread itself."""
        return self.parent if self.parent and self.is_stage else self.id

    def belongs_to(self, root: Path) -> bool:
        """Whether the thread is of the project in this folder, even if it works in a copy or on a worker."""
        return any(Path(each).is_relative_to(root) for each in (self.project, self.workspace, self.repository or ""))

    def folder(self) -> Path:
        """The path of the workspace. Raises `UsageError` if the folder does not exist."""
        if not Path(self.workspace).is_dir() and not self.title:
            raise UsageError(f"There is no folder {self.workspace}. Choose an existing folder as the workspace.")
        if not Path(self.workspace).is_dir():
            raise UsageError(
                f"The workspace {self.workspace} no longer exists. "
                f"If it has moved, run `eca resume {self.id} -C NEW_PLACE`."
            )
        return Path(self.workspace)


def lock_name(thread: str) -> str:
    """The name of the lock that a process must hold to write to the thread."""
    return f"{thread}.thread"


def check_id(thread: str) -> str:
    """Return the id if it is valid. It must be safe as a file name, and in printed commands that users copy."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", thread):
        raise UsageError(
            f"{thread!r} cannot be a thread id. Use up to 64 letters, digits, dots, dashes and underscores, "
            "starting with a letter or digit."
        )
    return thread


class Threads:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, thread: Thread) -> None:
        self._database.write(insert(THREAD), asdict(thread))

    def save(self, thread: Thread) -> None:
        self._database.write(update(THREAD).where(THREAD.c.id == thread.id).values(asdict(thread)))

    def all(self) -> list[Thread]:
        return [Thread(**row._asdict()) for row in self._database.rows(select(THREAD).order_by(THREAD.c.created))]

    def children(self, parent: str) -> list[Thread]:
        """The thread's children, oldest first, without its forks."""
        rows = self._database.rows(select(THREAD).where(THREAD.c.parent == parent).order_by(THREAD.c.created))
        return [thread for row in rows if (thread := Thread(**row._asdict())).is_child]

    def half_rewound(self) -> list[str]:
        """The ids of the threads whose rewind was recorded, but may not have restored every file yet."""
        return [row.id for row in self._database.rows(select(THREAD.c.id).where(THREAD.c.restoring.is_not(None)))]

    def find(self, thread: str) -> Thread | None:
        rows = self._database.rows(select(THREAD).where(THREAD.c.id == valid_unicode(thread)))
        return Thread(**rows[0]._asdict()) if rows else None

    def get(self, thread: str) -> Thread:
        if found := self.find(thread):
            return found
        hint = suggest(thread, (each.id for each in self.all()))
        raise NotFound(f"There is no thread {thread!r}.{hint} `eca threads` lists them.")
