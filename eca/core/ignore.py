"""Which files of a workspace count, by the rules of git. Snapshots and the search tools share this view."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

# Caches and installed packages are left out even where no .gitignore says so.
ALWAYS_IGNORED = (
    "__pycache__/",
    "node_modules/",
    ".venv/",
    ".tox/",
    ".mypy_cache/",
    ".pytest_cache/",
    ".ruff_cache/",
    ".DS_Store",
)


@dataclass(frozen=True)
class Rules:
    """The ignore files in force in one folder, outermost first: each as its folder and its text."""

    files: tuple[tuple[str, str], ...] = ()

    @classmethod
    def above(cls, folder: Path) -> "Rules":
        """The rules that `folder` inherits: ours, and those of the repository around it."""
        rules = cls((("/", "\n".join(ALWAYS_IGNORED)),))
        top = next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)
        if top is None:
            return rules
        rules = rules.adding(top, ".git/info/exclude")
        for parent in reversed(folder.parents):
            if parent.is_relative_to(top):
                rules = rules.adding(parent)
        return rules

    def adding(self, folder: Path | str, name: str = ".gitignore") -> "Rules":
        try:
            text = Path(folder, name).read_text(encoding="utf-8-sig", errors="replace")
        except OSError:
            return self
        return Rules((*self.files, (str(folder).rstrip("/") + "/", text)))

    def ignore(self, path: str, *, is_folder: bool) -> bool:
        """Whether an absolute path is ignored, given that its folder is not. The innermost rule that speaks wins."""
        if path.endswith("/.git"):
            return True
        for folder, text in reversed(self.files):
            verdict = _parse(text).check_file(path[len(folder) :] + "/" * is_folder).include
            if verdict is not None:
                return verdict
        return False


@lru_cache(maxsize=512)
def _parse(text: str) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(line for line in text.splitlines() if _is_pattern(line))


def _is_pattern(line: str) -> bool:
    """Git passes over a malformed line, where pathspec would refuse the whole file."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True


def children(folder: Path | str, rules: Rules) -> tuple[Sequence[os.DirEntry[str]], Sequence[os.DirEntry[str]]]:
    """A folder's entries by name, as those kept and those ignored. `rules` must include the folder's own file."""
    kept: list[os.DirEntry[str]] = []
    ignored: list[os.DirEntry[str]] = []
    with os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            is_ignored = rules.ignore(entry.path, is_folder=entry.is_dir(follow_symlinks=False))
            (ignored if is_ignored else kept).append(entry)
    return kept, ignored


def walk(folder: Path, rules: Rules | None = None) -> Iterator[Path]:
    """Every file below `folder` that is not ignored, in order of name. Links are listed and never followed."""
    rules = (rules or Rules.above(folder)).adding(folder)
    try:
        kept, _ = children(folder, rules)
    except OSError:
        return
    for entry in kept:
        if entry.is_dir(follow_symlinks=False):
            yield from walk(Path(entry.path), rules)
        else:
            yield Path(entry.path)
