"""One project's memory, as one branch of the log sees it. The graph's nodes and the library both work through this."""

import json
import re
import time
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel
from sqlalchemy import insert, select

from eca.checkpoints.blobs import Blobs
from eca.checkpoints.log import Log
from eca.core.branch import Branch
from eca.core.database import Database
from eca.core.records import NewFact, Result, Said, id_of
from eca.core.tables import RETRIEVAL
from eca.core.text import one_line
from eca.memory import sourcing
from eca.memory.events import MemoryEvent, MemoryEvents
from eca.memory.facts import Fact, Facts
from eca.memory.packing import Item, Pack
from eca.memory.search.catalogue import Catalogue, Passage
from eca.memory.search.index import Index
from eca.memory.search.query import Query, any_name
from eca.memory.search.ranking import Clues, Ranked, rank, rank_facts

if TYPE_CHECKING:
    from eca.memory.search.embedder import Meanings

_SMALLEST_ITEM = 30
_READ_AHEAD = 64


class Retrieval(BaseModel):
    at: datetime
    thread: str | None
    query: str
    scores: list[tuple[str, dict[str, float]]]  # each item's ref, and its score by signal


class Memory:
    def __init__(
        self, database: Database, project: str, workspace: Path, thread: str | None = None, embedder: str = ""
    ) -> None:
        self._database, self._log = database, Log(database)
        self._project, self._workspace, self._thread, self._embedder = project, workspace, thread, embedder
        self.events = MemoryEvents(self._log, Blobs(database))
        self.facts = Facts(database, project, workspace)
        self.catalogue = Catalogue(Index(database, self._log, self.events))

    def take_in(self, result: Result) -> None:
        """Index the branch as far as this result, and keep the fact that it states, if any."""
        self.catalogue.index.update(result.id)
        if result.lesson:
            self.facts.add(result.lesson, self._thread, origin=result.id)

    def recall(
        self,
        query: str,
        head: int,
        budget: int,
        *,
        facts: Sequence[Fact],
        every_fact: bool = False,
        fill: bool = False,
        before: int | None = None,
        skipping: Collection[int] = (),
    ) -> Pack:
        """Facts, then passages from before that record. Each must match the query, but for `every_fact` and `fill`."""
        parsed, ranked = self._rank(query, head if before != 0 else 0)
        ranked = [each for each in ranked if each.passage.record < (before or head + 1)]
        ranked = [each for each in ranked if each.passage.record not in skipping and (fill or each.is_related)]
        reserved = budget // 2 if ranked else 0
        pack = Pack(budget - reserved)
        for fact, signals in rank_facts(parsed, facts):
            if signals or every_fact:
                pack.offer(Item.of_fact(fact, signals))
        pack.room += reserved
        fitting = (each for each in ranked if each.passage.stop - each.passage.start + _SMALLEST_ITEM < pack.room)
        for each, event in self._with_events(fitting):
            pack.offer(Item.of_passage(each.passage, event, each.signals))
        if pack.items:
            self._note_down(parsed.text, pack.items)
        return pack

    def learn(self, content: str, key: str, refs: Sequence[str], branch: Branch) -> NewFact:
        """Raises unless the refs are sources on this branch or, with none given, the branch holds one."""
        content, key = sourcing.checked(content, key)
        sources = [self._source(ref.strip(), branch) for ref in dict.fromkeys(refs)]
        if not sources:
            _, ranked = self._rank(f"{key} {content}", branch.head if branch.records else 0)
            found = (
                event for _, event in self._with_events(iter(ranked[:_READ_AHEAD])) if sourcing.is_valid_source(event)
            )
            near = list({event.record.id: event for event in found}.values())[:10]
            if not (sources := sourcing.find_sources(f"{key} {content}", near) or sourcing.find_sources(content, near)):
                raise sourcing.no_source(near or self._latest_witnesses(branch))
        return sourcing.lesson_from(content, key, sources, self._workspace)

    def state(self, content: str, key: str = "") -> Fact:
        """Keep a fact on the user's word, which goes into the log as its source."""
        content, key = sourcing.checked(content, key)
        said = Said(role="user", text=content)
        with self._database.transaction(sync=True):
            self._log.append(None, said)
            lesson = sourcing.lesson_from(content, key, [MemoryEvent(said, "user", "user", content)], self._workspace)
            return self.facts.get(self.facts.add(lesson))

    def read(self, ref: str, branch: Branch) -> str | None:
        """The whole text of an event on this branch, or of a fact's source on any."""
        record = branch.find(id_of(ref))
        if not record and any(ref in fact.sources for fact in self.facts.all(branch)):
            record = self._log.get(id_of(ref))
        event = record and self.events.of(record)
        return event.text if event else None

    def retrievals(self) -> Iterator[Retrieval]:
        for row in self._database.rows(select(RETRIEVAL).where(RETRIEVAL.c.project == self._project)):
            at = datetime.fromtimestamp(row.at, UTC)
            yield Retrieval(at=at, thread=row.thread, query=row.query, scores=json.loads(row.scores))

    def _rank(self, query: str, head: int) -> tuple[Query, list[Ranked]]:
        if head:
            self.catalogue.advance(head)
        if not (head and (passages := self.catalogue.passages)):
            return Query.parse(query), []
        # "Last week" counts from the latest thing that happened, which in a live thread is now.
        parsed = Query.parse(query, self.catalogue.speakers, date.fromtimestamp(passages[-1].at))
        meaning = self._meanings.closeness(parsed.as_spoken, passages, self._texts) if self._embedder else {}
        return parsed, rank(parsed, self.catalogue, meaning)

    @cached_property
    def _meanings(self) -> "Meanings":
        from eca.memory.search.embedder import Meanings, load_embedder

        return Meanings(self._database, load_embedder(self._embedder))

    def _texts(self, passages: Sequence[Passage]) -> list[str]:
        """For the embedder. Speakers' names would drown what is said, and are a signal of their own."""
        texts, names = [], re.compile(rf",? ?{any_name(self.catalogue.speakers)}")
        for each, event in self._with_events(Ranked(passage, Clues()) for passage in passages):
            text = event.text[each.passage.start : each.passage.stop]
            texts.append(names.sub("", text) if event.is_message else f"{event.title}: {text}")
        return texts

    def _with_events(self, ranked: Iterator[Ranked]) -> Iterator[tuple[Ranked, MemoryEvent]]:
        events: dict[int, MemoryEvent | None] = {}
        while batch := list(islice(ranked, _READ_AHEAD)):
            records = self._log.some({each.passage.record for each in batch} - events.keys())
            events |= {key: self.events.of(record) for key, record in records.items()}
            yield from ((each, event) for each in batch if (event := events.get(each.passage.record)))

    def _source(self, ref: str, branch: Branch) -> MemoryEvent:
        if not (record := branch.find(id_of(ref))):
            raise sourcing.Unsourced(f"Not remembered: there is no {ref!r} on this branch. Leave out `source_refs`.")
        if not ((event := self.events.of(record)) and sourcing.is_valid_source(event)):
            raise sourcing.Unsourced(f"Not remembered: {ref} is neither the user's words nor a tool's output.")
        return event

    def _latest_witnesses(self, branch: Branch) -> Iterator[MemoryEvent]:
        return filter(sourcing.is_valid_source, filter(None, map(self.events.of, reversed(branch.records[-20:]))))

    def _note_down(self, query: str, items: Sequence[Item]) -> None:
        scores = [(item.ref, {name: round(value, 2) for name, value in item.signals.items()}) for item in items]
        row = {"project": self._project, "thread": self._thread, "at": time.time(), "query": one_line(query, 300)}
        self._database.write(insert(RETRIEVAL), row | {"scores": json.dumps(scores, separators=(",", ":"))})
