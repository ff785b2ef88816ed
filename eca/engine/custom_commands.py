"""Turns a task such as `/triage 4711` into the text of that custom command."""

import tempfile
from contextlib import closing
from pathlib import Path

from eca.config.commands import CustomCommand, words_of
from eca.core.errors import UsageError
from eca.core.home import Home
from eca.core.text import head_and_tail, uncoloured
from eca.engine.setup import Setup, check_text
from eca.permissions.users_commands import why_not_unasked
from eca.processes.environment import command_environment
from eca.processes.jobs import Jobs
from eca.processes.sandbox import sandbox_prefix


def expand(command: CustomCommand, arguments: str, folder: Path, setup: Setup, home: Home) -> str:
    """Run the command's scripts in the folder. They get the arguments as variables, so those stay text."""
    options, limits = setup.options, setup.harness.tools

    def run(script: str) -> str:
        if refusal := why_not_unasked(script, folder, options):
            raise UsageError(f"/{command.name} was not sent. {refusal}")
        with (
            tempfile.TemporaryDirectory() as scratch,
            closing(Jobs(Path(scratch), command_environment(setup.settings.secret))) as jobs,
        ):
            prefix = sandbox_prefix(folder, home.path, jobs.scratch(), options.hidden) if options.sandbox else []
            argv = [*prefix, "bash", "-c", "--", script, *(words_of(arguments) or [""])]
            try:
                exit = jobs.run("script", argv, folder, limits.command_seconds, variables={"ARGUMENTS": arguments})
            finally:
                jobs.stop_all()
        output = head_and_tail(uncoloured(exit.output).strip(), limits.read_chars)
        ending = f"exit code {exit.code}" if exit.ending == "exited" else exit.ending
        return output if ending == "exit code 0" else f"{output} [{ending}]"

    return check_text(command.expanded(arguments, run), f"text of /{command.name}")
