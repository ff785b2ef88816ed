"""Renders child threads: their progress, a task's attempts, and a batch's items."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from eca.core import events
from eca.core.children import Attempt, Item
from eca.core.state import Status
from eca.core.text import one_line
from eca.frontends.terminal import pieces
from eca.frontends.terminal.pieces import line


def progress(event: events.ChildProgress) -> str:
    counts = {"running": event.running, "waiting": event.waiting, "failed": event.failed}
    facts = [f"{event.done} of {event.total} done", *(f"{number} {name}" for name, number in counts.items() if number)]
    return " · ".join([*facts, *([pieces.usage(event.usage)] if event.usage.tokens else [])])


def change_of_status(event: events.ChildProgress) -> Iterator[Text]:
    """One line for a child that has stopped. In a long batch, a line for each start would only be noise."""
    if event.status is not Status.RUNNING or event.relation != "item":
        status = (
            f"{'started' if event.status is Status.RUNNING else event.status}",
            pieces.STATUS_STYLES[event.status],
        )
        subject = f" {event.subject}" if event.subject else ""
        counts = f" · {progress(event)}" if event.relation == "item" else ""
        yield line(f"  {event.relation} ", (event.child, "bold"), " ", status, subject, (counts, "dim"))


def attempts(rows: Sequence[Attempt]) -> Iterator[Text]:
    """The evidence for each attempt, in the order in which it ranks them."""
    if rows:
        cells = [("", "attempt", "status", "proof", "others' tests", "lines")]
        for each in rows:
            proof = each.proof
            harm = len(proof.broken) + len(proof.removed) + len(proof.unknown) if proof else 0
            level = (proof.level if proof else "") + (f", {harm} broken or in doubt" if harm else "")
            tests = f"{each.passed_tests} of {each.other_tests}" if each.other_tests else ""
            cells.append(("✓" if each.chosen else "", each.thread, each.status, level, tests, str(each.changed_lines)))
        yield from _table(cells)


def items(rows: Sequence[Item], *, only_failed: bool = False) -> Iterator[Text]:
    """The items that did not succeed come last, where they stay on the screen."""
    shown = sorted((each for each in rows if not (only_failed and each.passed)), key=lambda each: not each.passed)
    if shown:
        cells = [("", "item", "thread", "status", "applied", "")]
        for each in shown:
            status = "proved" if each.proof == "proved" else each.status
            applied = "yes" if each.applied else "no"
            cells.append(
                (
                    "✓" if each.passed else "✗",
                    one_line(each.item, 50),
                    each.thread,
                    status,
                    applied,
                    one_line(each.reason, 300),
                )
            )
        yield from _table(cells)


def _table(cells: Sequence[Sequence[str]]) -> Iterator[Text]:
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        text = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        yield line((text, {"✓": "green", "✗": "red"}.get(row[0], "" if number else "dim")))
