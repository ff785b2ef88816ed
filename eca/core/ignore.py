"""Deciding which files of a workspace are ignored, by git's rules. Snapshots and the search tools both use this."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

from eca.core.text import spellings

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
    """The ignore files that apply in one folder, outermost first. Each is a pair of its folder and its text."""

    files: tuple[tuple[str, str], ...] = ()

    @classmethod
    def always(cls) -> "Rules":
        return cls((("/", "\n".join(ALWAYS_IGNORED)),))

    @classmethod
    def above(cls, folder: Path) -> "Rules":
        """The rules that `folder` inherits: `ALWAYS_IGNORED`, and those of the enclosing repository."""
        return cls.inherited(folder, [".git/info/exclude"])

    @classmethod
    def inherited(cls, folder: Path, exclude_files: Sequence[str]) -> "Rules":
        """Like `above`, but with a choice of repository-wide ignore files, given relative to the repository's root.

        A folder that the repository ignores does not inherit its rules. An example is a project inside a home folder
        whose own repository ignores `*`.
        """
        rules = built_in = cls.always()
        upward = (folder, *folder.parents)
        top = next((each for each in upward if os.path.lexists(each / ".git")), None)
        if top is None:
            return built_in
        for name in exclude_files:
            rules = rules.adding(top, name)
        for each in reversed(upward[: upward.index(top)]):
            rules = rules.adding(each.parent)
            if rules.ignore(str(each), is_folder=True):
                rules = built_in
        return rules

    def adding(self, folder: Path | str, name: str = ".gitignore") -> "Rules":
        """These rules plus the folder's ignore file, if it has a readable one."""
        file = Path(folder, name)
        try:
            if not file.is_file():  # opening a FIFO would block forever
                return self
            text = file.read_text(encoding="utf-8-sig", errors="replace")
        except OSError:
            return self
        return Rules((*self.files, (str(folder).rstrip("/") + "/", text)))

    def ignore(self, path: str, *, is_folder: bool) -> bool:
        """Whether an absolute path is ignored, assuming that its folder is not. The innermost matching rule wins."""
        if path.endswith("/.git"):
            return True
        for folder, text in reversed(self.files):
            verdict = _matcher(text, is_folder).verdict(path[len(folder) :])
            if verdict is not None:
                return verdict
        return False

    def match(self, path: str, *, is_folder: bool) -> bool:
        """Like `ignore`, but with no special rule for `.git`. Unlike git, it matches a name in any Unicode form."""
        for folder, text in reversed(self.files):
            verdicts = set(map(_matcher(text, is_folder).verdict, spellings(path[len(folder) :])))
            if verdicts != {None}:
                return True in verdicts
        return False


@dataclass(frozen=True)
class Pattern:
    """One line of an ignore file."""

    glob: str
    negated: bool
    anchored: bool  # matched against the path from the file's folder, not against the name alone
    folders_only: bool

    @property
    def regex(self) -> str | None:
        """A regex whose `fullmatch` matches only the entry itself. None for a malformed line, which git skips."""
        glob = re.sub(r"/\*\*(/\*)?$", "/**/?*", "/" + self.glob)  # pathspec's regex for these is only a prefix
        try:
            regex = GitIgnoreBasicPattern(glob).regex
        except (ValueError, re.error):
            return None
        return regex.pattern if regex else None


def patterns(text: str) -> Iterator[Pattern]:
    for line in text.splitlines():
        line = re.sub(r"(?<!\\) +$", "", line)
        body = line.removeprefix("!").removesuffix("/")
        if body.strip("/") and not line.startswith("#"):
            yield Pattern(body.removeprefix("/"), line.startswith("!"), "/" in body, line.endswith("/"))


class _Matcher:
    """Finds the last pattern that matches an entry.

    pathspec's own matching also counts a match of any parent, which breaks `*` with `!*/`, and `a/**` with `!a/b`.
    """

    def __init__(self, patterns: Sequence[Pattern]) -> None:
        self._latest_first = patterns[::-1]
        self._by_name = self._any_of(anchored=False)
        self._by_path = self._any_of(anchored=True)

    def verdict(self, path: str) -> bool | None:
        """True if the path is ignored, False if a `!` pattern includes it again, and None if no pattern matches."""
        matches = self._by_name.fullmatch(path.rpartition("/")[2]), self._by_path.fullmatch(path)
        indexes = [int(match.lastgroup[1:]) for match in matches if match and match.lastgroup]
        return not self._latest_first[min(indexes)].negated if indexes else None

    def _any_of(self, *, anchored: bool) -> re.Pattern[str]:
        choices = (
            f"{regex}(?P<_{index}>)"
            for index, pattern in enumerate(self._latest_first)
            if pattern.anchored == anchored and (regex := pattern.regex)
        )
        return re.compile("|".join(choices), re.DOTALL)


@lru_cache(maxsize=1024)
def _matcher(text: str, is_folder: bool) -> _Matcher:
    return _Matcher([each for each in patterns(text) if is_folder or not each.folders_only])


def children(folder: Path | str, rules: Rules) -> tuple[Sequence[os.DirEntry[str]], Sequence[os.DirEntry[str]]]:
    """A folder's kept entries and ignored entries, sorted by name. `rules` must include the folder's ignore file."""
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
