"""Decides which files a search may look at."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from eca.config.privacy import Privacy
from eca.core.ignore import Rules, children
from eca.core.text import valid_unicode
from eca.tools.context import ToolContext, ToolError
from eca.tools.search.repository import rules_above, tracked_but_ignored

_PLACEHOLDERS = {".gitignore", ".gitkeep", ".keep"}


@dataclass(frozen=True)
class Scope:
    """The file or folder to search, with the ignore rules that apply in it.

    Files are passed around as absolute strings, because `Path` objects are too slow in bulk.
    """

    context: ToolContext
    root: Path
    privacy: Privacy
    rules: Rules
    reads_gitignore: bool  # False inside an ignored folder that the call named explicitly
    _tracked: Future[list[str]]  # git computes this while rg searches

    @classmethod
    def of(cls, context: ToolContext, path: str) -> "Scope":
        root, privacy = context.resolve(path), Privacy(context.workspace)
        if privacy.is_hidden(root):
            raise ToolError(f"The user has hidden {path} with .ecaignore or a deny rule. Work without it.")
        if ".git" in Path(context.name(root)).parts:
            raise ToolError("The .git folder is not searched. Use a git command, such as `git log`.")
        try:
            _check_readable(root)
            rules = _rules_in(root, context.workspace) if root.is_dir() else None
        except (FileNotFoundError, NotADirectoryError):
            raise ToolError(
                f"{path} does not exist. `path` is one file or folder, without wildcards; `glob` finds files by name."
            ) from None
        except OSError as error:
            raise ToolError(f"Cannot search {path}: {error.strerror}. Give another `path`.") from None
        tracked = ThreadPoolExecutor(1).submit(tracked_but_ignored, root)
        return cls(context, root, privacy, rules or Rules.always(), rules is not None, tracked)

    @property
    def where(self) -> str:
        """The root's name, for use in messages."""
        return "the workspace" if self.root == self.context.workspace else self.name(self.root)

    @property
    def tracked(self) -> list[str]:
        """The files that a walk would skip, but that are searched because git tracks them."""
        return self._tracked.result()

    def name(self, file: Path | str) -> str:
        return valid_unicode(self.context.name(Path(file)))

    def may_list(self, file: str) -> bool:
        return not self.privacy.is_hidden(file, is_folder=False)

    def may_search(self, file: str) -> bool:
        """Whether the file's content may be searched.

        A file that needs approval is searched only if the call names it, in which case it has been approved.
        """
        needs_approval = self.privacy.is_secret(file) or self.privacy.has_ask_rule(file)
        return self.may_list(file) and (not needs_approval or file == str(self.root))

    def walk(self) -> Iterator[str]:
        """Yield the regular files below the root that are not ignored. Links are never followed."""
        folders = [(str(self.root), self.rules)]
        while folders:
            folder, rules = folders.pop()
            for entry in _unignored_entries(folder, rules):
                if entry.is_file(follow_symlinks=False):
                    yield entry.path
                elif entry.is_dir(follow_symlinks=False) and not self.privacy.is_hidden(entry.path):
                    folders.append((entry.path, rules.adding(entry.path) if self.reads_gitignore else rules))


def _check_readable(root: Path) -> None:
    root.stat()
    if root.is_dir():
        os.scandir(root).close()
    elif root.is_file():
        root.open("rb").close()
    else:
        raise OSError(0, "it is not a regular file or a folder")


def _rules_in(folder: Path, workspace: Path) -> Rules | None:
    """Return the ignore rules that apply in a folder, or None if they ignore the folder or everything in it."""
    # Starting at the workspace applies its .gitignore even if the workspace is not a git repository.
    start = workspace if folder.is_relative_to(workspace) else folder
    rules = rules_above(start).adding(start)
    for part in folder.relative_to(start).parts:
        start /= part
        if rules.ignore(str(start), is_folder=True):
            return None
        rules = rules.adding(start)
    if folder != workspace and all(entry.name in _PLACEHOLDERS for entry in _unignored_entries(folder, rules)):
        return None
    return rules


def _unignored_entries(folder: Path | str, rules: Rules) -> Sequence[os.DirEntry[str]]:
    try:
        return children(folder, rules)[0]
    except OSError:
        return ()
