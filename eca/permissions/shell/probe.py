"""Running git, grep or rg to list the files that a command would print. All probes of a script share one timeout."""

import os
import subprocess
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from eca.core.git import Program, repository_programs
from eca.processes.environment import command_environment

TIMEOUT_SECONDS = 10
_TOO_SLOW = f"reaches too many files to check for secrets in {TIMEOUT_SECONDS} s"


class CannotTell(Exception):
    """What a command would show or run cannot be determined. The message is a phrase that follows the command."""


@dataclass(frozen=True)
class ShellContext:
    """Where a script runs, which files there are private, and which git programs are trusted."""

    workspace: Path  # a real path; the script starts here
    is_private: Callable[[Path], bool]  # given an absolute path: whether reading it needs approval
    may_hold_private: Callable[[str], bool] = lambda folder: True  # returns False to skip searching that folder
    git_programs: Collection[Program] = ()  # the programs in the repository's configuration that the user trusts


class Probe:
    def __init__(self, context: ShellContext) -> None:
        self.context = context
        self.follows_git_add = False  # an earlier part of the script may have staged more files
        self.repository_programs = cache(repository_programs)
        self.real_folder = cache(os.path.realpath)
        self._deadline = time.monotonic() + TIMEOUT_SECONDS

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise CannotTell(_TOO_SLOW)

    def run(
        self, argv: Sequence[str], folder: Path, variables: Mapping[str, str] = {}, stdin: str = ""
    ) -> tuple[int, str, str]:
        """Run a program in the environment that the command would have. Return its exit code, stdout and stderr."""
        try:
            done = subprocess.run(
                argv,
                cwd=folder,
                env={**command_environment(""), "LANGUAGE": "en", **variables},
                input=os.fsencode(stdin),
                capture_output=True,
                timeout=self._deadline - time.monotonic(),
            )
        except subprocess.TimeoutExpired:
            raise CannotTell(_TOO_SLOW) from None
        except (OSError, ValueError) as error:
            if isinstance(error, FileNotFoundError) and error.filename == argv[0]:
                return 0, "", ""  # the program is not installed, so the command prints nothing either
            raise CannotTell(f"cannot be checked for secrets: {getattr(error, 'strerror', error)}") from None
        return done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr)

    def real_file(self, folder: Path, name: str) -> Path:
        """The path of a listed file, with links resolved in its folders but not in its own name."""
        parent, _, file = (name if name.startswith("/") else f"{folder}/{name}").rpartition("/")
        return Path(f"{self.real_folder(parent or '/')}/{file}")
