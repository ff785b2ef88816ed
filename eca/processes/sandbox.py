"""Running commands under bubblewrap."""

import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from eca.config.guarded import GuardedFiles
from eca.config.privacy import has_secret_name
from eca.core.errors import UsageError
from eca.core.files import digest
from eca.core.git import repository_root
from eca.processes.sandbox_secrets import WorkspaceScan, secret_variables

_RESERVE = Path(__file__).with_name("reserve.sh")
# The content shown for a hidden file. It is a comment in most formats, so programs that read it still start.
_NOTICE = Path(__file__).with_name("hidden.txt")
# Services listen on Unix sockets here, which a network namespace does not block.
_SOCKET_FOLDERS = (Path("/run"), Path("/var/run"))
_TMP = Path("/tmp")
_MAX_MOUNTS = 2_000  # bubblewrap accepts at most 9,000 arguments

Mount = tuple[str, ...]  # bubblewrap's option and its source, without the destination
_EMPTY_FOLDER: Mount = ("--tmpfs",)


def sandbox_prefix(workspace: Path, home: Path, scratch: Path, hidden: Sequence[Path] = ()) -> list[str]:
    """The arguments to put before a command to run it in the sandbox.

    `hidden` lists extra files or folders to hide; the workspace itself always stays visible. `scratch` becomes the
    command's /tmp. Files that the command must not change are kept in a folder next to `scratch`.
    """
    (private_folder := scratch.with_name("sandbox")).mkdir(exist_ok=True)
    guarded, scan = GuardedFiles(workspace, home), WorkspaceScan.of(workspace)
    indexes = dict(scan.hide_from_git(workspace, private_folder))
    reserved = dict(_placeholders(workspace, guarded))

    read_only = [*filter(os.path.exists, guarded.paths), *reserved]
    hidden_by_path = [*scan.listed, *(path for path in scan.secret if not has_secret_name(path.name))]
    # A mount point cannot be renamed, so mounting the parent folders stops a command from moving these paths away.
    parent_folders = (each for path in read_only + hidden_by_path for each in path.parents if workspace in each.parents)
    mounts: dict[Path, Mount] = {each: ("--bind", str(each)) for each in parent_folders}
    mounts |= {path: ("--ro-bind-try", str(path)) for path in (*read_only, *scan.guarded) if workspace in path.parents}
    mounts |= {index: ("--ro-bind", str(copy)) for index, copy in indexes.items()}
    for path in (*_SOCKET_FOLDERS, home, *scan.secret, *scan.listed, *hidden):
        if os.path.isdir(real := os.path.realpath(path)) or os.path.isfile(real):  # noqa: PTH112, PTH113
            mounts[Path(real)] = _EMPTY_FOLDER if Path(real).is_dir() else ("--ro-bind", str(_NOTICE))
    mounts |= {_TMP: ("--bind", str(scratch)), workspace: ("--bind", str(workspace))}

    # Use `env -u`, because after bubblewrap's --unsetenv the variables are still visible in /proc/1/environ.
    words = ["env", *(word for name in secret_variables() for word in ("-u", name)), "bwrap"]
    if reserved:
        (lock := home / "locks" / f"sandbox {digest(os.fsencode(workspace))}").parent.mkdir(parents=True, exist_ok=True)
        words = ["bash", str(_RESERVE), str(lock), *reserved.values(), "--", *words, "--sync-fd", "9"]
    words += ["--unshare-all", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    return [*words, *_mount_options(mounts, workspace), "--setenv", "TMPDIR", "/tmp", "--chdir", str(workspace), "--"]


def _mount_options(mounts: dict[Path, Mount], workspace: Path) -> list[str]:
    """bubblewrap's options for these mounts, outer ones first, omitting any that an outer mount makes redundant."""
    kept: dict[Path, Mount] = {}
    for path, mount in sorted(mounts.items()):
        outer = next((each for each in path.parents if each in kept), None)
        is_hidden = outer is not None and outer != workspace and (outer == _TMP or kept[outer] == _EMPTY_FOLDER)
        is_read_only = outer is not None and kept[outer][0] == "--ro-bind-try"
        if path == workspace or not (is_hidden or (is_read_only and mount[1:] == (str(path),))):
            kept[path] = mount
    if len(kept) > _MAX_MOUNTS:
        raise UsageError(
            f"The sandbox can hide at most {_MAX_MOUNTS:,} files, but {len(kept):,} are secret or in .ecaignore. "
            "List their folders in .ecaignore, or pass --no-sandbox."
        )
    words = [word for path, mount in kept.items() for word in (*mount, str(path))]
    return words + [word for path in kept if kept[path] == _EMPTY_FOLDER for word in ("--remount-ro", str(path))]


def _placeholders(workspace: Path, guarded: GuardedFiles) -> Iterator[tuple[Path, str]]:
    """The missing guarded paths, which a command must not create, each with its argument for `reserve.sh`."""
    folders = [workspace / ".eca", workspace / ".claude", *filter(None, [guarded.hooks])]
    # Inside another repository, even an empty `.git` would stop that repository's ignore rules from applying.
    if not repository_root(workspace.parent):
        folders.append(workspace / ".git")
    for wanted in (*folders, *guarded.includes):
        real = Path(os.path.realpath(wanted))
        components = [each for each in (*real.parents[::-1], real) if workspace in each.parents]
        if path := next(filter(_is_missing_or_placeholder, components), None):
            yield path, f"{path}/" if wanted in folders or path != real else str(path)


def _is_missing_or_placeholder(path: Path) -> bool:
    """Whether a path does not exist, or is only the placeholder of a command that is still running."""
    try:
        status = path.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return bool(status.st_mode & stat.S_ISVTX) and not (any(path.iterdir()) if path.is_dir() else status.st_size)


def check_sandbox(workspace: Path, home: Path) -> None:
    """Raise `UsageError` unless the sandbox starts. eca never falls back to running without it."""
    if not shutil.which("bwrap"):
        raise UsageError(
            "--sandbox needs bubblewrap, which runs on Linux only. Install it (`apt install bubblewrap`), "
            "or pass --no-sandbox."
        )
    with tempfile.TemporaryDirectory() as folder:
        (scratch := Path(folder, "scratch")).mkdir()
        probe = [*sandbox_prefix(workspace, home, scratch), "true"]
        result = subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode:
        raise UsageError(
            f"The sandbox cannot start: {os.fsdecode(result.stderr).strip()}. bubblewrap needs unprivileged user "
            "namespaces; allow them, or pass --no-sandbox."
        )
