"""Globs as models write them: `*.py` at any depth, `src/**/*.{ts,tsx}`, `*.c, *.h` and `!*.min.js`."""

import fnmatch
import re
from collections.abc import Sequence
from pathlib import Path

from eca.tools.context import ToolError

_MOST_CHOICES = 256
_INNERMOST_BRACES = re.compile(r"\{([^{}]*,[^{}]*|\w+)\}")
_SEPARATOR = re.compile(r",(?![^{]*\})")  # a comma outside braces

Segments = Sequence[re.Pattern[str] | None]  # None stands for `**`


class Glob:
    """Selects absolute paths. A glob with a slash is read from any of `bases`, since models assume either."""

    def __init__(self, text: str, bases: Sequence[Path]) -> None:
        self._prefixes = list(dict.fromkeys(str(base).rstrip("/") + "/" for base in bases))
        globs = [self._relative(each) for part in _SEPARATOR.split(text) for each in _expand(part.strip()) if each]
        wanted = [each for each in globs if not each.startswith("!")] or ["*"]
        self._names = {each.rpartition("/")[2] for each in wanted}
        self._wanted = [_segments(each) for each in wanted]
        self._unwanted = [_segments(each[1:]) for each in globs if each.startswith("!")]

    @property
    def names(self) -> list[str]:
        """Plain globs of which every selected file's name matches one. Empty if there are no such globs."""
        plain = all(re.fullmatch(r"\*?[\w.-]+\*?[\w.-]*", name) for name in self._names)
        return sorted(self._names) if plain else []

    def selects(self, file: str) -> bool:
        paths = [file[len(prefix) :].split("/") for prefix in self._prefixes if file.startswith(prefix)]
        if not any(_matches(glob, path) for glob in self._wanted for path in paths):
            return False
        return not any(_matches(glob, path) for glob in self._unwanted for path in paths)

    def _relative(self, glob: str) -> str:
        glob = glob + "**" if glob.endswith("/") else glob
        return next(("./" + glob[len(each) :] for each in self._prefixes if glob.startswith(each)), glob)


def _expand(glob: str) -> list[str]:
    done, pending = list[str](), [glob]
    for each in pending:
        if len(pending) > _MOST_CHOICES:
            raise ToolError("The glob has too many choices in braces. Use a wildcard instead.")
        if braces := _INNERMOST_BRACES.search(each):
            pending += (each[: braces.start()] + one.strip() + each[braces.end() :] for one in braces[1].split(","))
        else:
            done.append(each)
    return done


def _segments(glob: str) -> Segments:
    glob = glob if "/" in glob else "**/" + glob
    glob = re.sub(r"(?<![^/])\*\*(?=[^/*])", "**/*", glob)  # `src/**.py` is meant as `src/**/*.py`
    glob = re.sub(r"(?<![^/])(\*\*/)+", "**/", glob + "/*" if glob.endswith("/**") else glob)
    return [None if part == "**" else _name_regex(part) for part in glob.split("/") if part not in ("", ".")]


def _name_regex(part: str) -> re.Pattern[str]:
    """A name also matches itself, because web frameworks have folders such as `[id]`."""
    literal = re.escape(re.sub(r"\\(.)", r"\1", part))
    return re.compile(rf"{fnmatch.translate(part.replace('[^', '[!'))}|{literal}\Z")


def _matches(glob: Segments, path: Sequence[str]) -> bool:
    """Works from the end, where most paths fail."""
    if not glob:
        return not path
    *before, last = glob
    if last is None:
        return not before or any(_matches(before, path[:length]) for length in range(len(path) + 1))
    return bool(path and last.match(path[-1])) and _matches(before, path[:-1])
