"""Reading a program's arguments against the list of its options that are known to be harmless.

In such a list `-abc` is three flags, `-n=` takes a value, `-f<` takes a path and `-e!` takes the pattern or script.
A long flag may carry `=value`, and `-#` stands for a number, as in `head -5`.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Program:
    options: str = ""
    script: Callable[[str], bool] | None = None  # checks the first operand, if that is a pattern or a script
    takes_paths: bool = True
    max_operands: int | None = None

    def paths(self, args: Sequence[str]) -> list[str] | None:
        """The paths that it reads when given these arguments, or None if it may do more than read."""
        if (parsed := self._parse(args)) is None:
            return None
        operands, paths, scripts = parsed
        if self.script and not scripts:
            scripts, operands = operands[:1], operands[1:]
        if self.script and not all(map(self.script, scripts)):
            return None
        if self.max_operands is not None and len(operands) > self.max_operands:
            return None
        return paths + operands if self.takes_paths else paths

    def _parse(self, args: Sequence[str]) -> tuple[list[str], list[str], list[str]] | None:
        """The operands, and the values of the options that take a path and of those that take a script."""
        operands: list[str] = []
        values: dict[str, list[str]] = {"<": [], "!": [], "=": []}
        rest = iter(args)
        for arg in rest:
            if arg == "-" or not arg.startswith("-"):
                operands.append(arg)
                continue
            # After an operand, GNU programs still see options where BSD's see files. Both readings must be safe.
            late = bool(operands)
            operands += [arg] if late else []
            if arg == "--":
                operands += rest
                break
            kind, value = self._option(arg)
            if kind is None or (late and kind == "!"):
                return None
            if kind and value is None:
                value = next(rest, None)
                if value is None or (kind != "!" and re.match(r"-\D", value)):  # some would take it as an option
                    return None
                operands += [value] if late else []
            if kind:
                values[kind].append(value or "")
        return operands, values["<"], values["!"]

    def _option(self, arg: str) -> tuple[str | None, str | None]:
        """The kind of value that an option takes (None for an unknown option), and the value if it is attached."""
        if arg.startswith("--"):
            name, equals, value = arg.partition("=")
            return self._kinds.get(name), value if equals else None
        for at, letter in enumerate(arg[1:], start=2):
            if (kind := self._kinds.get("-#" if letter.isdigit() else f"-{letter}")) != "":
                return kind, arg[at:] or None
        return "", None

    @cached_property
    def _kinds(self) -> dict[str, str]:
        kinds: dict[str, str] = {}
        for dashes, name, kind in re.findall(r"(--?)([\w#-]+)([=<!]?)", self.options):
            kinds |= {dashes + each: kind for each in ([name] if dashes == "--" else name)}
        return kinds
