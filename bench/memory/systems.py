"""The memory systems that are compared. Each ingests a case, and is closed and reopened before it is queried."""

import re
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from bench.memory.cases import Case, Turn
from eca.core.text import one_line
from eca.memory import CodingMemory
from eca.memory.search.english import STOP_WORDS

_CHUNK = 800


async def ingest(case: Case, folder: Path) -> None:
    async with CodingMemory(folder) as memory:
        for turn in case.turns:
            if turn.role == "tool":
                await memory.record_tool_result("bash", {"command": turn.command}, turn.text, turn.exit_code)
            else:
                record = memory.record_user_message if turn.role == "user" else memory.record_assistant_message
                await record(turn.text, turn.speaker, turn.at, turn.session)
        if case.claims_done:
            await memory.check_quality_gate({"to": "DONE", "evidence_refs": []})


class System:
    """The base class, which is also the baseline with no memory. Each item of a context starts with `[ref] label:`."""

    def __init__(self, case: Case, folder: Path, budget: int) -> None:
        self.turns, self.folder, self.budget = case.turns, folder, budget

    async def context(self, query: str) -> str:
        return ""

    async def source(self, ref: str) -> str:
        return self.turns[int(ref[1:])].text

    async def close(self) -> None:
        pass

    def _item(self, number: int, text: str) -> str:
        turn = self.turns[number]
        return f"[t{number}] {turn.speaker or one_line(turn.command) or turn.role}: {text}"

    def _packed(self, items: list[str]) -> str:
        room, kept = self.budget, []
        for item in items:
            if len(item) < room:
                room -= len(item) + 1
                kept.append(item)
        return "\n".join(kept)


class Summary(System):
    """An extractive summary, since no model is available: the sentences richest in the history's common words."""

    async def context(self, query: str) -> str:
        if not hasattr(self, "_text"):
            sentences = [each for turn in self.turns for each in re.split(r"(?<=[.!?])\s+|\n", turn.text)]
            words = {each: set(_words(each)) - STOP_WORDS for each in sentences if 40 <= len(each) <= 300}
            common = Counter(word for held in words.values() for word in held)
            self._text = self._packed(sorted(words, key=lambda each: -sum(map(common.get, words[each])) / len(each)))
        return self._text


class LongContext(System):
    """The latest turns that fit a window of 128,000 tokens. This system ignores the budget."""

    async def context(self, query: str) -> str:
        whole = "\n".join(self._item(number, turn.text) for number, turn in enumerate(self.turns))
        return whole if len(whole) <= 512_000 else whole[whole.find("\n[t", len(whole) - 512_000) + 1 :]


class KeywordSearch(System):
    """Keyword search with SQLite's FTS5, ranked by BM25, with Porter stemming and without stop words."""

    def __init__(self, case: Case, folder: Path, budget: int) -> None:
        super().__init__(case, folder, budget)
        self._items = [self._item(number, text) for number, turn in enumerate(self.turns) for text in _chunks(turn)]
        with closing(sqlite3.connect(folder / "keywords.db")) as database, database:
            database.execute("DROP TABLE IF EXISTS chunk")
            database.execute("CREATE VIRTUAL TABLE chunk USING fts5(text, tokenize='porter unicode61')")
            database.executemany("INSERT INTO chunk (rowid, text) VALUES (?, ?)", enumerate(self._items))
        self._database = sqlite3.connect(folder / "keywords.db")

    async def context(self, query: str) -> str:
        match = " OR ".join(f'"{word}"' for word in dict.fromkeys(_words(query)) if word not in STOP_WORDS) or '""'
        found = self._database.execute("SELECT rowid FROM chunk WHERE chunk MATCH ? ORDER BY rank LIMIT 200", [match])
        return self._packed([self._items[number] for (number,) in found])

    async def close(self) -> None:
        self._database.close()


class VectorSearch(System):
    """Vector search for the nearest chunks by cosine similarity, with the same embedder that eca uses."""

    def __init__(self, case: Case, folder: Path, budget: int) -> None:
        import numpy

        from eca.memory.search.embedder import load_embedder

        super().__init__(case, folder, budget)
        self._embed = load_embedder("default").embed
        self._items = [self._item(number, text) for number, turn in enumerate(self.turns) for text in _chunks(turn)]
        if not (folder / "vectors.npy").exists():
            numpy.save(folder / "vectors.npy", [self._embed(item.partition(" ")[2]) for item in self._items])
        self._vectors = numpy.load(folder / "vectors.npy")

    async def context(self, query: str) -> str:
        return self._packed([self._items[number] for number in (-self._vectors @ self._embed(query)).argsort()[:200]])


class Eca(System):
    embedder = ""

    def __init__(self, case: Case, folder: Path, budget: int) -> None:
        super().__init__(case, folder, budget)
        self._memory = CodingMemory(folder, embedder=self.embedder)

    async def context(self, query: str) -> str:
        messages = await self._memory.build_prompt_context(query, self.budget, recent_dialogue_limit=0)
        return "\n".join(message["content"] for message in messages)

    async def source(self, ref: str) -> str:
        return await self._memory.read_ref(ref)

    async def close(self) -> None:
        await self._memory.close()


class EcaWithEmbedder(Eca):
    embedder = "default"


SYSTEMS: dict[str, type[System]] = {
    "none": System,
    "summary": Summary,
    "long-context": LongContext,
    "keyword": KeywordSearch,
    "vector": VectorSearch,
    "eca": Eca,
    "eca-embedder": EcaWithEmbedder,
}


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _chunks(turn: Turn) -> list[str]:
    """Split a turn into chunks at line ends. A message of ordinary length stays whole, as it does in eca."""
    if turn.role != "tool" and len(turn.text) <= 5 * _CHUNK:
        return [turn.text]
    return re.findall(rf"(?s).{{1,{_CHUNK}}}(?:\n|\Z)|.{{{_CHUNK}}}", turn.text)
