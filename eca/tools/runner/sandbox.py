"""Running commands under bubblewrap."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from eca.core.errors import UsageError

# Commands run unasked in the sandbox, so they must not change what later runs outside it, or what eca allows.
_READ_ONLY = (".git", ".eca", ".ecaignore", ".env", ".mcp.json", ".agents")
# Services listen on sockets here, which a network namespace does not cut off.
_SOCKET_FOLDERS = ("/run", "/var/run")


def confined(workspace: Path, home: Path, scratch: Path) -> list[str]:
    """The words to put before a command. Later mounts cover earlier ones, so their order matters."""
    words = ["bwrap", "--unshare-all", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    emptied = [folder for folder in map(Path, _SOCKET_FOLDERS) if folder.is_dir() and not folder.is_symlink()]
    words += (word for folder in emptied for word in ("--tmpfs", str(folder)))
    words += ["--bind", str(scratch), "/tmp", "--setenv", "TMPDIR", "/tmp", "--bind", str(workspace), str(workspace)]
    for path in (workspace / name for name in _READ_ONLY):
        if path.exists() and not path.is_symlink():
            words += ["--ro-bind", str(path), str(path)]
    words += ["--tmpfs", str(home)]
    words += (word for folder in (home, *emptied) for word in ("--remount-ro", str(folder)))
    return [*words, "--chdir", str(workspace), "--"]


def check_sandbox(workspace: Path, home: Path) -> None:
    """Never fall back to running unconfined."""
    if not shutil.which("bwrap"):
        raise UsageError(
            "--sandbox needs bubblewrap, which runs on Linux only. Install it (`apt install bubblewrap`), "
            "or pass --no-sandbox."
        )
    with tempfile.TemporaryDirectory() as scratch:
        probe = [*confined(workspace, home, Path(scratch)), "true"]
        tried = subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True)
    if tried.returncode:
        raise UsageError(
            f"The sandbox cannot start: {os.fsdecode(tried.stderr).strip()}. bubblewrap needs unprivileged user "
            "namespaces; allow them, or pass --no-sandbox."
        )
