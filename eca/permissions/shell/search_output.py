"""Which private files a recursive `grep` or `rg` would print.

The program is run on the private files alone, to print names only. So a search that passes over `.env` and finds
nothing there needs no approval. The program is also asked what its filters let it reach, since their rules are many.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from eca.core.folders import walk_folders
from eca.core.text import one_line
from eca.permissions.shell.options import Arguments
from eca.permissions.shell.probe import CannotTell, Probe
from eca.permissions.shell.programs import PROGRAMS
from eca.permissions.shell.wrappers import Args

SEARCHES = ("grep", "egrep", "fgrep", "rg")
# The options that decide which lines match, in grep, rg or git grep.
MATCHING = {
    *("-a", "-e", "-E", "-F", "-G", "-i", "-P", "-s", "-S", "-U", "-v", "-w", "-x", "-z", "--regexp", "--text"),
    *("--extended-regexp", "--fixed-strings", "--perl-regexp", "--ignore-case", "--smart-case", "--multiline"),
    *("--invert-match", "--word-regexp"),
}
_GREP_FILTERS = {"--include", "--exclude", "--exclude-dir"}
_RG_FILTERS = {"-g", "-t", "-T", "-u", "--glob", "--type", "--type-not", "--hidden", "--no-ignore", "--max-depth"}
_FILES_AT_ONCE = 500


def private_matches(args: Args, folder: Path, probe: Probe) -> Iterator[Path]:
    name = args[0]
    given = PROGRAMS[name].parse(args[1:])
    if not given or not given.values("!") or not (name == "rg" or given.has({"-r", "--recursive"})):
        return
    # A file that is named outright has been judged by its path.
    roots = [each for each in given.operands if (folder / each).is_dir()]
    if given.operands and not roots:
        return
    if name == "rg":
        listed = _names([name, "--files", "--null", *given.only(_RG_FILTERS), "--", *roots], folder, probe)
        yield from _matching(name, given, (probe.real_file(folder, each) for each in listed), probe)
        return
    matches = list(_matching(name, given, _files_below([folder / each for each in roots or ["."]], probe), probe))
    if matches and given.has(_GREP_FILTERS):
        # grep lists files only by opening each, so this comes last. The empty pattern matches any first line.
        listing = [name, "-rla", "--null", *given.only(_GREP_FILTERS), "-e", "", "--", *(roots or ["."])]
        endings = tuple({f"/{path.name}" for path in matches})
        reached = {probe.real_file(folder, each) for each in _names(listing, folder, probe) if each.endswith(endings)}
        matches = [path for path in matches if path in reached]
    yield from matches


def _files_below(roots: list[Path], probe: Probe) -> Iterator[Path]:
    for root in roots:
        for listing in walk_folders(probe.real_folder(root), probe.place.may_hold_private):
            probe.check_time()
            yield from (Path(listing.path + name) for name in listing.files)


def _matching(name: str, given: Arguments, files: Iterable[Path], probe: Probe) -> Iterator[Path]:
    """The private ones among these files in which the search finds a line."""
    private = [str(path) for path in files if probe.place.is_private(path) and os.path.isfile(path)]  # noqa: PTH113
    for start in range(0, len(private), _FILES_AT_ONCE):
        search = [name, "-l", "--null", *given.only(MATCHING), "--", *private[start : start + _FILES_AT_ONCE]]
        yield from map(Path, _names(search, probe.place.workspace, probe))


def _names(argv: list[str], folder: Path, probe: Probe) -> list[str]:
    code, output, errors = probe.run(argv, folder)
    if code not in (0, 1) and not (code == 2 and output):  # 2 with output: a folder cannot be read, by the command too
        raise CannotTell(f"cannot be checked for secrets: {one_line(errors, 120)}")
    return output.split("\0")[:-1]
