"""Commands on custom agents."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from eca.frontends.commands.completion import agent_names
from eca.frontends.commands.options import endpoint_options, json_option, project_option, together

if TYPE_CHECKING:
    from eca.engine.admin.agents import AgentAdmin, Preview

_name_argument = click.argument("name", shell_complete=agent_names)
_saving_options = together(
    click.option("--project", "in_project", is_flag=True, help="Save it in the project, and not in your own folder."),
    click.option("--force", is_flag=True, help="Replace an agent of that name."),
)


@click.group()
def agent() -> None:
    """Make, import and choose custom agents."""


@agent.command("list")
@project_option
@json_option
def list_(project: Path, as_json: bool) -> None:
    """List the project's agents, your own and the templates."""
    from eca.frontends.terminal import agents, reports

    admin = _agents(project)
    reports.present(admin.entries(), lambda entries: agents.listing(entries, admin.usual), as_json=as_json)


@agent.command()
@click.argument("description", nargs=-1, required=True)
@click.option("--yes", "-y", is_flag=True, help="Save the first draft without asking.")
@_saving_options
@endpoint_options
@project_option
def create(description: tuple[str, ...], yes: bool, in_project: bool, force: bool, project: Path, **flags: Any) -> None:
    """Have the model draft an agent from a sentence."""
    from eca.core.errors import UsageError
    from eca.core.home import Home
    from eca.engine.args import RunArgs
    from eca.engine.setup import resolve_settings
    from eca.frontends.terminal import agents, reports
    from eca.frontends.terminal.progress import Progress

    if not (yes or sys.stdin.isatty()):
        raise UsageError("Nobody is at a terminal to confirm the draft. Add --yes to save it unseen.")
    admin, settings = _agents(project), resolve_settings(Home(), project.resolve(), RunArgs.of(flags).flags)

    def confirm(draft: "Preview") -> bool | str:
        reports.present(draft, agents.preview, as_json=False)
        answer = "y" if yes else click.prompt("Save it? [y]es, [n]o, or say what to change").strip()
        return {"y": True, "yes": True, "n": False, "no": False}.get(answer.lower(), answer)

    with Progress() as progress:

        def draft(revising: Any) -> Any:
            try:
                return admin.draft(" ".join(description), settings, progress.show, revising)
            finally:
                progress.settle()

        made = agents.design(draft, confirm)
    if made:
        reports.show(agents.saved(made, admin.save(made, "project" if in_project else "user", replace=force)))


@agent.command()
@_name_argument
@project_option
def use(name: str, project: Path) -> None:
    """Start this project's new threads with an agent, or with `default`."""
    (admin := _agents(project)).make_usual(name)
    print(f"New threads here work as {admin.usual or 'plain eca'}.")


@agent.command()
@_name_argument
@project_option
@json_option
def preview(name: str, project: Path, as_json: bool) -> None:
    """Show what the model is told, and the tools that it keeps."""
    from eca.engine.admin.agents import Preview
    from eca.frontends.terminal import agents, reports

    reports.present(Preview.of(_agents(project).get(name)), agents.preview, as_json=as_json)


@agent.command()
@_name_argument
@project_option
def edit(name: str, project: Path) -> None:
    """Open an agent in $EDITOR. A template is copied first."""
    from eca.engine.admin.agents import Preview
    from eca.frontends.terminal import agents, reports

    edited = _agents(project).edit(name, lambda path: click.edit(filename=str(path)))
    reports.show(agents.preview(Preview.of(edited)))


@agent.command()
@_name_argument
@project_option
def delete(name: str, project: Path) -> None:
    """Delete an agent's file. Threads that use it keep their copy."""
    from eca.frontends.terminal.escaping import printable

    print(printable(f"Deleted {_agents(project).delete(name)}."))


@agent.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@_saving_options
@project_option
def import_(files: tuple[Path, ...], in_project: bool, force: bool, project: Path) -> None:
    """Import agents' files: eca's, Claude Code's or opencode's."""
    from eca.frontends.terminal import agents, reports

    for file in files:
        reports.show(
            agents.saved(*_agents(project).import_agent(file, "project" if in_project else "user", replace=force))
        )


@agent.command()
@_name_argument
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@project_option
def export(name: str, file: Path | None, project: Path) -> None:
    """Print an agent as Markdown, or write it to a new FILE."""
    from eca.frontends.terminal.escaping import printable

    if file:
        _agents(project).export(name, file)
    else:
        click.echo(printable(_agents(project).get(name).markdown).encode(), nl=False)


def _agents(project: Path) -> "AgentAdmin":
    from eca.core.home import Home
    from eca.engine.admin.agents import AgentAdmin

    return AgentAdmin(Home(), project.resolve())
