"""Memory as a thread and the command line meet it."""

import json

import pytest

from tests.support.model import DONE, bash, call, say, submit
from tests.support.world import BUGGY, CHECK, KEY

TASK = "Remember that we deploy with rsync."
REMEMBER = call("remember", content="We deploy with rsync.", key="deploy")

pytestmark = pytest.mark.databases


def facts(world, *more):
    return [fact["content"] for fact in world.json("memory", "list", "-C", world.work, *more)]


def test_a_fact_reaches_the_next_thread_with_a_source_that_opens(world):
    world.run([REMEMBER, DONE], task=TASK)
    world.run([call("read_output", ref="e1"), say("With rsync (e1).")], task="How do we ship?", thread="u")
    assert "[m1] (from e1 on " in world.model.prompt and "deploy: We deploy with rsync." in world.model.prompt
    assert world.model.results == [f"1\t{TASK}"] and len(world.model.requests) == 4
    world.run([DONE], thread="u")
    assert world.model.prompt.count("[m1]") == 1


def test_a_thread_sees_no_other_project_and_no_other_threads_events(world):
    world.run([bash("echo the vault code is 4711"), REMEMBER, DONE], task=TASK)
    world.run([call("recall", query="vault code deploy"), DONE], thread="u")
    assert "rsync" in world.model.results[0] and "4711" not in world.model.prompt
    world.run([call("recall", query="vault code deploy"), DONE], thread="v", folder=world.outside)
    assert "rsync" not in world.model.prompt and "4711" not in world.model.prompt


def test_a_fact_with_no_source_is_refused_with_a_remedy(world):
    ended = world.run([call("remember", content="The moon is cheese."), DONE])
    assert ended.status == "answered" and "`source_refs`" in world.model.results[0] and facts(world) == []


def test_what_was_rewound_is_not_recalled_until_the_rewind_is_undone(world):
    world.eca("memory", "add", "We deploy by hand.", "--key", "deploy")
    world.run([bash("echo the vault code is 4711"), REMEMBER, DONE], task=TASK)
    last = world.json("show", "t")["step"]
    world.eca("rewind", "t", "--to", 0)
    world.run([call("recall", query="vault code deploy"), DONE], task="Start again.")
    assert "by hand" in world.model.results[0] and "4711" not in world.model.prompt
    assert facts(world) == ["We deploy by hand."]
    world.eca("rewind", "t", "--to", last)
    assert facts(world) == ["We deploy with rsync."]


@pytest.mark.parametrize("fault", ["journal.after.result:1", "checkpoint.before:6"])
def test_a_fact_is_kept_once_across_a_kill(world, fault):
    assert world.run([REMEMBER, DONE], task=TASK, ECA_FAULT=fault).code == -9
    assert world.go().status == "answered" and facts(world, "--all") == ["We deploy with rsync."]


def test_a_replay_takes_the_same_path_and_brings_back_nothing_forgotten(world):
    world.run([REMEMBER, call("recall", query="deploy"), DONE], task=TASK)
    assert world.eca("memory", "forget", "deploy").out == "Forgot m1.\n"
    assert world.eca("replay", "t").code == 0 and facts(world) == []


def test_a_facts_source_outlives_its_thread_and_nothing_else_does(world):
    world.write({"port.txt": "The port is 8080.\n"})
    learn = call("remember", content="The port is 8080.")
    world.run([bash("echo zebra"), call("read", path="port.txt"), learn, DONE])
    world.run([bash("echo giraffe"), DONE], thread="u")
    world.eca("gc", "t")
    world.write({"port.txt": "The port is 9090.\n"})
    shown = world.json("memory", "show", "m1", "-C", world.work)
    assert shown["stale"] == ["port.txt"] and shown["evidence"][0]["text"] == "1\tThe port is 8080."
    assert "zebra" not in str([world.sql(f"SELECT * FROM {table}") for table in ("record", "step", "passage_terms")])
    assert world.env["ECA_DATABASE_URL"] or b"zebra" not in (world.home / "eca.db").read_bytes()
    assert "giraffe" in world.eca("memory", "search", "giraffe").out


def test_what_a_summary_left_out_comes_back_with_its_ref(world):
    world.write({"conf": "The frobnicator's timeout is 77.\n"})
    world.model.intercept = lambda request: None if "tools" in request else say("Notes.")
    work = [bash(f"seq {number}000 {number}400") for number in range(1, 12)]
    flags = ("--context-window", 9000, world.harness("context: {strategy: llm_summary}"))
    world.run([call("read", path="conf"), *work, DONE], *flags, task="Tune the frobnicator's timeout.")
    assert "Notes." in world.model.prompt and "] read conf: 1\tThe frobnicator's timeout is 77." in world.model.prompt
    assert world.eca("replay", "t").code == 0


def test_a_refused_call_is_not_recalled_and_a_reopened_page_keeps_its_own_numbers(world):
    world.write({"a": "one\ntwo\nthree\n"})
    steps = [call("read", path="a", offset=2), bash("touch giraffe"), call("recall", query="giraffe")]
    world.run([*steps, call("read_output", ref="e6"), DONE], "--mode", "chat")
    assert world.model.results[2:] == ["Nothing in memory matches that.", "2\ttwo\n3\tthree"]


def test_an_unsupported_answer_gets_one_request_and_then_a_warning(world):
    world.write(BUGGY)
    ended = world.run([say("calc.py defines triple. All tests pass.")])
    assert ended.status == "answered" and len(world.model.requests) == 2 and "never read" in world.model.prompt
    assert "describes calc.py" in ended.warnings and "All tests pass" in ended.warnings


def test_an_answer_that_is_then_supported_has_no_warning(world):
    world.write(BUGGY)
    answer = say("calc.py defines double.")
    ended = world.run([answer, call("read", path="calc.py"), answer])
    assert (ended.status, ended.warnings) == ("answered", "")
    claims = [
        line for line in map(json.loads, world.eca("memory", "export").out.splitlines()) if line["type"] == "claim"
    ]
    assert [bool(claim["source"]) for claim in claims] == [False, True]


@pytest.mark.parametrize(
    ("evidence", "warning"),
    [
        ("Ran 1 test in", ""),
        ("unittest printed `OK`", ""),
        ("It all looks right to me", "quotes no"),
        ("e900", "cites e900"),
    ],
)
def test_submitted_evidence_must_cite_or_quote_real_output(world, evidence, warning):
    world.write(BUGGY)
    fix = call("edit", path="calc.py", old_string="+", new_string="*")
    ended = world.run([fix, submit(summary="The tests pass.", evidence=evidence)], "--verify", CHECK)
    assert ended.status == "verified" and warning in ended.warnings and bool(ended.warnings) == bool(warning)


def test_the_audit_can_be_switched_off(world):
    ended = world.run([say("All tests pass.")], world.harness("verification: {audit_claims: false}"))
    assert ended.warnings == "" and len(world.model.requests) == 1


def test_the_commands_show_sources_and_signals_and_keep_text_as_text(world):
    added = world.eca("memory", "add", f"Use \x1b[31m[bold]tabs {KEY}", "--key", "indent")
    assert "m1 indent: Use \\x1b[31m[bold]tabs" in added.out and KEY not in added.out
    world.run([call("todo_add", content="Look"), bash("echo tabs everywhere"), submit(blocked_reason="No.")])
    found = world.eca("memory", "search", "tabs").out
    assert "m1 (from e1" in found and "bash echo tabs everywhere" in found and "words +3.3" in found
    assert "e1 user\n  │ Use" in world.eca("memory", "show", "indent").out
    assert "n0 -.-> n1" in world.eca("memory", "export", "--format", "mermaid").out
    kinds = {json.loads(line)["type"] for line in world.eca("memory", "export").out.splitlines()}
    assert kinds == {"fact", "retrieval", "task", "entity"}
    missing = world.eca("memory", "forget", "m7")
    assert missing.code == 2 and "eca memory list" in missing.err
