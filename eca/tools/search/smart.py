"""The `smart_search` tool, which finds text in one kind of code, such as only calls or only comments."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from eca.core.text import one_line, valid_unicode
from eca.tools.context import ToolContext, ToolError
from eca.tools.registry import Effect, tool
from eca.tools.search.hits import CodeSearch
from eca.tools.search.languages import languages
from eca.tools.search.names import Name
from eca.tools.search.scope import Scope
from eca.tools.search.source import Item, SourceFile

Template = Literal[
    "def", "class", "call", "import", "assignment", "decorator", "exception", "string", "comment", "todo"
]
_BY_NAME = ("def", "class", "call", "assignment")
_TODO = re.compile(r"\b(TODO|FIXME|XXX|HACK)\b|(?i:\b(todo|fixme)[:(])")


@tool(Effect.READ)
def smart_search(
    context: ToolContext,
    query: Annotated[str, "Part of a name or text, in any case; * is a wildcard, | means or"],
    template: Template | None = None,
    lang: str = "",
    path: str = ".",
    expand_scope: Annotated[bool, "Return the whole enclosing definition"] = False,
) -> str:
    """Search one kind of code, such as only calls or only comments."""
    scope, among = Scope.of(context, path), languages(lang)
    kind = "comment" if template == "todo" else template
    if kind and not any(language.patterns(kind) for language in among):
        raise ToolError(f"The template `{template}` does not apply to {lang}. Try `call`, or `grep`.")
    choices = [each.strip() for each in valid_unicode(query).split("|") if each.strip()] or ["*"]
    if kind and kind in _BY_NAME:
        names = [Name.parse(each.replace(".*", "*")) for each in choices]
        regex = _any_of(name.last for name in names)
        search = CodeSearch(
            scope, among, regex.pattern, lambda source, item: not regex.fullmatch(source.subject(item)), expand_scope
        )
        hits = search.run_qualified(lambda source: _matching(source, kind, regex), names)
    else:
        regex = _any_of(choices)
        search = CodeSearch(scope, among, (_TODO if template == "todo" else regex).pattern, expand=expand_scope)
        hits = search.run(lambda source: _in_text(source, template, regex))
    return hits.report(
        otherwise=f"No {template or 'code'} in {scope.where} matches `{one_line(valid_unicode(query))}`. "
        "Try a shorter `query`, or `grep`, which takes a regex and reads any language."
    )


def _any_of(choices: Iterable[str]) -> re.Pattern[str]:
    return re.compile("(?i)" + "|".join(map(_wildcards, choices)).replace("\0", r"\x00"))


def _wildcards(text: str) -> str:
    first, *others = [re.escape(part).replace(r"\ ", " ") for part in re.split(r"\.?\*+", text) if part] or [""]
    if len(others) > 1:  # without atomic groups, many wildcards could backtrack for ever
        return first + "".join(f"(?>.*?{part})" for part in others)
    return ".*".join([first, *others]) or ".+"


def _matching(source: SourceFile, kind: str, regex: re.Pattern[str]) -> list[Item]:
    return [item for item in source.items(kind) if regex.search(source.subject(item))]


def _in_text(source: SourceFile, template: Template | None, regex: re.Pattern[str]) -> Iterable[Item]:
    if template is None:
        statements = (Item("text", node, *node.byte_range) for node in source.root.children)
        return (line for item in statements for line in _lines(source, item, regex))
    if template == "todo":
        return (line for item in _matching(source, "comment", regex) for line in _lines(source, item, _TODO))
    return (line for item in _matching(source, template, regex) for line in _lines(source, item, regex))


def _lines(source: SourceFile, item: Item, regex: re.Pattern[str]) -> Iterator[Item]:
    """Yield a copy of the item for each of its lines that matches, narrowed to start at the match."""
    start = item.start
    for line in source.data[item.start : item.end].split(b"\n"):
        text = line.decode(errors="surrogateescape")
        if match := regex.search(text):
            offset = start + len(text[: match.start()].encode(errors="surrogateescape"))
            yield item._replace(start=offset, end=start + len(line))
        start += len(line) + 1
