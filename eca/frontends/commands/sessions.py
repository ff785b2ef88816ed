"""What the running commands share: open a session, show its events, ask the person if one is there, and exit."""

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
    show = _as_json if options.pop("as_json") else _for_a_person
    result = show(thread, RunArgs.of(options), action)
    if result.status is Status.INTERRUPTED:
        raise KeyboardInterrupt
    sys.exit(EXIT_CODES[result.status])


def _as_json(thread: str | None, args: RunArgs, action: Action) -> Stopped:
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
    elif ways := _ways_on(result):
        print("Continue with:", " or ".join(ways), file=sys.stderr)
    return result


def _for_a_person(thread: str | None, args: RunArgs, action: Action) -> Stopped:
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
                    progress.conclude(result, _ways_on(result))
            if not (result.waiting and result.status is Status.WAITING and sys.stdin.isatty()):
                return result
            progress.settle()
            try:
                action = ask(result.waiting, progress.console)
            except (EOFError, KeyboardInterrupt) as leaving:
                progress.console.print()
                progress.conclude(result.model_copy(update={"waiting": None}), _ways_on(result))
                if isinstance(leaving, EOFError):
                    return result
                raise


def _ways_on(result: Stopped) -> list[str]:
    if result.status is Status.QUEUED:
        return [f"eca show {result.thread} --follow"]
    can_go_on = result.status in (Status.WAITING, Status.ERROR, Status.INTERRUPTED)
    return how_to_continue(result.thread, result.waiting) if can_go_on else []
