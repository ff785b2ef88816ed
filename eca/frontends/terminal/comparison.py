"""Renders what `eca compare` and `eca rewind --dry-run` print."""

from collections.abc import Iterator

from rich.text import Text

from eca.core.text import count, duration, head_and_tail, join_names
from eca.engine.history.compare import Comparison, Side
from eca.engine.history.rewind import RewindPreview
from eca.frontends.terminal import pieces, reports
from eca.frontends.terminal.pieces import line

_MAX_STEPS = 30
_MAX_ANSWER_CHARS = 600


def comparison(compared: Comparison) -> Iterator[Text]:
    first, second = compared.sides
    where = "share no step" if compared.shared_step is None else f"part after step {compared.shared_step}"
    yield line((f"{first.thread} and {second.thread} {where}.", "bold"))
    for side in compared.sides:
        yield from _side(side)
    if first.patch == second.patch:
        yield line("\nBoth made the same changes." if first.patch else "\nNeither changed a file since.")
    for side in compared.sides[:1] if first.patch == second.patch else compared.sides:
        if side.patch:
            yield line((f"\nThe changes of {side.thread}", "bold"))
            yield from pieces.diff(side.patch, indent="")


def _side(side: Side) -> Iterator[Text]:
    facts = [count(side.model_requests, "model request"), pieces.usage(side.usage), duration(side.seconds)]
    yield line(
        (f"\n{side.thread} ", "bold"), (side.status, pieces.STATUS_STYLES[side.status]), " · ", " · ".join(facts)
    )
    if side.steps:
        yield from reports.history(side.steps[:_MAX_STEPS])
    if more := len(side.steps[_MAX_STEPS:]):
        yield line((f"     and {count(more, 'more step')}, which `eca history {side.thread}` lists", "dim"))
    texts = [head_and_tail(side.answer or "", _MAX_ANSWER_CHARS), *(side.proof.lines() if side.proof else ())]
    yield from (line(text) for text in texts if text)
    yield from (line((f"Warning: {text}", "yellow")) for text in side.warnings)


def rewind_preview(preview: RewindPreview) -> Iterator[Text]:
    lists = {
        "restore": preview.restored,
        "remove": preview.removed,
        "need --force to overwrite your edits of": preview.edited,
    }
    for verb, names in lists.items():
        if names:
            yield line(f"It would {verb} {join_names(names, 50)}.")
    if not any(lists.values()):
        yield line("It would change no file.")
    yield from (line((text, "yellow")) for text in preview.warnings)
