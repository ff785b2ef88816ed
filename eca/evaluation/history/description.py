"""Writes a task's text from what a commit says about itself, and leaves out what would give its fix away."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from eca.core.text import join_names

_MIN_WORDS = 4
_MIN_CODE_CHARS = 10
_CODE_BLOCK = re.compile(r"^ *```.*?(^ *```|\Z)", re.DOTALL | re.MULTILINE)
_TRAILER = re.compile(r"^([A-Z][a-z]*(-\w+)+|Fixes|Closes|Refs?): .*|^\(cherry picked .*", re.MULTILINE | re.IGNORECASE)
# A link, a ticket or a commit would lead a model with a network to the fix.
_REFERENCE = re.compile(
    r"(\b([Ff]ix(e[sd])?|[Cc]loses?|[Rr]esolves?|[Ss]ee|by|in))?:? *[(\[]*"
    r"(https?://[^\s)]+|(\b[\w/-]*#|\B#|\bgh-)\d+|[:{](issue|pr)[:}]`[^`]*`|\b(?=[a-f]*\d)[0-9a-f]{7,40}\b)[)\]]*,?"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z`])|\n\s*\n|\n\s*(?=[-*] )|\n(?=[A-Z][a-z]+ )")
_CODE_SPAN = re.compile(r"`+([^`]+)`+")
_NAME = re.compile(r"[A-Za-z_]\w*")
_DEFINED = re.compile(r"\b(?:def|class|func|function|fn|struct|type|const|interface|enum)\s+(?:\([^)]*\) *)?(\w+)")


@dataclass(frozen=True)
class CommitText:
    message: str
    changelog: str  # the lines that the commit adds there
    added_code: str
    old_code: str  # the whole of the source files that it changes
    added_tests: str

    def task(self) -> str:
        """The task's text, or "" if too little is left to say what is wanted."""
        sentences = dict.fromkeys(each for text in (self.message, self.changelog) for each in _sentences(text))
        text = "\n".join(each for each in sentences if not self._gives_fix_away(each))
        if len(text.split()) < _MIN_WORDS:
            return ""
        names = f"\n\nTests will use these new names: {join_names(new, 20)}." if (new := self._new_names()) else ""
        return f"The project needs this:\n\n{text}{names}"

    def _new_names(self) -> list[str]:
        """What the commit defines and its tests use. Nobody could guess these."""
        old, tested = set(_NAME.findall(self.old_code)), set(_NAME.findall(self.added_tests))
        return sorted(set(_DEFINED.findall(self.added_code)) & (tested - old))

    def _gives_fix_away(self, sentence: str) -> bool:
        """Whether it quotes code that is new, and that the tests do not need."""
        added, known = _unspaced(self.added_code), _unspaced(self.old_code + self.added_tests)
        lines = (each for each in map(_unspaced, self.added_code.splitlines()) if len(each) >= _MIN_CODE_CHARS)
        quoted = [*map(_unspaced, _CODE_SPAN.findall(sentence)), *filter(_unspaced(sentence).__contains__, lines)]
        return any(each in added and each not in known for each in quoted)


def _sentences(text: str) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(_TRAILER.sub("", _CODE_BLOCK.sub("", text))):
        plain = " ".join(_REFERENCE.sub("", sentence).split()).lstrip("-* ")
        if re.search(r"[^\W\d]{2}", plain):
            yield plain


def _unspaced(code: str) -> str:
    return "".join(code.split())
