"""Tools that run commands, and read back what they printed."""

import re
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from eca.core.files import digest
from eca.tools.context import ToolContext, ToolError
from eca.tools.pages import Limit, Offset, page
from eca.tools.proposals import Command, ProcessQuery
from eca.tools.registry import Effect, tool

# Linux takes at most 128 KiB in one argument.
MAX_SCRIPT_BYTES = 100_000
_INTERPRETERS = {"python": "python3", "node": "node", "r": "Rscript '-'"}  # tree-sitter misreads a bare - before <<

Language = Annotated[Literal["python", "bash", "node", "r"], BeforeValidator(lambda name: str(name).lower())]
Background = Annotated[str, "For a server or watcher: a name, under which it runs on until stopped"]
Timeout = Annotated[Annotated[float, Field(gt=0)] | None, "Seconds; default $command_seconds"]


@tool(Effect.COMMAND)
def bash(context: ToolContext, command: str, timeout: Timeout = None, background: Background = "") -> Command:
    """Run a bash command in the workspace. No folder or variable carries over to the next call. Long output comes back
    as its head and tail, with the last command's exit code, so do not pipe it to `tail`."""
    if background and not re.fullmatch(r"[\w.-]{1,40}", background):
        raise ToolError("`background` is a short name for the process, such as dev-server.")
    return replace(_command(context, command, timeout), background=background)


@tool(Effect.READ)
def process(
    context: ToolContext,
    name: str,
    wait_for: Annotated[str, "A regex to wait for in it"] = "",
    timeout: Annotated[float, Field(gt=0)] = 30,
    stop: bool = False,
) -> ProcessQuery:
    """Get a background process's new output."""
    try:
        pattern = re.compile(wait_for, re.MULTILINE) if wait_for else None
    except re.error as error:
        raise ToolError(f"`wait_for` is not a valid regular expression: {error}.") from None
    return ProcessQuery(name, pattern, min(timeout, context.limits.longest_command_seconds), stop)


@tool(Effect.COMMAND)
def execute_code(context: ToolContext, language: Language, code: str, timeout: Timeout = None) -> Command:
    """Run a snippet in the workspace without saving it to a file."""
    if language == "bash" or not code.strip():
        return _command(context, code, timeout)
    delimiter = f"END_{digest(code.encode())[:12]}"  # code cannot contain its own digest, so it cannot end the heredoc
    return _command(context, f"{_INTERPRETERS[language]} <<'{delimiter}'\n{code}\n{delimiter}", timeout)


@tool(Effect.READ)
def read_output(context: ToolContext, ref: str, offset: Offset = 1, limit: Limit = None) -> str:
    """Page through the whole of an earlier result that was cut or folded, by the ref that it gave."""
    text = context.output(ref.strip())
    if text is None:
        raise ToolError(f"No result has the ref {ref!r}. A result that was cut names its ref, such as e12.")
    is_numbered = re.match(r"\d+\t.*\n\d+\t", text)  # a page from `read` keeps the file's own line numbers
    return page(text, offset, limit, context.limits.output_chars, numbered=not is_numbered)


def _command(context: ToolContext, script: str, timeout: float | None) -> Command:
    if not script.strip():
        raise ToolError("The command is empty.")
    if "\0" in script:
        raise ToolError("A command cannot hold a NUL character. Write it as an escape.")
    if len(script.encode()) > MAX_SCRIPT_BYTES:
        raise ToolError(f"The command is over {MAX_SCRIPT_BYTES:,} bytes. Write it to a file, and run that.")
    limits = context.limits
    return Command(script, min(timeout or limits.command_seconds, limits.longest_command_seconds))
