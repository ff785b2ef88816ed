"""The `find_symbol` and `find_references` tools, which find where a name is defined and where it is used."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

from eca.tools.context import ToolContext, ToolError
from eca.tools.registry import Effect, tool
from eca.tools.search.hits import CodeSearch
from eca.tools.search.languages import languages
from eca.tools.search.names import Name
from eca.tools.search.scope import Scope
from eca.tools.search.source import DEFINITIONS, Item, SourceFile


@tool(Effect.READ)
def find_symbol(context: ToolContext, name: Annotated[str, "Such as total or Cart.total"], path: str = ".") -> str:
    """Find where a function, type or variable is defined, in Python, JS, TS, Go, Rust, Java, C or C++. It gives the
    signatures and lines, and up to 150 lines of the body if there is only one. Ask for a long class by method."""
    scope, wanted = Scope.of(context, path), _parse_identifier(name)
    word = re.escape(wanted.last)
    prefilter = rf"(^|[^.\w]){word}(\W|$)|\.{word}([^(\w]|$)"  # a file that only has `.name(` does not define it
    search = CodeSearch(scope, languages(), prefilter, is_secondary=SourceFile.is_local)
    hits = search.run_qualified(lambda source: _definitions(source, wanted.last), [wanted])
    if len(hits.primary) == 1 and not (hits.gaps or hits.notes):
        in_file = replace(search, scope=Scope.of(context, hits.primary[0].file), expand=True)
        bodies = in_file.run_qualified(lambda source: _definitions(source, wanted.last), [wanted]).primary
        # For a variable or a field, the expansion is the whole class around it, which was not asked for.
        if (
            bodies
            and hits.primary[0].text.startswith(bodies[0].text.partition("\n")[0])
            and bodies[0].text.count("\n") > 1
        ):
            return bodies[0].text
    if hits.primary:
        hits.secondary.clear()
    else:
        hits.notes.append("Only local variables have this name:")
    return hits.report(
        otherwise=f"No definition of `{wanted.last}` in {scope.where}. `smart_search` takes part of a name, and `grep` "
        "reads any language. To search an ignored folder, such as installed packages, give it as `path`."
    )


@tool(Effect.READ)
def find_references(context: ToolContext, name: str, path: str = ".") -> str:
    """Find the uses of an identifier in code, leaving out comments and strings."""
    scope, wanted = Scope.of(context, path), _parse_identifier(name)
    prefilter = rf"(^|\W){re.escape(wanted.last)}(\W|$)"
    hits = CodeSearch(scope, languages(), prefilter).run(lambda source: source.uses(wanted.last))
    if wanted.qualifiers:
        hits.notes.append(f"Types are not inferred, so these are all the uses of `{wanted.last}`:")
    return hits.report(
        otherwise=f"No code in {scope.where} uses `{wanted.last}`. `grep` reads comments, strings and any language."
    )


def _definitions(source: SourceFile, name: str) -> Iterator[Item]:
    """Yield the definitions of a name. Only the first assignment to a variable counts as its definition."""
    defined: set[tuple[str, ...]] = set()
    for item in source.items(*DEFINITIONS, "member", "assignment"):
        if source.subject(item) == name:
            owners = source.owners(item)
            holder = tuple(owners[:-1] if source.is_on_self(item) else owners)
            if item.kind != "assignment" or holder not in defined:
                yield item
            defined.add(holder)


def _parse_identifier(text: str) -> Name:
    name = Name.parse(text)
    if not re.fullmatch(r"[#~]?[\w$]+|operator[!-~]{1,3}", name.last):
        raise ToolError("`name` must be one identifier, such as `total` or `Cart.total`. For a pattern, use `grep`.")
    return name
