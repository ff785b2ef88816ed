"""The parsed form of a script: a flat list of commands, each with the operator that follows it."""

import re
from dataclasses import dataclass, field

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=", re.ASCII)


class TooComplex(Exception):
    """The script exceeds one of the limits that keep the analysis fast. The message names the limit."""


@dataclass
class Word:
    source: str = ""
    text: str = ""  # without quotes, and with special characters marked as the `words` module describes
    exact: bool = True  # False if it may split into any number of arguments
    scripts: list["Script"] = field(default_factory=list)  # the command and process substitutions in the word


@dataclass
class Block:
    script: "Script"
    is_subshell: bool


@dataclass
class ShellCommand:
    assignments: list[Word] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    redirects: list[tuple[str, Word]] = field(default_factory=list)  # a heredoc's word is its body
    blocks: list[Block] = field(default_factory=list)
    negated: bool = False
    then: str = ";"  # the operator after the command: ;, &, &&, || or |

    @property
    def source(self) -> str:
        redirects = [op if op == "<<" else f"{op} {word.source}" for op, word in self.redirects]
        return " ".join([word.source for word in self.assignments + self.words] + redirects)


Script = list[ShellCommand]
Token = Word | Block | str
SEPARATORS = {";": ";", "\n": ";", "&": "&", "&&": "&&", "||": "||", "|": "|", "|&": "|"}
REDIRECTS = {"<", ">", ">>", ">|", "&>", "&>>", "<&", ">&", "<<", "<<-", "<<<"}


def assemble(tokens: list[Token]) -> tuple[Script, bool]:
    """Group tokens into commands, and say whether they were well formed."""
    script: Script = []
    command, redirect, well_formed = ShellCommand(), "", True
    for token in [*tokens, "\n"]:
        if redirect and isinstance(token, Word):
            command.redirects.append((redirect.replace("<<-", "<<"), token))
            redirect = ""
            continue
        well_formed &= not redirect
        redirect = ""
        if isinstance(token, Block):
            command.blocks.append(token)
        elif isinstance(token, Word):
            if token.source == "!" and command == ShellCommand():
                command.negated = True
            elif not command.words and _ASSIGNMENT.match(token.source):
                command.assignments.append(token)
            else:
                command.words.append(token)
        elif token in REDIRECTS:
            redirect = token
        elif command != ShellCommand():
            well_formed &= not command.blocks or len(command.blocks + command.words + command.assignments) == 1
            command.then = SEPARATORS[token]
            script.append(command)
            command = ShellCommand()
        else:
            well_formed &= token == "\n"
    return script, well_formed
