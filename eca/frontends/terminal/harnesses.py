"""Renders harnesses and their scores."""

import difflib
import json
from collections.abc import Iterator, Sequence

from rich.text import Text

from eca.core.text import count, join_names, one_line
from eca.evaluation.history.making import Tried
from eca.evaluation.intervals import Estimate
from eca.evaluation.lineage import GeneChange, HarnessEntry
from eca.evaluation.report import Comparison, Row, Summary
from eca.evaluation.results import Trial
from eca.frontends.terminal import pieces
from eca.frontends.terminal.pieces import line

_VERDICT_STYLES = {"gain": "bold green", "loss": "bold red", "within noise": "bold yellow"}


def listing(entries: Sequence[HarnessEntry], prefixes: Sequence[str] = ()) -> Iterator[Text]:
    """Render one line for each harness, and then any warnings. `prefixes` are the branch lines of a tree."""
    labels = [prefix + each.name for prefix, each in zip(prefixes or [""] * len(entries), entries, strict=True)]
    for label, each in zip(labels, entries, strict=True):
        about = f"{each.genes_hash:<14}{each.scope:<9}"
        yield line((f"{label:<{max(map(len, labels))}}  ", "bold"), (about, "dim"), one_line(each.mutation))
    yield from (line(("Warning: ", "yellow"), each.warning) for each in entries if each.warning)


def tree(entries: Sequence[HarnessEntry]) -> Iterator[Text]:
    """Render each harness under its parent."""
    names = {each.name for each in entries}
    # A harness is a root if its parent is missing, or is a file outside the harness folders.
    parents = {
        each.name: name if (name := (each.parent or "").lower()) in names - {each.name} else None for each in entries
    }

    def descend(parent: str | None, indent: str) -> Iterator[tuple[str, HarnessEntry]]:
        children = [each for each in entries if parents[each.name] == parent]
        for each in children:
            prefix, child_indent = (
                ("", "") if parent is None else ("└─ ", "   ") if each is children[-1] else ("├─ ", "│  ")
            )
            yield indent + prefix, each
            yield from descend(each.name, indent + child_indent)

    rows = list(descend(None, ""))
    return listing([each for _, each in rows], [prefix for prefix, _ in rows])


def differences(changed: Sequence[GeneChange]) -> Iterator[Text]:
    """Render each changed setting, as a diff if it is text."""
    if not changed:
        yield line("The two harnesses have the same settings.")
    for each in changed:
        if isinstance(each.before, str) and isinstance(each.after, str):
            _, _, *hunks = difflib.unified_diff(each.before.split("\n"), each.after.split("\n"), n=1, lineterm="")
            yield from (line((each.key, "bold")), *pieces.diff("\n".join(hunks)))
        else:
            yield line(
                (f"{each.key}: ", "bold"), (json.dumps(each.before), "red"), " → ", (json.dumps(each.after), "green")
            )


def trial(ended: Trial) -> Text:
    """Render the one-line result of a trial."""
    mark = {True: ("✓", "green"), False: ("✗", "red"), None: ("·", "dim")}[ended.passed]
    status = f"{ended.status}, proved" if ended.proof == "proved" else ended.status
    facts = f"  {status}, {count(ended.steps or 0, 'model request')}, thread {ended.thread}"
    attempt = f" (attempt {ended.attempt})" if ended.attempt > 1 else ""
    return line(mark, f" {ended.task}", attempt, (facts, "dim"))


def tried_commit(tried: Tried) -> Text:
    mark = ("·", "dim") if tried.problem else ("✓", "green")
    return line(mark, f" {tried.commit[:10]} {tried.subject}", (f"  {tried.problem}".rstrip(), "dim"))


def summary(scores: Summary) -> Iterator[Text]:
    """Render a pass rate, the average usage per trial, and how many trials were wrongly verified or proved."""
    size = count(scores.tasks, "task")
    if scores.trials > scores.tasks:
        size += f", {count(scores.trials, 'trial')}"
    passed = _estimate(scores.pass_rate, "") if scores.pass_rate else "not scored"
    yield line(("  pass rate  ", "dim"), f"{passed} on {size}")
    used = [(scores.steps, "{:.1f} model requests"), (scores.tokens, "{:,.0f} tokens"), (scores.cost, "${:.4f}")]
    if known := ", ".join(form.format(value) for value, form in used if value is not None):
        yield line(("  per trial  ", "dim"), known)
    claims = [("verified", scores.verified, scores.falsely_verified), ("proved", scores.proved, scores.falsely_proved)]
    for name, made, wrong in claims if scores.pass_rate else ():
        yield line((f"  {name:<11}", "dim"), f"{made}, of which {wrong} failed the hidden tests")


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
            yield from _comparison(row.against_parent, str(row.harness.parent))
        elif row.harness.parent:
            yield line(
                ("  parent     ", "dim"),
                f"{row.harness.parent} has no record with matching settings, tasks, model and flags",
            )
        for name, comparison in row.against.items():
            yield from _comparison(comparison, name)
        if row.failure_modes:
            yield line(("  failures   ", "dim"), ", ".join(f"{tag} ({n})" for tag, n in row.failure_modes.items()))
            yield from (
                line(" " * 13, f"{each.task}: {each.tag} {one_line(each.note)}".rstrip()) for each in row.annotations
            )
        yield line(("  records    ", "dim"), " ".join(row.records), "\n")


def _comparison(comparison: Comparison, baseline: str) -> Iterator[Text]:
    text = f"{_estimate(comparison.pass_rate, '+')} against {baseline} on {count(comparison.tasks, 'task')}: "
    yield line(("  change     ", "dim"), text, (comparison.verdict, _VERDICT_STYLES[comparison.verdict]))
    facts = [f"{comparison.tokens:+,.0f} tokens per trial"] if comparison.tokens is not None else []
    facts += [f"{comparison.cost:+.4f} USD per trial"] if comparison.cost is not None else []
    facts += (
        f"{word} on {join_names(tasks, 5)}"
        for word, tasks in (("better", comparison.better), ("worse", comparison.worse))
        if tasks
    )
    yield from (line(" " * 13, fact) for fact in facts)


def _estimate(estimate: Estimate, sign: str) -> str:
    return f"{estimate.value:{sign}.0%} (95% interval {estimate.low:{sign}.0%} to {estimate.high:{sign}.0%})"
