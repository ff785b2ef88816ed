"""Extracts entities, such as files, functions and errors, from text.

A passage that defines an entity or is about it outranks those that only mention it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from eca.core.branch import Branch
from eca.core.records import Evidence, Request
from eca.core.text import one_line
from eca.memory.events import MemoryEvent, MemoryEvents
from eca.memory.search.terms import name_term

Kind = Literal["file", "function", "class", "test", "error", "command", "goal", "preference"]

_EXTENSIONS = (
    "py|pyi|ipynb|js|jsx|mjs|ts|tsx|vue|go|rs|java|kt|c|h|cc|cpp|hpp|cs|rb|php|swift|scala|sh|sql|r|lua|html|css|scss|"
    "md|rst|txt|json|jsonl|ya?ml|toml|ini|cfg|conf|xml|csv|lock|log|proto|tf"
)
PATH = re.compile(
    rf"(?<![\w./:@-])(?:[\w./-]{{0,200}}\w\.(?:{_EXTENSIONS})|Dockerfile|Makefile|\.env|\.gitignore)\b(?![.(]\w|\()"
)
ERROR = re.compile(r"\b[A-Z]\w{1,60}(?:Error|Exception)\b")
_DEFINITION = re.compile(
    r"\b(?:(def|function|func|fn)|class|struct|interface|enum|trait) (\w{1,80}) ?(?:[(:{<]|extends)"
)
_TEST = re.compile(r"\btest_\w{1,120}|\bTest[A-Z]\w{1,120}")
_PREFERENCE = re.compile(
    r"(?:^|(?<=[.!?] ))(?:please )?(?:always|never|(?:I|we) (?:prefer|always|never)|do not|don't)\b[^.!?\n]{3,200}",
    re.IGNORECASE | re.MULTILINE,
)


class Entity(NamedTuple):
    """Something that an event defines or is about, such as a file, a function or an error."""

    kind: Kind
    name: str

    @property
    def terms(self) -> set[str]:
        if self.kind in ("command", "goal", "preference"):
            return set()  # these are phrases, which search already finds by their words
        return {name_term(self.name), name_term(self.name.rpartition("/")[2])}


def entities(event: MemoryEvent, text: str) -> set[Entity]:
    """Return the entities of an event, given the text of one of its passages."""
    return {*_event_entities(event), *_in_code(text), *(_preferences(text) if event.kind == "user" else ())}


def entities_on(branch: Branch, events: MemoryEvents) -> dict[Entity, list[str]]:
    """Return each entity on a branch, with the refs of the events that contain it."""
    found = defaultdict(list)
    for event in filter(None, map(events.of, branch.records)):
        for entity in sorted(entities(event, event.text)):
            found[entity].append(event.record.ref)
    return dict(found)


def _event_entities(event: MemoryEvent) -> Iterator[Entity]:
    yield from (Entity("file", path) for path in (*event.files[:20], *PATH.findall(event.title)))
    if isinstance(event.record, Evidence) and event.record.command:
        yield Entity("command", one_line(event.record.command))
    if isinstance(event.record, Request):
        yield Entity("goal", one_line(event.text))


def _in_code(text: str) -> Iterator[Entity]:
    for is_function, name in _DEFINITION.findall(text):
        if not _TEST.match(name):
            yield Entity("function" if is_function else "class", name)
    yield from (Entity("test", name) for name in _TEST.findall(text))
    yield from (Entity("error", name) for name in ERROR.findall(text))


def _preferences(text: str) -> Iterator[Entity]:
    return (Entity("preference", sentence.strip()) for sentence in _PREFERENCE.findall(text))
