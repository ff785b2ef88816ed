"""Which files' content a git command would print. git answers the same command with names in place of content."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from eca.core.git import WITHOUT_HOOKS, git_path, without_filters
from eca.core.text import one_line
from eca.permissions.shell.options import Arguments
from eca.permissions.shell.probe import CannotTell, Probe
from eca.permissions.shell.programs import GIT
from eca.permissions.shell.search_output import MATCHING
from eca.permissions.shell.wrappers import Args

EXCLUDING = (":!", ":^", ":(exclude)")  # the pathspec magic that only narrows
# -G and -S print no content, but tell whether a file has held a text.
_PATCH = {"-p", "-u", "-U", "--patch", "--unified", "--check", "--word-diff", "-G", "-S"}
_SUMMARY = {
    *("-s", "--no-patch", "--quiet", "--stat", "--shortstat", "--numstat", "--summary", "--name-only", "--name-status")
}
# The options that decide which commits and files are shown.
_SELECTING = {
    *("-#", "-n", "-G", "-S", "-i", "-M", "-R", "--max-count", "--cached", "--staged", "--diff-filter", "--all"),
    *("--follow", "--reverse", "--merges", "--no-merges", "--first-parent", "--author", "--grep"),
    *("--since", "--until", "--after", "--before"),
}
_NAMES_ONLY = ("--name-status", "-z", "--no-relative", "--no-ext-diff", "--no-textconv", "--no-color")
_NO_COMMIT_TEXT = ("--format=", "--no-show-signature", "--no-notes")
# After one of these errors, the command itself prints nothing.
_WRONG_ARGUMENT = re.compile(
    r"fatal: (bad revision|bad object|ambiguous argument|invalid object name|path '.*' (does not exist|exists)|"
    r"your current branch .* does not have any commits|.*: no such path)"
)
_STATUS_LETTERS = re.compile(r"[A-Z]+\d*")


def shown_by_git(args: Args, folder: Path, probe: Probe) -> Iterator[Path]:
    """Raises `CannotTell` also if the repository would make the command run a program that the user has not trusted."""
    name = args[1]
    given = GIT[name].parse(args[2:]) or Arguments()
    if not folder.is_dir():
        raise CannotTell("runs in a folder that is not there yet")
    if not (top := git_path(folder, "--show-toplevel")):
        _check_without_work_tree(name, given, folder, probe)
        return
    for key, command in probe.repository_programs(top):
        if (key, command) not in probe.place.git_programs:
            raise CannotTell(
                f"may run `{one_line(command, 60)}`, which the repository sets as {key}. `eca trust` allows that"
            )
    for each in _Question(given, folder, top, probe).files(name):
        yield from {top / each, probe.real_file(top, each)}


def _check_without_work_tree(name: str, given: Arguments, folder: Path, probe: Probe) -> None:
    if probe.run(["git", "rev-parse", "--git-dir"], folder)[1]:
        raise CannotTell("reads a bare repository, which is not checked for secrets")
    # Outside a repository, `git diff A B` compares whole folders, and `git grep` can be set to search them.
    found = [folder / each for each in given.operands if os.path.lexists(folder / each)]
    if name == "grep" or (name == "diff" and len(found) > 1 and any(map(Path.is_dir, found))):
        raise CannotTell("reads whole folders outside a repository, which is not checked for secrets")


@dataclass
class _Question:
    given: Arguments
    folder: Path
    top: Path
    probe: Probe

    def files(self, command: str) -> Iterator[str]:
        """Paths from the top of the repository."""
        given = self.given
        if command not in ("diff", "log", "show", "grep", "status") or (command == "status" and not given.has({"-v"})):
            return
        yield from self._stored_files(allows_folders=command == "show")
        if command == "grep":
            yield from self._matches()
        elif command == "status":
            yield from self._changed("diff", "--cached")
            yield from self._changed("diff") if given.only({"-v"})[1:] else ()
        elif given.has(_PATCH) or (command != "log" and not given.has(_SUMMARY)):
            yield from self._patched(command)
        else:
            return
        if self.probe.follows_git_add:
            unstaged = ("--modified", "--others", "--exclude-standard", "--full-name", "-z", ":/")
            yield from self._git("ls-files", *unstaged).split("\0")[:-1]

    @cached_property
    def _revisions(self) -> list[str]:
        """The operands that may name an object."""
        return [each for each in self.given.operands[: self.given.dashes] if not each.startswith(EXCLUDING)]

    def _stored_files(self, *, allows_folders: bool) -> Iterator[str]:
        """The files named as `rev:path`. An object named in any other way must be a commit, or its path is unknown."""
        allowed: dict[str, set[str]] = {}
        for operand in self._revisions:
            revision, colon, path = operand.partition(":")
            if colon and re.search(r"\.\.(?!/)|[{}]", operand):
                raise CannotTell(f"names `{one_line(operand, 60)}`, whose path is not known")
            for each in filter(None, re.split(r"\.\.\.?", re.sub(r"^\^|\^(!|@|-\d*)$", "", revision))):
                allowed[f"{each}^{{}}"] = {"commit"}
            if colon:
                allowed[operand.removeprefix("^")] = {"blob", "tree"} if allows_folders else {"blob"}
                start = self.folder if path.startswith(("./", "../")) else self.top
                yield os.path.relpath(start / path, self.top)
        if any("\n" in each for each in allowed):
            raise CannotTell("names a revision with a line break in it")
        types = self._git("cat-file", "--batch-check=%(objecttype)", stdin="\n".join(allowed)) if allowed else ""
        for (name, wanted), found in zip(allowed.items(), types.split("\n"), strict=False):
            if found not in wanted and found != f"{name} missing":
                raise CannotTell(f"names `{one_line(name.removesuffix('^{}'), 60)}`, whose files are not known")

    @cached_property
    def _operands(self) -> list[str]:
        operands, dashes = self.given.operands, self.given.dashes
        return operands if dashes is None else [*operands[:dashes], "--", *operands[dashes:]]

    def _patched(self, command: str) -> Iterator[str]:
        options = [*self.given.only(_SELECTING), *(() if command == "diff" else _NO_COMMIT_TEXT)]
        options += ["--topo-order", "--parents"] * self.given.has({"--graph"})  # which --graph implies
        stored = [each for each in self._revisions if ":" in each]
        if command != "show" or not stored:
            return self._changed(command, *options, *self._operands)
        # `git show` prints a stored file whatever its options, so it is asked only about the commits.
        others = [each for each in self._operands if each not in stored]
        return self._changed(command, *options, *others) if len(stored) < len(self._revisions) else iter(())

    def _changed(self, command: str, *arguments: str) -> Iterator[str]:
        if self._git("config", "--default=", "--get", "diff.submodule").strip() == "diff":
            raise CannotTell("shows the files of submodules, which are not checked for secrets")
        fields = iter(self._git(command, *_NAMES_ONLY, *arguments).split("\0")[:-1])
        for field in fields:
            status = field.rpartition("\n")[2]  # the text of a tag may come first
            if not _STATUS_LETTERS.fullmatch(status):
                raise CannotTell("cannot be checked for secrets: git's list of files is not as expected")
            yield next(fields, "")
            if re.fullmatch(r"[RC]\d+", status):
                yield next(fields, "")

    def _matches(self) -> Iterator[str]:
        options = ("-l", "-z", "--full-name", "--no-color", *self.given.only(MATCHING | {"--cached"}))
        for name in self._git("grep", *options, *self._operands, nothing=1).split("\0")[:-1]:
            revision, _, path = name.partition(":")
            if name not in self._revisions or not path:
                yield path if path and revision in self._revisions else name

    def _git(self, *arguments: str, stdin: str = "", nothing: int = 0) -> str:
        """git's output. `nothing` is the exit code that means that it found nothing."""
        # No protocol is allowed, or a partial clone would fetch what it lacks.
        variables = {"GIT_ALLOW_PROTOCOL": "", **without_filters(self.probe.repository_programs(self.top))}
        code, output, errors = self.probe.run(["git", *WITHOUT_HOOKS, *arguments], self.folder, variables, stdin)
        if code not in (0, nothing) and (output or not _WRONG_ARGUMENT.match(errors)):
            raise CannotTell(f"cannot be checked for secrets: {one_line(errors, 120) or 'it compares untracked files'}")
        return output
