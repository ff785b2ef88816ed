"""Detects when the model is stuck in a loop.

A call counts as a repetition only if its results repeat too, so polling and editing many files do not count.
"""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile

from eca.config.harness import RecoveryGene
from eca.core.files import digest
from eca.core.records import Call, Result
from eca.core.state import Repetition, State
from eca.core.text import one_line
from eca.nodes.context import RunContext

# What differs between two runs of one failing command: durations, clock times and addresses.
_NOISE = re.compile(
    r"\d+(\.\d+)? ?([nuµm]?s|secs?|seconds?)\b|\d+:\d\d:\d\d([.,]\d+)?|\b0x[0-9a-f]{6,}|\b\d+m\d+\.\d+s"
)

Exchange = tuple[Call, Result]


def find_repetition(call: Call, state: State, run: RunContext) -> Repetition | None:
    def earlier() -> Iterable[Exchange]:
        return (each for each in run.journal.exchanges(state.task.request) if _is_outcome(each[1]))

    if "question" in call.values and (answered := _earlier_answer(call, earlier())):
        advice = run.harness.note("asked_before", answer=answered.text)
        return Repetition(
            fingerprint=_fingerprint([_question_words(call)]),
            what=f'the question "{one_line(call.subject)}"',
            advice=advice,
        )

    # Look back only as far as the last verdict of the gate or answer from a person. Each of those gives the model new
    # information, and their loops have their own limits.
    recent = takewhile(lambda each: each[1].source == "tool" or _is_refusal(each[1]), earlier())
    if cycle := find_cycle(call, recent, run.harness.recovery):
        what = ", ".join(f"`{each}`" for each in cycle)
        advice = run.harness.note("repeating", calls=what, times=run.harness.recovery.cycle_repeats)
        return Repetition(fingerprint=_fingerprint(map(_signature, cycle)), what=what, advice=advice)
    return None


def find_cycle(call: Call, newest_first: Iterable[Exchange], limits: RecoveryGene) -> Sequence[Call]:
    """Return the cycle of calls that has just repeated `cycle_repeats` times, if `call` would repeat it again."""
    exchanges = list(islice(newest_first, limits.longest_cycle * limits.cycle_repeats))
    wanted = _signature(call)
    if all(_signature(each) != wanted for each, _ in exchanges[: limits.longest_cycle]):
        return ()
    keys = [(_signature(each), _comparable(result)) for each, result in exchanges]
    for length in range(1, limits.longest_cycle + 1):
        cycle = keys[:length]
        if keys[: length * limits.cycle_repeats] == cycle * limits.cycle_repeats and len(cycle) == length:
            return [each for each, _ in reversed(exchanges[:length])] if wanted in dict(cycle) else ()
    return ()


def _earlier_answer(call: Call, newest_first: Iterable[Exchange]) -> Result | None:
    """Return the answer that the same question got before, unless files have changed since.

    After a change to the files, the same words may be a new question.
    """
    for asked, result in takewhile(lambda each: not each[1].changes, newest_first):
        if result.source == "person" and "question" in asked.values and _question_words(asked) == _question_words(call):
            return result
    return None


def _is_outcome(result: Result) -> bool:
    """False for a call that the guard refused, and for a command that was cut short by a signal or a lost machine."""
    return result.source != "guard" and not (result.command and result.ending in ("stopped", "unknown"))


def _is_refusal(result: Result) -> bool:
    return result.source == "person" and not result.ok


def _question_words(call: Call) -> str:
    return " ".join(re.findall(r"\w+", f"{call.values['question']} {call.values.get('options', '')}".casefold()))


def _signature(call: Call) -> str:
    return f"{call.name} {json.dumps(call.values, sort_keys=True)}"


def _comparable(result: Result) -> object:
    """The parts of a result that are compared to decide whether two results are the same."""
    if result.ok:
        return result.text, result.full, result.changes
    return _NOISE.sub("", result.text), result.changes


def _fingerprint(parts: Iterable[str]) -> str:
    return digest("\n".join(sorted(parts)).encode())[:12]
