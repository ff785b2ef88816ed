"""Running git so that it takes no lock, and runs no hook or other program that the repository chose."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

WITHOUT_HOOKS = ("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
# Settings that name a program which `git status`, `git diff` or `git log` may run.
_RUNS_WHILE_READING = re.compile(
    r"core\.fsmonitor|diff\.external|diff\..+\.(command|textconv)|filter\..+\.(clean|process)|gpg\.(.+\.)?program"
)
# A partial clone fetches missing objects even in read-only commands, so it may also run the programs that these name.
_RUNS_WHILE_FETCHING = re.compile(r"core\.(sshcommand|gitproxy|askpass)|credential\..*helper|remote\..+\.uploadpack")
_PARTIAL_CLONE = re.compile(r"remote\..+\.promisor|extensions\.partialclone")
_HARMLESS_VALUE = re.compile(r"|true|false|git-lfs (clean -- %f|filter-process)")
_INSPECT_TIMEOUT_SECONDS = 5

Program = tuple[str, str]  # a setting's key, and the command that it names


class Setting(NamedTuple):
    """One entry of git's configuration."""

    scope: str  # system, global, local, worktree or command
    file: Path
    key: str
    value: str


def head_commit(folder: Path) -> str | None:
    return (git(folder, "rev-parse", "--verify", "HEAD") or "").strip() or None


def has_commit(folder: Path, commit: str) -> bool:
    return git(folder, "cat-file", "-e", f"{commit}^{{commit}}") is not None


def has_own_commits(folder: Path) -> bool:
    """Whether a local branch or the stash has a commit that is in neither HEAD nor any remote."""
    return bool(git(folder, "rev-list", "-n1", "--branches", "--glob=refs/stash*", "--not", "HEAD", "--remotes"))


def git(folder: Path, *arguments: str) -> str | None:
    """Run git and return its output, or None if git is missing, the folder is not a repository or the command fails."""
    output = git_bytes(folder, *arguments)
    return None if output is None else output.decode(errors="replace")


def git_bytes(folder: Path, *arguments: str) -> bytes | None:
    programs = repository_programs(folder) if arguments[0] in ("status", "diff") else []
    return _run(folder, [*WITHOUT_HOOKS, *arguments], without_filters(programs))


def without_filters(programs: Iterable[Program]) -> dict[str, str]:
    """Environment variables that turn off the filters among these programs. `-c` cannot express every filter name."""
    settings: dict[str, str] = {}
    for name in (key.rpartition(".")[0] for key, _ in programs if key.startswith("filter.")):
        settings |= {f"{name}.clean": "", f"{name}.process": "", f"{name}.required": "false"}
    variables = {"GIT_CONFIG_COUNT": str(len(settings))} if settings else {}
    for number, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def repository_programs(folder: Path) -> list[Program]:
    """The programs that a repository, or one of its submodules, makes git run even in read-only commands."""
    if not (top := git_path(folder, "--show-toplevel")):
        return []
    own = [each for each in configuration(top) if each.scope in ("local", "worktree")]
    fetches = any(_PARTIAL_CLONE.fullmatch(each.key) for each in own)
    programs = [
        (key, value)
        for _, _, key, value in own
        if _RUNS_WHILE_READING.fullmatch(key) or (fetches and _RUNS_WHILE_FETCHING.fullmatch(key))
        if not _HARMLESS_VALUE.fullmatch(value)
    ]
    if (hook := git_path(top, "--git-path", "hooks/post-index-change")) and os.access(hook, os.X_OK):
        programs.append((hook.name, str(hook)))
    return programs + [each for submodule in _submodules(top) for each in repository_programs(submodule)]


def configuration(folder: Path) -> list[Setting]:
    """Every setting that git reads in a folder. The paths of files in the repository are relative to its root."""
    fields = _inspect(folder, "config", "--list", "--null", "--show-scope", "--show-origin").split("\0")
    return [
        Setting(scope, Path(origin.removeprefix("file:")), *entry.partition("\n")[::2])
        for scope, origin, entry in zip(fields[::3], fields[1::3], fields[2::3], strict=False)
    ]


def git_path(folder: Path, *option: str) -> Path | None:
    """The path that an option of `git rev-parse` names, or None outside a repository."""
    name = _inspect(folder, "rev-parse", *option).removesuffix("\n")
    return folder / name if name else None


def folders_from_root(folder: Path) -> list[Path]:
    """The root of the folder's repository, and each folder from there down to this one."""
    upward = [folder]
    while not os.path.lexists(f"{upward[-1]}/.git"):
        if upward[-1] == upward[-1].parent:
            return [folder]
        upward.append(upward[-1].parent)
    return upward[::-1]


def repository_root(folder: Path) -> Path | None:
    """The nearest folder, at or above this one, that contains a `.git`. This does not run git."""
    return next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)


def tracked_files(root: Path, paths: Iterable[Path]) -> list[str]:
    """The names of the tracked files at or below these paths."""
    listed = _inspect(root, *WITHOUT_HOOKS, "--literal-pathspecs", "ls-files", "-z", "--", *map(str, paths))
    return listed.split("\0")[:-1]


def skip_worktree(root: Path, index: Path, names: Sequence[str]) -> None:
    """Mark files in a copy of the index so that git treats them as unchanged, whatever they contain."""
    variables = {"GIT_INDEX_FILE": str(index), **without_filters(repository_programs(root))}
    for start in range(0, len(names), 1000):
        _run(root, [*WITHOUT_HOOKS, "update-index", "--skip-worktree", "--", *names[start : start + 1000]], variables)


def _submodules(top: Path) -> list[Path]:
    """The checked-out submodules. They are read from the index, since git enters them even without a `.gitmodules`."""
    index = _inspect(top, *WITHOUT_HOOKS, "ls-files", "--stage", "-z")
    folders = (top / name for name in re.findall(r"\x00160000 \w+ \d\t([^\0]+)", "\0" + index))
    return [each for each in folders if os.path.lexists(each / ".git") and git_path(each, "--show-toplevel") == each]


def _inspect(folder: Path, *arguments: str) -> str:
    return os.fsdecode(_run(folder, arguments, {}, _INSPECT_TIMEOUT_SECONDS) or b"")


def _run(
    folder: Path, arguments: Iterable[str], variables: Mapping[str, str], seconds: float | None = None
) -> bytes | None:
    # Inherited variables such as GIT_DIR would point git at another repository.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env={**environment, **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=seconds,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None
