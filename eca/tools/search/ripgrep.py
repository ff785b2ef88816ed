"""Running the system's `rg` so that it sees the same files as `Scope.walk`."""

import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence

from eca.core.ignore import Rules, patterns
from eca.tools.search.scope import Scope

# The user's own settings are left out, or results would depend on whether rg is installed.
_ALWAYS = ("--no-config", "--no-messages", "--no-ignore-messages", "--color=never", "--null", "--with-filename")
_WALK = (
    "--hidden",
    "--glob=!.git",
    "--no-require-git",
    "--no-ignore-dot",
    "--no-ignore-global",
    # rg looks for these past the top of the repository, and misreads their anchors. It is given ours instead.
    "--no-ignore-parent",
    "--no-ignore-exclude",
    "--ignore-file=/dev/stdin",
)


def in_folder(scope: Scope, options: Sequence[str], names: Sequence[str], seconds: float) -> bytes | None:
    """The output for a folder's files, or only for those whose name matches one of the globs in `names`."""
    walk = [*_WALK] if scope.reads_gitignore else [*_WALK, "--no-ignore-vcs"]
    if names:  # as a type, because --glob would bring ignored files back
        walk += [*(f"--type-add=wanted:{name}" for name in names), "--type=wanted"]
    return _run([*walk, *options, "--", str(scope.root)], "\n".join(_from_the_root(scope.rules)), seconds)


def in_files(files: Sequence[str], options: Sequence[str], seconds: float) -> bytes | None:
    """A stray NUL, as in a log, does not end the search of a file that is named."""
    return _run(["--no-ignore", "--text", *options, "--", *files], "", seconds)


def _run(arguments: Sequence[str], stdin: str, seconds: float) -> bytes | None:
    """None if there is no rg, or if it cannot do this search, as with a look-ahead."""
    if not (program := shutil.which("rg")):
        return None
    try:
        done = subprocess.run(
            [program, *_ALWAYS, *arguments],
            input=stdin.encode(errors="replace"),
            capture_output=True,
            cwd="/",
            timeout=seconds,
        )
    except OSError:
        return None
    # 1 is no match, and 2 with no message is a file that could not be read.
    return done.stdout if done.returncode in (0, 1) or (done.returncode == 2 and not done.stderr) else None


def _from_the_root(rules: Rules) -> Iterator[str]:
    """The rules as the lines of one ignore file in `/`."""
    for folder, text in rules.files:
        anchor = re.sub(r"[][*?{}\\]", r"\\\g<0>", folder).replace("\n", "?")
        for each in patterns(text):
            glob = re.sub(r"(?<!\\)[{}]", r"\\\g<0>", each.glob)  # git has no braces
            yield "!" * each.negated + (anchor if each.anchored else "**/") + glob + "/" * each.folders_only
