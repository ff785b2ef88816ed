"""Showing harnesses and their scores."""

import difflib
import json
from collections.abc import Iterator, Sequence

from rich.text import Text

from eca.core.text import count, one_line, some
from eca.evaluation.intervals import Estimate
from eca.evaluation.lineage import GeneChange, Member
from eca.evaluation.report import Gain, Row, Summary
from eca.evaluation.results import Trial
from eca.frontends.terminal import pieces
from eca.frontends.terminal.pieces import line

_VERDICTS = {"gain": "bold green", "loss": "bold red", "within noise": "bold yellow"}


def listing(members: Sequence[Member], twigs: Sequence[str] = ()) -> Iterator[Text]:
    labels = [twig + each.name for twig, each in zip(twigs or [""] * len(members), members, strict=True)]
    for label, each in zip(labels, members, strict=True):
        about = f"{each.genes_hash:<14}{each.scope:<9}"
        yield line((f"{label:<{max(map(len, labels))}}  ", "bold"), (about, "dim"), one_line(each.mutation))
    yield from (line(("Warning: ", "yellow"), each.warning) for each in members if each.warning)


def tree(members: Sequence[Member]) -> Iterator[Text]:
    names = {each.name for each in members}
    # One whose parent is a loose file, or is missing, is a root.
    parents = {
        each.name: name if (name := (each.parent or "").lower()) in names - {each.name} else None for each in members
    }

    def descend(parent: str | None, trunk: str) -> Iterator[tuple[str, Member]]:
        children = [each for each in members if parents[each.name] == parent]
        for each in children:
            twig, onward = ("", "") if parent is None else ("└─ ", "   ") if each is children[-1] else ("├─ ", "│  ")
            yield trunk + twig, each
            yield from descend(each.name, trunk + onward)

    rows = list(descend(None, ""))
    return listing([each for _, each in rows], [twig for twig, _ in rows])


def differences(changed: Sequence[GeneChange]) -> Iterator[Text]:
    if not changed:
        yield line("Their genes are the same.")
    for each in changed:
        if isinstance(each.before, str) and isinstance(each.after, str):
            _, _, *hunks = difflib.unified_diff(each.before.split("\n"), each.after.split("\n"), n=1, lineterm="")
            yield from (line((each.key, "bold")), *pieces.diff("\n".join(hunks)))
        else:
            yield line(
                (f"{each.key}: ", "bold"), (json.dumps(each.before), "red"), " → ", (json.dumps(each.after), "green")
            )


def trial(ended: Trial) -> Text:
    mark = {True: ("✓", "green"), False: ("✗", "red"), None: ("·", "dim")}[ended.passed]
    facts = f"  {ended.status}, {count(ended.steps or 0, 'step')}, thread {ended.thread}"
    return line(mark, f" {ended.task}", f" (attempt {ended.attempt})" * (ended.attempt > 1), (facts, "dim"))


def summary(found: Summary) -> Iterator[Text]:
    size = count(found.tasks, "task") + f", {count(found.trials, 'trial')}" * (found.trials > found.tasks)
    passed = _estimate(found.pass_rate, "") if found.pass_rate else "not scored"
    yield line(("  pass rate  ", "dim"), f"{passed} on {size}")
    used = [(found.steps, "{:.1f} steps"), (found.tokens, "{:,.0f} tokens"), (found.cost, "${:.4f}")]
    if known := ", ".join(form.format(value) for value, form in used if value is not None):
        yield line(("  a trial    ", "dim"), known)
    if found.pass_rate:
        yield line(
            ("  verified   ", "dim"), f"{found.verified}, of which {found.falsely_verified} failed the hidden tests"
        )


def report(rows: Sequence[Row]) -> Iterator[Text]:
    if not rows:
        yield line("No results are recorded. Run `eca eval starter`, then `eca harness record` on its folder.")
    for row in rows:
        conditions = [row.suite, row.model, *(f"{name}={value}" for name, value in row.options.items())]
        yield line((row.harness.id, "bold"), (f" {row.harness.genes_hash} · ", "dim"), " · ".join(conditions))
        if row.harness.mutation:
            yield line(("  mutation   ", "dim"), one_line(row.harness.mutation))
        yield from summary(row)
        if row.against_parent:
            yield from _delta(row.against_parent, str(row.harness.parent))
        elif row.harness.parent:
            yield line(
                ("  parent     ", "dim"), f"{row.harness.parent} has no record with these genes, tasks, model and flags"
            )
        if row.failure_modes:
            yield line(("  failures   ", "dim"), ", ".join(f"{tag} ({n})" for tag, n in row.failure_modes.items()))
            yield from (
                line(" " * 13, f"{each.task}: {each.tag} {one_line(each.note)}".rstrip()) for each in row.annotations
            )
        yield line(("  records    ", "dim"), " ".join(row.records), "\n")


def _delta(delta: Gain, parent: str) -> Iterator[Text]:
    told = f"{_estimate(delta.pass_rate, '+')} against {parent} on {count(delta.tasks, 'task')}: "
    yield line(("  change     ", "dim"), told, (delta.verdict, _VERDICTS[delta.verdict]))
    facts = [f"{delta.tokens:+,.0f} tokens a trial"] if delta.tokens is not None else []
    facts += [f"{delta.cost:+.4f} USD a trial"] if delta.cost is not None else []
    facts += (
        f"{word} on {some(tasks, 5)}" for word, tasks in (("better", delta.better), ("worse", delta.worse)) if tasks
    )
    yield from (line(" " * 13, fact) for fact in facts)


def _estimate(found: Estimate, sign: str) -> str:
    return f"{found.value:{sign}.0%} (95% interval {found.low:{sign}.0%} to {found.high:{sign}.0%})"
