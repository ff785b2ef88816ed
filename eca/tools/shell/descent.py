"""Searches that descend into folders, and so can print a private file that they never name."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import pairwise
from pathlib import Path

from eca.core.ignore import Rules, children
from eca.tools.shell.wrappers import Args


def descends(args: Args) -> bool:
    if args[:1] == ("rg",):
        return "--files" not in args
    return args[:1] in (("grep",), ("egrep",), ("fgrep",)) and _has_option(args, "r", "--recursive")


def reached(args: Args, folder: Path) -> Iterator[Path]:
    """What such a search may open. Ignored folders are not entered: they are large, and full of sample keys."""
    narrowed = args[0] != "rg" and not any(arg.startswith("--exclude=") or arg == "--exclude" for arg in args)
    names = [arg.removeprefix("--include=") for arg in args if arg.startswith("--include=")]
    names += (value for option, value in pairwise(args) if option == "--include")
    sees_dotfiles = args[0] != "rg" or _has_option(args, "[ugt]", "--hidden", "--glob", "--type")

    def walk(folder: Path, inherited: Rules) -> Iterator[Path]:
        rules = inherited.adding(folder)
        try:
            kept, ignored = children(folder, rules)
        except OSError:
            return
        for entry in (*kept, *ignored):
            is_folder = entry.is_dir(follow_symlinks=False)
            wanted = is_folder or not (narrowed and names) or any(fnmatch(entry.name, name) for name in names)
            if wanted and (sees_dotfiles or not entry.name.startswith(".")):
                yield Path(entry.path)
        for entry in kept:
            if entry.is_dir(follow_symlinks=False):
                yield from walk(Path(entry.path), rules)

    return walk(folder, Rules.above(folder))


def _has_option(args: Args, letters: str, *long: str) -> bool:
    return any(re.match(rf"-[a-zA-Z\d]*{letters}", arg) or arg.startswith(long) for arg in args[1:])
