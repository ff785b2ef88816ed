"""The `eca acp` command, which an editor starts."""

import os
import stat
import sys
from importlib.util import find_spec
from typing import Any

import click

from eca.core.startup import quick_imports
from eca.frontends.commands.options import flags, thread_options


@click.command()
@thread_options
@flags(["workflow", "inputs"])
def acp(**options: Any) -> None:
    """Serve an editor over the Agent Client Protocol, on stdin and stdout."""
    from eca.core.errors import EcaError, UsageError, how_to_install

    if not find_spec("acp"):
        raise EcaError(f"`eca acp` needs the package agent-client-protocol. {how_to_install('acp')}")
    if not all(stat.S_ISFIFO(mode := os.fstat(each).st_mode) or stat.S_ISSOCK(mode) for each in (0, 1)):
        raise UsageError(
            "`eca acp` needs pipes as its stdin and stdout. Name it as an agent in your editor's settings."
        )
    with quick_imports():
        from eca.engine.args import RunArgs
        from eca.frontends.acp.server import serve

    sys.exit(serve(RunArgs.of(options)))
