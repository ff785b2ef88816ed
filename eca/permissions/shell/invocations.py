"""Listing every call that a script could make, once for each folder that the call could run in."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from eca.permissions.shell import wrappers
from eca.permissions.shell.parse import MAX_DEPTH, parse
from eca.permissions.shell.syntax import Script, ShellCommand, TooComplex, Word
from eca.permissions.shell.words import UNKNOWN, expand, is_glob, plain, substitute
from eca.permissions.shell.wrappers import Args

MAX_CALLS = 1_000
MAX_WORDS = 5_000
MAX_FOLDERS = 8

Folders = frozenset[Path | None]  # None is a folder that cannot be known
Programs = frozenset[str]


@dataclass(frozen=True)
class Invocation:
    """One call of a program, in one possible working folder."""

    source: str
    folder: Path | None
    assignments: Args
    words: Args  # as written, without the quotes
    args: Args  # after expansion
    globbed: frozenset[str]  # the arguments that came from a glob
    exact: bool  # whether `args` is certain, apart from any UNKNOWN inside one of them
    redirects: tuple[tuple[str, str], ...]
    stdin_from: Programs  # the programs whose output can reach its input
    args_from: Programs  # the programs whose output can reach its arguments
    wrapped: bool = False  # True if this is only a guess at what another call, such as `xargs`, runs


def trace(text: str, folder: Path) -> tuple[list[Invocation], str]:
    """The calls that a script could make, and the parser's warning (see `parse`). Raises `TooComplex`."""
    script, warning = parse(text)
    tracer = _Tracer()
    tracer.script(script, frozenset([folder]), frozenset(), 0)
    return tracer.calls, warning


def real_path(folder: Path | None, path: str) -> Path | None:
    """The real path that `path` names from `folder`, or None if it cannot be known."""
    if path.startswith(UNKNOWN) or (folder is None and not path.startswith("/")):
        return None
    return Path(os.path.realpath((folder or Path("/")) / path[:4096]))  # a longer path cannot be opened


def destinations(folder: Path | None, args: Args) -> Folders:
    """The folders that a `cd` may lead to. Bash resolves `link/..` textually first, and on disk if that fails."""
    target = next((arg for arg in args[1:] if arg not in ("-L", "-P", "--")), os.environ.get("HOME", "/"))
    real = real_path(folder, target)
    if real is None or target.startswith("-") or args[0] == "popd":
        return frozenset([None])
    literal = Path(os.path.normpath((folder or Path("/")) / target))
    return frozenset([literal] if real_path(None, str(literal)) == real and "-P" not in args else [literal, real])


@dataclass
class _Tracer:
    calls: list[Invocation] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)  # the last value seen of each; only the guard uses these
    word_count: int = 0

    def script(self, script: Script, folders: Folders, stdin: Programs, depth: int) -> Folders:
        """Trace a script, and return the folders that it may end in."""
        start = passed = failed = folders
        separator, in_pipeline, piped_from = ";", False, stdin
        for command in script:
            entry = {"&&": passed, "||": failed}.get(separator, start) or passed | failed
            first = len(self.calls)
            on_success, on_failure = self._command(command, entry, piped_from, depth)
            if command.then == "|":
                in_pipeline, piped_from = True, piped_from | self._programs_since(first)
                continue
            if in_pipeline:  # each stage of a pipeline runs in its own subshell
                on_success = on_failure = entry
            elif command.negated:
                on_success, on_failure = on_failure, on_success
            passed = on_success | passed if separator == "||" else on_success
            failed = on_failure | failed if separator == "&&" else on_failure
            separator, in_pipeline, piped_from = command.then, False, stdin
            if separator == ";":
                start = passed | failed
        return start

    def _command(self, command: ShellCommand, folders: Folders, stdin: Programs, depth: int) -> tuple[Folders, Folders]:
        """Trace a command, and return the folders after it succeeds and after it fails."""
        if len(folders) > MAX_FOLDERS:
            folders = frozenset([*sorted(folders, key=str)[: MAX_FOLDERS - 1], None])
        args_from = self._substitutions(command.assignments + command.words, folders, stdin, depth)
        stdin |= self._substitutions([word for _, word in command.redirects], folders, stdin, depth)
        on_success: Folders = frozenset()
        on_failure: Folders = frozenset()
        for folder in sorted(folders, key=str):
            call = self._call(command, folder, stdin, args_from)
            after = self._record(call, depth)
            if call.args[:1] in (("cd",), ("pushd",)):
                on_success, on_failure = on_success | after, on_failure if _cannot_fail(call) else on_failure | {folder}
            else:
                on_success, on_failure = on_success | after | {folder}, on_failure | after | {folder}
            self._assign(command, folder)
        for block in command.blocks:
            after = self.script(block.script, folders, stdin, depth + 1)
            on_success = on_failure = folders if block.is_subshell else folders | after
        return on_success, on_failure

    def _call(self, command: ShellCommand, folder: Path | None, stdin: Programs, args_from: Programs) -> Invocation:
        words = [(word, *self._expand(word, folder)) for word in command.words]
        redirects = [(operator, *self._expand(word, folder)) for operator, word in command.redirects]
        matches = [values for word, values, _ in words if is_glob(word.text) and values != [plain(word.text)]]
        return Invocation(
            source=command.source,
            folder=folder,
            assignments=tuple(plain(word.text) for word in command.assignments),
            words=tuple(plain(word.text) for word in command.words),
            args=tuple(value for _, values, _ in words for value in values),
            globbed=frozenset(value for values in matches for value in values),
            exact=all(exact for _, _, exact in words),
            redirects=tuple(
                (operator, value if exact else value + UNKNOWN)
                for operator, values, exact in redirects
                for value in values
            ),
            stdin_from=stdin,
            args_from=args_from,
        )

    def _expand(self, word: Word, folder: Path | None) -> tuple[list[str], bool]:
        self.word_count += 1
        if self.word_count > MAX_WORDS:
            raise TooComplex(f"has more than {MAX_WORDS:,} words")
        values, exact = expand(word.text, folder, self.variables)
        return values, exact and word.exact

    def _record(self, call: Invocation, depth: int) -> Folders:
        """Record a call and what it runs in turn. Return the folders that it may move the shell to."""
        if len(self.calls) >= MAX_CALLS or depth > MAX_DEPTH:
            raise TooComplex(f"has more than {MAX_CALLS:,} parts, or is nested more than {MAX_DEPTH} deep")
        self.calls.append(call)
        if call.args[:1] in (("cd",), ("pushd",), ("popd",)):
            return destinations(call.folder, call.args)
        first = len(self.calls)
        after: Folders = frozenset()
        for args in wrappers.inner_commands(call.args):
            after |= self._record(replace(call, words=args, args=args, assignments=()), depth + 1)
        code = wrappers.inline_script(call.args)
        if wrappers.script_file(call.args) == "/dev/stdin":
            code = next((text for operator, text in call.redirects if operator.startswith("<<")), None)
        if code:
            script, _ = parse(code.replace(UNKNOWN, "${_}"), depth + 1)
            ends = self.script(script, frozenset([call.folder]), call.stdin_from, depth + 1)
            after |= ends if call.args[0] == "eval" else frozenset()
        self.calls[first:] = [replace(inner, wrapped=True) for inner in self.calls[first:]]
        return after

    def _substitutions(self, words: list[Word], folders: Folders, stdin: Programs, depth: int) -> Programs:
        first = len(self.calls)
        for script in (script for word in words for script in word.scripts):
            self.script(script, folders, stdin, depth + 1)
        return self._programs_since(first)

    def _assign(self, command: ShellCommand, folder: Path | None) -> None:
        if command.words and command.words[0].text not in ("export", "local", "declare", "readonly"):
            return
        for word in command.words[1:] or command.assignments:
            name, _, value = word.text.partition("=")
            self.variables[name] = plain(substitute(value, folder, self.variables))[:256]

    def _programs_since(self, first: int) -> Programs:
        return frozenset(wrappers.program(call.args) for call in self.calls[first:])


def _cannot_fail(cd: Invocation) -> bool:
    is_plain = len(cd.args) == 2 and cd.exact and not cd.redirects
    return is_plain and cd.folder is not None and os.access(f"{cd.folder / cd.args[1]}/.", os.X_OK)
