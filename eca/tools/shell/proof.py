"""Proving that a call changes nothing, and reads only what is in the workspace and not private."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from eca.core.text import one_line
from eca.tools.shell.programs import FIND, GIT, PROGRAMS, TEST
from eca.tools.shell.trace import Call, destinations, real_path
from eca.tools.shell.words import PIPE, UNKNOWN
from eca.tools.shell.wrappers import Args, find_roots, without_timers

# Any other variable might make a program load or run something else, as PATH, LD_PRELOAD and GIT_PAGER do.
HARMLESS_ASSIGNMENT = re.compile(r"(LANG|LC_[A-Z]+|TZ|TERM|COLUMNS|CI|NO_COLOR|PYTHONUNBUFFERED)=[\w.-]*\Z")
_STREAMS = ("/dev/null", "/dev/stdin", PIPE)
_SINKS = ("/dev/null", "/dev/stdout", "/dev/stderr", PIPE)


@dataclass(frozen=True)
class Place:
    workspace: Path  # a real path; the script starts here
    is_private: Callable[[Path], bool]  # given a real path: whether reading it must ask


def redirect_objection(call: Call, place: Place) -> str:
    """Why the call's redirections are not harmless, if they are not. No rule covers them."""
    for operator, target in call.redirects:
        if operator == "<<<" or (operator in (">&", "<&") and re.fullmatch("[012-]", target)):
            if UNKNOWN not in target:
                continue
        elif operator == "<<" and UNKNOWN not in target:
            continue
        if UNKNOWN in target:
            return f"{_quote(call)} is redirected in a way that cannot be told without running it."
        if operator != "<" and target not in _SINKS:
            return f"{_quote(call)} writes to `{one_line(target, 60)}`."
        if operator == "<" and (objection := _path_objection(call, target, place)):
            return objection
    return ""


def program_objection(call: Call, place: Place) -> str:
    """Why the call, its redirections aside, is not proved read-only, if it is not."""
    paths = _paths(without_timers(call.args), call, place)
    if paths is None or not call.exact or not all(map(HARMLESS_ASSIGNMENT.match, call.assignments)):
        return f"{_quote(call)} is not known to be read-only."
    objections = (_path_objection(call, path, place) for path in dict.fromkeys([*paths, *call.globbed, "."]))
    return next(filter(None, objections), "")


def _paths(args: Args, call: Call, place: Place) -> list[str] | None:
    """The paths that a command reads, or None if it may do more than read."""
    if not args or args[0] == "echo":
        return []
    name, *rest = args
    # The order of a glob's matches depends on the locale, so none may be an option, a program or a script.
    if any(each.startswith("-") for each in call.globbed) or name in call.globbed:
        return None
    if name == "printf":  # `-v` and `%n` assign to a variable
        is_plain = rest and not call.globbed and not re.search(rf"^-|%[^a-zA-Z%]*+[hjlLtz]*+n|{UNKNOWN}", rest[0])
        return [] if is_plain else None
    if any(UNKNOWN in arg for arg in rest):
        return None
    match name:
        case "cd":
            return [str(each) for each in destinations(call)] if len(rest) == 1 and rest[0][:1] != "-" else None
        case "test" | "[":
            return rest if all(arg in TEST for arg in rest if arg.startswith("-")) else None
        case "command":
            return [] if rest[:1] == ["-v"] else None
        case "set":
            return [] if re.fullmatch(r"-[eux]+|-[eux]*o pipefail", " ".join(rest)) else None
        case "find":
            return _find_paths(args)
        case "git":
            return _git_paths(rest, call, place)
    paths = PROGRAMS[name].paths(rest) if name in PROGRAMS else None
    if paths is not None and name in ("sed", "awk") and not set(call.globbed) <= set(paths):
        return None
    if paths and name == "diff" and any(os.access(f"{real_path(call.folder, path)}/.", os.F_OK) for path in paths):
        return None  # it would follow the links in a folder
    return paths


def _find_paths(args: Args) -> list[str] | None:
    roots = find_roots(args)
    expression = iter(args[1 + len(roots) :] if list(args[1 : 1 + len(roots)]) == roots else args[1:])
    for operator in expression:
        if operator not in FIND:
            return None
        if FIND[operator]:
            next(expression, None)
    return roots


def _git_paths(args: list[str], call: Call, place: Place) -> list[str] | None:
    name, *rest = args[args[:1] == ["--no-pager"] :] or [""]
    paths = GIT[name].paths(rest) if name in GIT else None
    folder = real_path(call.folder, ".")
    if paths is None or folder is None:
        return None
    # Ordinary edits can lay out a bare repository, and git would run the programs that its config names.
    if any(
        os.path.lexists(each / "HEAD") for each in (folder, *folder.parents) if each.is_relative_to(place.workspace)
    ):
        return None
    if any(path.startswith(":") for path in paths):  # pathspec magic, which can reach above the workspace
        return None
    stored = [path.partition(":")[2] for path in paths if ":" in path]  # as in `HEAD:.env`
    return paths + stored + [str(place.workspace / path) for path in stored]


def _path_objection(call: Call, path: str, place: Place) -> str:
    if path in _STREAMS:
        return ""
    real = real_path(call.folder, path)
    # /proc/self and /dev/fd lead somewhere else for the command than they do for us.
    if real is None or not real.is_relative_to(place.workspace) or re.search(r"proc/+(\./+)*(thread-)?self", path):
        return f"{_quote(call)} looks outside the workspace."
    if real != place.workspace and place.is_private(real):
        return f"{_quote(call)} reads `{one_line(path, 60)}`, which is private."
    return ""


def _quote(call: Call) -> str:
    return f"`{one_line(call.source, 60)}`"
