"""A folder with the files of one commit and the repository's installed dependencies, and none of its later history."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from eca.core.errors import EcaError
from eca.core.git import git, git_bytes
from eca.workspace.copies.files import copy_into
from eca.workspace.copies.paths import repoint

_DEPENDENCIES = ("node_modules", "vendor", "deps")
_MAX_GENERATED_BYTES = 2000  # enough for a `_version.py`, and too little for a build of the later code


def check_out(repository: Path, commit: str, folder: Path) -> None:
    names = list(installed(repository))
    for name in names:
        copy_into([repository / name], (folder / name).parent)
    repoint(folder, repository, folder, names)
    fetch(repository, commit, folder)
    if git(folder, "checkout", "--force", "--detach", commit) is None:
        raise EcaError(f"git cannot check out {commit[:12]} of {repository}.")
    exclude(names, folder)


def exclude(names: Iterable[Path], folder: Path) -> None:
    """Have git ignore these paths, which an old `.gitignore` may not list."""
    (file := folder / ".git/info/exclude").parent.mkdir(exist_ok=True)
    file.write_bytes(b"".join(os.fsencode(f"/{name}\n") for name in names))


def fetch(repository: Path, commit: str, folder: Path) -> None:
    """Make the folder a repository that has this commit alone."""
    git(folder, "init")
    if git(folder, "fetch", "--depth=1", "--no-tags", "--no-write-fetch-head", "--", str(repository), commit) is None:
        raise EcaError(f"git cannot fetch {commit[:12]} from {repository}. Correct `repository` in the task.")


def listed(folder: Path, *arguments: str) -> list[str]:
    """The paths that a git command prints, when it is given `-z`."""
    return os.fsdecode(git_bytes(folder, *arguments) or b"").split("\0")[:-1]


def installed(repository: Path) -> Iterator[Path]:
    """The ignored paths that tests need. Other ignored paths, such as `dist/`, may hold the fix."""
    for name in listed(repository, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"):
        path = repository / name
        is_generated = path.is_file() and "version" in path.name and path.stat().st_size <= _MAX_GENERATED_BYTES
        if path.name in _DEPENDENCIES or (path / "pyvenv.cfg").is_file() or is_generated:
            yield Path(name)
