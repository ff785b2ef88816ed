"""Renders a model's Markdown as styled lines.

HTML is shown as plain text instead of being dropped, and nothing becomes a terminal hyperlink or escape sequence.
"""

import re
from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement
from rich.syntax import Syntax
from rich.text import Text

from eca.frontends.terminal.escaping import printable

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_FENCE = re.compile(r"\s*(`{3,}|~{3,})(.*)")


class _Heading(Heading):
    """A heading that is left-aligned instead of centred."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.justify = "left"
        yield self.text


class _Code(CodeBlock):
    """A code block with no frame or background, so that it can be copied."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(str(self.text).rstrip(), self.lexer_name, theme="ansi_dark", word_wrap=True)


class _Markdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
    }


def markdown(text: str, console: Console) -> list[Text]:
    document = _Markdown("", hyperlinks=False)
    document.parsed = _PARSER.parse(printable(text))
    lines = []
    for segments in console.render_lines(document, console.options.update(no_wrap=False), pad=False):
        # Escape again, because parsing has turned entities such as &#x202e; into characters.
        lines.append(Text.assemble(*((printable(each.text), each.style or "") for each in segments)))
        lines[-1].rstrip()
    return lines[next((number for number, each in enumerate(lines) if each), 0) :]


class BlockSplitter:
    """Splits streaming Markdown into blocks that later text cannot change, so that each is printed only once."""

    def __init__(self) -> None:
        self.unfinished = ""
        self._scanned = 0
        self._fence = ""
        self._after_blank = False

    def add(self, text: str) -> str:
        """Take more text, and return the blocks that are now complete."""
        self.unfinished += text
        cut = 0
        for line in re.findall(r".*\n|.+", self.unfinished[self._scanned :]):
            if self._after_blank and not line[0].isspace():
                cut, self._after_blank = self._scanned, False
            if line.endswith("\n"):
                self._scan(line)
        done, self.unfinished, self._scanned = self.unfinished[:cut], self.unfinished[cut:], self._scanned - cut
        return done.strip("\n")

    def end(self) -> str:
        """Return the remaining text, and reset for the next reply."""
        rest, self.unfinished = self.unfinished, ""
        self._scanned, self._fence, self._after_blank = 0, "", False
        return rest.strip("\n")

    def _scan(self, line: str) -> None:
        self._scanned += len(line)
        if fence := _FENCE.match(line):
            if not self._fence and "`" not in fence[2]:
                self._fence = fence[1]
            elif self._fence and fence[1].startswith(self._fence) and not fence[2].strip():
                self._fence = ""
        self._after_blank = not self._fence and not line.strip()
