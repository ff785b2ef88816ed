"""Making a copy refer to itself, where its files or the environment hold the original's absolute path."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from eca.core.files import replace_file

# The files of a Python virtual environment that hold its own path, or that of an editable install.
_VENV_FILES = ("bin/*", *(f"lib/*/site-packages/{name}" for name in ("*.pth", "*.egg-link", "_*editable*.py")))
_MAX_SCRIPT_BYTES = 2**20


def with_path_replaced(text: str, original: Path, copy: Path) -> str:
    return re.sub(rf"(?<![\w./-]){re.escape(str(original))}(?![\w.-])", lambda _: str(copy), text)


def environment_for(copy: Path, original: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that name the original, such as PATH and VIRTUAL_ENV, with the copy in its place."""
    moved = {name: with_path_replaced(value, original, copy) for name, value in environment.items()}
    moved = {name: value for name, value in moved.items() if value != environment[name]}
    return own_build_folder(copy, original, environment) | moved


def own_build_folder(copy: Path, original: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """In a build folder outside the project, cargo would later take the copy's build for the original's."""
    folder = environment.get("CARGO_TARGET_DIR")
    may_be_outside = not (original / folder).is_relative_to(original) if folder else (original / "Cargo.toml").is_file()
    return {"CARGO_TARGET_DIR": str(copy / "target")} if may_be_outside else {}


def outside_install_of(original: Path, environment: Mapping[str, str]) -> Path | None:
    """A file of the active Python that installs the project by its path, and that is outside any copy."""
    pythons = filter(None, (shutil.which(name, path=environment.get("PATH")) for name in ("python", "python3")))
    for prefix in {Path(each).parents[1] for each in pythons}:
        files = (file for pattern in _VENV_FILES[1:] for file in prefix.glob(pattern))
        for file in () if prefix.is_relative_to(original) else files:
            if with_path_replaced(text := file.read_text(errors="replace"), original, Path()) != text:
                return file
    return None


def repoint(folder: Path, original: Path, copy: Path, ignored: Iterable[Path]) -> None:
    """Change the links and virtual environments in `folder` to name `copy`, which is where the folder will be.

    `ignored` are the paths in the folder that were copied from `original` and that git ignores.
    """
    for path in (folder / each for each in ignored):
        if (path / "pyvenv.cfg").is_file() and not path.is_symlink():
            for file in (file for pattern in _VENV_FILES for file in path.glob(pattern)):
                _repoint_script(file, original, copy)
    links = subprocess.run(["find", folder, "-type", "l", "-lname", "/*", "-print0"], capture_output=True).stdout
    for link in (Path(os.fsdecode(name)) for name in links.split(b"\0")[:-1]):
        if (target := link.readlink()).is_relative_to(original):
            link.unlink()
            link.symlink_to(copy / target.relative_to(original))


def _repoint_script(file: Path, original: Path, copy: Path) -> None:
    if file.is_symlink() or not file.is_file() or file.stat().st_size > _MAX_SCRIPT_BYTES:
        return
    before = os.fsdecode(file.read_bytes())
    if "\0" in before or (after := with_path_replaced(before, original, copy)) == before:
        return
    first, _, rest = after.partition("\n")
    if first.startswith(f"#!{copy}") and " " in str(copy):  # a shebang cannot hold a space; this is pip's way round
        after = f"#!/bin/sh\n'''exec' \"{first[2:]}\" \"$0\" \"$@\"\n' '''\n{rest}"
    replace_file(file, os.fsencode(after), file.stat().st_mode & 0o777)
