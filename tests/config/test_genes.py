"""Every key of a manifest does something. Each case gives a value, a script, and what only that value brings about."""

import functools
import json
import re
import time
from contextlib import closing
from dataclasses import dataclass

import pytest
import yaml

from eca.config.harness import default_harness, leaves
from tests.support.model import DONE, Raw, bash, call, delta, error, say
from tests.support.world import BUGGY, World, free_port

SMALL = ("--context-window", "12000")
WRITE = call("write", path="a.py", content="x = 1")
SLEEP = "sleep 0.6"
LONG = [*(bash(f"seq {n}000 {n}500") for n in range(1, 9)), DONE]
SKILL = {"../home/skills/s/SKILL.md": "---\ndescription: Told\n---\nLoaded"}
SERVER = {"../home/.mcp.json": '{"mcpServers": {"absent": {"command": "no-such-program"}}}'}


@dataclass
class Case:
    value: object
    script: list
    shows: str  # a pattern, in the events or the requests
    flags: tuple = ()
    files: dict | None = None
    beside: str = ""  # other genes that the case needs
    is_gone: bool = False  # the pattern shows by default, and this value takes it away


def retried(category, failure, *flags):
    return Case(1, [failure, DONE], f'"category": "{category}".*"attempts": 1,', flags, beside=QUICK)


def crowded(value, shows, beside="", **more):
    return Case(value, LONG, shows, SMALL, beside=beside, **more)


QUICK = "recovery.first_wait_seconds=0.01"
SUMS = "context.strategy=[llm_summary]"
STALL = Raw([delta(content="x")], then=lambda: time.sleep(0.6))
CASES = {
    "prompt.system": Case("Be terse.", [DONE], "Be terse"),
    "tools.offered": Case(["calculator"], [call("calculator", expression="6*7"), DONE], "= 42"),
    "tools.servers": Case(False, [DONE], "server absent", files=SERVER, is_gone=True),
    "tools.output_chars": Case(300, [bash("seq 500"), DONE], "characters cut"),
    "tools.read_chars": Case(
        300, [call("read", path="n"), DONE], "400.tline", files={"n": "line\n" * 400}, is_gone=True
    ),
    "tools.command_seconds": Case(0.1, [bash(SLEEP), DONE], "timeout of 0.1 s"),
    "tools.longest_command_seconds": Case(0.1, [bash(SLEEP, timeout=9), DONE], "timeout of 0.1 s"),
    "control.max_steps": Case(1, [bash("ls"), DONE], "budget of 1 model request"),
    "control.budget_reminders": Case([0.005], [bash("ls"), DONE], "used 1 of the 200"),
    "control.exploration_reminder": Case(1, [bash("ls"), DONE], "looks like a simple question"),
    "control.exploration_limit": Case(1, [bash("ls"), DONE], "Answer now"),
    "control.files_before_todos": Case(1, [WRITE, DONE], "spread over 1 files"),
    "context.strategy": crowded(["llm_summary"], "earlier part is replaced"),
    "context.compact_at": Case(0.3, LONG[-4:], "Compacting", SMALL),
    "context.compact_to": crowded(0.05, "earlier part is replaced"),
    "context.tail_share": crowded(0.45, "earlier part is replaced", "context.compact_to=0.55"),
    "context.summary_share": crowded(0.01, "at most 60 words", SUMS),
    "context.user_share": crowded(0.0001, "Never use tabs", SUMS, is_gone=True),
    "context.result_share": Case(0.01, [bash("seq 500"), DONE], "characters cut", SMALL),
    "context.memory_share": crowded(0.0001, "From memory", SUMS, is_gone=True),
    "context.memory_chars": crowded(0, "From memory", SUMS, is_gone=True),
    "recovery.longest_cycle": Case(1, [bash("ls"), bash("pwd")] * 4 + [DONE], "you have repeated", is_gone=True),
    "recovery.cycle_repeats": Case(1, [bash("ls"), bash("ls"), DONE], "you have repeated"),
    "recovery.retries.rate_limit": retried("rate_limit", error(429, "Slow down")),
    "recovery.retries.server_error": retried("server_error", error(500, "Broken")),
    "recovery.retries.connection": retried("connection", DONE, "--base-url", f"http://127.0.0.1:{free_port()}/v1"),
    "recovery.retries.cut_stream": retried("cut_stream", Raw([delta(content="x")])),
    "recovery.retries.overflow": retried("overflow", error(400, "maximum context length is 90000 tokens")),
    "recovery.retries.idle_stream": Case(
        0, [STALL, DONE], "timed out.*then resume", beside="recovery.idle_seconds=0.2"
    ),
    "recovery.retries.empty_reply": Case(0, [say(""), DONE], "1 unusable replies"),
    "recovery.first_wait_seconds": Case(0.01, [error(500, "Broken"), DONE], '"seconds": 0.01'),
    "recovery.longest_wait_seconds": Case(
        0.01, [error(500, "Broken", {"Retry-After": "0.1"}), DONE], "asks for a wait"
    ),
    "recovery.idle_seconds": Case(0.2, [STALL, DONE], "no data arrived for 0.2 s", beside=QUICK),
    "verification.repairs": Case(0, [WRITE, DONE], "after 0 repairs", ("--verify", "false")),
    "verification.audit_claims": Case(False, [say("All 12 tests pass.")], "Do not rely", is_gone=True),
    "verification.check_seconds": Case(0.1, [WRITE, DONE], "timeout of 0.1 s", ("--verify", SLEEP)),
    "verification.test_files": Case(["calc.py"], [bash("rm calc.py"), DONE], "Tests were removed", files=BUGGY),
    "verification.runner_files": Case(["a.py"], [WRITE, DONE], "configure the test run"),
    "skills.listed": Case(False, [DONE], "s: Told", files=SKILL, is_gone=True),
    "skills.always": Case(["s"], [DONE], "Loaded", files=SKILL),
}


def manifest(*settings):
    tree = {}
    for key, value in settings:
        *path, last = key.split(".")
        functools.reduce(lambda inner, name: inner.setdefault(name, {}), path, tree)[last] = value
    return json.dumps(tree)


def seen(world, case, *settings):
    key, _, value = case.beside.partition("=")
    harness = world.harness(manifest(*([(key, yaml.safe_load(value))] if key else []), *settings))
    world.write(case.files or {})
    world.model.intercept = lambda request: None if "tools" in request else say("Numbers were printed.")
    if case.shows == "Never use tabs":
        world.run([DONE], task="Never use tabs")
    ended = world.run(case.script, harness, "--yes", *case.flags, task="Which line has 3250?")
    requests = world.model.requests[-1:] if case.is_gone else world.model.requests
    return bool(re.search(case.shows, ended.out + json.dumps(requests)))


def test_every_key_has_a_case():
    assert {key for key, _ in leaves(default_harness().genes) if not key.startswith("prompt.notes.")} == set(CASES)


@pytest.mark.parametrize("key", CASES)
def test_a_key_has_its_effect_and_the_default_has_not(tmp_path, key):
    case, found = CASES[key], []
    for settings in ([], [(key, case.value)]):
        with closing(World(tmp_path / str(len(settings)))) as world:
            found.append(seen(world, case, *settings))
    assert found == [case.is_gone, not case.is_gone]
