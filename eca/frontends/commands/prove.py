"""The command that proves the changes in a git checkout."""

import signal
import sys
from pathlib import Path
from typing import Any

import click

from eca.frontends.commands.options import flags, json_option, project_option


@click.command()
@click.option("--since", default="HEAD", show_default=True, metavar="REV", help="The commit to compare with.")
@flags(["verify", "tests"])
@project_option
@json_option
def prove(since: str, project: Path, as_json: bool, **options: Any) -> None:
    """Show that a test fails without your changes and passes with them, and that no other test broke.

    The changes are all that differs from a commit, untracked files included. No model is used. It exits 0 if they are
    proved, and 4 if not.
    """
    from eca.core.home import Home
    from eca.engine.args import RunArgs
    from eca.engine.prove import prove
    from eca.engine.setup import resolve_settings
    from eca.frontends.terminal import pieces, reports
    from eca.frontends.terminal.escaping import printable

    signal.signal(signal.SIGHUP, signal.default_int_handler)  # nothing can resume this, so stop the tests
    home, workspace = Home(), project.resolve()
    settings = resolve_settings(home, workspace, RunArgs.of(options).flags)
    proof = prove(workspace, since, settings, home, lambda text: print(printable(text), file=sys.stderr))
    reports.present(proof, pieces.proof, as_json=as_json)
    sys.exit(0 if proof.level == "proved" else 4)
