"""A runnable copy of a project, in a folder of its own."""

import filecmp
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from eca.config.options import Role
from eca.config.privacy import IGNORE_FILE
from eca.core.files import changed_at, digest, replace_file
from eca.core.git import git, git_path, head_commit, repository_root
from eca.core.home import Home
from eca.core.ignore import ALWAYS_IGNORED
from eca.workspace.copies import mounts
from eca.workspace.copies.files import CannotCopy, Survey, copy_except, copy_into, remove_tree, require_room, sizes_in
from eca.workspace.copies.paths import environment_for, outside_install_of, own_build_folder, repoint
from eca.workspace.copies.repository import clone

_MAX_OVERLAYS = 100


class Copy(BaseModel):
    """The copy is of the workspace's whole repository, since a project's commands may use any of it."""

    folder: Path  # holds the files, the overlays' writes and this description
    original: Path
    original_workspace: Path
    key: str = ""  # what the copy was made for
    # Ignored folders that are empty here. During a command each shows these folders, the later ones on top.
    overlays: dict[Path, list[Path]] = {}
    is_mounted: bool = False  # commands see the copy at the original's path

    @property
    def root(self) -> Path:
        """It has the original's whole path, so that an `.ecaignore` above the project can apply to it too."""
        return self.folder / "files" / self.original.relative_to("/")

    @property
    def workspace(self) -> Path:
        return self.root / self.original_workspace.relative_to(self.original)

    @classmethod
    def find(cls, folder: Path) -> "Copy | None":
        """The copy in this folder, if it was completed."""
        with suppress(OSError, ValidationError):
            return cls.model_validate_json((folder / "copy.json").read_bytes())
        return None

    @classmethod
    def of_child(cls, role: Role | None) -> "Copy | None":
        """The copy in which a thread with this role works, if it has one now."""
        return cls.find(Path(role.copy_folder)) if role and role.copy_folder else None

    @classmethod
    def make(
        cls,
        folder: Path,
        workspace: Path,
        home: Home,
        key: str = "",
        real: Collection[str] = (),
        *,
        within: "Copy | None" = None,
        finish: Callable[["Copy"], None] = lambda copy: None,
    ) -> "Copy":
        """Copy the project as it is now, or raise `CannotCopy`. The paths in `real` are not left to an overlay.

        If the workspace is itself `within` a mounted copy, the new copy is mounted at the same path as that one.
        """
        source = project_root(workspace)
        outer = within if within and within.is_mounted else None
        original, seen = (outer.original, outer.original_workspace) if outer else (source, workspace)
        copy = cls(folder=folder, original=original, original_workspace=seen, key=key)
        remove_tree(folder)
        try:
            needed = {each for name in real for each in (workspace / name).parents}
            copy._fill(outer.root if outer else source, {home.path, *work_folders(home)}, needed, outer)
            finish(copy)
            replace_file(folder / "copy.json", copy.model_dump_json().encode())
        except BaseException as error:
            remove_tree(folder)
            raise CannotCopy(str(error)) if isinstance(error, OSError) else error from None
        return copy

    def command_prefix(
        self, environment: Mapping[str, str], *, contained: bool, writable: Sequence[Path] = ()
    ) -> list[str]:
        """The words that run a command in the copy. The command must start in `workspace`.

        With `contained`, its writes last only in the copy and in the `writable` folders, where namespaces allow.
        """
        env = ["env", *(f"{name}={value}" for name, value in self.variables(environment).items())]
        if not self.is_mounted:
            return env
        own = [*self._mounts(), *(word for each in writable for word in mounts.bind(each, each))]
        root: Sequence[str] = mounts.contained_root(with_overlays=True) if contained else mounts.WRITABLE_ROOT
        if contained and not mounts.can_start([*root, *own]):
            root = mounts.contained_root(with_overlays=False)
        return [*env, "bwrap", *root, *own, "--chdir", str(self.original_workspace), "--"]

    def variables(self, environment: Mapping[str, str]) -> dict[str, str]:
        """The variables that a command needs to have changed in the copy."""
        if self.is_mounted:
            return own_build_folder(self.original, self.original, environment)
        return environment_for(self.root, self.original, environment)

    def _mounts(self) -> list[str]:
        options = mounts.bind(self.root, self.original)
        for name, lower in self.overlays.items():
            if (present := [each for each in lower if each.is_dir()]) and (self.root / name).is_dir():
                options += mounts.overlay(present, self.layers_of(name), self.original / name)
        return options

    def layers_of(self, name: Path) -> Path:
        return self.folder / "layers" / digest(os.fsencode(name))[:12]

    def own_path(self, path: Path) -> Path:
        """The copy's path for one in the original. Any other path stays as it is."""
        is_original = path.is_relative_to(self.original) and not path.is_relative_to(self.folder)
        return self.root / path.relative_to(self.original) if is_original else path

    def written_files(self) -> Iterator[Path]:
        """The files that were written since the copy was made and that differ from the original's, from the root.

        Git directories, caches and installed packages are left out.
        """
        made = changed_at(self.folder / "copy.json")
        places = {self.root: Path(), **{self.layers_of(name) / "upper": name for name in self.overlays}}
        for top, prefix in places.items():
            for folder, folders, files in os.walk(top) if not _is_cache(prefix.name) else ():
                folders[:] = [name for name in folders if not _is_cache(name)]
                for path in (Path(folder, name) for name in files if changed_at(f"{folder}/{name}") > made):
                    theirs = self.original / (name := prefix / path.relative_to(top))
                    if path.is_file() and not (theirs.is_file() and filecmp.cmp(path, theirs, shallow=False)):
                        yield name

    def _layers_seen_at(self, name: Path) -> list[Path]:
        return [*self.overlays[name], self.layers_of(name) / "upper"] if name in self.overlays else [self.root / name]

    def _fill(self, original: Path, excluded: set[Path], real: set[Path], outer: "Copy | None") -> None:
        survey = Survey.of(original, excluded)
        require_room(survey.sizes, self.folder)
        self.root.mkdir(mode=0o700, parents=True)
        self.folder.chmod(0o700)
        for above, ours in zip(self.original.parents, self.root.parents, strict=False):
            if (above / IGNORE_FILE).is_file():
                shutil.copyfile(above / IGNORE_FILE, ours / IGNORE_FILE)
        for name in sorted(survey.repositories):
            _copy_repository(original / name, self.root / name)
        ignored = [original / name for name in survey.ignored_folders]
        copy_except(
            original, self.root, {*excluded, *ignored, *(original / each / ".git" for each in survey.repositories)}
        )

        self.is_mounted = mounts.has_namespaces()
        needed = real.union(*(each.parents for each in excluded))
        names = [each for each in survey.ignored_folders if original / each not in needed][:_MAX_OVERLAYS]
        self.overlays = {name: outer._layers_seen_at(name) if outer else [original / name] for name in names}
        for name in self.overlays:
            (self.root / name).mkdir()
        if self.overlays and not mounts.can_start([*mounts.WRITABLE_ROOT, *self._mounts()]):
            self.overlays = {}
        copied = [each for each in ignored if each.relative_to(original) not in self.overlays]
        require_room(sizes_in(copied), self.folder)
        for path in copied:
            copy_except(path, self.root / path.relative_to(original), excluded)
        if not self.is_mounted:
            repoint(self.root, original, self.root, survey.ignored_folders)


def require_copyable(workspace: Path, destination: Path, home: Home, copies: int) -> None:
    """Raise `CannotCopy` unless that many copies fit on the disk, and commands in a copy would use its files."""
    root = project_root(workspace)
    if copies:
        survey = Survey.of(root, {home.path, *work_folders(home)})
        ignored = [] if mounts.has_overlays() else sizes_in(root / each for each in survey.ignored_folders)
        require_room([*survey.sizes, *ignored], destination, copies)
    if not mounts.has_namespaces() and (file := outside_install_of(root, os.environ)):
        raise CannotCopy(
            f"{file} would make Python load the original. Install bubblewrap, or use a .venv in the project"
        )


def _is_cache(name: str) -> bool:
    return name == ".git" or f"{name}/" in ALWAYS_IGNORED


def project_root(workspace: Path) -> Path:
    """The top of the workspace's repository, unless that is the user's home folder or ignores the workspace."""
    root = repository_root(workspace) or workspace
    is_ignored = root != workspace and git(workspace, "check-ignore", "--quiet", ".") is not None
    return workspace if root == Path.home() or is_ignored else root


def work_folders(home: Home) -> tuple[Path, Path]:
    """Where copies are kept: next to the state folder, and a spare place for a project that contains that."""
    return home.work, Path(tempfile.gettempdir()).resolve() / f"eca-{os.getuid()}-{digest(os.fsencode(home.path))[:12]}"


def place_for(kind: str, name: str, workspace: Path, home: Home) -> Path:
    usual, spare = work_folders(home)
    folder = spare if usual.is_relative_to(project_root(workspace)) else usual
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder == spare and folder.lstat().st_uid != os.getuid():
        raise CannotCopy(f"{folder} belongs to another user")
    return folder / kind / name


def existing_places(kind: str, home: Home, pattern: str = "*") -> Iterator[Path]:
    return (path for folder in work_folders(home) for path in sorted((folder / kind).glob(pattern)))


def _copy_repository(source: Path, target: Path) -> None:
    """Give the copy a git directory of its own, with the same commit and the same staged files."""
    index = git_path(source, "--git-path", "index")
    if clone(source, target, head_commit(source)) and index and index.is_file():
        copy_into([index, *index.parent.glob("sharedindex.*")], target / ".git")
    if (
        (target / ".git").is_dir()
        and (excludes := git_path(source, "--git-path", "info/exclude"))
        and excludes.is_file()
    ):
        (target / ".git" / "info").mkdir(exist_ok=True)
        shutil.copyfile(excludes, target / ".git" / "info" / "exclude")
