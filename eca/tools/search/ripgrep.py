"""Runs the system's `rg` so that it sees the same files as `Scope.walk`."""

import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence

from eca.core.ignore import Rules, patterns
from eca.tools.search.scope import Scope

# The user's own settings are left out, or results would depend on whether rg is installed.
_COMMON_OPTIONS = ("--no-config", "--no-messages", "--no-ignore-messages", "--color=never", "--null", "--with-filename")
_WALK_OPTIONS = (
    "--hidden",
    "--glob=!.git",
    "--no-require-git",
    "--no-ignore-dot",
    "--no-ignore-global",
    # rg looks for these ignore files above the repository and misreads their anchors, so it gets eca's rules instead.
    "--no-ignore-parent",
    "--no-ignore-exclude",
    "--ignore-file=/dev/stdin",
)


def in_folder(scope: Scope, options: Sequence[str], names: Sequence[str], seconds: float) -> bytes | None:
    """Run `rg` on the scope's folder. If `names` has globs, search only the files whose name matches one."""
    walk = [*_WALK_OPTIONS] if scope.reads_gitignore else [*_WALK_OPTIONS, "--no-ignore-vcs"]
    if names:  # as a type, because --glob would bring ignored files back
        walk += [*(f"--type-add=wanted:{name}" for name in names), "--type=wanted"]
    return _run([*walk, *options, "--", str(scope.root)], "\n".join(_as_root_ignore_file(scope.rules)), seconds)


def in_files(files: Sequence[str], options: Sequence[str], seconds: float) -> bytes | None:
    """Run `rg` on the given files as text, so that a stray NUL, as in a log, does not end the search of a file."""
    return _run(["--no-ignore", "--text", *options, "--", *files], "", seconds)


def _run(arguments: Sequence[str], stdin: str, seconds: float) -> bytes | None:
    """Return the output of `rg`, or None if it is not installed or cannot do this search, as with a look-ahead."""
    if not (program := shutil.which("rg")):
        return None
    try:
        done = subprocess.run(
            [program, *_COMMON_OPTIONS, *arguments],
            input=stdin.encode(errors="replace"),
            capture_output=True,
            cwd="/",
            timeout=seconds,
        )
    except OSError:
        return None
    # Exit code 1 means no match, and 2 with no message means that a file could not be read.
    return done.stdout if done.returncode in (0, 1) or (done.returncode == 2 and not done.stderr) else None


def _as_root_ignore_file(rules: Rules) -> Iterator[str]:
    """Rewrite the rules as the lines of a single ignore file located in `/`."""
    for folder, text in rules.files:
        anchor = re.sub(r"[][*?{}\\]", r"\\\g<0>", folder).replace("\n", "?")
        for each in patterns(text):
            glob = re.sub(r"(?<!\\)[{}]", r"\\\g<0>", each.glob)  # git has no braces
            negation = "!" if each.negated else ""
            prefix = anchor if each.anchored else "**/"
            suffix = "/" if each.folders_only else ""
            yield negation + prefix + glob + suffix
