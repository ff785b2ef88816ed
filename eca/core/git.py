"""Running git so that it takes no lock and runs no hook in the user's repository."""

import os
import subprocess
from pathlib import Path


def head_commit(folder: Path) -> str | None:
    return (git(folder, "rev-parse", "--verify", "HEAD") or "").strip() or None


def git(folder: Path, *arguments: str) -> str | None:
    """The command's output, or None if git is missing, the folder is no repository or the command fails."""
    # Inherited variables such as GIT_DIR would point git at another repository.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    options = ("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
    try:
        done = subprocess.run(
            ["git", *options, *arguments], cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError:
        return None
    return done.stdout.decode(errors="replace") if done.returncode == 0 else None
