"""The `eca agent` commands, which manage custom agents."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from eca.frontends.commands.completion import agent_names
from eca.frontends.commands.options import combine, endpoint_options, json_option, project_option

if TYPE_CHECKING:
    from eca.engine.admin.agents import AgentAdmin, Preview

_name_argument = click.argument("name", shell_complete=agent_names)
_saving_options = combine(
    click.option("--project", "in_project", is_flag=True, help="Save in the project instead of in ECA_HOME."),
    click.option("--force", is_flag=True, help="Replace an existing agent with the same name."),
)


@click.group()
def agent() -> None:
    """Create, import and choose custom agents."""


@agent.command("list")
@project_option
@json_option
def list_(project: Path, as_json: bool) -> None:
    """List the project's agents, your own agents and the templates."""
    from eca.frontends.terminal import agents, reports

    admin = _agent_admin(project)
    reports.present(admin.entries(), lambda entries: agents.listing(entries, admin.default_agent), as_json=as_json)


@agent.command()
@click.argument("description", nargs=-1, required=True)
@click.option("--yes", "-y", is_flag=True, help="Save the first draft without asking.")
@_saving_options
@endpoint_options
@project_option
def create(description: tuple[str, ...], yes: bool, in_project: bool, force: bool, project: Path, **flags: Any) -> None:
    """Have the model draft an agent from a short description."""
    from eca.core.errors import UsageError
    from eca.core.home import Home
    from eca.engine.args import RunArgs
    from eca.engine.setup import resolve_settings
    from eca.frontends.terminal import agents, reports
    from eca.frontends.terminal.progress import Progress

    if not (yes or sys.stdin.isatty()):
        raise UsageError("Confirming the draft needs a terminal. Add --yes to save it without confirmation.")
    admin, settings = _agent_admin(project), resolve_settings(Home(), project.resolve(), RunArgs.of(flags).flags)

    def confirm(draft: "Preview") -> bool | str:
        reports.present(draft, agents.preview, as_json=False)
        answer = "y" if yes else click.prompt("Save it? [y]es, [n]o, or say what to change").strip()
        return {"y": True, "yes": True, "n": False, "no": False}.get(answer.lower(), answer)

    with Progress() as progress:

        def draft(revising: Any) -> Any:
            try:
                return admin.draft(" ".join(description), settings, progress.show, revising)
            finally:
                progress.flush()

        created = agents.draft_until_confirmed(draft, confirm)
    if created:
        reports.show(agents.saved(created, admin.save(created, "project" if in_project else "user", replace=force)))


@agent.command()
@_name_argument
@project_option
def use(name: str, project: Path) -> None:
    """Choose the agent for this project's new threads. The name `default` means no custom agent."""
    (admin := _agent_admin(project)).set_default_agent(name)
    print(f"New threads in this project use {admin.default_agent or 'no custom agent'}.")


@agent.command()
@_name_argument
@project_option
@json_option
def preview(name: str, project: Path, as_json: bool) -> None:
    """Show an agent's prompt and the tools that it may use."""
    from eca.engine.admin.agents import Preview
    from eca.frontends.terminal import agents, reports

    reports.present(Preview.of(_agent_admin(project).get(name)), agents.preview, as_json=as_json)


@agent.command()
@_name_argument
@project_option
def edit(name: str, project: Path) -> None:
    """Open an agent in $EDITOR. If the agent is a template, a copy of it is opened."""
    from eca.engine.admin.agents import Preview
    from eca.frontends.terminal import agents, reports

    edited = _agent_admin(project).edit(name, lambda path: click.edit(filename=str(path)))
    reports.show(agents.preview(Preview.of(edited)))


@agent.command()
@_name_argument
@project_option
def delete(name: str, project: Path) -> None:
    """Delete an agent's file. Threads that use the agent keep their own copy."""
    from eca.frontends.terminal.escaping import printable

    print(printable(f"Deleted {_agent_admin(project).delete(name)}."))


@agent.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@_saving_options
@project_option
def import_(files: tuple[Path, ...], in_project: bool, force: bool, project: Path) -> None:
    """Import agent files from eca, Claude Code or opencode."""
    from eca.frontends.terminal import agents, reports

    for file in files:
        reports.show(
            agents.saved(*_agent_admin(project).import_agent(file, "project" if in_project else "user", replace=force))
        )


@agent.command()
@_name_argument
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@project_option
def export(name: str, file: Path | None, project: Path) -> None:
    """Print an agent as Markdown, or write it to a new FILE."""
    from eca.frontends.terminal.escaping import printable

    if file:
        _agent_admin(project).export(name, file)
    else:
        click.echo(printable(_agent_admin(project).get(name).markdown).encode(), nl=False)


def _agent_admin(project: Path) -> "AgentAdmin":
    from eca.core.home import Home
    from eca.engine.admin.agents import AgentAdmin

    return AgentAdmin(Home(), project.resolve())
