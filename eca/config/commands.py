"""Custom commands: Markdown files whose text becomes the task when the user types `/NAME ARGUMENTS`."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from eca.config.documents import markdown_files, read_document
from eca.config.skills import find_skills
from eca.config.trust import COMMAND_FOLDERS, Trust
from eca.core.errors import UsageError
from eca.core.home import Home
from eca.core.text import one_line

_INVOCATION = re.compile(r"/([\w:.-]+)(?:\s+(.*))?", re.DOTALL)
_PLACEHOLDER = re.compile(
    r"!`(?P<script>[^`\n]+)`|\$ARGUMENTS\[(?P<index>\d+)\]|\$ARGUMENTS|\$(?P<digit>\d)(?![\w.,]?\d)"
)


@dataclass(frozen=True)
class CustomCommand:
    name: str
    description: str
    body: str
    argument_hint: str = ""
    may_run_scripts: bool = True  # only a file that is trusted by its content may
    problem: str = ""  # why its file cannot be read

    def expanded(self, arguments: str, run: Callable[[str], str]) -> str:
        """The task's text. `run` gives a script's output. The arguments are never searched for placeholders."""
        if self.problem:
            raise UsageError(self.problem)
        words, has_used_arguments = words_of(arguments), False

        def fill(found: re.Match[str]) -> str:
            nonlocal has_used_arguments
            if script := found["script"]:
                return run(script) if self.may_run_scripts else found[0]
            position = found["index"] or found["digit"]
            if position and int(position) >= len(words):
                return found[0]
            has_used_arguments = True
            return words[int(position)] if position else arguments

        text = _PLACEHOLDER.sub(fill, self.body)
        return text if has_used_arguments or not arguments else f"{text}\n\nARGUMENTS: {arguments}"


@dataclass
class CustomCommands:
    by_name: dict[str, CustomCommand] = field(default_factory=dict)  # the keys are in lower case
    untrusted: set[str] = field(default_factory=set)  # the names of the project's commands that wait for trust


def words_of(arguments: str) -> list[str]:
    try:
        return shlex.split(arguments)
    except ValueError:  # an apostrophe in ordinary text
        return arguments.split()


def find_commands(home: Home, project: Path) -> CustomCommands:
    """For each name, a built-in command wins, then the project's, then the user's, and then a skill."""
    found, trust = CustomCommands(), Trust(home, project)
    folders = [project / name for name in COMMAND_FOLDERS if trust.covers(name)]
    for folder in (Path(__file__).with_name("builtin_commands"), *folders, home.path / "commands"):
        for name, path in _named_files(folder):
            found.by_name.setdefault(name, _read(name, path))
    for name, skill in find_skills(home, project).by_name.items():
        body = f"{skill.body}\n\n(The files of this skill are in {skill.folder}.)"
        found.by_name.setdefault(name, CustomCommand(name, skill.description, body, may_run_scripts=False))
    present = {name for folder in COMMAND_FOLDERS for name, _ in _named_files(project / folder)}
    found.untrusted = present - found.by_name.keys()
    return found


def invoked_command(text: str, home: Home, project: Path) -> tuple[CustomCommand, str] | None:
    """The command that a task's text names, and its arguments."""
    if not (invocation := _INVOCATION.fullmatch(text)):
        return None
    name, commands = invocation[1].lower(), find_commands(home, project)
    if name in commands.untrusted:
        raise UsageError(
            f"/{name} is one of the project's commands, which are new or changed. Read them, then run `eca trust`."
        )
    return (commands.by_name[name], invocation[2] or "") if name in commands.by_name else None


def _named_files(folder: Path) -> Iterator[tuple[str, Path]]:
    """A file in a subfolder has two names, such as `web:build` and `build`."""
    paths = markdown_files(folder)
    yield from ((":".join(path.relative_to(folder).with_suffix("").parts).lower(), path) for path in paths)
    yield from ((path.stem.lower(), path) for path in paths)


def _read(name: str, path: Path) -> CustomCommand:
    try:
        fields, body = read_document(path)
    except UsageError as error:
        return CustomCommand(name, "Its file cannot be read", "", problem=str(error))
    description = one_line(str(fields.get("description") or body.lstrip("# ").partition("\n")[0]), 100)
    return CustomCommand(name, description, body, one_line(str(fields.get("argument_hint", ""))))
