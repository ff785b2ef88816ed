"""Modes, phases, approvals and questions."""

import pytest

from tests.support.model import DONE, bash, call, submit

WRITE = call("write", path="a", content="a")


def plan(*titles):
    return call("propose_plan", phases=[{"title": title, "todos": [f"do {title}"]} for title in titles])


def phase(number, name):
    return call("write", path=name, content=name) + call("todo_update", id=number, status="completed") + submit()


@pytest.mark.parametrize("mode", ["chat", "plan"])
def test_a_mode_refuses_changes_even_with_yes_but_lets_reads_run(world, mode):
    world.write({"b": "words\n"})
    script = [WRITE + bash("cat > c <<EOF\nx\nEOF") + bash("cat b"), DONE]
    assert world.run(script, "--mode", mode, "--yes").status == "answered"
    assert [path.name for path in world.work.iterdir()] == ["b"]
    assert [text.split()[0] for text in world.model.results] == ["Not", "Not", "words"]


def test_a_plan_cannot_lift_chat_mode(world):
    assert world.run([plan("One"), WRITE, DONE], "--mode", "chat", "--yes").status == "answered"


def test_each_phase_is_confirmed_carried_out_and_checked_in_turn(world):
    check = "ls >> ../seen"
    first = world.run([plan("One", "Two"), phase(1, "a"), phase(2, "b")], "--mode", "plan", "--verify", check)
    assert (first.code, first.result["waiting"]["kind"]) == (3, "phase") and "eca approve t" in first.err
    assert "Two" in world.go("approve").result["waiting"]["prompt"]
    assert world.go("approve").result["changed_files"] == ["a", "b"]
    assert world.read("../seen") == "a\na\nb\n"


def test_rejecting_a_phase_drops_the_rest_and_closes_plan_mode_again(world):
    script = [plan("One", "Two", "Three"), phase(1, "a"), call("write", path="b", content="b"), DONE]
    world.run(script, "--mode", "plan", "--verify", "true")
    world.go("approve")
    assert world.go("reject", "--reason", "that is enough").status == "verified"
    assert "that is enough" in world.model.prompt and world.read("b") is None


def test_yes_approves_phases_but_answers_no_question(world):
    script = [plan("One"), call("ask_selection", question="Which?", options=["red", "blue"]), phase(1, "a")]
    waiting = world.run(script, "--mode", "plan", "--yes", "--verify", "true").result["waiting"]
    assert (waiting["kind"], waiting["options"]) == ("question", ["red", "blue"])
    assert world.go("answer", "2").status == "verified"
    assert world.model.results[1] == "The user answered: blue"


def test_each_decision_reaches_its_own_call(world):
    world.run([bash("echo a >> ../log") + bash("echo b >> ../log") + bash("echo c >> ../log"), DONE])
    statuses = [world.go(*words).status for words in (["approve"], ["reject", "--reason", "not b"], ["approve"])]
    assert statuses == ["waiting", "waiting", "answered"]
    assert world.read("../log") == "a\nc\n" and "not b" in world.model.results[1]


def test_yes_given_later_approves_what_waits_but_does_not_overrule_a_rejection(world):
    world.run([bash("touch ../a") + bash("touch ../b"), DONE])
    assert world.go("reject", "--yes").status == "answered"
    world.run([bash("touch ../c"), DONE], thread="u")
    assert world.go("resume", "--yes", thread="u").status == "answered"
    assert [world.read(f"../{name}") for name in "abc"] == [None, "", ""]


def test_a_mode_given_while_a_call_waits_applies_to_that_call(world):
    world.run([bash("touch a"), DONE])
    assert world.go("resume", "--mode", "chat", "--yes").status == "answered"
    assert world.read("a") is None and "Mode: Chat" in world.model.prompt


def test_a_bad_call_gets_a_remedy_and_the_run_goes_on(world):
    world.write({"notes.txt": ""})
    calls = call("raed") + call("read") + call("read", file_path="x") + call("read", path="note.txt") + bash(" ")
    assert world.run([calls, DONE]).status == "answered"
    expected = ["Did you mean `read`?", "`path` is missing", "takes: path, offset, limit", "notes.txt?", "empty"]
    assert all(part in text for part, text in zip(expected, world.model.results, strict=True))


def test_calls_sent_with_a_rejected_plan_do_not_run(world):
    world.run([plan("One") + WRITE, call("write", path="b", content="b"), DONE], "--verify", "true")
    assert world.go("reject").result["changed_files"] == ["b"]


def test_a_call_that_has_not_begun_is_judged_again_under_new_rules(world):
    world.run([bash("touch ../a"), DONE], "--yes", ECA_FAULT="journal.before.intent:1")
    assert world.go("resume", "--no-yes").status == "waiting" and world.read("../a") is None
    assert world.go("resume", "--allow", "touch").status == "answered" and world.read("../a") == ""
    assert world.eca("replay", "t").code == 0


def test_an_approval_does_not_lift_a_mode_given_with_it(world):
    world.run([bash("touch a"), DONE])
    assert world.go("approve", "--mode", "chat").status == "answered" and world.read("a") is None


def test_a_loop_of_links_is_a_result_like_any_other(world):
    world.sh("ln -s loop loop")
    assert world.run([call("read", path="loop") + bash("cat loop"), DONE], "--yes").status == "answered"
