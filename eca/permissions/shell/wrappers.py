"""Programs that run other programs, such as `env` and `xargs`, and finding the commands that they run."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile

from eca.permissions.shell.words import UNKNOWN

Args = tuple[str, ...]

SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "ash", "fish", "csh", "tcsh"}
# Each wrapper, with its options that take a separate value.
WRAPPERS = {
    "builtin": "",
    "busybox": "",
    "command": "",
    "coproc": "",
    "doas": "-u -C",
    "env": "-u --unset -C --chdir",
    "exec": "-a",
    "ionice": "-c -n --class --classdata",
    "nice": "-n --adjustment",
    "nohup": "",
    "setsid": "",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group",
    "time": "-f -o --format --output",
    "timeout": "-k -s --kill-after --signal",
    "watch": "-n --interval",
    "xargs": "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs",
}


def program(args: Args) -> str:
    """The name of the program that a command runs, without its folder."""
    return args[0].rpartition("/")[2] if args else ""


def inner_commands(args: Args) -> Iterator[Args]:
    """The commands that a wrapper is told to run. These are guesses, so use them only to refuse, never to allow."""
    name = program(args)
    if name == "find":
        for start in (at + 1 for at, arg in enumerate(args) if arg in ("-exec", "-execdir", "-ok", "-okdir")):
            command = list(takewhile(lambda arg: arg not in (";", "+"), args[start:]))
            for root in find_roots(args):
                yield tuple(f"{root}/{UNKNOWN}" if arg == "{}" else arg for arg in command)
    elif name == "git" and (rest := _after_options(args[1:], ["-C", "-c", "--git-dir", "--work-tree"])) != args[1:]:
        yield (name, *rest)
    elif name in WRAPPERS and args[:2] not in (("command", "-v"), ("command", "-V")):
        rest = _after_options(args[1:], WRAPPERS[name].split())
        rest = rest[1:] if name == "timeout" else rest
        yield tuple(dropwhile(lambda arg: re.match(r"\w+=", arg), rest))


def without_timers(args: Args) -> Args:
    """Drop a leading `time` or `timeout 60`, which change nothing about what a command may do."""
    if args[:1] == ("time",) and len(args) > 1:
        args = args[1:]
    if args[:1] == ("timeout",) and len(args) > 2 and re.fullmatch(r"[\d.]+[smh]?", args[1]):
        args = args[2:]
    return args


def inline_script(args: Args) -> str | None:
    """The shell code that a command is given as an argument, as in `bash -c CODE`, or None."""
    if program(args) == "eval":
        return " ".join(args[1:])
    if program(args) == "env" and (split := {"-S", "--split-string"}.intersection(args)):
        return " ".join(args[args.index(split.pop()) + 1 :])
    rest = _shell_operands(args)
    if rest and any(re.fullmatch(r"-[abd-zA-Z]*c[a-zA-Z]*", option) for option in args[1 : -len(rest)]):
        return rest[0]
    return None


def script_file(args: Args) -> str | None:
    """The file that a command reads shell code from, or None if it reads none."""
    rest = _shell_operands(args)
    if rest is None or inline_script(args) is not None:
        return None
    return rest[0] if rest and "-s" not in args[: -len(rest)] else "/dev/stdin"


def find_roots(args: Args) -> list[str]:
    rest = [arg for arg in args[1:] if arg not in ("-H", "-L", "-P")]
    return list(takewhile(lambda arg: not arg.startswith(("-", "(", "!")), rest)) or ["."]


def _shell_operands(args: Args) -> Args | None:
    if program(args) not in {*SHELLS, "source", "."}:
        return None
    return _after_options(args[1:], ["-o", "-O", "-eo", "-euo", "-euxo", "--rcfile"])


def _after_options(args: Args, options_with_value: Sequence[str]) -> Args:
    at = 0
    while at < len(args) and args[at].startswith("-"):
        at += 2 if args[at] in options_with_value else 1
    return args[at:]
