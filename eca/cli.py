"""The `eca` command. A subcommand's module loads only when it is called, and the engine only when that needs it."""

import io
import os
import signal
import sys
from importlib import import_module
from types import FrameType
from typing import Any

import click

from eca.core.startup import own_process

# Each command, in the order of the help, with the module that defines it.
_COMMANDS = {
    "open": "prompt",
    **dict.fromkeys(("run", "resume", "approve", "reject", "answer"), "tasks"),
    **dict.fromkeys(("threads", "show", "history", "diff", "export"), "threads"),
    **dict.fromkeys(("replay", "fork", "rewind"), "history"),
    "graph": "graph",
    "serve": "cockpit",
    **dict.fromkeys(("submit", "worker", "cancel"), "workers"),
    "memory": "memory",
    "agent": "agents",
    "harness": "harnesses",
    "eval": "evaluation",
    **dict.fromkeys(("gc", "trust", "doctor", "demo"), "admin"),
    "completion": "completion",
}


def _survive_the_locale() -> None:
    """Make any text safe to print. In an ASCII locale, restart in Python's UTF-8 mode, which file names need too."""
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding.lower() != "utf-8":
        sys.stdout.reconfigure(errors="backslashreplace")


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        _survive_the_locale()
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"eca.frontends.commands.{_COMMANDS[cmd_name]}"), cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """With no command, it is `open`."""
        has_none = not args or (args[0].startswith("-") and args[0] not in ("-h", "--help", "--version"))
        return super().parse_args(ctx, ["open", *args] if has_none and not ctx.resilient_parsing else args)

    def invoke(self, ctx: click.Context) -> Any:
        stopped_by = signal.SIGINT

        def terminate(number: int, frame: FrameType | None) -> None:
            nonlocal stopped_by
            stopped_by = signal.SIGTERM
            raise KeyboardInterrupt

        signal.signal(signal.SIGTERM, terminate)
        own_process()
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(128 + stopped_by)
        except BrokenPipeError:
            raise  # click ends quietly
        except Exception as error:
            from eca.frontends.commands.errors import fail

            fail(error)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="eca", prog_name="eca")
def main() -> None:
    """A durable orchestrator for coding work. With no command, it opens the interactive prompt."""
