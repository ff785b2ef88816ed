"""Asks git where its other ignore files are, and which ignored files it tracks."""

import os
import stat
from functools import cache
from pathlib import Path

from eca.core.git import git
from eca.core.ignore import ALWAYS_IGNORED, Rules


def rules_above(folder: Path) -> Rules:
    """Return the ignore rules that a folder inherits, including `core.excludesFile` and a worktree's `info/exclude`."""
    if not _is_in_repository(folder) or not (common := git(folder, "rev-parse", "--git-common-dir")):
        return Rules.above(folder)
    default = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore")
    user_excludes = git(folder, "config", "--path", f"--default={default}", "core.excludesFile") or ""
    return Rules.inherited(
        folder, [user_excludes.removesuffix("\n"), str(folder / common.removesuffix("\n") / "info/exclude")]
    )


def tracked_but_ignored(folder: Path) -> list[str]:
    """List the regular files below a folder that git tracks although a rule ignores them.

    `folder` must be a real path. Links are not followed.
    """
    if not folder.is_dir() or not _is_in_repository(folder):
        return []
    ignored = ("--ignored", "--exclude-standard", *(f"--exclude={rule}" for rule in ALWAYS_IGNORED))
    names = git(folder, "ls-files", "-z", "--cached", "--recurse-submodules", *ignored) or ""
    files = (folder / name for name in dict.fromkeys(names.split("\0")[:-1]))  # a conflict repeats a name
    real_folder = cache(os.path.realpath)
    return [str(file) for file in files if _is_regular(file) and real_folder(file.parent) == str(file.parent)]


def _is_regular(file: Path) -> bool:
    try:
        return stat.S_ISREG(file.lstat().st_mode)
    except OSError:
        return False


def _is_in_repository(folder: Path) -> bool:
    return any(os.path.lexists(each / ".git") for each in (folder, *folder.parents))
