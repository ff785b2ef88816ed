"""Parsing bash with tree-sitter, whose grammar is designed for highlighting and sometimes differs from bash.

The grammar attaches a redirection to a whole list, joins lines after a long pipeline and skips escaped spaces. So only
its leaves and nested blocks are used, and every byte in and between them is checked. Anything unexpected produces a
warning. The script is then still parsed as well as possible, for the guard, but nothing about it counts as proved.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tree_sitter import Node

from eca.core.text import one_line, valid_unicode
from eca.permissions.shell import words
from eca.permissions.shell.grammar import (
    BLOCKS,
    EXPANSIONS,
    KEYWORDS,
    PROVABLE_BLOCKS,
    SUBSTITUTIONS,
    is_in_block,
    leaves,
    tree,
)
from eca.permissions.shell.syntax import REDIRECTS, SEPARATORS, Block, Script, Token, TooComplex, Word, assemble

MAX_DEPTH = 20

_RESERVED = re.compile(f"[\0{words.MARKS}]")
_SUBSTITUTED = re.compile(r"\\.|\$\(([^()]*)\)|`((?:[^`\\]|\\.)*+)`", re.DOTALL)


def parse(text: str, depth: int = 0) -> tuple[Script, str]:
    """The parsed script, and a warning about the first thing that could not be parsed with certainty, or ""."""
    cleaned = _RESERVED.sub("\ufffd", valid_unicode(text))
    parser = _Parser(cleaned.encode() + b"\n")
    root = tree(parser.source)
    if root.has_error or cleaned != text:
        parser.warning = "The command could not be parsed."
    return parser.script([root], 0, len(parser.source), depth), parser.warning


@dataclass
class _Parser:
    source: bytes
    warning: str = ""

    def script(self, nodes: Sequence[Node], start: int, end: int, depth: int) -> Script:
        if depth > MAX_DEPTH:
            raise TooComplex(f"is nested more than {MAX_DEPTH} deep")
        script, well_formed = assemble(self._tokens(nodes, start, end, depth + 1))
        self._warn_unless(well_formed, start, end)
        return script

    def _tokens(self, nodes: Sequence[Node], at: int, end: int, depth: int) -> list[Token]:
        tokens: list[Token] = []
        heredoc: range | None = None  # the byte range of a heredoc's body that is still to come
        for node in leaves(nodes):
            kind, stop = node.type, node.end_byte
            start = stop - len(self.source[node.start_byte : stop].lstrip(b" \t\n"))
            if heredoc and (stop > heredoc.start or start == stop):
                self._warn_unless(start >= heredoc.start or start == stop, start, stop)
                if start < heredoc.stop:
                    self._warn_unless(stop <= heredoc.stop and kind.startswith("heredoc"), start, stop)
                    continue
                self._gap(at, heredoc.start, tokens)
                at, heredoc = heredoc.stop, None
            if start == stop:
                continue
            is_adjacent = self._gap(at, start, tokens)
            last = tokens[-1] if is_adjacent and tokens else None
            source, at = self._text(start, stop), stop
            if kind == "comment":
                self._warn_unless(not isinstance(last, Word) and "\n" not in source, start, stop)
            elif kind == "heredoc_start":
                self._warn_unless(heredoc is None, start, stop)
                body, heredoc = self._heredoc(start, stop, "<<-" in tokens[-1:], depth)
                tokens.append(body)
            elif kind in BLOCKS:
                self._warn_unless(kind in PROVABLE_BLOCKS and not source.startswith("(("), start, stop)
                tokens.append(Block(self.script(node.children, start, stop, depth), kind == "subshell"))
            elif kind in REDIRECTS or kind in (">&-", "<&-"):
                if isinstance(last, Word) and kind[0] != "&":
                    self._drop_descriptor(last, tokens, start)
                tokens += [kind] if kind in REDIRECTS else [kind[:2], Word("-", "-")]
            elif kind in SEPARATORS:
                tokens.append(kind)
            elif kind in KEYWORDS:
                is_argument = kind != ")" and bool(tokens) and isinstance(tokens[-1], Word)
                ends_here = kind in "()" or self.source[stop : stop + 1] in b" \t\n;&|<>()"  # `}#` is one word
                self._warn_unless(ends_here and not (self.warning or is_argument) and is_in_block(node), start, stop)
                tokens.append("\n")
            else:
                word = last if isinstance(last, Word) else Word()
                tokens += [] if word is last else [word]
                word.source += source
                word.text += self._piece(node, source, word, depth)
        if heredoc:
            self._gap(at, heredoc.start, tokens)
            self._warn_unless(heredoc.stop <= end, at, end)
            at = heredoc.stop
        self._gap(at, end, tokens)
        return tokens

    def _gap(self, start: int, end: int, tokens: list[Token]) -> bool:
        """Check the text between two leaves, and return whether bash sees the leaves as adjacent."""
        gap = self.source[start:end].replace(b"\\\n", b"")
        self._warn_unless(not gap.strip(b" \t\n") and (bool(gap) or start >= end), start, end + 20)
        if b"\n" in gap:
            tokens.append("\n")
        return not gap

    def _drop_descriptor(self, word: Word, tokens: list[Token], at: int) -> None:
        """Drop the 2 of `2>`, which is not an argument. Warn about `{name}>`, which sets a variable."""
        self._warn_unless(not word.source.endswith("}"), at - len(word.source.encode()), at + 1)
        if re.fullmatch("[0-9]{1,4}", word.source) and tokens[-2:-1] not in ([">&"], ["<&"]):
            tokens.pop()

    def _piece(self, node: Node, source: str, word: Word, depth: int) -> str:
        """The text that one leaf adds to a word."""
        start, stop = node.start_byte, node.end_byte
        if node.type in EXPANSIONS:
            word.exact &= source == "$?" or node.type != "command_substitution"
            return self._expansion(node, source, word, depth)
        if node.type == "string":
            text, at = "", start + 1
            for child in (each for each in node.children if each.type in EXPANSIONS):
                inner = self._text(child.start_byte, child.end_byte).lstrip()
                text += self._quoted(at, child.end_byte - len(inner.encode()))
                text += self._expansion(child, inner, word, depth)
                at = child.end_byte
            self._warn_unless(len(source) > 1 and source[0] == source[-1] == '"', start, stop)
            return text + self._quoted(at, stop - 1)
        if quoted := re.fullmatch(r"'([^']*)'|\$'([^'\\]*)'", source):
            return quoted[1] or quoted[2] or ""
        if re.fullmatch(r"\$'(?:[^'\\]|\\[^'c])*+'", source):
            return words.UNKNOWN
        if source == "$" and self.source[stop : stop + 1].isspace():
            return source
        return self._or_unknown(words.bare(source), start, stop)

    def _quoted(self, start: int, end: int) -> str:
        return self._or_unknown(words.double_quoted(self._text(start, end)), start, end)

    def _expansion(self, node: Node, source: str, word: Word, depth: int) -> str:
        start, stop = node.end_byte - len(source.encode()), node.end_byte
        if name := re.fullmatch(r"\$(\w+)|\$\{(\w+)\}", source, re.ASCII):
            return words.variable(name[1] or name[2])
        if source in ("$(pwd)", "`pwd`"):
            return words.variable("PWD")
        if node.type in SUBSTITUTIONS and source[1:2] == "(" and source[0] != "`" and source[2:3] != "(":
            word.scripts.append(self.script(node.children[1:-1], start + 2, stop - 1, depth))
            return words.UNKNOWN if source[0] == "$" else words.PIPE
        # Arithmetic and `${...}` can evaluate the content of a variable as code.
        self._warn_unless(re.fullmatch(r"`[^`\\]*`|\$[?$#!]|\$\(\([\d\s+*/%-]*\)\)", source) is not None, start, stop)
        word.scripts += self._substitutions(source, depth)
        return words.variable("HOME") if re.match(r"\$\{HOME:?[-?]", source) else words.UNKNOWN

    def _heredoc(self, start: int, stop: int, indented: bool, depth: int) -> tuple[Word, range]:
        """A heredoc's body as a word, and its byte range including the closing line, found the way bash finds it."""
        opening = self.source[start:stop]
        name = re.escape(re.sub(rb"""['"\\]""", b"", opening))
        first = self.source.find(b"\n", stop)
        closing = re.compile(rb"\n%s%s(?=\n)" % (b"\t*" if indented else b"", name)).search(self.source, first)
        body = self._text(first + 1, closing.start() if closing else len(self.source))
        is_plain = re.fullmatch(rb"""(['"]?)\w[\w-]*\1[\s;&|<>]""", self.source[start : stop + 1]) is not None
        self._warn_unless(is_plain and closing is not None and self.source[first - 1] != ord("\\"), start, stop)
        word = Word(text=body)
        if opening[:1] not in b"'\"\\":
            self._warn_unless(not re.search(r"`|\$[({[]|\\\n", body), first, first + len(body))
            word.exact, word.scripts = "$" not in body, self._substitutions(body, depth)
        return word, range(first, closing.end() if closing else len(self.source))

    def _substitutions(self, text: str, depth: int) -> list[Script]:
        """Parse the command substitutions in text where tree-sitter misses or merges them."""
        parsed = [parse(inner, depth) for each in _SUBSTITUTED.finditer(text) if (inner := each[1] or each[2])]
        self.warning = self.warning or next((warning for _, warning in parsed if warning), "")
        return [script for script, _ in parsed]

    def _or_unknown(self, text: str | None, start: int, end: int) -> str:
        self._warn_unless(text is not None, start, end)
        return words.UNKNOWN if text is None else text

    def _warn_unless(self, condition: bool, start: int, end: int) -> None:
        if not condition and not self.warning:
            self.warning = f"eca cannot tell what `{one_line(self._text(start, end), 60)}` does without running it."

    def _text(self, start: int, end: int) -> str:
        return self.source[start:end].decode(errors="replace")
