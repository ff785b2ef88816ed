"""bubblewrap's options for running a command with a copy mounted at the original's path.

An editable install or an absolute PYTHONPATH then leads to the copy. This is no sandbox: nothing is hidden, and the
network is there.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from eca.core.files import expand_home

WRITABLE_ROOT = ("--dev-bind", "/", "/")
_READ_ONLY_ROOT = ("--ro-bind", "/", "/", "--dev-bind", "/dev", "/dev", "--bind", "/proc", "/proc")
_TEMPORARY_FOLDERS = ("/tmp", "/var/tmp", "$TMPDIR")
_CACHE_FOLDERS = ("~/.cache", "~/.cargo", "~/.npm", "~/.m2", "~/.gradle", "$XDG_CACHE_HOME", "$GOCACHE", "$CARGO_HOME")
_OTHER_WRITTEN_FOLDERS = ("~", "$VIRTUAL_ENV", "$CONDA_PREFIX", "$CARGO_TARGET_DIR")


def can_start(options: Sequence[str]) -> bool:
    """Whether bubblewrap is installed, and the kernel allows these mounts."""
    if not shutil.which("bwrap"):
        return False
    return not subprocess.run(["bwrap", *options, "true"], stdin=subprocess.DEVNULL, capture_output=True).returncode


@cache
def has_namespaces() -> bool:
    return can_start(WRITABLE_ROOT)


@cache
def has_overlays() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        return can_start([*WRITABLE_ROOT, "--overlay-src", folder, "--tmp-overlay", folder])


def contained_root(*, with_overlays: bool) -> list[str]:
    """A root on which a command's writes do not last.

    With overlays, the usual folders can be written, and the writes vanish at the end. Without them, only temporary
    files and caches can be written, and those writes stay.
    """
    shared = _existing((*_TEMPORARY_FOLDERS, *_CACHE_FOLDERS))
    written = {*shared, *_existing(_OTHER_WRITTEN_FOLDERS)} if with_overlays else set()
    mount_points = list(_mount_points()) if written else []
    # The kernel refuses an overlay that would uncover what another mount hides.
    possible = {each for each in written if not any(each in point.parents for point in mount_points)}
    overlaid = {each for each in possible if possible.isdisjoint(each.parents)}
    options = list(_READ_ONLY_ROOT)
    for folder in sorted({*overlaid, *shared}):
        if folder in overlaid:
            options += ["--overlay-src", str(folder), "--tmp-overlay", str(folder)]
        elif overlaid.isdisjoint(folder.parents):
            options += bind(folder, folder)
    return options


def bind(source: Path, target: Path) -> list[str]:
    return ["--bind", str(source), str(target)]


def overlay(lower: Sequence[Path], layers: Path, target: Path) -> list[str]:
    """Show the `lower` folders at `target`, and keep the writes to it in `layers`."""
    upper, work = layers / "upper", layers / "work"
    for each in (upper, work):
        each.mkdir(parents=True, exist_ok=True)
    sources = [word for folder in lower for word in ("--overlay-src", str(folder))]
    return [*sources, "--overlay", str(upper), str(work), str(target)]


def _existing(names: Iterable[str]) -> set[Path]:
    paths = (expand_home(os.path.expandvars(name)) for name in names)
    return {path.resolve() for path in paths if path.is_absolute() and path.is_dir()} - {Path("/")}


def _mount_points() -> Iterator[Path]:
    for line in Path("/proc/self/mounts").read_text(errors="replace").splitlines():
        yield Path(line.split()[1].replace("\\040", " "))
