"""Running commands under bubblewrap."""

import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from eca.config.guarded import Guarded
from eca.config.privacy import has_secret_name
from eca.core.errors import UsageError
from eca.core.files import digest
from eca.core.git import repository_root
from eca.processes.sandbox_secrets import Survey, secret_variables

_RESERVE = Path(__file__).with_name("reserve.sh")
# What a hidden file seems to hold. It is a comment in most formats, so programs that read their settings still start.
_NOTICE = Path(__file__).with_name("hidden.txt")
# Services listen on sockets here, which a network namespace does not cut off.
_SOCKET_FOLDERS = (Path("/run"), Path("/var/run"))
_TMP = Path("/tmp")
_MOST_MOUNTS = 2_000  # bubblewrap takes 9,000 arguments

Mount = tuple[str, ...]  # bubblewrap's option and its source, without the destination
_EMPTY_FOLDER: Mount = ("--tmpfs",)


def confined(workspace: Path, home: Path, scratch: Path, hidden: Sequence[Path] = ()) -> list[str]:
    """The words to put before a command. `hidden` are more files or folders to hide; the workspace stays visible.

    `scratch` becomes the command's /tmp. Files that the command must not change are kept in a folder beside it.
    """
    (beside := scratch.with_name("sandbox")).mkdir(exist_ok=True)
    guarded, survey = Guarded(workspace, home), Survey.of(workspace)
    indexes = dict(survey.hide_from_git(workspace, beside))
    reserved = dict(_placeholders(workspace, guarded))

    fixed = [*filter(os.path.exists, guarded.paths), *reserved]
    hidden_by_path = [*survey.listed, *(path for path in survey.secret if not has_secret_name(path.name))]
    # A mount cannot be renamed, so these keep a command from moving such a path away with its folder.
    above = (each for path in fixed + hidden_by_path for each in path.parents if workspace in each.parents)
    mounts: dict[Path, Mount] = {each: ("--bind", str(each)) for each in above}
    mounts |= {path: ("--ro-bind-try", str(path)) for path in (*fixed, *survey.guarded) if workspace in path.parents}
    mounts |= {index: ("--ro-bind", str(copy)) for index, copy in indexes.items()}
    for path in (*_SOCKET_FOLDERS, home, *survey.secret, *survey.listed, *hidden):
        if os.path.isdir(real := os.path.realpath(path)) or os.path.isfile(real):  # noqa: PTH112, PTH113
            mounts[Path(real)] = _EMPTY_FOLDER if Path(real).is_dir() else ("--ro-bind", str(_NOTICE))
    mounts |= {_TMP: ("--bind", str(scratch)), workspace: ("--bind", str(workspace))}

    # Not bubblewrap's --unsetenv, after which /proc/1/environ still shows them.
    words = ["env", *(word for name in secret_variables() for word in ("-u", name)), "bwrap"]
    if reserved:
        (lock := home / "locks" / f"sandbox {digest(os.fsencode(workspace))}").parent.mkdir(parents=True, exist_ok=True)
        words = ["bash", str(_RESERVE), str(lock), *reserved.values(), "--", *words, "--sync-fd", "9"]
    words += ["--unshare-all", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    return [*words, *_mount_options(mounts, workspace), "--setenv", "TMPDIR", "/tmp", "--chdir", str(workspace), "--"]


def _mount_options(mounts: dict[Path, Mount], workspace: Path) -> list[str]:
    """Order the mounts so that inner ones cover outer ones, and leave out those that an outer one makes needless."""
    kept: dict[Path, Mount] = {}
    for path, mount in sorted(mounts.items()):
        outer = next((each for each in path.parents if each in kept), None)
        is_hidden = outer is not None and outer != workspace and (outer == _TMP or kept[outer] == _EMPTY_FOLDER)
        is_read_only = outer is not None and kept[outer][0] == "--ro-bind-try"
        if path == workspace or not (is_hidden or (is_read_only and mount[1:] == (str(path),))):
            kept[path] = mount
    if len(kept) > _MOST_MOUNTS:
        raise UsageError(
            f"The sandbox can hide {_MOST_MOUNTS:,} files, and there are {len(kept):,} secret or listed ones. "
            "List their folders in .ecaignore, or pass --no-sandbox."
        )
    words = [word for path, mount in kept.items() for word in (*mount, str(path))]
    return words + [word for path in kept if kept[path] == _EMPTY_FOLDER for word in ("--remount-ro", str(path))]


def _placeholders(workspace: Path, guarded: Guarded) -> Iterator[tuple[Path, str]]:
    """The missing paths that would decide what runs if a command made them, each also as `reserve.sh` takes it."""
    folders = [workspace / ".eca", workspace / ".claude", *filter(None, [guarded.hooks])]
    if not repository_root(workspace.parent):  # there, even an empty `.git` would cut off the repository's ignore rules
        folders.append(workspace / ".git")
    for wanted in (*folders, *guarded.includes):
        real = Path(os.path.realpath(wanted))
        steps = [each for each in (*real.parents[::-1], real) if workspace in each.parents]
        if path := next(filter(_is_free, steps), None):
            yield path, f"{path}/" if wanted in folders or path != real else str(path)


def _is_free(path: Path) -> bool:
    """Whether nothing is at a path, or only the placeholder of a command that still runs."""
    try:
        status = path.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return bool(status.st_mode & stat.S_ISVTX) and not (any(path.iterdir()) if path.is_dir() else status.st_size)


def check_sandbox(workspace: Path, home: Path) -> None:
    """Raise unless the sandbox starts. eca never falls back to running unconfined."""
    if not shutil.which("bwrap"):
        raise UsageError(
            "--sandbox needs bubblewrap, which runs on Linux only. Install it (`apt install bubblewrap`), "
            "or pass --no-sandbox."
        )
    with tempfile.TemporaryDirectory() as folder:
        (scratch := Path(folder, "scratch")).mkdir()
        probe = [*confined(workspace, home, scratch), "true"]
        tried = subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True)
    if tried.returncode:
        raise UsageError(
            f"The sandbox cannot start: {os.fsdecode(tried.stderr).strip()}. bubblewrap needs unprivileged user "
            "namespaces; allow them, or pass --no-sandbox."
        )
