"""Finding the files whose content a git command would print, by running a form of it that prints only names."""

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
from eca.permissions.shell.search_output import MATCH_OPTIONS
from eca.permissions.shell.wrappers import Args

EXCLUDE_PATHSPECS = (":!", ":^", ":(exclude)")  # the pathspec magic that can only leave files out
# -G and -S print no content, but they reveal whether a file ever contained some text.
_PATCH = {"-p", "-u", "-U", "--patch", "--unified", "--check", "--word-diff", "-G", "-S"}
_SUMMARY = {
    *("-s", "--no-patch", "--quiet", "--stat", "--shortstat", "--numstat", "--summary", "--name-only", "--name-status")
}
# The options that decide which commits and files are shown.
_SELECTION_OPTIONS = {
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
    """The files whose content a git command would print.

    Raises `CannotTell` if they cannot be determined, or if the repository would make the command run a program that the
    user has not trusted.
    """
    name = args[1]
    parsed = GIT[name].parse(args[2:]) or Arguments()
    if not folder.is_dir():
        raise CannotTell("runs in a folder that does not exist yet")
    if not (top := git_path(folder, "--show-toplevel")):
        _check_without_work_tree(name, parsed, folder, probe)
        return
    for key, command in probe.repository_programs(top):
        if (key, command) not in probe.context.git_programs:
            raise CannotTell(
                f"may run `{one_line(command, 60)}`, which the repository sets as {key}. `eca trust` allows that"
            )
    for each in _GitQuery(parsed, folder, top, probe).files(name):
        yield from {top / each, probe.real_file(top, each)}


def _check_without_work_tree(name: str, parsed: Arguments, folder: Path, probe: Probe) -> None:
    if probe.run(["git", "rev-parse", "--git-dir"], folder)[1]:
        raise CannotTell("reads a bare repository, which is not checked for secrets")
    # Outside a repository, `git diff A B` compares whole folders, and `git grep` can be set to search them.
    found = [folder / each for each in parsed.operands if os.path.lexists(folder / each)]
    if name == "grep" or (name == "diff" and len(found) > 1 and any(map(Path.is_dir, found))):
        raise CannotTell("reads whole folders outside a repository, which is not checked for secrets")


@dataclass
class _GitQuery:
    """Asks git which files one command would print."""

    parsed: Arguments
    folder: Path
    top: Path
    probe: Probe

    def files(self, command: str) -> Iterator[str]:
        """The paths that the command would print, relative to the repository's root."""
        parsed = self.parsed
        if command not in ("diff", "log", "show", "grep", "status") or (command == "status" and not parsed.has({"-v"})):
            return
        yield from self._stored_files(allows_folders=command == "show")
        if command == "grep":
            yield from self._matching_files()
        elif command == "status":
            yield from self._changed_files("diff", "--cached")
            yield from self._changed_files("diff") if parsed.only({"-v"})[1:] else ()
        elif parsed.has(_PATCH) or (command != "log" and not parsed.has(_SUMMARY)):
            yield from self._files_in_patch(command)
        else:
            return
        if self.probe.follows_git_add:
            unstaged = ("--modified", "--others", "--exclude-standard", "--full-name", "-z", ":/")
            yield from self._git("ls-files", *unstaged).split("\0")[:-1]

    @cached_property
    def _revisions(self) -> list[str]:
        """The operands that may name an object."""
        return [each for each in self.parsed.operands[: self.parsed.dashes] if not each.startswith(EXCLUDE_PATHSPECS)]

    def _stored_files(self, *, allows_folders: bool) -> Iterator[str]:
        """The files named as `rev:path`. Any other object must be a commit, since otherwise its path is unknown."""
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
        operands, dashes = self.parsed.operands, self.parsed.dashes
        return operands if dashes is None else [*operands[:dashes], "--", *operands[dashes:]]

    def _files_in_patch(self, command: str) -> Iterator[str]:
        options = [*self.parsed.only(_SELECTION_OPTIONS), *(() if command == "diff" else _NO_COMMIT_TEXT)]
        if self.parsed.has({"--graph"}):
            options += ["--topo-order", "--parents"]  # --graph implies these
        stored = [each for each in self._revisions if ":" in each]
        if command != "show" or not stored:
            return self._changed_files(command, *options, *self._operands)
        # `git show` prints a stored file whatever its options, so it is asked only about the commits.
        others = [each for each in self._operands if each not in stored]
        return self._changed_files(command, *options, *others) if len(stored) < len(self._revisions) else iter(())

    def _changed_files(self, command: str, *arguments: str) -> Iterator[str]:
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

    def _matching_files(self) -> Iterator[str]:
        options = ("-l", "-z", "--full-name", "--no-color", *self.parsed.only(MATCH_OPTIONS | {"--cached"}))
        for name in self._git("grep", *options, *self._operands, no_match_code=1).split("\0")[:-1]:
            revision, _, path = name.partition(":")
            if name not in self._revisions or not path:
                yield path if path and revision in self._revisions else name

    def _git(self, *arguments: str, stdin: str = "", no_match_code: int = 0) -> str:
        """Run git and return its output. `no_match_code` is the exit code with which it reports finding nothing."""
        # Allow no protocol, or a partial clone would fetch its missing objects.
        variables = {"GIT_ALLOW_PROTOCOL": "", **without_filters(self.probe.repository_programs(self.top))}
        code, output, errors = self.probe.run(["git", *WITHOUT_HOOKS, *arguments], self.folder, variables, stdin)
        if code not in (0, no_match_code) and (output or not _WRONG_ARGUMENT.match(errors)):
            raise CannotTell(f"cannot be checked for secrets: {one_line(errors, 120) or 'it compares untracked files'}")
        return output
