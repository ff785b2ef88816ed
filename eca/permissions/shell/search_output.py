"""Finding the private files that a recursive `grep` or `rg` would print.

The same search is run on the private files alone, printing only names. So a search that includes `.env` but matches
nothing in it needs no approval. The program is also asked which files its filters include, since their rules are
complex.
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
MATCH_OPTIONS = {
    *("-a", "-e", "-E", "-F", "-G", "-i", "-P", "-s", "-S", "-U", "-v", "-w", "-x", "-z", "--regexp", "--text"),
    *("--extended-regexp", "--fixed-strings", "--perl-regexp", "--ignore-case", "--smart-case", "--multiline"),
    *("--invert-match", "--word-regexp"),
}
_GREP_FILTERS = {"--include", "--exclude", "--exclude-dir"}
_RG_FILTERS = {"-g", "-t", "-T", "-u", "--glob", "--type", "--type-not", "--hidden", "--no-ignore", "--max-depth"}
_BATCH_SIZE = 500


def private_matches(args: Args, folder: Path, probe: Probe) -> Iterator[Path]:
    name = args[0]
    parsed = PROGRAMS[name].parse(args[1:])
    if not parsed or not parsed.values("!") or not (name == "rg" or parsed.has({"-r", "--recursive"})):
        return
    # A file that is named as an argument has already been checked by its path.
    roots = [each for each in parsed.operands if (folder / each).is_dir()]
    if parsed.operands and not roots:
        return
    if name == "rg":
        listed = _list_files([name, "--files", "--null", *parsed.only(_RG_FILTERS), "--", *roots], folder, probe)
        yield from _matching(name, parsed, (probe.real_file(folder, each) for each in listed), probe)
        return
    matches = list(_matching(name, parsed, _files_below([folder / each for each in roots or ["."]], probe), probe))
    if matches and parsed.has(_GREP_FILTERS):
        # grep must open each file to list it, so this is done last. The empty pattern matches any first line.
        listing = [name, "-rla", "--null", *parsed.only(_GREP_FILTERS), "-e", "", "--", *(roots or ["."])]
        endings = tuple({f"/{path.name}" for path in matches})
        reached = {
            probe.real_file(folder, each) for each in _list_files(listing, folder, probe) if each.endswith(endings)
        }
        matches = [path for path in matches if path in reached]
    yield from matches


def _files_below(roots: list[Path], probe: Probe) -> Iterator[Path]:
    for root in roots:
        for listing in walk_folders(probe.real_folder(root), probe.context.may_hold_private):
            probe.check_time()
            yield from (Path(listing.path + name) for name in listing.files)


def _matching(name: str, parsed: Arguments, files: Iterable[Path], probe: Probe) -> Iterator[Path]:
    """The private files, among these, in which the search finds a match."""
    private = [str(path) for path in files if probe.context.is_private(path) and os.path.isfile(path)]  # noqa: PTH113
    for start in range(0, len(private), _BATCH_SIZE):
        search = [name, "-l", "--null", *parsed.only(MATCH_OPTIONS), "--", *private[start : start + _BATCH_SIZE]]
        yield from map(Path, _list_files(search, probe.context.workspace, probe))


def _list_files(argv: list[str], folder: Path, probe: Probe) -> list[str]:
    code, output, errors = probe.run(argv, folder)
    # Exit code 2 with output means that a folder is unreadable, and the real command could not read it either.
    if code not in (0, 1) and not (code == 2 and output):
        raise CannotTell(f"cannot be checked for secrets: {one_line(errors, 120)}")
    return output.split("\0")[:-1]
