"""The `list_dir` and `glob` tools, which find files by folder and by name."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated

from eca.core.ignore import children
from eca.core.text import count, one_line, valid_unicode
from eca.tools.context import ToolContext, ToolError
from eca.tools.registry import Effect, tool
from eca.tools.search.finder import Finder
from eca.tools.search.report import omitted_note, page
from eca.tools.search.scope import Scope


@tool(Effect.READ)
def list_dir(context: ToolContext, path: str = ".") -> str:
    """List one folder, without what git ignores."""
    scope = _folder(context, path)
    kept, ignored = children(scope.root, scope.rules)
    tracked = {Path(file).relative_to(scope.root).parts[0] for file in scope.tracked}
    shown = [*kept, *(entry for entry in ignored if entry.name in tracked)]
    entries = [entry for entry in shown if not _is_hidden(scope, entry)]
    entries.sort(key=lambda entry: (not entry.is_dir(follow_symlinks=False), entry.name))
    if not entries:
        some_ignored = any(entry.name != ".git" and not _is_hidden(scope, entry) for entry in ignored)
        return f"There is nothing in {scope.where}{' but ignored files' if some_ignored else ''}."

    def describe_rest(shown: int) -> str:
        return f"[{count(len(entries) - shown, 'more entry', 'more entries')} not shown. Narrow it with `glob`.]"

    return page(scope, (_describe(scope, entry) for entry in entries), len(entries), describe_rest)


@tool(Effect.READ)
def glob(
    context: ToolContext, pattern: Annotated[str, "`*.py` matches at any depth; `src/**/*.{ts,tsx}`"], path: str = "."
) -> str:
    """Find files by name. Searches skip what git ignores, unless `path` names it."""
    scope = _folder(context, path)
    files = Finder(scope, pattern).files()
    if not files:
        return (
            f"No file in {scope.where} matches `{one_line(valid_unicode(pattern))}`. "
            "Only files match: for a folder's, add `/**`. "
            "To look in an ignored folder or outside the workspace, give it as `path`."
        )

    def describe_rest(shown: int) -> str:
        folders = Counter(file.rpartition("/")[0] for file in files[shown:])
        return omitted_note(scope, folders, "file", "Narrow `pattern` or `path`.")

    return page(scope, map(scope.name, files), len(files), describe_rest)


def _folder(context: ToolContext, path: str) -> Scope:
    scope = Scope.of(context, path)
    if not scope.root.is_dir():
        raise ToolError(f"{path} is a file. Use `read` for it, or give a folder as `path`.")
    return scope


def _is_hidden(scope: Scope, entry: os.DirEntry[str]) -> bool:
    """Whether an entry is hidden or links to a hidden file. Listing such a link would reveal the file's name."""
    hidden = scope.privacy.is_hidden
    return hidden(entry.path) or (entry.is_symlink() and hidden(os.path.realpath(entry.path)))


def _describe(scope: Scope, entry: os.DirEntry[str]) -> str:
    if entry.is_symlink():
        return f"{scope.name(entry.path)} -> {valid_unicode(str(Path(entry.path).readlink()))}"
    return scope.name(entry.path) + ("/" if entry.is_dir() else "")
