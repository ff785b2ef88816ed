"""docs/commands.md is the commands' own help. `python -m tests.frontends.commands.test_reference` writes it again."""

import copy
import json
from pathlib import Path

import click

from eca.cli import main
from eca.core.state import Status
from eca.frontends.commands.options import thread_options
from eca.frontends.commands.threads import threads
from eca.workflows.definition import Workflow

PAGE = Path(__file__).parents[3] / "docs" / "commands.md"
SCHEMA = PAGE.with_name("workflow.schema.json")
SHARED = click.command(add_help_option=False)(thread_options(lambda: None))


def context_of(command, name, parent=None):
    return click.Context(command, parent, name, terminal_width=110, max_content_width=110, help_option_names=[])


def sections(command, name, parent=None):
    context, own = context_of(command, name, parent), copy.copy(command)
    shared = [each.get_help_record(context) for each in SHARED.params]
    others = [each for each in command.params if each.get_help_record(context) not in shared]
    takes_all = len(command.params) - len(others) == len(shared)
    own.params = others if takes_all else command.params
    also = "\nIt also takes the [options of a thread](#options-of-a-thread).\n" * takes_all
    yield f"## {context.command_path}\n\n```text\n{own.get_help(context_of(own, name, parent))}\n```\n{also}"
    for inner in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from sections(command.get_command(context, inner), inner, context)


def reference():
    options = SHARED.get_help(context_of(SHARED, "")).partition("Options:\n")[2]
    head = "# Commands\n\nThis page is generated from `--help`, by `make reference`.\n"
    return "\n".join([head, *sections(main, "eca"), f"## Options of a thread\n\n```text\n{options}\n```\n"])


def schema():
    return json.dumps(Workflow.model_json_schema(), indent=2) + "\n"


def test_the_published_schema_of_workflows_is_that_of_today(world):
    assert SCHEMA.read_text() == schema() == world.eca("workflow", "schema").out, "run `make reference`"


def test_every_status_can_be_filtered_for():
    assert {*next(each for each in threads.params if each.name == "statuses").type.choices} == {*Status}


def test_the_reference_is_the_help_of_today():
    assert PAGE.read_text() == reference(), "run `make reference`"


if __name__ == "__main__":
    PAGE.write_text(reference())
    SCHEMA.write_text(schema())
