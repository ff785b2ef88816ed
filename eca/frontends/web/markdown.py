"""Parses a model's Markdown into a tree, from which the page builds elements.

A node is a string, or a list of a tag, its attributes and its children. HTML in the text stays text, and an image
becomes a link, so that nothing is loaded.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from eca.engine.views.timeline import TimelineEntry

Tree = list[Any]

_MAX_CHARS = 100_000
_MAX_DEPTH = 24


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://", "mailto:"))


_PARSER = _Parser("js-default")  # CommonMark with tables and strikethrough, and without HTML


def parse(text: str) -> Tree:
    """The nodes of a text. A very long text is left as it is."""
    if len(text) > _MAX_CHARS:
        return [["pre", {}, text]]
    open_nodes: list[Tree] = [[]]
    for token in _flattened(_PARSER.parse(text)):
        if token.nesting < 0:
            open_nodes.pop()
        elif token.nesting == 0:
            open_nodes[-1].append(_leaf(token))
        elif token.hidden or len(open_nodes) > _MAX_DEPTH:
            open_nodes.append(open_nodes[-1])
        else:
            open_nodes[-1].append(node := [token.tag, _attributes(token)])
            open_nodes.append(node)
    return open_nodes[0]


def with_markdown(entries: list[TimelineEntry]) -> list[TimelineEntry]:
    """Fill in the tree of each card whose text is the model's."""
    for card in (card for entry in entries for card in entry.cards):
        if card.text and card.kind in ("reply", "outcome"):
            card.markdown = parse(card.text)
    return entries


def _flattened(blocks: Iterable[Token]) -> Iterator[Token]:
    for block in blocks:
        yield from (block.children or ()) if block.type == "inline" else (block,)


def _leaf(token: Token) -> Tree | str:
    match token.type:
        case "fence" | "code_block":
            return ["pre", {}, token.content.removesuffix("\n")]
        case "code_inline":
            return ["code", {}, token.content]
        case "softbreak" | "hardbreak" | "hr":
            return [token.tag, {}]
        case "image":
            source = token.attrs["src"]
            return ["a", {"href": source}, f"Image: {token.content or source}"] if source else token.content
    return token.content


def _attributes(token: Token) -> dict[str, object]:
    kept: dict[str, object] = {name: token.attrs[name] for name in ("href", "start") if token.attrs.get(name)}
    if style := token.attrs.get("style"):  # of a table's cell; the page's policy forbids the attribute itself
        kept["class"] = str(style).removeprefix("text-align:")
    return kept
