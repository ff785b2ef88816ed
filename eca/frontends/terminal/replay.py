"""Prints the steps and the result of `eca replay`."""

import json
import sys
from collections.abc import Iterator

from rich.text import Text

from eca.core.events import Stopped
from eca.core.records import Evidence, Note, Record, Reply
from eca.core.text import count, head_and_tail, uncoloured
from eca.engine.history.replay import Replayed
from eca.engine.views.threads import Checkpoint
from eca.frontends.terminal import pieces, reports
from eca.frontends.terminal.pieces import line

_MAX_OUTPUT_CHARS = 1500


class ReplayPrinter:
    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._console = pieces.console(sys.stderr if as_json else sys.stdout)
        self._shown: set[int] = set()
        self._steps = 0

    def show(self, step: Checkpoint, cited: list[Record]) -> None:
        """Print a replayed step, with the text of those cited records that have not been printed yet."""
        self._steps += 1
        output = "\n".join(
            each.text for each in cited if isinstance(each, Reply | Evidence | Note) and each.id not in self._shown
        )
        self._shown.update(each.id for each in cited)
        if self._as_json:
            print(json.dumps({"type": "step", **step.model_dump(mode="json"), "output": output}), flush=True)
        else:
            self._console.print(Text("\n").join([*reports.history([step]), *_indented(output)]))

    def show_result(self, result: Stopped, replayed: Replayed) -> None:
        """Print the first step that differs, or confirm that the replay took the same path."""
        if difference := replayed.path:
            step = difference.step
            self._console.print(
                line((f"Step {step.number} ({step.node}) differs: ", "bold red"), f"{difference.what}.")
            )
        else:
            self._console.print(line((f"The same path, in {count(self._steps, 'step')}.", "bold green")))
        if request := replayed.request:
            self._console.print(line((f"The requests differ, first at step {request.step.number}:", "bold yellow")))
            self._console.print(Text("\n").join(map(line, request.what.splitlines())))
        if self._as_json:
            named = {"difference": difference, "request_difference": request}
            found = {name: each and {"step": each.step.number, "what": each.what} for name, each in named.items()}
            print(json.dumps(result.model_dump(mode="json") | found))


def _indented(output: str) -> Iterator[Text]:
    for text in head_and_tail(uncoloured(output), _MAX_OUTPUT_CHARS).splitlines():
        yield line((f"     │ {text}", "dim"))
