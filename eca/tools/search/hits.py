"""Parses the files that may match a code search, and collects the hits."""

import time
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from eca.core.text import count, join_names
from eca.tools.context import ToolError
from eca.tools.search import excerpts
from eca.tools.search.finder import Finder
from eca.tools.search.languages import Language, language_of
from eca.tools.search.names import Name
from eca.tools.search.report import omitted_note, page
from eca.tools.search.scope import Scope
from eca.tools.search.source import Item, SourceFile

_MAX_FILE_BYTES = 2_000_000  # a larger file is taken to be generated code
_MAX_HITS = 1000

Select = Callable[[SourceFile], Iterable[Item]]


class Hit(NamedTuple):
    """One formatted result. It holds only text, so that a file's syntax tree is freed before the next is parsed."""

    file: str
    text: str


@dataclass
class Hits:
    """The results of a code search. Secondary hits are weaker matches, and are listed after the primary ones."""

    scope: Scope
    primary: list[Hit] = field(default_factory=list)
    secondary: list[Hit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # how to read the hits
    gaps: list[str] = field(default_factory=list)  # what was not searched

    def report(self, *, otherwise: str) -> str:
        """Format the hits for the model. `otherwise` is the message to give if there are none."""
        hits = self.primary + self.secondary
        if not hits:
            return "\n".join([otherwise, *self.gaps])

        def describe_rest(shown: int) -> str:
            return omitted_note(self.scope, Counter(hit.file for hit in hits[shown:]), "result", "Narrow `path`.")

        reserved = sum(len(note) + 1 for note in self.notes + self.gaps)
        body = page(self.scope, (hit.text for hit in hits), len(hits), describe_rest, reserved)
        return "\n".join([*self.notes, body, *self.gaps])


@dataclass(frozen=True)
class CodeSearch:
    """A search of the syntax trees of a scope's files. With `expand`, each hit shows its whole definition."""

    scope: Scope
    languages: Sequence[Language]
    prefilter: str  # a regex; a file with no match of it is not parsed
    is_secondary: Callable[[SourceFile, Item], bool] = lambda source, item: False
    expand: bool = False

    def run(self, select: Select) -> Hits:
        """Parse each file that matches the prefilter, and collect the items that `select` picks from it."""
        finder, hits, skipped = self._finder(), Hits(self.scope), []
        show = excerpts.as_definitions if self.expand else excerpts.as_lines
        files = list(finder.counts(self.prefilter))
        deadline = time.monotonic() + finder.seconds
        for done, file in enumerate(files, 1):
            if source := self._load(file):
                items = sorted(select(source), key=lambda item: self.is_secondary(source, item))
                for item, text in islice(show(self.scope, source, items), _MAX_HITS):
                    found = hits.secondary if self.is_secondary(source, item) else hits.primary
                    if len(found) < _MAX_HITS:
                        found.append(Hit(file, text))
            else:
                skipped.append(self.scope.name(file))
            if len(hits.primary) == _MAX_HITS or (time.monotonic() > deadline and done < len(files)):
                remaining = count(len(files) - done, "more file")
                hits.gaps.append(f"[Stopped in {self.scope.name(file)}, with {remaining} to search. Narrow `path`.]")
                break
        if skipped:
            hits.gaps.append(f"[Too large to parse, or unreadable: {join_names(skipped, 3)}. Use `grep` there.]")
        return hits

    def run_qualified(self, select: Select, names: Sequence[Name]) -> Hits:
        """Run the search, keeping only the items that match the names' qualifiers, such as `Cart` in `Cart.total`.

        If no item does, as with an inherited method, search again without the qualifiers.
        """

        def qualified(source: SourceFile) -> Iterable[Item]:
            possible = [name for name in names if name.may_be_in(source)]
            items = select(source) if possible else ()
            return (item for item in items if any(name.qualifies(source, item) for name in possible))

        hits = self.run(qualified)
        qualifiers = [".".join(name.qualifiers) for name in names if name.qualifiers]
        if qualifiers and not hits.primary and not hits.secondary:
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
            if language and path.stat().st_size <= _MAX_FILE_BYTES:
                return SourceFile(file, path.read_bytes().removeprefix(BOM_UTF8), language)
        return None
