"""What the running commands share: open a session, show its events, ask the person if one is there, and exit."""

import shlex
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from eca.commands.shared import open_engine
from eca.core.errors import EcaError, UsageError
from eca.core.events import Event, Stopped
from eca.core.options import Flags
from eca.core.settings import without_credentials
from eca.core.state import Status
from eca.core.text import valid_unicode
from eca.engine.session import Session
from eca.engine.setup import Given
from eca.engine.status import how_to_continue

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

Action = Callable[[Session], Stopped]


def drive(thread: str | None, options: dict[str, Any], action: Action) -> NoReturn:
    given = given_by(options)
    result = (_as_json if options["as_json"] else _for_a_person)(thread, given, action)
    if result.status is Status.INTERRUPTED:
        raise KeyboardInterrupt
    sys.exit(EXIT_CODES[result.status])


def given_by(options: dict[str, Any]) -> Given:
    typed = {name: valid_unicode(value) if isinstance(value, str) else value for name, value in options.items()}
    rules = {name: [valid_unicode(rule) for rule in options[name]] or None for name in ("allow", "deny")}
    flags = Flags.model_validate(typed | rules)
    return Given(flags, options["workspace"], options["harness"], trace=options.get("trace"))


def _as_json(thread: str | None, given: Given, action: Action) -> Stopped:
    from eca.terminal.safety import json_text, printable

    def emit(event: Event) -> None:
        print(json_text(event), flush=True)

    try:
        with open_engine() as engine, engine.session(thread or engine.new_id(), given, emit) as session:
            result = action(session)
    except UsageError:
        raise
    except (EcaError, OSError) as error:
        result = Stopped(thread=thread or "", status=Status.ERROR, warnings=[valid_unicode(str(error))])
    emit(result)
    if result.status is Status.ERROR:
        print(f"Error: {printable(result.warnings[0])}", file=sys.stderr)
    elif ways := _ways_on(result, given):
        print("Continue with:", " or ".join(ways), file=sys.stderr)
    return result


def _for_a_person(thread: str | None, given: Given, action: Action) -> Stopped:
    from eca.terminal.asking import ask
    from eca.terminal.progress import Progress

    with Progress() as progress, open_engine() as engine:
        with engine.session(thread or engine.new_id(), given, progress.show) as session:
            result = action(session)
            while result.waiting and sys.stdin.isatty() and result.status is Status.WAITING:
                progress.settle()
                try:
                    reply = ask(result.waiting, progress.console)
                except (EOFError, KeyboardInterrupt) as leaving:
                    progress.console.print()
                    progress.conclude(result.model_copy(update={"waiting": None}), _ways_on(result, given))
                    if isinstance(leaving, EOFError):
                        return result
                    raise
                result = reply(session)
        progress.conclude(result, _ways_on(result, given))
    return result


def _ways_on(result: Stopped, given: Given) -> list[str]:
    if result.status is Status.QUEUED:
        return [f"eca show {result.thread} --follow"]
    if result.status not in (Status.WAITING, Status.ERROR, Status.INTERRUPTED):
        return []
    url = given.flags.base_url
    flags = f" --base-url {shlex.quote(without_credentials(url))}" if url and result.status is not Status.ERROR else ""
    return how_to_continue(result.thread, result.waiting, flags)
