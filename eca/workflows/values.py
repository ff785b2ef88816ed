"""How the task, the inputs and earlier outputs reach a stage: as placeholders in text, as variables in commands."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from eca.core.text import head_and_tail

PLACEHOLDER = re.compile(r"\{\{\s*([\w.-]+)\s*\}\}")
MAX_VARIABLE_BYTES = 100_000  # Linux refuses a variable of over 128 KB
_MAX_ENVIRONMENT_BYTES = 500_000  # macOS refuses an environment of over 1 MB
_MAX_OUTPUT_CHARS = 100_000


class TooLarge(Exception):
    """A command names a variable that the system could not pass to it."""


def input_variable(name: str) -> str:
    return f"ECA_INPUT_{name.upper().replace('-', '_')}"


def output_variable(stage: str) -> str:
    return f"ECA_OUTPUT_{stage.upper().replace('-', '_')}"


@dataclass(frozen=True)
class Values:
    task: str
    inputs: Mapping[str, str]
    outputs: Mapping[str, str]  # of every stage; empty for one that has not run

    def fill(self, text: str) -> str:
        """Replace each placeholder once, so that a value that looks like a placeholder stays text."""
        outputs = {stage: head_and_tail(output, _MAX_OUTPUT_CHARS) for stage, output in self.outputs.items()}
        known = {"task": self.task, **self.inputs, **outputs}
        return PLACEHOLDER.sub(lambda found: known[found[1]], text)

    def fill_around_item(self, text: str) -> list[str]:
        """The filled-in parts of the text, between which `{{item}}` stood."""
        return [self.fill(part) for part in re.split(r"\{\{\s*item\s*\}\}", text)]

    def variables(self, command: str) -> dict[str, str]:
        """The environment variables for a command.

        A value that is too large is never shortened. It is left unset or, if the command names it, raises `TooLarge`.
        """
        values = {"ECA_TASK": self.task}
        values |= {input_variable(name): value for name, value in self.inputs.items()}
        values |= {output_variable(stage): output for stage, output in self.outputs.items()}
        named = set(re.findall(r"\w+", command))
        sizes = {name: len(value.encode()) for name, value in values.items()}
        passed, room = {}, _MAX_ENVIRONMENT_BYTES
        for name in sorted(values, key=lambda name: (name not in named, sizes[name])):
            if sizes[name] <= min(room, MAX_VARIABLE_BYTES):
                passed[name] = values[name].replace("\0", "\ufffd")
                room -= sizes[name]
            elif name in named:
                raise TooLarge(
                    f"${name} has {sizes[name]:,} bytes. A variable may have {MAX_VARIABLE_BYTES:,}, and all together "
                    f"{_MAX_ENVIRONMENT_BYTES:,}. Pass the text in a file."
                )
        return passed
