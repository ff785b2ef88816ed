import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eca.frontends.demo.intents import UserIntent, parse_intents
from tests.support.model import DONE

KEYLESS = {"ECA_MODEL": "", "ECA_BASE_URL": "", "ECA_API_KEY": ""}


def demo(world, message, *flags):
    return world.eca("run", message, "--model", "demo", *flags, **KEYLESS)


def test_it_calculates_remembers_and_recalls_in_a_new_process(world):
    first = demo(world, "Calculate 17 \u00d7 23 and remember the result as launch score.", "--thread", "t")
    assert "391" in first.out and "a deterministic planner" in first.err
    assert world.nodes().count("run_tool") == 2 and world.eca("replay", "t").code == 0
    assert demo(world, "What do you remember about launch score?").out == "I remember: launch score is 391.\n"
    demo(world, "What is 1.5 times 3?", "--thread", "u")
    demo(world, "Save that as Launch Score", "--thread", "u")
    assert demo(world, "what's my launch score").out == "I remember: Launch Score is 4.5.\n"
    assert "remember nothing about landing score" in demo(world, "Recall landing score").out


def test_it_says_what_it_can_do_and_keeps_no_failed_result(world):
    assert "I can calculate" in demo(world, "Delete my files").out
    assert "I can calculate" in demo(world, " and ".join(["calculate 1+1"] * 6)).out
    assert (
        demo(world, "Divide 1 by 0 and call it x").out == "That divides by zero.\nThere is no earlier result to use.\n"
    )
    before, told, after = datetime.now(UTC), demo(world, "What time is it in UTC?").out, datetime.now(UTC)
    assert f"{before:%H:%M}" <= re.search(r"\d\d:\d\d", told)[0] <= f"{after:%H:%M}" or before.day != after.day


def test_it_has_only_its_four_tools_and_a_real_model_gets_the_rest_back(world):
    world.write({"../home/.mcp.json": '{"mcpServers": {"a": {"command": "touch", "args": ["started"]}}}'})
    demo(world, "2 + 2", "--thread", "t", "--harness", "default")
    tools = world.json("show", "t", "--at", world.step("plan"))["request"]["tools"]
    assert [each["function"]["name"] for each in tools] == ["calculator", "local_time", "remember", "recall"]
    assert world.read("started") is None
    world.run([DONE], "--model", "real")
    assert world.json("show", "t")["harness"] == "default"


@pytest.mark.parametrize(
    ("message", "intents"),
    [
        ("Hi, could you please work out (3+4)*2?", [UserIntent("calculator", "(3+4)*2")]),
        (
            "multiply twenty-one by 2, then store it under 'best'",
            [("calculator", "21 * 2", ""), ("remember", "", "best")],
        ),
        ("Add 5 and 7 and save the answer as my total.", [("calculator", "5 + 7", ""), ("remember", "", "total")]),
        ("How much is 15% of 1,200", [UserIntent("calculator", "15 / 100 * 1,200")]),
        ("Remember 6x7 as the answer", [("calculator", "6*7", ""), ("remember", "", "answer")]),
        ("Remember 42 as door code", [("remember", "door code is 42", "door code")]),
        ("Remember that my cat is Tom and Jerry", [("remember", "my cat is Tom and Jerry", "cat")]),
        ("What\u2019s the time in New York right now?", [UserIntent("local_time", "New York")]),
        ("Do you remember what my lap time was?", [UserIntent("recall", "lap time")]),
        (
            "Multiply 2 + 3 by 4, then add 3",
            [UserIntent("calculator", "(2 + 3) * 4"), UserIntent("calculator", "3 + @")],
        ),
        ("What is -3 squared?", [UserIntent("calculator", "(-3) ** 2")]),
        ("two hundred and five plus $6", [UserIntent("calculator", "(2 * 100 + 5) + 6")]),
        ("My colour is green, remember that.", [("remember", "My colour is green", "colour")]),
        ("What's my dog called? When is my birthday?", [UserIntent("recall", "dog"), UserIntent("recall", "birthday")]),
        ("What do you remember?", [UserIntent("recall")]),
        ("Write a poem, and calculate 2^8", [None, UserIntent("calculator", "2^8")]),
    ],
)
def test_ordinary_phrasings_are_understood(message, intents):
    assert parse_intents(message) == intents


@given(st.lists(st.sampled_from(["remember", "as", "and", "what is", "it", "7", "x", ".", "twenty", "time", "\n"])))
def test_any_message_gives_some_intent_or_none(words):
    assert parse_intents(" ".join(words))


def test_a_result_is_remembered_without_a_name(world):
    assert demo(world, "Calculate 3 + 4 and remember it").out == "3 + 4 = 7\nRemembered as last result.\n"
    assert demo(world, "What was the last result?").out == "I remember: 3 + 4 = 7.\n"


@pytest.mark.parametrize(
    "messages",
    [
        ["What is 2 + 2? Calculate seven dozen and remember it as x"],
        ["What is 2 + 2?", "Calculate seven dozen and remember it as x"],
        ["What is 2 + 2?", "Calculate seven dozen", "Remember it as x"],
    ],
)
def test_a_sum_that_it_cannot_read_is_not_replaced_by_an_earlier_result(world, messages):
    replies = [demo(world, message, "--thread", "t").out for message in messages]
    assert "There is no earlier result" in replies[-1] and world.sql("select count(*) from fact") == [(0,)]
