"""Measure how many tokens each context strategy sends on real runs, and how many a prompt cache could serve.

The runs (see bench.approvals for the dataset) are fed, one command at a time, through the code that builds and compacts
requests. A real tokenizer counts the tokens in place of the provider, and eca sees those counts only as reported usage.
No model writes the summaries: each is a passage of the session with the requested length.

This needs `pip install "tokenizers>=1"`, and fetches the tokenizer from the Hugging Face hub.
"""

import json
import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

import click
from tokenizers import Tokenizer

from bench.prompt_cache import PromptCache
from bench.swe_runs import Run, load
from eca.config.harness import Harness, resolve
from eca.core.branch import Branch
from eca.core.errors import EcaError
from eca.core.records import Call, Record, Reply, Request, Result, Target
from eca.core.text import head_and_tail
from eca.models.context.compaction import compact
from eca.models.context.view import View
from eca.models.messages import Message, ModelRequest
from eca.models.protocols import anthropic
from eca.models.protocols.wire import WireOptions
from eca.tools.catalogue import Toolbox

STRATEGIES = {
    "full_history": {"strategy": "full_history"},
    "compact_observations": {"strategy": "compact_observations"},
    "llm_summary": {"strategy": "llm_summary"},
    "default": {},
}
COLUMNS = [
    "Window",
    "Strategy",
    "Tokens sent",
    "Repeated prefix",
    "Cache reads",
    "Largest request",
    "Overflows",
    "Summaries",
    "Runs stopped",
]
FRAMING = 4  # tokens around each message


class Provider:
    """A fake provider that counts each request's tokens, and those in leading messages that repeat the last request."""

    def __init__(self, count: Callable[[str], int], window: int, totals: Counter[str]) -> None:
        self._count = count
        self._window = window
        self._totals = totals
        self._previous: list[str] = []
        self._cache = PromptCache(lambda text: count(text) + FRAMING)

    def ask(self, request: ModelRequest) -> Reply:
        parts = [json.dumps(request.tools, separators=(",", ":")), *map(_rendered, request.messages)]
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(parts, self._previous, strict=False))
        tokens = sum(self._count(part) + FRAMING for part in parts)
        repeated = sum(self._count(part) + FRAMING for part, _ in shared)
        self._totals.update(sent=tokens, repeated=repeated, summaries=request.internal, overflows=tokens > self._window)
        self._totals["largest"] = max(self._totals["largest"], tokens)
        self._previous = parts
        use = self._cache.use(anthropic.body(request, WireOptions(load=lambda name: b"")))
        self._totals.update(cache_reads=use.read, cache_total=sum(use))
        reply = Reply(target=Target(), weight=request.weight, counted=tokens)
        if request.internal:
            prompt = request.messages[0].text
            words = int(re.findall(r"at most (\d+) words", prompt)[0])
            reply.text = " ".join(prompt.split()[-words:])
        return reply


def _rendered(message: Message) -> str:
    calls = "".join(json.dumps({"name": call.name, "arguments": call.arguments}) for call in message.calls)
    return f"{message.role}\n{message.text}{calls}"


def feed(run: Run, harness: Harness, window: int, provider: Provider) -> None:
    """Replay one recorded run through the code that builds requests, compacting when the window fills."""
    branch = Branch([])
    view = View(branch, harness, Toolbox(harness).schemas, Target(), window)

    def add(record: Record) -> None:
        record.id = len(branch.records) + 1
        branch.records.append(record)

    add(Request(text=run.task))
    for number, step in enumerate(run.steps):
        if view.needs_compaction():
            add(compact(view, lambda cut: harness.note("task_again", task=run.task), provider.ask))
        reply = provider.ask(view.request())
        reply.text = step.text.partition("```bash")[0].strip()
        reply.calls = [Call(id=f"call{number:05}", name="bash", arguments=json.dumps({"command": step.command}))]
        add(reply)
        output = head_and_tail(step.output, view.limits.output_chars)
        add(Result(text=f"{output}\n[Exit code {step.exit_code}.]", ending="exited", exit_code=step.exit_code))


@click.command(help=__doc__)
@click.option("--dataset", required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--tokenizer", default="HuggingFaceTB/SmolLM2-135M-Instruct", show_default=True)
def main(dataset: Path, tokenizer: str) -> None:
    encode = Tokenizer.from_pretrained(tokenizer).compile().encode
    count = lru_cache(maxsize=None)(lambda text: len(encode(text).ids))
    runs = list(load(dataset))
    print(f"{len(runs)} runs, {sum(len(run.steps) for run in runs):,} steps\n")
    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    for window in (16_000, 32_000, 200_000):
        for name, gene in STRATEGIES.items() if window < 200_000 else [("default", {})]:
            totals: Counter[str] = Counter()
            harness = resolve({"context": gene})
            for run in runs:
                try:
                    feed(run, harness, window, Provider(count, window, totals))
                except EcaError:
                    totals["stopped"] += 1
            cells = [f"{window:,}", name, f"{totals['sent'] / 1e6:.1f} M", f"{totals['repeated'] / totals['sent']:.1%}"]
            cells.append(f"{totals['cache_reads'] / totals['cache_total']:.1%}")
            cells += (f"{totals[key]:,}" for key in ("largest", "overflows", "summaries", "stopped"))
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
