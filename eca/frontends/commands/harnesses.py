"""The `eca harness` commands, which manage harnesses and their recorded results."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from eca.frontends.commands.options import FOLDER, json_option, project_option
from eca.frontends.commands.shared import warn

if TYPE_CHECKING:
    from eca.config.manifests import Manifests
    from eca.evaluation.archive import Archive
    from eca.evaluation.lineage import HarnessEntry


@click.group()
def harness() -> None:
    """Derive harnesses, and compare their scores."""


@harness.command("list")
@project_option
@json_option
def list_(project: Path, as_json: bool) -> None:
    """List all harnesses: built-in, the project's and your own."""
    from eca.frontends.terminal import harnesses, reports

    reports.present(_list_harnesses(project), harnesses.listing, as_json=as_json)


@harness.command()
@project_option
@json_option
def tree(project: Path, as_json: bool) -> None:
    """Show each harness under its parent. Warns of any harness that was edited in place."""
    from eca.frontends.terminal import harnesses, reports

    reports.present(_list_harnesses(project), harnesses.tree, as_json=as_json)


@harness.command()
@click.argument("name", metavar="NAME|FILE")
@project_option
@json_option
def show(name: str, project: Path, as_json: bool) -> None:
    """Print a harness in full, with everything that it inherits."""
    from eca.evaluation.lineage import as_yaml
    from eca.frontends.terminal.escaping import printable

    loaded = _manifests(project).load(name)
    manifest = loaded.identity | loaded.genes
    click.echo((json.dumps(manifest, indent=2) if as_json else printable(as_yaml(manifest)).rstrip()).encode())


@harness.command()
@click.argument("first", metavar="[BEFORE] AFTER")
@click.argument("second", metavar="", required=False)
@project_option
@json_option
def diff(first: str, second: str | None, project: Path, as_json: bool) -> None:
    """Show the settings that differ between two harnesses. Given one harness, compare it with its parent."""
    from eca.evaluation.lineage import differences
    from eca.frontends.terminal import harnesses, reports

    manifests = _manifests(project)
    named = manifests.read(manifests.find(first))
    pair = (named.harness, manifests.load(second)) if second else (named.parent or named.harness, named.harness)
    reports.present(differences(*pair), harnesses.differences, as_json=as_json)


@harness.command()
@click.argument("name")
@click.option("--from", "parent", default="default", show_default=True, metavar="NAME|FILE", help="The parent harness.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    required=True,
    metavar="KEY=VALUE",
    help="A setting to change. KEY=@FILE reads the value from a file.",
)
@click.option("--mutation", required=True, metavar="TEXT", help="A description of the change.")
@click.option("--reason", required=True, metavar="TEXT", help="Why the change should help.")
@click.option("--project", "in_project", is_flag=True, help="Save in the project instead of in ECA_HOME.")
@project_option
def derive(
    name: str, parent: str, settings: tuple[str, ...], mutation: str, reason: str, in_project: bool, project: Path
) -> None:
    """Create a harness that differs from its parent in one respect."""
    from eca.evaluation.lineage import derive
    from eca.frontends.terminal import harnesses, pieces, reports

    scope = "project" if in_project else "user"
    path, changed = derive(_manifests(project), name, parent, settings, mutation, reason, scope)
    if len(genes := {each.key.partition(".")[0] for each in changed}) > 1:
        warn(f"This changes {' and '.join(sorted(genes))}, so a change in score cannot be attributed to one of them.")
    reports.show([*harnesses.differences(changed), pieces.line(f"Saved {path}. Use it with --harness {name}.")])


@harness.command()
@click.argument("folder", type=FOLDER)
@click.option(
    "--verdicts",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The report from SWE-bench's evaluation, which scores the patches.",
)
@json_option
def record(folder: Path, verdicts: Path | None, as_json: bool) -> None:
    """Archive the results of `eca eval` or of a Harbor job. A record can never be changed."""
    from eca.evaluation.gathering import load_results

    name = _archive().add(load_results(folder, verdicts))
    print(json.dumps({"id": name}) if as_json else f"Recorded as {name}. Run `eca harness report` to compare it.")


@harness.command()
@click.argument("record")
@click.argument("task")
@click.argument("tag")
@click.option("--note", default="", metavar="TEXT", help="What you observed.")
def annotate(record: str, task: str, tag: str, note: str) -> None:
    """Tag a recorded task with a failure mode, such as gave-up-early."""
    from eca.engine.setup import check_text
    from eca.evaluation.results import Annotation

    tag = "-".join(check_text(tag, "tag").lower().split())
    _archive().annotate(record, Annotation(task=task, tag=tag, note=note and check_text(note, "note")))


@harness.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@json_option
def report(names: tuple[str, ...], as_json: bool) -> None:
    """Show scores and costs, and compare each harness with its parent."""
    from eca.evaluation.report import report
    from eca.frontends.terminal import harnesses, reports

    rows = [row for row in report(_archive()) if not names or row.harness.id.lower() in map(str.lower, names)]
    reports.present(rows, harnesses.report, as_json=as_json)


def _manifests(project: Path) -> "Manifests":
    from eca.config.manifests import Manifests
    from eca.core.home import Home

    return Manifests(Home(), project.resolve())


def _archive() -> "Archive":
    from eca.core.home import Home
    from eca.evaluation.archive import Archive

    return Archive(Home())


def _list_harnesses(project: Path) -> list["HarnessEntry"]:
    from eca.evaluation.lineage import list_harnesses

    return list_harnesses(_manifests(project), list(_archive().all().values()))
