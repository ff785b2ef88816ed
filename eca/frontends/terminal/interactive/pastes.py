"""Replaces long text in the input line with short markers, and puts the text back when the message is used."""

import re

_MAX_LINES = 10
_MAX_CHARS = 1000
_MARKER = re.compile(r"\[(?:Pasted [\d,]+ (?:lines|characters)|[\d,]+ more lines)(?: #\d+)?\]")


class Pastes:
    """Keeps the text of every marker until eca exits, because the history may hold the marker."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}

    def collapse(self, pasted: str) -> str:
        """Return a marker for a long paste, and a short paste as it is."""
        if (lines := len(pasted.splitlines())) > _MAX_LINES:
            return self._marker(f"Pasted {lines:,} lines", pasted)
        return self._marker(f"Pasted {len(pasted):,} characters", pasted) if len(pasted) > _MAX_CHARS else pasted

    def shorten(self, message: str) -> str:
        """Collapse a message's pastes. If it is still long, collapse all but its first and its last line."""
        if len(lines := self.restore_markers(message).split("\n")) <= _MAX_LINES:
            return "\n".join(lines)
        middle = self._marker(f"{len(lines) - 2:,} more lines", self.expand("\n".join(lines[1:-1])))
        return f"{lines[0]}\n{middle}\n{lines[-1]}"

    def restore_markers(self, message: str) -> str:
        """Collapse again each paste that the message holds unchanged."""
        for marker, text in list(self._texts.items()):
            if marker.startswith("[Pasted"):
                message = message.replace(text, marker)
        return message

    def expand(self, shown: str) -> str:
        return _MARKER.sub(lambda found: self._texts.get(found[0], found[0]), shown)

    def marker_at(self, shown: str, index: int) -> tuple[int, int] | None:
        """The start and the end of the marker that includes the character at `index`."""
        spans = (found.span() for found in _MARKER.finditer(shown) if found[0] in self._texts)
        return next(((start, end) for start, end in spans if start <= index < end), None)

    def _marker(self, label: str, text: str) -> str:
        marker, number = f"[{label}]", 1
        while self._texts.setdefault(marker, text) != text:
            number += 1
            marker = f"[{label} #{number}]"
        return marker
