"""Proving that a call changes nothing, and reads only workspace files that are not private."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from eca.core.text import one_line
from eca.permissions.shell.git_output import EXCLUDE_PATHSPECS, shown_by_git
from eca.permissions.shell.invocations import Invocation, destinations, real_path
from eca.permissions.shell.probe import CannotTell, Probe, ShellContext
from eca.permissions.shell.programs import FIND, FIND_WITH_VALUE, GIT, PROGRAMS, RG_FILES, TEST
from eca.permissions.shell.search_output import SEARCHES, private_matches
from eca.permissions.shell.words import PIPE, UNKNOWN
from eca.permissions.shell.wrappers import Args, find_roots, without_timers

# Any other variable might make a program load or run something else, as PATH, LD_PRELOAD and GIT_PAGER do.
HARMLESS_ASSIGNMENT = re.compile(
    r"((LANG|LC_[A-Z]+)=(C|POSIX|\w+\.UTF-8)|(TZ|TERM|COLUMNS|CI|NO_COLOR|PYTHONUNBUFFERED)=[\w-]*)\Z"
)
_STREAMS = ("/dev/null", "/dev/stdin", PIPE)


class Objection(NamedTuple):
    """The reason why a call is not proved to be read-only."""

    text: str
    is_leak: bool = False  # the call is known to read a private file


def redirect_objection(call: Invocation, context: ShellContext) -> str:
    """Why the call's redirections may be harmful, or "" if they are harmless. Allow rules never cover redirections."""
    for operator, target in call.redirects:
        if UNKNOWN in target:
            return f"{_quote(call)} has a redirection whose target is not known until it runs."
        if operator.startswith("<<") or (operator.endswith("&") and target in ("0", "1", "2", "-")):
            continue
        # /dev/stdout is not exempt: after `1<file`, opening it would empty that file.
        if operator != "<" and target != "/dev/null":
            return f"{_quote(call)} writes to `{one_line(target, 60)}`."
        if operator == "<" and (objection := _path_objection(call, target, context)):
            return objection.text
    return ""


def program_objection(call: Invocation, probe: Probe) -> Objection | None:
    """Why the call is not proved read-only, or None if it is. Its redirections are not considered."""
    args, context = without_timers(call.args), probe.context
    args = ("git", *args[2:]) if args[:2] == ("git", "--no-pager") else args
    paths = _paths(args, call, context)
    is_plain = call.exact and all(map(HARMLESS_ASSIGNMENT.match, call.assignments))
    if paths is None or not is_plain or not _globs_are_paths(args, paths, call.globbed):
        return Objection(f"{_quote(call)} is not known to be read-only.")
    objections = (_path_objection(call, path, context) for path in dict.fromkeys([*paths, *sorted(call.globbed), "."]))
    return next(filter(None, objections), None) or _output_objection(args, call, probe)


def _output_objection(args: Args, call: Invocation, probe: Probe) -> Objection | None:
    """Check the files that a call would print although its arguments do not name them."""
    context, outside = probe.context, None
    try:
        for path in _shown_files(args, real_path(call.folder, ".") or context.workspace, probe):
            if context.is_private(path):
                name = one_line(os.path.relpath(path, context.workspace), 60)
                return Objection(f"{_quote(call)} would show `{name}`, which is private.", is_leak=True)
            if not outside and not path.is_relative_to(context.workspace):
                outside = Objection(f"{_quote(call)} would show `{one_line(str(path), 60)}`, outside the workspace.")
    except CannotTell as cause:
        return Objection(f"{_quote(call)} {cause}.")
    return outside


def _shown_files(args: Args, folder: Path, probe: Probe) -> Iterator[Path]:
    if not args or not probe.context.workspace.is_dir():
        return
    if args[0] == "git":
        yield from shown_by_git(args, folder, probe)
    elif args[0] in SEARCHES:
        yield from private_matches(args, folder, probe)


def _globs_are_paths(args: Args, paths: list[str], globbed: frozenset[str]) -> bool:
    """Whether every match of a glob is used as a path, and none as a program, an option or a script.

    The order of the matches depends on the locale, so which one would get such a role is not known.
    """
    if args[:1] == ("echo",) and "echo" not in globbed:
        return True
    as_args, as_paths = Counter(args), Counter(paths)
    return all(as_paths[each] >= as_args[each] and not each.startswith("-") for each in globbed)


def _paths(args: Args, call: Invocation, context: ShellContext) -> list[str] | None:
    """The paths that a command reads, or None if it may do more than read."""
    match list(args):
        case [] | ["echo", *_] | ["command", "-v", *_]:
            return []
        case ["printf", template, *_]:  # `-v` and `%n` assign to a variable
            return None if re.search(rf"^-|%[^a-zA-Z%]*+[hjlLtz]*+n|{UNKNOWN}", template) else []
        case _ if any(UNKNOWN in arg for arg in args):
            return None
        case ["cd", target] if not target.startswith("-"):
            return [str(each) for each in destinations(call.folder, args)]
        case ["test" | "[", *rest] if all(TEST.fullmatch(arg) for arg in rest if arg.startswith("-")):
            return rest
        case ["set", *rest] if re.fullmatch(r"-[eux]+|-[eux]*o pipefail", " ".join(rest)):
            return []
        case ["find", *_]:
            return _find_paths(args)
        case ["git", name, *rest] if name in GIT:
            return _git_paths(name, rest, call, context)
        case ["rg", "--files", *rest]:
            return RG_FILES.paths(rest)
        case ["diff", *rest] if any(os.access(f"{real_path(call.folder, arg)}/.", os.F_OK) for arg in rest):
            return None  # given a folder, diff would follow the links in it
        case [name, *rest] if name in PROGRAMS:
            return PROGRAMS[name].paths(rest)
    return None


def _find_paths(args: Args) -> list[str] | None:
    roots = find_roots(args)
    expression = iter(args[1 + len(roots) :] if list(args[1 : 1 + len(roots)]) == roots else args[1:])
    for operator in expression:
        if FIND_WITH_VALUE.fullmatch(operator):
            next(expression, None)
        elif not FIND.fullmatch(operator):
            return None
    return roots


def _git_paths(name: str, args: list[str], call: Invocation, context: ShellContext) -> list[str] | None:
    paths, folder = GIT[name].paths(args), real_path(call.folder, ".")
    if paths is None or folder is None or any("%G" in arg for arg in args):  # that format runs gpg
        return None
    # Ordinary file edits can create a bare repository, and git would run the programs that its config names.
    inside = [each for each in (folder, *folder.parents) if each.is_relative_to(context.workspace)]
    if any(os.path.lexists(each / "HEAD") for each in inside):
        return None
    paths = [path for path in paths if not path.startswith(EXCLUDE_PATHSPECS)]
    if any(path.startswith(":") for path in paths):  # pathspec magic, which can reach above the workspace
        return None
    stored = [path.partition(":")[2] for path in paths if ":" in path]  # as in `HEAD:.env`
    return paths + stored + [str(context.workspace / path) for path in stored]


def _path_objection(call: Invocation, path: str, context: ShellContext) -> Objection | None:
    if path in _STREAMS:
        return None
    real = real_path(call.folder, path)
    # Check the path as written too, since /proc/self/cwd leads to a different folder for the command than for eca.
    literal = Path(os.path.normpath((call.folder or Path("/")) / path))
    if real is None or not real.is_relative_to(context.workspace) or not literal.is_relative_to(context.workspace):
        return Objection(f"{_quote(call)} looks outside the workspace.")
    if any(context.is_private(each) for each in {real, literal} - {context.workspace}):
        return Objection(f"{_quote(call)} reads `{one_line(path, 60)}`, which is private.", is_leak=True)
    return None


def _quote(call: Invocation) -> str:
    return f"`{one_line(call.source, 60)}`"
