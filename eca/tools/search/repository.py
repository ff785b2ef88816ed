"""What only git can tell a search: where its other ignore files are, and which ignored files it tracks."""

import os
import stat
from functools import cache
from pathlib import Path

from eca.core.git import git
from eca.core.ignore import ALWAYS_IGNORED, Rules


def rules_above(folder: Path) -> Rules:
    """The rules that a folder inherits, with `core.excludesFile` and a linked worktree's `info/exclude`."""
    if not _is_in_repository(folder) or not (common := git(folder, "rev-parse", "--git-common-dir")):
        return Rules.above(folder)
    default = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore")
    users = git(folder, "config", "--path", f"--default={default}", "core.excludesFile") or ""
    return Rules.inherited(folder, [users.removesuffix("\n"), str(folder / common.removesuffix("\n") / "info/exclude")])


def tracked_but_ignored(folder: Path) -> list[str]:
    """The regular files below a real folder that git tracks although a rule ignores them. No link is followed."""
    if not folder.is_dir() or not _is_in_repository(folder):
        return []
    ignored = ("--ignored", "--exclude-standard", *(f"--exclude={rule}" for rule in ALWAYS_IGNORED))
    names = git(folder, "ls-files", "-z", "--cached", "--recurse-submodules", *ignored) or ""
    files = (folder / name for name in dict.fromkeys(names.split("\0")[:-1]))  # a conflict lists a name thrice
    real_folder = cache(os.path.realpath)
    return [str(file) for file in files if _is_regular(file) and real_folder(file.parent) == str(file.parent)]


def _is_regular(file: Path) -> bool:
    try:
        return stat.S_ISREG(file.lstat().st_mode)
    except OSError:
        return False


def _is_in_repository(folder: Path) -> bool:
    return any(os.path.lexists(each / ".git") for each in (folder, *folder.parents))
