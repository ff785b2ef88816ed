"""Running a command exactly once: the intent is journalled first, and names a job that can be found after a kill."""

import secrets
from typing import TypeVar

from eca.checkpoints.snapshots import TOO_LARGE
from eca.core.events import Delta
from eca.core.files import Change, file_names
from eca.core.git import head_commit
from eca.core.records import Evidence, Intent
from eca.core.state import State
from eca.core.text import some
from eca.nodes.parts.outputs import keep
from eca.nodes.run import Run
from eca.tools.proposals import Command
from eca.tools.runner.jobs import Exit
from eca.tools.runner.sandbox import confined

E = TypeVar("E", bound=Evidence)


def run_command(command: Command, blank: E, state: State, run: Run, *, reads_only: bool = False) -> E:
    """Returns `blank` filled in with what came of the command."""

    def intend() -> Intent:
        snapshot = None if reads_only else run.snapshots.take()
        return Intent(job=secrets.token_hex(8), command=command.script, snapshot=snapshot)

    def carry_out() -> E:
        exit = run.jobs.run(
            intent.job,
            [*_confinement(run), "bash", *command.shell_options, "-c", "--", intent.command],
            run.workspace,
            command.seconds,
            show=lambda text: run.emit(Delta(type="output", text=run.settings.redact(text))),
        )
        after, changes = run.snapshots.since(intent, until=exit.unattended_since)
        text, full = keep(exit.output, run.view(state).limits.output_chars, run)
        filled = {
            "text": "\n".join(filter(None, [text.rstrip("\n"), _footer(exit, command, changes, run)])),
            "full": full,
            "ok": exit.ending == "exited" and exit.code == 0,
            "command": intent.command,
            "exit_code": exit.code if exit.ending == "exited" else None,
            "ending": exit.ending,
            "changes": changes,
            "snapshot": after,
            "commit": head_commit(run.workspace) if after and "git" in intent.command else None,
            "warnings": [] if after or reads_only else [TOO_LARGE],
        }
        return blank.model_copy(update=filled)

    intent = run.journal.once(Intent, intend)
    evidence = run.journal.once(type(blank), carry_out)
    run.jobs.discard(intent.job)
    return evidence


def _confinement(run: Run) -> list[str]:
    return confined(run.workspace, run.store.home.path, run.jobs.scratch()) if run.options.sandbox else []


def _footer(exit: Exit, command: Command, changes: list[Change], run: Run) -> str:
    ending = run.harness.note(f"command_{exit.ending}", code=exit.code, seconds=f"{command.seconds:g}")
    background = run.harness.note("command_background") if exit.background else ""
    changed = f"Changed: {some(names)}" if (names := file_names(changes)) else ""
    return f"[{' '.join(filter(None, [ending, background, changed]))}]"
