"""docs/commands.md is the commands' own help. `python -m tests.commands.test_reference` writes it again."""

from pathlib import Path

import click

from eca.cli import main

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"


def sections(command, name, parent=None):
    context = click.Context(command, parent, name, terminal_width=110, max_content_width=110)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for inner in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from sections(command.get_command(context, inner), inner, context)


def reference():
    return "\n".join(
        ["# Commands\n\nThis page is generated from `--help`, by `make reference`.\n", *sections(main, "eca")]
    )


def test_the_reference_is_the_help_of_today():
    assert PAGE.read_text() == reference(), "run `make reference`"


if __name__ == "__main__":
    PAGE.write_text(reference())
