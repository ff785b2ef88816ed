"""Three-way merges of file contents, by git."""

import tempfile
from pathlib import Path

from eca.core.git import git


def merge(ours: bytes, base: bytes, theirs: bytes) -> bytes | None:
    """Apply the change from `base` to `theirs` to `ours`. Return None if the two sides conflict."""
    if ours in (base, theirs):
        return theirs
    with tempfile.TemporaryDirectory() as scratch:
        files = {"ours": ours, "base": base, "theirs": theirs}
        for name, data in files.items():
            Path(scratch, name).write_bytes(data)
        return None if git(Path(scratch), "merge-file", *files) is None else Path(scratch, "ours").read_bytes()
