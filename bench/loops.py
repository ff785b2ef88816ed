"""Counts how often the loop guard would have intervened in recorded runs."""

import json
from collections import Counter

from bench.swe_runs import Run
from eca.config.harness import default_harness
from eca.core.records import Call, Result
from eca.nodes.screening.repetition import Exchange, find_cycle


def strikes(run: Run) -> int:
    """Return the most times that the guard detected any one cycle in the run.

    The first detection warns the model, and the second stops the run. The recorded model was never warned, so it
    continues where a live model might have changed course.
    """
    limits = default_harness().recovery
    history: list[Exchange] = []
    met: Counter[frozenset[str]] = Counter()
    for step in run.steps:
        call = Call(id="", name="bash", arguments=json.dumps({"command": step.command}))
        if cycle := find_cycle(call, reversed(history), limits):
            met[frozenset(each.arguments for each in cycle)] += 1
        else:
            history.append((call, Result(text=f"{step.output}\n{step.exit_code}", ok=step.exit_code == 0)))
    return max(met.values(), default=0)
