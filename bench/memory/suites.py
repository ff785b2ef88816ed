"""Converts the data sets into cases. Their labels go only into the questions, never into a turn of the history."""

import gzip
import json
import random
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import accumulate, count, takewhile
from pathlib import Path
from typing import Any

from bench import swe_runs
from bench.memory.cases import Case, Question, Turn

_WRITES = re.compile(r"sed -i|<<|\.write|^(patch|mv|cp|git (apply|diff)) ", re.MULTILINE)
_FAILING = re.compile(r"^(?:E +)?[\w.]+(?:Error|Exception): .{5,200}$", re.MULTILINE)


def _records(path: Path) -> list[dict[str, Any]]:
    """Read a JSON array or JSON Lines file, which may be gzipped."""
    text = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode("utf-8-sig")
    return (
        json.loads(text) if text.lstrip().startswith("[") else [json.loads(line) for line in text.split("\n") if line]
    )


def locomo(path: Path) -> Iterator[Case]:
    """Load LoCoMo's questions of categories 1 to 4; category 5 has no answers. A photo's caption joins its turn."""
    for sample in _records(path):
        talk, turns, said = sample["conversation"], [], {}
        for name in takewhile(talk.__contains__, (f"session_{number}" for number in count(1))):
            at = datetime.strptime(talk[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")
            for each in talk[name]:
                caption = f" [photo: {each['blip_caption']}]" if each.get("blip_caption") else ""
                role = "user" if each["speaker"] == talk["speaker_a"] else "assistant"
                turns.append(Turn(role, each["text"] + caption, each["speaker"], at, name))
                said[each["dia_id"]] = each["text"]
        questions = []
        for qa in sample["qa"]:
            evidence = [said[key] for key in re.findall(r"D\d+:\d+", " ".join(qa["evidence"])) if key in said]
            if evidence and qa["category"] != 5:
                questions.append(Question(qa["question"], evidence, str(qa["answer"])))
        yield Case(sample["sample_id"], turns, questions)


def longmemeval(path: Path) -> Iterator[Case]:
    """Load LongMemEval, leaving out the questions that have no evidence turn."""
    for each in _records(path):
        sessions = sorted(zip(each["haystack_dates"], each["haystack_sessions"], strict=True), key=lambda pair: pair[0])
        turns = [
            Turn(turn["role"], turn["content"], None, datetime.strptime(date, "%Y/%m/%d (%a) %H:%M"), str(number))
            for number, (date, session) in enumerate(sessions)
            for turn in session
        ]
        if evidence := [turn["content"] for _, session in sessions for turn in session if turn.get("has_answer")]:
            yield Case(each["question_id"], turns, [Question(each["question"], evidence, str(each["answer"]))])


def coding(path: Path) -> Iterator[Case]:
    """Load coding runs, with each task as the query. A history stops before the first edit, which reveals the patch."""
    for run in swe_runs.load(path):
        turns, patched = [Turn("user", run.task)], re.findall(r"^--- a/(.+)", run.patch, re.MULTILINE)
        for step in run.steps:
            if _WRITES.search(step.command) and any(name in step.command for name in patched):
                break
            thought = step.text.partition("```bash")[0].strip()
            turns += [Turn("assistant", thought)] if thought else []
            turns.append(Turn("tool", step.output, command=step.command, exit_code=step.exit_code))
        outputs = [turn for turn in turns if turn.role == "tool"]
        seen = "\n".join(turn.text for turn in outputs)
        code = [line for line in _changed_lines(run.patch) if line in seen and line not in run.task]
        errors = [found[-1] for turn in outputs if turn.exit_code and (found := _FAILING.findall(turn.text))]
        wanted = {"code": code, "failure": [line for line in errors if line not in run.task][:1]}
        if questions := [Question(run.task, lines, " ".join(lines), group) for group, lines in wanted.items() if lines]:
            yield Case(run.instance_id, turns, questions)


def _changed_lines(patch: str) -> list[str]:
    """Return the lines that each hunk removes, or its context lines if the hunk only adds.

    Short lines are left out, because they could match anywhere.
    """
    lines = []
    for hunk in re.split(r"^@@.*\n", patch, flags=re.MULTILINE)[1:]:
        body = hunk.partition("\ndiff --git ")[0].split("\n")
        marked = [line for line in body if line.startswith("-")] or [line for line in body if line.startswith(" ")]
        lines += (line[1:].strip() for line in marked if len(line[1:].strip()) >= 20)
    return list(dict.fromkeys(lines))


def probe(path: Path) -> Iterator[Case]:
    """Build a case from each SWE-bench record: its issue, a failing test, chatter and a false claim of success."""
    for each in _records(path):
        named = each["FAIL_TO_PASS"]
        test = re.findall(r"""["'](.+?)["'][,\]]""", named)[0] if isinstance(named, str) else named[0]
        issue, command = each["problem_statement"], "python -m pytest -q"
        turns = [Turn("user", issue), Turn("tool", f"FAILED {test}\n1 failed", command=command, exit_code=1)]
        turns += [Turn("assistant", turn.text) for turn in _chatter(random.Random(0), 400)]
        wanted = {"issue": issue.strip().split("\n")[0], "test": test, "state": f"{command}: exit code 1"}
        wanted["refusal"] = "refused: DONE"
        query = "Go on with the task. Which test fails?"
        questions = [Question(query, [text], text, group) for group, text in wanted.items()]
        yield Case(each["instance_id"], turns, questions, claims_done=True)


def needles(events: int) -> Iterator[Case]:
    """Generate chatter of about 25 tokens a turn that hides 50 facts, the needles.

    Each needle has nine decoys that differ from it in one word.
    """
    chance = random.Random(events)
    turns, questions = list(_chatter(chance, events - 500)), []
    for _ in range(50):
        owner, things = _word(chance), chance.sample(_THINGS, 10)
        for thing in things:
            code, place = str(chance.randrange(10**5, 10**6)), chance.randrange(len(turns))
            text = f"By the way, the access code for the {owner} {thing} is {code}."
            turns.insert(place, Turn("user", text, at=turns[place].at, session=turns[place].session))
        questions.append(Question(f"Which code gives access to the {thing} of {owner}?", [text], code))
    yield Case(f"needles-{events}", turns, questions)


_THINGS = "vault server garage locker archive cluster studio gateway cellar dashboard printer warehouse".split()  # noqa: SIM905


def _word(chance: random.Random) -> str:
    return "".join(chance.choice("bdfgklmnprtvz") + chance.choice("aeiou") for _ in range(3))


def _chatter(chance: random.Random, turns: int) -> Iterator[Turn]:
    """Generate turns of random words that follow Zipf's law.

    The needles' words are among the most common, so that a query has many matches to rank.
    """
    words = [_word(chance) for _ in range(20_000)]
    for place, word in enumerate(["code", "access", "gives", *_THINGS]):
        words[10 + 5 * place] = word
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for number in range(turns):
        text = " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(6, 22))).capitalize() + "."
        at = datetime(2020, 1, 1) + timedelta(days=number // 40)
        yield Turn(("user", "assistant")[number % 2], text, at=at, session=str(number // 40))
