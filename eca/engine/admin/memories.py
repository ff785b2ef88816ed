"""A project's memory, for a person to look through and correct."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from eca.checkpoints.store import Store
from eca.config.flags import Flags
from eca.core.branch import Branch
from eca.core.errors import UsageError
from eca.core.records import Audit, id_of
from eca.engine.setup import check_workspace, resolve_settings
from eca.memory.facts import Fact
from eca.memory.library.tasks import task_map, task_nodes
from eca.memory.memory import Memory
from eca.memory.packing import Item
from eca.memory.search.entities import entities_on


class FactSource(BaseModel):
    ref: str
    title: str
    text: str


class FactWithSources(Fact):
    """A fact together with the text of its sources."""

    evidence: list[FactSource]


class Memories:
    def __init__(self, store: Store, folder: Path, thread: str | None) -> None:
        """Open a project's memory as `thread` sees it. The default is the folder's latest thread, if it has one."""
        self._store = store
        folder = check_workspace(folder, store.home) if thread is None else folder
        found = store.latest_in(folder) if thread is None else store.threads.get(thread)
        project, workspace = (found.project, Path(found.workspace)) if found else (str(folder), folder)
        self.thread = found.id if found else None
        self._settings = resolve_settings(store.home, Path(project), Flags())
        self._memory = Memory(store.database, project, workspace, self.thread, self._settings.embedder)

    def facts(self, *, superseded: bool = False) -> list[Fact]:
        return (self._memory.facts.all if superseded else self._memory.facts.current)(self._branch)

    def add(self, content: str, key: str = "") -> Fact:
        return self._memory.add_user_fact(self._settings.redact(content), key)

    def show(self, name: str) -> FactWithSources:
        return self._traced(self._memory.facts.get(name, self._branch))

    def facts_with_sources(self) -> list[FactWithSources]:
        """List every fact, including superseded ones, with the text of its sources."""
        return [self._traced(fact) for fact in self.facts(superseded=True)]

    def forget(self, name: str) -> list[str]:
        return self._memory.facts.forget(name, self._branch)

    def search(self, query: str, chars: int) -> list[Item]:
        head = self._store.steps.head(self.thread).state.head if self.thread else 0
        return self._memory.recall(query, head, chars, facts=self.facts()).items

    def export(self) -> Iterator[dict[str, Any]]:
        """The project's facts and retrievals, then the thread's task nodes, claims and entities."""
        branch = self._branch
        parts: dict[str, Iterable[BaseModel]] = {
            "fact": self.facts_with_sources(),
            "retrieval": self._memory.retrievals(),
            "task": task_nodes(branch),
            "claim": (each for audit in branch.records if isinstance(audit, Audit) for each in audit.findings),
        }
        for kind, values in parts.items():
            yield from ({"type": kind, **value.model_dump(mode="json")} for value in values)
        for entity, refs in entities_on(branch, self._memory.events).items():
            yield {"type": "entity", **entity._asdict(), "refs": refs}

    def task_map(self) -> str:
        if not self.thread:
            raise UsageError("No thread has run in this folder. Name one with --thread.")
        return task_map(task_nodes(self._branch))

    @cached_property
    def _branch(self) -> Branch:
        return self._store.branch(self._store.steps.head(self.thread).state) if self.thread else Branch([])

    def _traced(self, fact: Fact) -> FactWithSources:
        records = self._store.log.get_many([id_of(ref) for ref in fact.sources]).values()
        events = filter(None, map(self._memory.events.of, records))
        evidence = [FactSource(ref=event.record.ref, title=event.title, text=event.text) for event in events]
        return FactWithSources(**dict(fact), evidence=evidence)
