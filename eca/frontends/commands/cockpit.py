"""The `eca serve` command, which serves the cockpit (the web interface)."""

import os
import socket
from pathlib import Path
from typing import Any

import click

from eca.frontends.commands.options import thread_options
from eca.frontends.commands.shared import open_engine


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8787, show_default=True, help="Use 0 for any free port.")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Any address but loopback needs ECA_SERVE_AUTH.",
)
@click.option("--allow-host", "names", metavar="NAME", multiple=True, help="Also accept requests for this host name.")
@thread_options
def serve(port: int, host: str, names: tuple[str, ...], **flags: Any) -> None:
    """Watch, approve and fork threads in a browser.

    Thread options, such as --model, apply to the threads that are started from the browser.
    """
    from eca.core.errors import EcaError, UsageError
    from eca.engine.args import RunArgs
    from eca.engine.setup import check_workspace
    from eca.frontends.web.app import serve
    from eca.frontends.web.cockpit import Cockpit
    from eca.frontends.web.guard import Access, is_loopback

    access = Access(host, names, os.environ.get("ECA_SERVE_AUTH", "").strip())
    if (access.login or not is_loopback(host)) and not all(access.login.partition(":")):
        raise UsageError(
            f"Set ECA_SERVE_AUTH=USER:PASSWORD to serve on {host} with a login. Every address but loopback needs one."
        )
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise EcaError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host.") from None
    with listener, open_engine() as engine:
        args = RunArgs.of(flags)
        cockpit = Cockpit(engine, access, check_workspace(args.workspace or Path(), engine.home), args)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        print(f"The cockpit is at {url}{'' if access.login else f'?token={access.token}'}", flush=True)
        serve(cockpit, listener)
