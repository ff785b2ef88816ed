"""A project's long-term facts. Each has a source. A fact is never edited; a newer one supersedes it."""

import re
import time
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import delete, exists, insert, select, update

from eca.core.branch import Branch
from eca.core.database import Database
from eca.core.errors import UsageError
from eca.core.files import digest
from eca.core.records import NewFact, id_of
from eca.core.tables import FACT, RETRIEVAL, THREAD
from eca.core.text import join_names

_ID = r"m[0-9]{1,18}"
_MAX_FILE_BYTES = 20_000_000


class Fact(BaseModel):
    """A saved statement about the project, with the refs of its sources."""

    id: str
    content: str
    key: str
    sources: list[str]
    at: datetime
    thread: str | None
    stale: list[str]  # the files that the fact is about and that have changed since it was saved
    supersedes: str | None = None
    superseded_by: str | None = None

    @property
    def provenance(self) -> str:
        """The fact's sources, date and stale files, as text to show beside it."""
        stale = f"; STALE, {join_names(self.stale, 3)} changed since" if self.stale else ""
        return f"(from {', '.join(self.sources)} on {self.at.astimezone():%Y-%m-%d}{stale})"


class Facts:
    """Stores the facts of one project."""

    def __init__(self, database: Database, project: str, workspace: Path) -> None:
        self._database = database
        self._project = project
        self._workspace = workspace
        self._in_project = FACT.c.project == project

    def add(
        self, new_fact: NewFact, thread: str | None = None, origin: int | None = None, *, is_private: bool = False
    ) -> str:
        """Save a fact and return its id.

        `origin` is the id of the record that states the fact. A second call with the same origin adds nothing, because
        a node that was killed runs again.
        """
        with self._database.transaction(sync=True):
            if origin and (known := self._database.rows(select(FACT.c.id).where(FACT.c.origin == origin))):
                return f"m{known[0].id}"
            row = {"project": self._project, "lesson": new_fact.model_dump_json(), "at": time.time()}
            row["rewound"] = is_private  # which hides it from every branch that lacks its origin
            row |= {"topic": self._topic(new_fact.key or new_fact.content), "thread": thread, "origin": origin}
            return f"m{self._database.add(insert(FACT), row)}"

    def all(self, branch: Branch | None = None) -> list[Fact]:
        """Return all facts, oldest first, including superseded ones.

        A fact that its thread has rewound past is included only if `branch` still holds the record that states it.
        """
        facts: list[Fact] = []
        newest: dict[str, Fact] = {}
        digests: dict[str, str | None] = {}
        for row in self._database.rows(select(FACT).where(self._in_project).order_by(FACT.c.id)):
            if row.rewound and not (branch and branch.find(row.origin)):
                continue
            new_fact = NewFact.model_validate_json(row.lesson)
            digests |= {name: file_digest(self._workspace / name) for name in new_fact.files.keys() - digests}
            fact = Fact(
                id=f"m{row.id}",
                at=datetime.fromtimestamp(row.at, UTC),
                thread=row.thread,
                stale=[name for name, old_digest in new_fact.files.items() if digests[name] != old_digest],
                **new_fact.model_dump(exclude={"files"}),
            )
            if older := newest.get(row.topic):
                fact.key = older.key if re.fullmatch(_ID, _normalise(fact.key)) else fact.key
                older.superseded_by, fact.supersedes = fact.id, older.id
            newest[row.topic] = fact
            facts.append(fact)
        return facts

    def current(self, branch: Branch | None = None) -> list[Fact]:
        return [fact for fact in self.all(branch) if not fact.superseded_by]

    def get(self, name: str, branch: Branch | None = None) -> Fact:
        """Find a fact by its id or its key."""
        facts, wanted = self.all(branch), _normalise(name)
        for fact in reversed(facts):
            if wanted in (fact.id, _normalise(fact.key or fact.id)):
                return fact
        raise UsageError(f"This project has no memory {name!r}. Run `eca memory list` to see the saved ones.")

    def forget(self, name: str, branch: Branch | None = None) -> list[str]:
        """Delete a fact with the older ones on its topic, which would otherwise come back. Returns their ids."""
        fact = self.get(name, branch)
        to_delete = self._in_project & (FACT.c.topic == self._topic(fact.id))
        to_delete &= FACT.c.id <= int(fact.id[1:])
        with self._database.transaction(sync=True):
            deleted = self._database.rows(select(FACT.c.id).where(to_delete).order_by(FACT.c.id.desc()))
            self._database.write(delete(FACT).where(to_delete))
        return [f"m{row.id}" for row in deleted]

    def _topic(self, name: str) -> str:
        """Return the topic of a key or a fact's id.

        The newest fact on a topic supersedes the others.

        An id gives the topic of that fact, so that a fact with no key can be superseded too.
        """
        normalised = _normalise(name)
        number = int(normalised[1:]) if re.fullmatch(_ID, normalised) else 0
        named = self._database.rows(select(FACT.c.topic).where(self._in_project, FACT.c.id == number))
        return str(named[0].topic) if named else normalised


def follow_rewind(database: Database, thread: str, branch: Branch) -> None:
    """Hide the facts that a thread saved in steps that are no longer on its branch, and restore those that are."""
    for row in database.rows(select(FACT.c.id, FACT.c.origin).where(FACT.c.thread == thread)):
        database.write(update(FACT).where(FACT.c.id == row.id).values(rewound=branch.find(row.origin) is None))


def share_facts(database: Database, thread: str) -> None:
    """Let every thread see the facts that a child thread saved."""
    is_child = exists().where(THREAD.c.id == thread, THREAD.c.relation != "fork")
    database.write(update(FACT).where(FACT.c.thread == thread, is_child).values(rewound=False))


def detach_facts(database: Database, threads: Collection[str]) -> set[int]:
    """Detach facts from threads that are being removed. Returns the ids of the source records, which must be kept."""
    database.write(update(FACT).where(FACT.c.thread.in_(threads)).values(thread=None))
    database.write(delete(RETRIEVAL).where(RETRIEVAL.c.thread.in_(threads)))
    new_facts = (NewFact.model_validate_json(row.lesson) for row in database.rows(select(FACT.c.lesson)))
    return {id_of(ref) for new_fact in new_facts for ref in new_fact.sources}


def file_digests(workspace: Path, names: Iterable[str]) -> dict[str, str]:
    return {name: found for name in names if (found := file_digest(workspace / name))}


def file_digest(path: Path) -> str | None:
    try:
        return digest(path.read_bytes()) if path.is_file() and path.stat().st_size <= _MAX_FILE_BYTES else None
    except OSError:
        return None


def _normalise(name: str) -> str:
    return " ".join(re.split(r"[\s_-]+", name.casefold())).strip(" .")
