"""Reading a program's arguments against the list of its options that are known to be harmless.

In such a list `-abc` is three flags, `-n=` takes a value, `-U?` may have one attached, `-f<` takes a path and `-e!`
takes the pattern or script. A long flag may carry `=value`, and `-#` stands for a number, as in `head -5`.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple


class Option(NamedTuple):
    name: str
    kind: str
    value: str | None

    @property
    def words(self) -> list[str]:
        """The arguments that give this option by itself."""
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
    # After an operand, GNU programs still see options where BSD's see files. Both readings must be safe.
    late: list[str] = field(default_factory=list)

    def has(self, names: Collection[str]) -> bool:
        return any(option.name in names for option in self.options)

    def only(self, names: Collection[str]) -> list[str]:
        """The arguments that give those of the options which have one of these names."""
        return [word for option in self.options if option.name in names for word in option.words]

    def values(self, kind: str) -> list[str]:
        return [option.value or "" for option in self.options if option.kind == kind]


@dataclass(frozen=True)
class Program:
    options: str = ""
    script: Callable[[str], bool] | None = None  # checks the first operand, if that is a pattern or a script
    takes_paths: bool = True
    max_operands: int | None = None
    takes_late_options: bool = False  # on every platform, it sees options after its operands too

    def paths(self, args: Sequence[str]) -> list[str] | None:
        """The paths that it reads when given these arguments, or None if it may do more than read."""
        if (found := self.parse(args)) is None or (self.script and not all(map(self.script, found.values("!")))):
            return None
        operands = found.operands if self.takes_late_options else found.operands + found.late
        if self.max_operands is not None and len(operands) > self.max_operands:
            return None
        return found.values("<") + operands * self.takes_paths

    def parse(self, args: Sequence[str]) -> Arguments | None:
        """None if an option is not known. A pattern or script given as an operand is returned as the option `-e`."""
        found, rest = Arguments(), iter(args)
        for arg in rest:
            if arg == "-" or not arg.startswith("-"):
                found.operands.append(arg)
                continue
            is_late = bool(found.operands)
            found.late += [arg] * is_late
            if arg == "--":
                found.dashes = len(found.operands)
                found.operands += rest
                break
            for option in self._options(arg):
                if option is None or (is_late and option.kind == "!"):
                    return None
                if option.kind not in ("", "?") and option.value is None:
                    value = next(rest, None)
                    if value is None or (option.kind != "!" and re.match(r"-\D", value)):  # some see an option there
                        return None
                    found.late += [value] * is_late
                    option = option._replace(value=value)
                found.options.append(option)
        if self.script and found.operands and not found.values("!"):
            found.options.append(Option("-e", "!", found.operands.pop(0)))
            found.dashes = found.dashes - 1 if found.dashes else None
        return found

    def _options(self, arg: str) -> Iterator[Option | None]:
        """The options in one argument, with a value only if it is attached. None stands for one that is not known."""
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
