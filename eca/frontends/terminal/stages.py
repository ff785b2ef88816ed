"""Renders a workflow's stages: the live list while it runs, and the table of its visits."""

import time
from collections.abc import Iterator, Sequence

from rich.text import Text

from eca.core import events
from eca.core.stages import StageResult
from eca.core.state import Usage
from eca.core.text import count, duration, one_line
from eca.frontends.terminal.pieces import line

_MARKS = {"passed": ("✓", "green"), "failed": ("✗", "red"), "running": ("▶", "cyan"), "": ("○", "dim")}
_MAX_LIVE_ROWS = 10
_MAX_VISITS_SHOWN = 30


class LiveStages:
    """Follows a run's events, and lists each stage with its status, time and cost."""

    def __init__(self) -> None:
        self._latest: events.StageProgress | None = None
        self._started_at, self._usage = 0.0, Usage()

    def follow(self, event: events.Event) -> None:
        if isinstance(event, events.StageProgress):
            self._latest, self._started_at, self._usage = event, time.monotonic(), Usage()
        elif isinstance(event, events.StepSaved) and event.usage:
            self._usage += event.usage
        elif isinstance(event, events.Started):
            self._latest = None

    def hides(self, event: events.Event) -> bool:
        """Whether an event is a child's. The work of the present stage's thread is shown as the thread's own."""
        stage_thread = self._latest.child if self._latest else None
        return isinstance(event, events.ThreadEvent) and event.thread not in (None, stage_thread)

    def lines(self) -> list[Text]:
        """The stages around the present one."""
        if not (now := self._latest):
            return []
        width, rows = max(map(len, now.stages)), []
        for name, visit in now.stages.items():
            if name == now.stage and now.status == "running":
                rows.append(_row("running", name.ljust(width), int(time.monotonic() - self._started_at), self._usage))
            else:
                rows.append(_visit_row(visit, width) if visit else line("  ", _MARKS[""], (f" {name}", "dim")))
        first = max(0, min(list(now.stages).index(now.stage) - 3, len(rows) - _MAX_LIVE_ROWS))
        return rows[first : first + _MAX_LIVE_ROWS]

    def __rich__(self) -> Text:
        return Text("\n").join(self.lines())


def change_of_stage(event: events.StageProgress) -> Iterator[Text]:
    if event.status == "running":
        yield line((f"\n▶ {event.stage}", "bold cyan"), f" {event.subject}", (event.child or "", "dim"))
    else:
        mark, style = _MARKS[event.status]
        yield line(
            (f"{mark} {event.stage} {event.status}", style), f": {one_line(event.reason, 400)}" if event.reason else ""
        )


def visits(results: Sequence[StageResult]) -> Iterator[Text]:
    shown = results[-_MAX_VISITS_SHOWN:]
    if earlier := len(results) - len(shown):
        yield line((f"  … {count(earlier, 'earlier visit')}", "dim"))
    width = max((len(each.id) for each in shown), default=0)
    yield from (_visit_row(each, width) + line((f"  {each.thread}" if each.thread else "", "dim")) for each in shown)


def _visit_row(visit: StageResult, width: int) -> Text:
    return _row(visit.status, visit.id.ljust(width), visit.seconds, visit.usage)


def _row(status: str, name: str, seconds: float, usage: Usage) -> Text:
    cost = f"${usage.cost:.4f}" if usage.cost is not None else f"{usage.tokens:,} tokens" if usage.tokens else ""
    return line("  ", _MARKS[status], f" {name}  {status:<7} ", (f"{duration(seconds):>7}  {cost}".rstrip(), "dim"))
