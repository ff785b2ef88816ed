"""Loads recorded runs of mini-swe-agent on SWE-bench from gzipped JSON Lines. Never execute their commands."""

import gzip
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_COMMAND = re.compile(r"```bash\s*\n(.*?)\n```", re.DOTALL)
_RESULT = re.compile(r"<returncode>(-?\d+)</returncode>\n(?:<output>\n(.*)</output>\s*|(.*))", re.DOTALL)
_TASK = re.compile(r"<pr_description>\n(?:Consider the following PR description:\n)?(.*?)</pr_description>", re.DOTALL)


@dataclass(frozen=True)
class Step:
    text: str  # the assistant's whole message
    command: str
    exit_code: int | None  # None if the run does not record one: the command timed out, or it submitted the work
    output: str


@dataclass(frozen=True)
class Run:
    instance_id: str
    resolved: bool
    patch: str
    task: str
    steps: list[Step]


def load(path: Path) -> Iterator[Run]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for record in map(json.loads, lines):
            messages = record["messages"]
            prompt = next(message["content"] for message in messages if message["role"] == "user")
            task = found[1].strip() if (found := _TASK.search(prompt)) else prompt
            yield Run(record["instance_id"], record["resolved"], record["patch"] or "", task, list(_steps(messages)))


def _steps(messages: list[dict[str, str]]) -> Iterator[Step]:
    for message, reply in zip(messages, [*messages[1:], {"content": ""}], strict=True):
        # The agent ran a command only if the message held exactly one.
        if message["role"] != "assistant" or len(commands := _COMMAND.findall(message["content"])) != 1:
            continue
        result = _RESULT.fullmatch(reply["content"])
        exit_code, output = (int(result[1]), result[2] or result[3] or "") if result else (None, reply["content"])
        yield Step(message["content"], commands[0].strip(), exit_code, output)
