"""The log's records as memory sees them: who said or did what, in which words."""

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

_ECHOES = ("recall", "remember", "read_output", "todo_list")  # their results only repeat what is indexed already
_FILE_TOOLS = ("read", "write", "edit", "apply_patch")
_WHOLE_MESSAGE = 4000
_PASSAGE = 800
_BREAKS = (re.compile(r"(?s).*\n"), re.compile(r"(?s).*[.!?\u3002]\s*"), re.compile(r"(?s).*\s"))


@dataclass(frozen=True)
class MemoryEvent:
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
        """The stretches that are found and shown whole. A long text is cut between lines, sentences or words."""
        text, start = self.text, 0
        longest = _WHOLE_MESSAGE if self.is_message and len(text) <= _WHOLE_MESSAGE else _PASSAGE
        while len(text) - start > longest:
            breaks = (each.match(text, start + longest // 2, start + longest) for each in _BREAKS)
            stop = next((found.end() for found in breaks if found), start + longest)
            yield start, stop
            start = stop
        yield start, len(text)


class MemoryEvents:
    def __init__(self, log: Log, blobs: Blobs) -> None:
        self._log = log
        self._blobs = blobs

    def of(self, record: Record) -> MemoryEvent | None:
        """Passages are offsets into these texts, so a change here needs a migration that empties the index."""
        match record:
            case Said():
                title = one_line(record.speaker, 60) or record.role
                return MemoryEvent(record, record.role, title, record.text, record.speaker, record.session)
            case Request() | Decision() if record.text:
                return MemoryEvent(record, "user", "user", record.text)
            case Reply(fault=None) if text := "\n".join(filter(None, [record.text, *map(_written, record.calls)])):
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
        # A fact's source outlives its thread, and then has no reply before it.
        reply = self._log.nearest(result.id, Reply)
        call = reply.calls[result.call] if isinstance(reply, Reply) else None
        if call and call.name in _ECHOES:
            return None
        files = (*result.seen, *file_names(result.changes))
        about_files = result.changes or (call and call.name in _FILE_TOOLS)
        kind: Kind = "test" if is_check(result.command) else "file" if about_files else "tool"
        title = str(call or one_line(result.command or " ".join(files) or "tool"))
        ending = f" ({result.outcome})" if result.ending or not result.ok else ""
        return MemoryEvent(result, kind, title + ending, self._blobs.output(result), files=files)


def _written(call: Call) -> str:
    """What a call holds beyond what its result's title shows, such as a file's new content."""
    texts = [value for value in call.values.values() if isinstance(value, str)]
    return "\n".join([f"{call.name}:", *texts]) if sum(map(len, texts)) > 100 and call.name not in _ECHOES else ""
