"""Finds and checks the sources of facts. A fact is saved only if a tool's output or the user's words support it."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from eca.core.errors import UsageError
from eca.core.records import NewFact, Result
from eca.core.text import one_line, valid_unicode
from eca.memory.events import MemoryEvent
from eca.memory.facts import file_digests
from eca.memory.search.entities import PATH
from eca.memory.search.terms import terms

MAX_FACT_CHARS = 2000
MAX_KEY_CHARS = 200
_MAX_SOURCES = 3
_FILE_NAME = re.compile(r"[\w./-]*\w")


class Unsourced(UsageError):
    """A fact, or the source given for it, was refused."""


def validate_fact(content: str, key: str) -> tuple[str, str]:
    """Clean up a fact's content and key. Raises if the content is empty, or if either is too long."""
    content, key = valid_unicode(content).strip(), " ".join(valid_unicode(key).split())
    if not content:
        raise Unsourced("There is nothing to remember. Give the fact in words.")
    if len(content) > MAX_FACT_CHARS or len(key) > MAX_KEY_CHARS:
        raise Unsourced(f"A fact may have {MAX_FACT_CHARS:,} characters, and its key {MAX_KEY_CHARS}. Shorten it.")
    return content, key


def is_valid_source(event: MemoryEvent) -> bool:
    """Whether an event is the user's words or a tool's output."""
    return event.kind not in ("assistant", "state")


def find_sources(statement: str, candidates: Iterable[MemoryEvent]) -> list[MemoryEvent]:
    """Choose a few events that together contain at least half of the statement's words and all of its numbers."""
    wanted = set(terms(statement))
    shared_terms = [(event, wanted.intersection(terms(_evidence_text(event)))) for event in candidates]
    missing, sources = set(wanted), list[MemoryEvent]()
    while shared_terms and len(sources) < _MAX_SOURCES:
        # On a tie, prefer the user's words.
        event, words = max(shared_terms, key=lambda each: (len(each[1] & missing), each[0].kind == "user"))
        if len(words & missing) < (2 if sources and not any(map(str.isdigit, words & missing)) else 1):
            break
        sources.append(event)
        missing -= words
    return sources if len(missing) <= len(wanted) / 2 and not any(map(str.isdigit, missing)) else []


def _evidence_text(event: MemoryEvent) -> str:
    """Return the part of an event that can support a fact.

    The title repeats the call, which the model wrote, so it counts only if the call succeeded and produced output.
    """
    output = re.sub(r"(?m)^\[Exit code.*\]\Z", "", event.text).strip()
    if re.match(r"No \w+.*\Z", output):  # a search that found nothing only repeats its query
        return ""
    return f"{event.title} {output}" if output and not event.failed else output


def files_named(text: str, workspace: Path) -> dict[str, str]:
    """The digest of each file of the workspace that a text names."""
    paths = (Path(os.path.normpath(workspace / name)) for name in dict.fromkeys(_FILE_NAME.findall(text)))
    return file_digests(
        workspace, (str(path.relative_to(workspace)) for path in paths if path.is_relative_to(workspace))
    )


def build_fact(content: str, key: str, sources: Sequence[MemoryEvent], workspace: Path) -> NewFact:
    """Build a fact, with the digests of the files that it is about.

    Those are the files that it names and the files that its sources read. The latter keep the digest that they had when
    they were read.
    """
    files = files_named(f"{key} {content}", workspace)
    for event in sorted(sources, key=lambda event: event.record.id):
        if isinstance(event.record, Result) and event.kind != "test":
            hits = files_named("\n".join(PATH.findall(event.text[:10_000])), workspace) if event.kind == "tool" else {}
            files |= (
                (hits if len(hits) <= _MAX_SOURCES else {}) | files_named(event.title, workspace) | event.record.seen
            )
    return NewFact(content=content, key=key, sources=[event.record.ref for event in sources], files=files)


def no_source_error(candidates: Iterable[MemoryEvent]) -> Unsourced:
    """Build the error for a fact with no source, listing the closest candidates."""
    nearest = "".join(f"\n{each.record.ref} {each.title}: {one_line(each.text)}" for each in list(candidates)[:5])
    return Unsourced(
        "Not remembered: neither the user's words nor any output here says this. Find it out first, or name its source "
        f"in `source_refs`.{' The nearest:' if nearest else ''}{nearest}"
    )
