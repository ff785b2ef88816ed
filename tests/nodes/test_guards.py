"""Loops, unusable replies, reminders and budgets."""

import pytest

from eca.nodes.prompting.reminders import is_simple_question
from tests.support.model import DONE, Turn, bash, call, say


def echoes(number):
    return [bash(f"echo {n}") for n in range(number)]


@pytest.mark.parametrize("length", [1, 2, 4])
def test_a_cycle_is_named_to_the_model_and_then_stops_an_unattended_run(world, length):
    ended = world.run([*echoes(length) * 9, DONE], "--yes")
    assert (ended.code, ended.status) == (4, "blocked")
    assert len(world.model.requests) == 3 * length + 2
    assert "you have repeated `bash echo 0`" in world.model.results[-1]


def test_the_person_is_asked_when_telling_the_model_did_not_help(world):
    assert "keeps repeating" in world.run([*echoes(1) * 6, DONE]).result["waiting"]["prompt"]
    assert world.go("answer", "Once more, then stop.").status == "answered"
    assert "Once more, then stop." in world.model.results[-2] and world.model.results[-1].startswith("0\n")


def test_a_failure_that_differs_only_in_timings_is_a_loop(world):
    assert world.run([bash('echo "1 failed in 0.${RANDOM}s"; exit 1')], "--yes").status == "blocked"


@pytest.mark.parametrize("command", ["echo x >> ../n; wc -l < ../n", "echo x >> grows"], ids=["poll", "change"])
def test_a_call_whose_result_changes_is_no_loop(world, command):
    world.run([bash(command)] * 6 + [DONE], "--yes")
    assert "recover" not in world.nodes()


def test_a_repeated_question_gets_its_earlier_answer(world):
    world.run([call("ask_user", question="Which port?"), call("ask_user", question="which port"), DONE])
    assert world.go("answer", "8080").status == "answered"
    assert "before" in world.model.results[1] and "8080" in world.model.results[1]


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (say(" \n"), "was empty"),
        (bash("touch made") + Turn(calls=[("bash", '{"command": "touch ma')]), "not a valid JSON"),
        (Turn(calls=[("bash", '["touch made"]')]), "not a valid JSON"),
        (Turn(calls=[("bash", '{"command": "touch made \\ud83d"}')]), "not a valid JSON"),
        (Turn(calls=[("bash", {"command": "touch made"})], finish="length"), "cut off"),
    ],
)
def test_an_unusable_reply_never_runs_or_enters_the_history(world, reply, told):
    assert world.run([reply, DONE], "--yes").status == "answered"
    assert told in world.model.prompt and "touch" not in str(world.model.requests[-1])
    assert not list(world.work.iterdir())


def test_unusable_replies_are_bounded(world):
    assert world.run([say("")]).status == "blocked"
    assert len(world.model.requests) == 4


def test_exploring_a_simple_question_gets_a_reminder_and_then_answer_now(world):
    assert world.run([*echoes(17), DONE], task="What does this project do?").status == "answered"
    assert "simple question" in world.model.results[7] and "Answer now" in world.model.results[15]
    assert world.model.results[16] == "16\n[Exit code 0.]"


@pytest.mark.parametrize(
    ("request_", "simple"),
    [("Explain calc.py", True), ("is it thread safe?", True), ("Why is it slow? Fix it.", False), ("Port it", False)],
)
def test_a_simple_question_is_told_from_work(request_, simple):
    assert is_simple_question(request_) is simple


def test_work_that_spreads_without_todos_is_told_to_plan_once(world):
    world.run([*(call("write", path=name, content="x") for name in "abcdefghi"), DONE], "--verify", "true")
    assert ["no todos" in text for text in world.model.results] == [False] * 7 + [True, False]


def test_the_step_budget_warns_ends_and_can_be_raised(world):
    ended = world.run([*echoes(6), DONE], "--max-steps", "4")
    assert (ended.code, ended.status, len(world.model.requests)) == (4, "limit", 4)
    assert "used 2 of the 4" in world.model.prompt
    assert world.go().status == "limit"
    assert world.go("resume", "--max-steps", "9").status == "answered"
    assert len(world.model.requests) == 7
