"""A project's long-term memories. Each has a source, and none is ever changed: a newer one takes its place."""

import re
import time
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import delete, insert, select, update

from eca.core.branch import Branch
from eca.core.database import Database
from eca.core.errors import UsageError
from eca.core.files import digest
from eca.core.records import NewFact, id_of
from eca.core.tables import FACT, RETRIEVAL
from eca.core.text import some

_ID = r"m[0-9]{1,18}"
_LARGEST_FILE = 20_000_000


class Fact(BaseModel):
    id: str
    content: str
    key: str
    sources: list[str]
    at: datetime
    thread: str | None
    stale: list[str]  # the files that have changed since
    supersedes: str | None = None
    superseded_by: str | None = None

    @property
    def provenance(self) -> str:
        stale = f"; STALE, {some(self.stale, 3)} changed since" if self.stale else ""
        return f"(from {', '.join(self.sources)} on {self.at.astimezone():%Y-%m-%d}{stale})"


class Facts:
    def __init__(self, database: Database, project: str, workspace: Path) -> None:
        self._database = database
        self._project = project
        self._workspace = workspace
        self._own = FACT.c.project == project

    def add(self, lesson: NewFact, thread: str | None = None, origin: int | None = None) -> str:
        """Returns its id. The same `origin` twice adds it once, since a killed node runs again."""
        with self._database.transaction(sync=True):
            if origin and (known := self._database.rows(select(FACT.c.id).where(FACT.c.origin == origin))):
                return f"m{known[0].id}"
            row = {"project": self._project, "lesson": lesson.model_dump_json(), "at": time.time(), "rewound": False}
            row |= {"topic": self._topic(lesson.key or lesson.content), "thread": thread, "origin": origin}
            return f"m{self._database.add(insert(FACT), row)}"

    def all(self, branch: Branch | None = None) -> list[Fact]:
        """Oldest first. One that its thread has rewound counts only on a branch that still holds it."""
        facts: list[Fact] = []
        newest: dict[str, Fact] = {}
        digests: dict[str, str | None] = {}
        for row in self._database.rows(select(FACT).where(self._own).order_by(FACT.c.id)):
            if row.rewound and not (branch and branch.find(row.origin)):
                continue
            lesson = NewFact.model_validate_json(row.lesson)
            digests |= {name: file_digest(self._workspace / name) for name in lesson.files.keys() - digests}
            fact = Fact(
                id=f"m{row.id}",
                at=datetime.fromtimestamp(row.at, UTC),
                thread=row.thread,
                stale=[name for name, then in lesson.files.items() if digests[name] != then],
                **lesson.model_dump(exclude={"files"}),
            )
            if older := newest.get(row.topic):
                fact.key = older.key if re.fullmatch(_ID, _plain(fact.key)) else fact.key
                older.superseded_by, fact.supersedes = fact.id, older.id
            newest[row.topic] = fact
            facts.append(fact)
        return facts

    def current(self, branch: Branch | None = None) -> list[Fact]:
        return [fact for fact in self.all(branch) if not fact.superseded_by]

    def get(self, name: str, branch: Branch | None = None) -> Fact:
        """By its id, or by its key."""
        facts, wanted = self.all(branch), _plain(name)
        for fact in reversed(facts):
            if wanted in (fact.id, _plain(fact.key or fact.id)):
                return fact
        raise UsageError(f"This project has no memory {name!r}. `eca memory list` shows those that it has.")

    def forget(self, name: str, branch: Branch | None = None) -> list[str]:
        """Delete a fact with the older ones on its topic, which would otherwise come back. Returns their ids."""
        fact = self.get(name, branch)
        doomed = self._own & (FACT.c.topic == self._topic(fact.id))
        doomed &= FACT.c.id <= int(fact.id[1:])
        with self._database.transaction(sync=True):
            gone = self._database.rows(select(FACT.c.id).where(doomed).order_by(FACT.c.id.desc()))
            self._database.write(delete(FACT).where(doomed))
        return [f"m{row.id}" for row in gone]

    def _topic(self, name: str) -> str:
        """A fact's id names its topic too, so that one with no key can be superseded."""
        plain = _plain(name)
        number = int(plain[1:]) if re.fullmatch(_ID, plain) else 0
        named = self._database.rows(select(FACT.c.topic).where(self._own, FACT.c.id == number))
        return str(named[0].topic) if named else plain


def follow_rewind(database: Database, thread: str, branch: Branch) -> None:
    """What a thread learned on the branch that it has left is withdrawn, and comes back if it returns there."""
    for row in database.rows(select(FACT.c.id, FACT.c.origin).where(FACT.c.thread == thread)):
        database.write(update(FACT).where(FACT.c.id == row.id).values(rewound=branch.find(row.origin) is None))


def detach_facts(database: Database, threads: Collection[str]) -> set[int]:
    """Part the facts from threads that are being removed. Returns the records that must stay, as their sources."""
    database.write(update(FACT).where(FACT.c.thread.in_(threads)).values(thread=None))
    database.write(delete(RETRIEVAL).where(RETRIEVAL.c.thread.in_(threads)))
    lessons = (NewFact.model_validate_json(row.lesson) for row in database.rows(select(FACT.c.lesson)))
    return {id_of(ref) for lesson in lessons for ref in lesson.sources}


def file_digests(workspace: Path, names: Iterable[str]) -> dict[str, str]:
    return {name: found for name in names if (found := file_digest(workspace / name))}


def file_digest(path: Path) -> str | None:
    try:
        return digest(path.read_bytes()) if path.is_file() and path.stat().st_size <= _LARGEST_FILE else None
    except OSError:
        return None


def _plain(name: str) -> str:
    return " ".join(re.split(r"[\s_-]+", name.casefold())).strip(" .")
