"""Parsing a program's arguments, given the list of its options that are known to be harmless.

In such a list, `-abc` is three flags, `-n=` takes a value, `-U?` may have a value attached, `-f<` takes a path and
`-e!` takes the pattern or script. A long flag may carry `=value`, and `-#` means a number, as in `head -5`.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple


class Option(NamedTuple):
    name: str
    kind: str  # its suffix in the list of options: "", "=", "?", "<" or "!"
    value: str | None

    @property
    def words(self) -> list[str]:
        """The arguments that would pass just this option."""
        if self.name == "-#":
            return [f"-{self.value}"]
        if self.value is None:
            return [self.name]
        if self.name.startswith("--"):
            return [f"{self.name}={self.value}"]
        return [self.name + self.value] if self.kind == "?" else [self.name, self.value]


@dataclass
class Arguments:
    options: list[Option] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)  # without the pattern or script
    dashes: int | None = None  # how many operands come before `--`
    # The options that follow an operand. GNU programs read them as options and BSD programs as files, so both readings
    # must be safe.
    late: list[str] = field(default_factory=list)

    def has(self, names: Collection[str]) -> bool:
        return any(option.name in names for option in self.options)

    def only(self, names: Collection[str]) -> list[str]:
        """The arguments that would pass just the options with these names."""
        return [word for option in self.options if option.name in names for word in option.words]

    def values(self, kind: str) -> list[str]:
        return [option.value or "" for option in self.options if option.kind == kind]


@dataclass(frozen=True)
class Program:
    """The ways of calling one program that only read."""

    options: str = ""
    script: Callable[[str], bool] | None = None  # checks the first operand, if that is a pattern or a script
    takes_paths: bool = True
    max_operands: int | None = None
    takes_late_options: bool = False  # it accepts options after its operands on every platform

    def paths(self, args: Sequence[str]) -> list[str] | None:
        """The paths that the program reads when given these arguments, or None if it may do more than read."""
        if (found := self.parse(args)) is None or (self.script and not all(map(self.script, found.values("!")))):
            return None
        operands = found.operands if self.takes_late_options else found.operands + found.late
        if self.max_operands is not None and len(operands) > self.max_operands:
            return None
        return found.values("<") + (operands if self.takes_paths else [])

    def parse(self, args: Sequence[str]) -> Arguments | None:
        """Parse the arguments, or return None if an option is unknown. A pattern or script operand becomes `-e`."""
        found, rest = Arguments(), iter(args)
        for arg in rest:
            if arg == "-" or not arg.startswith("-"):
                found.operands.append(arg)
                continue
            is_late = bool(found.operands)
            if is_late:
                found.late.append(arg)
            if arg == "--":
                found.dashes = len(found.operands)
                found.operands += rest
                break
            for option in self._options(arg):
                if option is None or (is_late and option.kind == "!"):
                    return None
                if option.kind not in ("", "?") and option.value is None:
                    value = next(rest, None)
                    # Some programs would read a value that starts with a dash as another option.
                    if value is None or (option.kind != "!" and re.match(r"-\D", value)):
                        return None
                    if is_late:
                        found.late.append(value)
                    option = option._replace(value=value)
                found.options.append(option)
        if self.script and found.operands and not found.values("!"):
            found.options.append(Option("-e", "!", found.operands.pop(0)))
            found.dashes = found.dashes - 1 if found.dashes else None
        return found

    def _options(self, arg: str) -> Iterator[Option | None]:
        """The options in one argument, with a value only if it is attached. Yields None for an unknown option."""
        if arg.startswith("--"):
            name, equals, value = arg.partition("=")
            yield Option(name, self._kinds[name], value if equals else None) if name in self._kinds else None
            return
        for part in re.finditer(r"[0-9]+|.", arg[1:], re.DOTALL):
            name = "-#" if part[0].isdigit() else f"-{part[0]}"
            if kind := self._kinds.get(name):
                yield Option(name, kind, arg[1 + part.end() :] or None)
                return
            yield None if kind is None else Option(name, "", part[0] if name == "-#" else None)

    @cached_property
    def _kinds(self) -> dict[str, str]:
        kinds: dict[str, str] = {}
        for dashes, name, kind in re.findall(r"(--?)([\w#-]+)([=?<!]?)", self.options):
            kinds |= {dashes + each: kind for each in ([name] if dashes == "--" else name)}
        return kinds
