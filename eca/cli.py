"""The `eca` command. Subcommands and the engine are imported only when they are needed, so that eca starts quickly."""

import io
import os
import signal
import sys
from importlib import import_module
from types import FrameType
from typing import Any

import click

from eca.core.startup import own_process

# Maps each command to the module that defines it, in the order that --help lists them.
_COMMANDS = {
    "open": "prompt",
    **dict.fromkeys(("run", "resume", "approve", "reject", "answer"), "tasks"),
    **dict.fromkeys(("threads", "show", "history", "diff", "export"), "threads"),
    **dict.fromkeys(("replay", "fork", "rewind", "apply", "compare"), "history"),
    "prove": "prove",
    "graph": "graph",
    "serve": "cockpit",
    "acp": "acp",
    **dict.fromkeys(("submit", "worker", "cancel"), "workers"),
    "memory": "memory",
    "agent": "agents",
    "workflow": "workflows",
    "harness": "harnesses",
    **dict.fromkeys(("make-suite", "eval"), "evaluation"),
    **dict.fromkeys(("ps", "gc", "trust", "doctor", "demo"), "admin"),
    "completion": "completion",
}


def _ensure_safe_encoding() -> None:
    """Make any text safe to print, whatever the locale.

    In an ASCII locale this restarts Python in UTF-8 mode, which non-ASCII file names need too.
    """
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding.lower() != "utf-8":
        sys.stdout.reconfigure(errors="backslashreplace")


class _LazyGroup(click.Group):
    """A click group that imports each subcommand on demand, and turns signals and errors into exit codes."""

    def main(self, *args: Any, **options: Any) -> Any:
        _ensure_safe_encoding()
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"eca.frontends.commands.{_COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Default to the `open` command when no command is given. Its argument is then a task."""
        if ctx.resilient_parsing or (args and args[0] in (*_COMMANDS, "-h", "--help", "--version")):
            return super().parse_args(ctx, args)
        from eca.frontends.commands.prompt import COMMANDS_KEY, refuse_mistyped_command

        if args and not args[0].startswith("-"):  # checked now, or the error would be about that command's options
            refuse_mistyped_command(args[0], _COMMANDS)
        ctx.meta[COMMANDS_KEY] = list(_COMMANDS)
        return super().parse_args(ctx, ["open", *args])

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
            raise  # click handles this by exiting quietly
        except Exception as error:
            from eca.frontends.commands.errors import fail

            fail(error)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="eca", prog_name="eca")
def main() -> None:
    """A durable orchestrator for coding work. With no command, it opens the interactive prompt."""
