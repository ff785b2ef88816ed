"""Runs a thread for a command: opens a session, shows its events, asks the user if there is a terminal, and exits."""

import sys
from typing import Any, NoReturn

from eca.core.errors import EcaError, UsageError
from eca.core.events import Event, Stopped
from eca.core.state import Status
from eca.core.text import valid_unicode
from eca.engine.args import RunArgs
from eca.engine.session import Action
from eca.engine.status import how_to_continue
from eca.frontends.commands.shared import open_engine

EXIT_CODES = {
    Status.QUEUED: 0,
    Status.INTERRUPTED: 130,
    Status.VERIFIED: 0,
    Status.ANSWERED: 0,
    Status.UNVERIFIED: 0,
    Status.ERROR: 1,
    Status.WAITING: 3,
    Status.FAILED: 4,
    Status.BLOCKED: 4,
    Status.LIMIT: 4,
}


def drive(thread: str | None, options: dict[str, Any], action: Action) -> NoReturn:
    """Run `action` on the thread, or on a new thread if `thread` is None, and exit with the result's exit code."""
    run = _run_with_json if options.pop("as_json") else _run_with_progress
    result = run(thread, RunArgs.of(options), action)
    if result.status is Status.INTERRUPTED:
        raise KeyboardInterrupt
    sys.exit(EXIT_CODES[result.status])


def _run_with_json(thread: str | None, args: RunArgs, action: Action) -> Stopped:
    """Run the action and print its events as JSON Lines. Never prompts."""
    from eca.frontends.terminal.escaping import json_text, printable

    def emit(event: Event) -> None:
        print(json_text(event), flush=True)

    try:
        with open_engine() as engine, engine.session(thread or engine.new_id(), args, emit) as session:
            for result in session.results(action):
                emit(result)
    except UsageError:
        raise
    except (EcaError, OSError) as error:
        emit(result := Stopped(thread=thread or "", status=Status.ERROR, warnings=[valid_unicode(str(error))]))
    if result.status is Status.ERROR:
        print(f"Error: {printable(result.warnings[0])}", file=sys.stderr)
    elif commands := _continue_commands(result):
        print("Continue with:", " or ".join(commands), file=sys.stderr)
    return result


def _run_with_progress(thread: str | None, args: RunArgs, action: Action) -> Stopped:
    """Run the action and show its progress. If stdin is a terminal, ask the user whenever the thread waits."""
    from eca.frontends.terminal.progress import Progress
    from eca.frontends.terminal.questions import ask

    with (
        Progress() as progress,
        open_engine() as engine,
        engine.session(thread or engine.new_id(), args, progress.show) as session,
    ):
        while True:
            for result in session.results(action):
                if not (result.status is Status.WAITING and sys.stdin.isatty()):
                    progress.show_result(result, _continue_commands(result))
            if not (result.waiting and result.status is Status.WAITING and sys.stdin.isatty()):
                return result
            progress.flush()
            try:
                action = ask(result.waiting, progress.console)
                session.choose(result.waiting)
            except (EOFError, KeyboardInterrupt) as error:
                progress.console.print()
                progress.show_result(result.model_copy(update={"waiting": None}), _continue_commands(result))
                if isinstance(error, EOFError):
                    return result
                raise


def _continue_commands(result: Stopped) -> list[str]:
    """Return the commands with which the user can continue the thread, if any."""
    if result.status is Status.QUEUED:
        return [f"eca show {result.thread} --follow"]
    if len(result.waiting_all) > 1 and result.status is Status.WAITING:
        others = [f"eca show {result.thread}, which lists all {len(result.waiting_all)} questions"]
        return [*how_to_continue(result.thread, result.waiting), *others]
    can_continue = result.status in (Status.WAITING, Status.ERROR, Status.INTERRUPTED)
    return how_to_continue(result.thread, result.waiting) if can_continue else []
