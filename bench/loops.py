"""How often the loop guard would have stepped into recorded runs."""

import json
from collections import Counter

from bench.swe_runs import Run
from eca.config.harness import default_harness
from eca.core.records import Call, Result
from eca.nodes.screening.repetition import Exchange, find_cycle


def strikes(run: Run) -> int:
    """The most times that one cycle was met: once gets the model told, and twice gets the run stopped.

    The recorded model was never told, so it goes on where a live one might have changed course.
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
