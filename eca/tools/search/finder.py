"""Finds files and lines with `rg` where possible, and otherwise with a Python fallback that gives the same results.

Lines are counted first and fetched afterwards, so a pattern that matches a million of them costs little more than
one that matches ten.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from eca.tools.context import ToolError
from eca.tools.search import ripgrep, scan
from eca.tools.search.globs import Glob
from eca.tools.search.scope import Scope

_TIMEOUT_SECONDS = 30
_COUNT = re.compile(r"([^\0]+)\0(\d+)\r?\n")
_LINE = re.compile(rb"([^\0]+)\0(\d+):(?:(\d+):)?(.*)\n")


class Line(NamedTuple):
    file: str
    number: int
    text: str
    column: int  # of the match, in characters

    @classmethod
    def of(cls, file: str, number: int, data: bytes, offset: int) -> "Line":
        text = data.decode(errors="replace").removesuffix("\r")
        return cls(file, number, text, len(data[:offset].decode(errors="replace")))


class Finder:
    """Searches the files of a scope that a glob selects. Every result is in order of path."""

    def __init__(self, scope: Scope, glob: str = "") -> None:
        self._scope = scope
        self._is_folder = scope.root.is_dir()
        bases = (scope.root if self._is_folder else scope.root.parent, scope.context.workspace)
        self._glob = Glob(glob, bases) if glob.strip() else None
        self._names = self._glob.names if self._glob else []
        self.seconds = min(_TIMEOUT_SECONDS, scope.context.limits.command_seconds)

    def files(self) -> list[str]:
        with self._reporting_timeout():
            output = ripgrep.in_folder(self._scope, ["--files"], self._names, self.seconds)
        found = self._scope.walk() if output is None else os.fsdecode(output).split("\0")[:-1]
        return sorted(
            file for file in {*found, *self._scope.tracked} if self._selects(file) and self._scope.may_list(file)
        )

    def counts(self, pattern: str) -> dict[str, int]:
        """Count the matching lines in each text file that has any."""
        with self._reporting_timeout():
            if self._is_folder:
                output = self._count_in_folder(pattern) + self._count_in_files(pattern, self._scope.tracked)
            else:
                output = self._count_in_files(pattern, [str(self._scope.root)])
        counts = dict(_COUNT.findall(os.fsdecode(output)))
        return {file: int(counts[file]) for file in sorted(counts) if self._may_search(file)}

    def lines(self, pattern: str, files: Sequence[str], max_count: int) -> list[Line]:
        """Return the first `max_count` matching lines of each file. The files must come from `counts`."""
        options = ["--no-heading", "--line-number", "--column", f"--max-count={max_count}", *_pattern_options(pattern)]
        with self._reporting_timeout():
            output = ripgrep.in_files(files, options, self.seconds)
            if output is None:
                output = self._scan(pattern, files, as_text=True, max_count=max_count)
        return sorted(
            Line.of(os.fsdecode(file), int(number), data, int(column or 1) - 1)
            for file, number, column, data in _LINE.findall(output)
        )

    def _count_in_folder(self, pattern: str) -> bytes:
        output = ripgrep.in_folder(self._scope, ["--count", *_pattern_options(pattern)], self._names, self.seconds)
        if output is None:
            output = self._scan(pattern, list(filter(self._may_search, self._scope.walk())), as_text=False)
        return output

    def _count_in_files(self, pattern: str, files: Sequence[str]) -> bytes:
        if not (texts := [file for file in files if self._may_search(file) and _is_text(file)]):
            return b""
        output = ripgrep.in_files(texts, ["--count", *_pattern_options(pattern)], self.seconds)
        return self._scan(pattern, texts, as_text=True) if output is None else output

    def _selects(self, file: str) -> bool:
        return self._glob is None or self._glob.selects(file)

    def _may_search(self, file: str) -> bool:
        return self._selects(file) and self._scope.may_search(file)

    def _scan(self, pattern: str, files: Sequence[str], *, as_text: bool, max_count: int | None = None) -> bytes:
        job = {
            "pattern": pattern,
            "files": files,
            "as_text": as_text,
            "max_count": max_count,
            "seconds": self.seconds + 1,
        }
        script = [sys.executable, "-IS", scan.__file__]
        done = subprocess.run(script, input=json.dumps(job).encode(), capture_output=True, timeout=self.seconds)
        if done.returncode:
            raise ToolError(f"The search failed with exit code {done.returncode}. Try a narrower `path`.")
        return done.stdout

    @contextmanager
    def _reporting_timeout(self) -> Iterator[None]:
        try:
            yield
        except subprocess.TimeoutExpired:
            raise ToolError(
                f"The search was stopped after {self.seconds:g} seconds. "
                "Give a narrower `path`, or a simpler pattern without nested repeats such as `(a+)+`."
            ) from None


def _is_text(file: str) -> bool:
    try:
        return not scan.is_binary(file)
    except OSError:
        return False


def _pattern_options(pattern: str) -> list[str]:
    return ["--crlf", f"--regexp={pattern}"]
