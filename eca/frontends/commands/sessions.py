"""Runs a thread for a command: opens a session, shows its events, asks the user if there is a terminal, and exits."""

import sys
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NoReturn

from eca.core.errors import EcaError, UsageError
from eca.core.events import Event, Notice, Stopped
from eca.core.locks import Busy
from eca.core.state import Status
from eca.core.text import valid_unicode
from eca.engine.args import RunArgs
from eca.engine.session import Action
from eca.engine.status import how_to_continue
from eca.frontends.commands.shared import open_engine

if TYPE_CHECKING:
    from eca.engine.engine import Engine
    from eca.frontends.terminal.progress import Progress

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
        with open_engine() as engine, engine.session(thread, args, emit) as session:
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

    with Progress() as progress, open_engine() as engine:
        started = time.monotonic()
        with engine.session(thread, args, progress.show) as session:
            result = _show_results(session.results(action), progress)
        progress.ring(result.status, time.monotonic() - started)
        while _asks_here(result):
            progress.flush()
            try:
                result = _settle(engine, result, args, progress)
            except (EOFError, KeyboardInterrupt) as error:
                progress.flush()
                progress.console.print()
                result = engine.result(result.thread)
                if engine.store.is_in_use(result.thread):
                    progress.show(Notice(text=f"Thread {result.thread} goes on in another process."))
                else:
                    progress.show_result(result.model_copy(update={"waiting": None}), _continue_commands(result))
                if isinstance(error, KeyboardInterrupt):
                    raise
                break
        return result


def _settle(engine: "Engine", asked: Stopped, args: RunArgs, progress: "Progress") -> Stopped:
    """Ask the user, without holding the thread's lock. Run the thread on, or follow it if another process does."""
    from eca.frontends.terminal.follow import BUSY_ELSEWHERE, Settled, Wait
    from eca.frontends.terminal.questions import ask, discard_typed

    assert asked.waiting
    wait = Wait.of(engine, asked.thread, asked.waiting)
    # The thread has stored its options. Only the endpoint's are repeated, as a URL is stored without its credentials.
    again = RunArgs(args.endpoint_flags, trace=args.trace, at_step=asked.waiting.step, child=asked.waiting.thread)
    try:
        action, started = ask(asked.waiting, progress.console, wait.check), time.monotonic()
        with engine.session(asked.thread, again, progress.show) as session:
            wait.check()
            result = _show_results(session.results(action), progress)
    except (Settled, Busy) as error:
        progress.show_settled(str(error) if isinstance(error, Settled) else BUSY_ELSEWHERE)
        started = time.monotonic()
        result = _show_results(filter(None, [wait.follow(progress.show)]), progress)
        discard_typed()
    progress.ring(result.status, time.monotonic() - started)
    return result


def _show_results(results: Iterable[Stopped], progress: "Progress") -> Stopped:
    """Show each result except a question that will be asked here, and return the last."""
    for result in results:
        if not _asks_here(result):
            progress.show_result(result, _continue_commands(result))
    return result


def _asks_here(result: Stopped) -> bool:
    return bool(result.waiting and result.status is Status.WAITING and sys.stdin.isatty())


def _continue_commands(result: Stopped) -> list[str]:
    """Return the commands with which the user can continue the thread, if any."""
    if result.status is Status.QUEUED:
        return [f"eca show {result.thread} --follow"]
    if len(result.waiting_all) > 1 and result.status is Status.WAITING:
        others = [f"eca show {result.thread}, which lists all {len(result.waiting_all)} questions"]
        return [*how_to_continue(result.thread, result.waiting), *others]
    can_continue = result.status in (Status.WAITING, Status.ERROR, Status.INTERRUPTED)
    return how_to_continue(result.thread, result.waiting) if can_continue else []
