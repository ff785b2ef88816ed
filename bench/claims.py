"""Measure how often the audit of answers objects to an answer that it should accept."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from bench import swe_runs
from bench.memory.suites import longmemeval
from eca.checkpoints.blobs import Blobs
from eca.core.branch import Branch
from eca.core.database import open_database
from eca.core.home import Home
from eca.core.records import Call, Record, Reply, Request, Result, Target
from eca.memory.audit.auditor import Auditor

Answer = tuple[list[Record], str]


def chat_answers(path: Path) -> Iterator[Answer]:
    """Yield each distinct reply of an assistant that has no tools, with the user's earlier messages in its session."""
    seen = set()
    for case in longmemeval(path):
        for number, turn in enumerate(case.turns):
            if turn.role == "assistant" and turn.text not in seen:
                seen.add(turn.text)
                said = (each for each in case.turns[:number] if each.session == turn.session and each.role == "user")
                yield [Request(text=each.text) for each in said], turn.text


def agent_answers(path: Path) -> Iterator[Answer]:
    """Yield the final message of each run, with the records of all the commands before it."""
    for run in swe_runs.load(path):
        records: list[Record] = [Request(text=run.task)]
        for step in run.steps[:-1]:
            ending = {"command": step.command, "exit_code": step.exit_code, "ok": not step.exit_code}
            records.append(
                Reply(
                    target=Target(), calls=[Call(id="", name="bash", arguments=json.dumps({"command": step.command}))]
                )
            )
            records.append(Result(text=step.output, ending="exited", **ending))
        if run.steps:
            yield records, run.steps[-1].text.partition("```bash")[0]


@click.command(help=__doc__)
@click.option("--chats", type=click.Path(exists=True, path_type=Path), required=True, help="LongMemEval.")
@click.option("--runs", type=click.Path(exists=True, path_type=Path), required=True)
def main(chats: Path, runs: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        blobs = Blobs(open_database(Home(Path(scratch, "home"))))
        for name, answers in {"Chat replies": chat_answers(chats), "Agents' last words": agent_answers(runs)}.items():
            counts = Counter[str]()
            for records, answer in answers:
                for number, record in enumerate(records, 1):
                    record.id = number
                audit = Auditor(Branch(records), blobs, Path(scratch)).audit(answer)
                counts.update({"in all": 1, "with claims": bool(audit.findings), "objected to": bool(audit.objections)})
                for objection in audit.objections:
                    print("   ", objection)
            print(f"{name}:", ", ".join(f"{number:,} {what}" for what, number in counts.items()))


if __name__ == "__main__":
    main()
