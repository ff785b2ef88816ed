"""Converts the log's records into memory events: who said or did what, and the text to index."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from eca.checkpoints.blobs import Blobs
from eca.checkpoints.log import Log
from eca.core.files import file_names
from eca.core.records import Call, Check, Decision, Evidence, Record, Reply, Request, Result, Said, Verdict
from eca.core.text import one_line
from eca.memory.checks import is_check

Kind = Literal["user", "assistant", "tool", "file", "test", "state"]

_UNINDEXED_TOOLS = ("recall", "remember", "read_output", "todo_list")  # they only repeat what is already indexed
_FILE_TOOLS = ("read", "write", "edit", "apply_patch")
_MAX_WHOLE_MESSAGE_CHARS = 4000
_MAX_PASSAGE_CHARS = 800
_BREAKS = (re.compile(r"(?s).*\n"), re.compile(r"(?s).*[.!?\u3002]\s*"), re.compile(r"(?s).*\s"))


@dataclass(frozen=True)
class MemoryEvent:
    """A record of the log, with the title and text by which memory indexes and shows it."""

    record: Record
    kind: Kind
    title: str  # the speaker, or the call and how it ended
    text: str
    speaker: str = ""
    session: str = ""
    files: tuple[str, ...] = ()

    @property
    def is_message(self) -> bool:
        return self.kind in ("user", "assistant")

    @property
    def failed(self) -> bool:
        return isinstance(self.record, Evidence) and not self.record.ok

    @property
    def day(self) -> str:
        return datetime.fromtimestamp(self.record.at).date().isoformat()

    def passages(self) -> Iterator[tuple[int, int]]:
        """Yield the start and end of each passage, which is the unit that search finds and shows.

        A long text is split between lines, sentences or words.
        """
        text, start = self.text, 0
        max_chars = (
            _MAX_WHOLE_MESSAGE_CHARS
            if self.is_message and len(text) <= _MAX_WHOLE_MESSAGE_CHARS
            else _MAX_PASSAGE_CHARS
        )
        while len(text) - start > max_chars:
            breaks = (each.match(text, start + max_chars // 2, start + max_chars) for each in _BREAKS)
            stop = next((found.end() for found in breaks if found), start + max_chars)
            yield start, stop
            start = stop
        yield start, len(text)


class MemoryEvents:
    def __init__(self, log: Log, blobs: Blobs) -> None:
        self._log = log
        self._blobs = blobs

    def of(self, record: Record) -> MemoryEvent | None:
        """Convert a record to an event, or return None if memory ignores it.

        The index stores offsets into the events' texts, so changing those texts needs a migration that empties the
        index.
        """
        match record:
            case Said():
                title = one_line(record.speaker, 60) or record.role
                return MemoryEvent(record, record.role, title, record.text, record.speaker, record.session)
            case Request() | Decision() if record.text:
                return MemoryEvent(record, "user", "user", record.text)
            case Reply(fault=None) if text := "\n".join(
                filter(None, [record.text, *map(_long_arguments, record.calls)])
            ):
                return MemoryEvent(record, "assistant", "assistant", text)
            case Result(todos=list(todos)):
                return MemoryEvent(record, "state", "todos", "\n".join(map(str, todos)))
            case Result(source="tool") if record.ok or record.ending:  # a call that was refused showed nothing
                return self._result(record)
            case Check():
                title = f"check {one_line(record.command)} ({record.outcome})"
                return MemoryEvent(record, "test", title, self._blobs.output(record))
            case Verdict():
                return MemoryEvent(
                    record, "state", f"finish {'accepted' if record.accepted else 'refused'}", record.reason
                )
        return None

    def _result(self, result: Result) -> MemoryEvent | None:
        # A fact's source is kept when its thread is removed, and then has no reply before it.
        reply = self._log.nearest(result.id, Reply)
        call = reply.calls[result.call] if isinstance(reply, Reply) else None
        if call and call.name in _UNINDEXED_TOOLS:
            return None
        files = (*result.seen, *file_names(result.changes))
        about_files = result.changes or (call and call.name in _FILE_TOOLS)
        kind: Kind = "test" if is_check(result.command) else "file" if about_files else "tool"
        title = str(call or one_line(result.command or " ".join(files) or "tool"))
        ending = f" ({result.outcome})" if result.ending or not result.ok else ""
        return MemoryEvent(result, kind, title + ending, self._blobs.output(result), files=files)


def _long_arguments(call: Call) -> str:
    """Return a call's text arguments if they are too long for its result's title, such as a file's new content."""
    texts = [value for value in call.values.values() if isinstance(value, str)]
    return (
        "\n".join([f"{call.name}:", *texts]) if sum(map(len, texts)) > 100 and call.name not in _UNINDEXED_TOOLS else ""
    )
