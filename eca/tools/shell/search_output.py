"""Which private files a recursive `grep` or `rg` would print.

The program itself lists the files that its filters let it reach. It then searches the private ones alone, so a search
that passes over `.env` and finds nothing there needs no approval.
"""

from collections.abc import Iterator
from pathlib import Path

from eca.core.text import one_line
from eca.tools.shell.probe import CannotTell, Probe
from eca.tools.shell.programs import PROGRAMS
from eca.tools.shell.wrappers import Args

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
        listing = [name, "--files", "--null", *given.only(_RG_FILTERS), "--", *roots]
    else:  # the empty pattern matches the first line of every file
        listing = [name, "-rla", "--null", *given.only(_GREP_FILTERS), "-e", "", "--", *(roots or ["."])]
    reached = (probe.real_file(folder, each) for each in _names(listing, folder, probe))
    private = [str(path) for path in reached if probe.place.is_private(path)]
    for start in range(0, len(private), _FILES_AT_ONCE):
        search = [name, "-l", "--null", *given.only(MATCHING), "--", *private[start : start + _FILES_AT_ONCE]]
        yield from map(Path, _names(search, folder, probe))


def _names(argv: list[str], folder: Path, probe: Probe) -> list[str]:
    code, output, errors = probe.run(argv, folder)
    if code not in (0, 1) and not (code == 2 and output):  # 2 with output: a folder cannot be read, by the command too
        raise CannotTell(f"cannot be checked for secrets: {one_line(errors, 120)}")
    return output.split("\0")[:-1]
