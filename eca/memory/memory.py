"""One project's memory, as seen from one branch of the log. Both the graph's nodes and the library use this module."""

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
from eca.memory.search.ranking import Features, Ranked, rank, rank_facts

if TYPE_CHECKING:
    from eca.memory.search.embedder import PassageVectors

_MIN_ITEM_CHARS = 30
_READ_AHEAD = 64


class Retrieval(BaseModel):
    """The record of one search: its query, and the scores of the items that it returned."""

    at: datetime
    thread: str | None
    query: str
    scores: list[tuple[str, dict[str, float]]]  # each item's ref, and its score by signal


class Memory:
    """Searches a project's facts and one branch's history, and checks the sources of new facts."""

    def __init__(
        self,
        database: Database,
        project: str,
        workspace: Path,
        thread: str | None = None,
        embedder: str = "",
        *,
        is_private: bool = False,
    ) -> None:
        """With `is_private`, other threads do not get the facts that this one saves, until `share_facts` is called."""
        self._is_private = is_private
        self._database, self._log = database, Log(database)
        self._project, self._workspace, self._thread, self._embedder = project, workspace, thread, embedder
        self.events = MemoryEvents(self._log, Blobs(database))
        self.facts = Facts(database, project, workspace)
        self.catalogue = Catalogue(Index(database, self._log, self.events))

    def learn_from(self, result: Result) -> None:
        """Save the fact that the result carries, if any. The result itself is indexed by the next search."""
        if result.lesson:
            self.facts.add(result.lesson, self._thread, origin=result.id, is_private=self._is_private)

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
        """Pack the best facts, and then the best passages, into `budget` characters.

        Only items that match the query are included, except that `every_fact` admits any fact and `fill` admits
        unrelated passages. Passages come from the records before `before`, leaving out the records in `skipping`.
        """
        parsed, ranked = self._rank(query, head if before != 0 else 0)
        ranked = [each for each in ranked if each.passage.record < (before or head + 1)]
        ranked = [each for each in ranked if each.passage.record not in skipping and (fill or each.is_related)]
        reserved = budget // 2 if ranked else 0
        pack = Pack(budget - reserved)
        for fact, signals in rank_facts(parsed, facts):
            if signals or every_fact:
                pack.add_if_fits(Item.of_fact(fact, signals))
        pack.room += reserved
        fitting = (each for each in ranked if each.passage.stop - each.passage.start + _MIN_ITEM_CHARS < pack.room)
        for each, event in self._with_events(fitting):
            pack.add_if_fits(Item.of_passage(each.passage, event, each.signals))
        if pack.items:
            self._log_retrieval(parsed.text, pack.items)
        return pack

    def build_fact(self, content: str, key: str, refs: Sequence[str], branch: Branch) -> NewFact:
        """Build a fact with its sources, without saving it.

        Raises `Unsourced` if a ref is not a valid source on this branch, or if no refs are given and a search of the
        branch finds no source.
        """
        content, key = sourcing.validate_fact(content, key)
        sources = [self._source(ref.strip(), branch) for ref in dict.fromkeys(refs)]
        if not sources:
            _, ranked = self._rank(f"{key} {content}", branch.head if branch.records else 0)
            found = (
                event for _, event in self._with_events(iter(ranked[:_READ_AHEAD])) if sourcing.is_valid_source(event)
            )
            candidates = list({event.record.id: event for event in found}.values())[:10]
            if not (
                sources := sourcing.find_sources(f"{key} {content}", candidates)
                or sourcing.find_sources(content, candidates)
            ):
                raise sourcing.no_source_error(candidates or self._recent_sources(branch))
        return sourcing.build_fact(content, key, sources, self._workspace)

    def add_user_fact(self, content: str, key: str = "") -> Fact:
        """Save a fact that the user states. The statement is added to the log as the fact's source."""
        content, key = sourcing.validate_fact(content, key)
        said = Said(role="user", text=content)
        with self._database.transaction(sync=True):
            self._log.append(None, said)
            new_fact = sourcing.build_fact(content, key, [MemoryEvent(said, "user", "user", content)], self._workspace)
            return self.facts.get(self.facts.add(new_fact))

    def read(self, ref: str, branch: Branch) -> str | None:
        """Return the full text of an event on this branch, or of a fact's source on any branch."""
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
        similarity = (
            self._vectors.similarities(parsed.in_first_person, passages, self._texts_to_embed) if self._embedder else {}
        )
        return parsed, rank(parsed, self.catalogue, similarity)

    @cached_property
    def _vectors(self) -> "PassageVectors":
        from eca.memory.search.embedder import PassageVectors, load_embedder

        return PassageVectors(self._database, load_embedder(self._embedder))

    def _texts_to_embed(self, passages: Sequence[Passage]) -> list[str]:
        """Return the text to embed for each passage.

        Speakers' names are removed, because they would outweigh the content and are ranked by a separate signal.
        """
        texts, names = [], re.compile(rf",? ?{any_name(self.catalogue.speakers)}")
        for each, event in self._with_events(Ranked(passage, Features()) for passage in passages):
            text = event.text[each.passage.start : each.passage.stop]
            texts.append(names.sub("", text) if event.is_message else f"{event.title}: {text}")
        return texts

    def _with_events(self, ranked: Iterator[Ranked]) -> Iterator[tuple[Ranked, MemoryEvent]]:
        events: dict[int, MemoryEvent | None] = {}
        while batch := list(islice(ranked, _READ_AHEAD)):
            records = self._log.get_many({each.passage.record for each in batch} - events.keys())
            events |= {key: self.events.of(record) for key, record in records.items()}
            yield from ((each, event) for each in batch if (event := events.get(each.passage.record)))

    def _source(self, ref: str, branch: Branch) -> MemoryEvent:
        if not (record := branch.find(id_of(ref))):
            raise sourcing.Unsourced(f"Not remembered: there is no {ref!r} on this branch. Leave out `source_refs`.")
        if not ((event := self.events.of(record)) and sourcing.is_valid_source(event)):
            raise sourcing.Unsourced(f"Not remembered: {ref} is neither the user's words nor a tool's output.")
        return event

    def _recent_sources(self, branch: Branch) -> Iterator[MemoryEvent]:
        return filter(sourcing.is_valid_source, filter(None, map(self.events.of, reversed(branch.records[-20:]))))

    def _log_retrieval(self, query: str, items: Sequence[Item]) -> None:
        scores = [(item.ref, {name: round(value, 2) for name, value in item.signals.items()}) for item in items]
        row = {"project": self._project, "thread": self._thread, "at": time.time(), "query": one_line(query, 300)}
        self._database.write(insert(RETRIEVAL), row | {"scores": json.dumps(scores, separators=(",", ":"))})
