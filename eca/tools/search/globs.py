"""Globs as models write them: `*.py` at any depth, `src/**/*.{ts,tsx}`, `*.c, *.h` and `!*.min.js`."""

import fnmatch
import re
from collections.abc import Sequence
from pathlib import Path

from eca.core.text import composed
from eca.tools.context import ToolError

_MAX_EXPANSIONS = 256
_INNERMOST_BRACES = re.compile(r"\{([^{}]*,[^{}]*|\w+)\}")

Segments = Sequence[re.Pattern[str] | None]  # None represents `**`


class Glob:
    """Matches absolute paths. A glob with a slash may be relative to any of `bases`, since models vary in this."""

    def __init__(self, text: str, bases: Sequence[Path]) -> None:
        self._prefixes = list(dict.fromkeys(composed(str(base)).rstrip("/") + "/" for base in bases))
        parts = {part.strip() for each in _expand_braces(composed(text)) for part in each.split(",")}
        globs = [self._relative(part) for part in parts if part]
        included = [each for each in globs if not each.startswith("!")] or ["*"]
        self._names = {each.rpartition("/")[2] for each in included}
        self._included = _AnyOf(included, self._prefixes)
        self._excluded = _AnyOf([each[1:] for each in globs if each.startswith("!")], self._prefixes)

    @property
    def names(self) -> list[str]:
        """Simple file-name globs that together cover every selected file, for `rg` to filter by.

        Empty if there are no such globs.
        """
        plain = all(re.fullmatch(r"\*?[\w.-]+\*?[\w.-]*", name, re.ASCII) for name in self._names)
        return sorted(self._names) if plain else []

    def selects(self, file: str) -> bool:
        file = composed(file)
        return self._included.matches(file) and not self._excluded.matches(file)

    def _relative(self, glob: str) -> str:
        glob = glob + "**" if glob.endswith("/") else glob
        return next(("./" + glob[len(each) :] for each in self._prefixes if glob.startswith(each)), glob)


class _AnyOf:
    def __init__(self, globs: Sequence[str], prefixes: Sequence[str]) -> None:
        self._prefixes = prefixes
        globs = [re.sub(r"^\*\*/(?=[^/]+$)", "", each) for each in globs]
        self._paths = [_segments(each) for each in globs if "/" in each]
        # Most globs match only the file's name, and one regex can try them all.
        self._name = re.compile("|".join(_name_regex(each) for each in globs if "/" not in each) or "(?!)")

    def matches(self, file: str) -> bool:
        if self._name.match(file, file.rfind("/") + 1):
            return True
        return bool(self._paths) and any(
            _matches(glob, file[len(prefix) :].split("/"))
            for prefix in self._prefixes
            if file.startswith(prefix)
            for glob in self._paths
        )


def _expand_braces(glob: str) -> list[str]:
    done, pending = list[str](), [glob]
    for each in pending:
        if len(pending) > _MAX_EXPANSIONS:
            raise ToolError("The glob has too many choices in braces. Use a wildcard instead.")
        if braces := _INNERMOST_BRACES.search(each):
            pending += (each[: braces.start()] + one.strip() + each[braces.end() :] for one in braces[1].split(","))
        else:
            done.append(each)
    return done


def _segments(glob: str) -> Segments:
    glob = re.sub(r"(?<![^/])\*\*(?=[^/*])", "**/*", glob)  # `src/**.py` is meant as `src/**/*.py`
    glob = re.sub(r"(?<![^/])(\*\*/)+", "**/", glob + "/*" if glob.endswith("/**") else glob)
    return [
        None if part == "**" else re.compile(_name_regex(part)) for part in glob.split("/") if part not in ("", ".")
    ]


def _name_regex(part: str) -> str:
    """Translate one segment of a glob. It also matches literally, because web frameworks have folders like `[id]`."""
    literal = re.escape(re.sub(r"\\(.)", r"\1", part))
    return rf"{fnmatch.translate(part.replace('[^', '[!'))}|{literal}\Z"


def _matches(glob: Segments, path: Sequence[str]) -> bool:
    """Whether a path matches a glob. Compares from the last segment, where most paths fail."""
    if not glob:
        return not path
    *before, last = glob
    if last is None:
        return not before or any(_matches(before, path[:length]) for length in range(len(path) + 1))
    return bool(path and last.match(path[-1])) and _matches(before, path[:-1])
