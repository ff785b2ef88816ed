"""Parsing the files that can match, and gathering what is found in them."""

import time
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from eca.core.text import count, some
from eca.tools.context import ToolError
from eca.tools.search import excerpts
from eca.tools.search.finder import Finder
from eca.tools.search.languages import Language, language_of
from eca.tools.search.names import Name
from eca.tools.search.report import left_out, page
from eca.tools.search.scope import Scope
from eca.tools.search.source import Item, SourceFile

_LARGEST_FILE = 2_000_000  # bytes; anything larger is generated
_MOST_HITS = 1000

Select = Callable[[SourceFile], Iterable[Item]]


class Hit(NamedTuple):
    """Text only, so that a file's tree is freed before the next is parsed."""

    file: str
    text: str


@dataclass
class Hits:
    scope: Scope
    best: list[Hit] = field(default_factory=list)
    lesser: list[Hit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # how to read the hits
    gaps: list[str] = field(default_factory=list)  # what was not searched

    def report(self, *, otherwise: str) -> str:
        hits = self.best + self.lesser
        if not hits:
            return "\n".join([otherwise, *self.gaps])

        def rest(shown: int) -> str:
            return left_out(self.scope, Counter(hit.file for hit in hits[shown:]), "result", "Narrow `path`.")

        reserved = sum(len(note) + 1 for note in self.notes + self.gaps)
        body = page(self.scope, (hit.text for hit in hits), len(hits), rest, reserved)
        return "\n".join([*self.notes, body, *self.gaps])


@dataclass(frozen=True)
class CodeSearch:
    scope: Scope
    languages: Sequence[Language]
    needle: str  # a regex; a file with no match of it is not parsed
    is_lesser: Callable[[SourceFile, Item], bool] = lambda source, item: False
    expand: bool = False

    def run(self, select: Select) -> Hits:
        finder, hits, skipped = self._finder(), Hits(self.scope), []
        show = excerpts.as_definitions if self.expand else excerpts.as_lines
        files = list(finder.counts(self.needle))
        deadline = time.monotonic() + finder.seconds
        for done, file in enumerate(files, 1):
            if source := self._load(file):
                items = sorted(select(source), key=lambda item: self.is_lesser(source, item))
                for item, text in islice(show(self.scope, source, items), _MOST_HITS):
                    found = hits.lesser if self.is_lesser(source, item) else hits.best
                    if len(found) < _MOST_HITS:
                        found.append(Hit(file, text))
            else:
                skipped.append(self.scope.name(file))
            if len(hits.best) == _MOST_HITS or (time.monotonic() > deadline and done < len(files)):
                remaining = count(len(files) - done, "more file")
                hits.gaps.append(f"[Stopped in {self.scope.name(file)}, with {remaining} to search. Narrow `path`.]")
                break
        if skipped:
            hits.gaps.append(f"[Too large to parse, or unreadable: {some(skipped, 3)}. Use `grep` there.]")
        return hits

    def run_qualified(self, select: Select, names: Sequence[Name]) -> Hits:
        """Keeps what the names' qualifiers fit. If they fit nothing, as for an inherited method, they are dropped."""

        def qualified(source: SourceFile) -> Iterable[Item]:
            possible = [name for name in names if name.may_be_in(source)]
            items = select(source) if possible else ()
            return (item for item in items if any(name.qualifies(source, item) for name in possible))

        hits = self.run(qualified)
        qualifiers = [".".join(name.qualifiers) for name in names if name.qualifiers]
        if qualifiers and not hits.best and not hits.lesser:
            hits = self.run(select)
            hits.notes.append(f"None was found in `{qualifiers[0]}`. These are elsewhere:")
        return hits

    def _finder(self) -> Finder:
        if self.scope.root.is_file() and not language_of(str(self.scope.root), self.languages):
            names = ", ".join(each.name for each in self.languages)
            raise ToolError(f"{self.scope.where} is not a file of {names}. Use `grep` for it.")
        return Finder(self.scope, ",".join(f"*.{suffix}" for each in self.languages for suffix in each.suffixes))

    def _load(self, file: str) -> SourceFile | None:
        path, language = Path(file), language_of(file, self.languages)
        with suppress(OSError):
            if language and path.stat().st_size <= _LARGEST_FILE:
                return SourceFile(file, path.read_bytes().removeprefix(BOM_UTF8), language)
        return None
