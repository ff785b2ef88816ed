"""Approvals, questions and modes."""

import signal
import threading

from tests.frontends.acp.editor import text_in
from tests.support.model import DONE, bash, call, say, submit

PHASES = [{"title": "One", "todos": ["first"]}, {"title": "Two", "todos": ["second"]}]


def kinds(request):
    return [each["kind"] for each in request["options"]]


def test_a_call_is_rejected_allowed_once_or_allowed_always(world, editor):
    world.model.play(bash("touch no"), bash("touch once"), bash("touch always"), bash("touch always"), DONE)
    prompt = editor.start("Touch them.")
    asked = editor.choose("reject_once")
    assert kinds(asked) == ["allow_once", "allow_always", "reject_once"]
    assert asked["toolCall"]["toolCallId"] == editor.calls["bash touch no"]["toolCallId"]
    editor.choose("allow_once")
    editor.choose("allow_always")
    assert editor.end(prompt) == "end_turn"
    assert sorted(path.name for path in world.work.iterdir()) == ["always", "once"]
    assert len(editor.sent("session/request_permission")) == 3
    assert editor.calls["bash touch no"]["status"] == "failed"
    assert "**unverified**" in editor.text() and "Warning: " in editor.text()


def test_a_cancelled_or_invalid_answer_approves_nothing_and_the_next_prompt_asks_again(world, editor):
    world.model.play(bash("touch made"), DONE)
    prompt = editor.start("Touch it.")
    editor.write(id=editor.permission()["id"], result={"outcome": {"outcome": "cancelled"}})
    assert editor.end(prompt) == "cancelled"
    prompt = editor.start("/resume")
    editor.choose("anything")
    assert "not offered" in editor.end(prompt)
    prompt = editor.start("Leave it alone.")
    editor.choose("reject_once")
    assert editor.end(prompt) == "end_turn"
    assert world.read("made") is None and "Leave it alone." in world.model.results[0]


def test_an_approval_from_the_terminal_is_noticed_and_followed(world, editor):
    world.model.play(bash("echo one >> log"), bash("echo two >> log"), say("Both ran."), DONE)
    prompt = editor.start("Run them.")
    first = editor.permission()
    assert world.go("approve", thread=editor.session).status == "waiting"
    second = editor.permission()
    assert "echo two" in second["toolCall"]["title"]
    assert [each["params"]["requestId"] for each in editor.sent("$/cancel_request")] == [first["id"]]
    assert editor.calls["bash echo one >> log"]["content"][0]["newText"] == "one\n"
    world.go("approve", thread=editor.session)
    assert editor.end(prompt) == "end_turn"
    assert world.read("log") == "one\ntwo\n" and "elsewhere.\n\nBoth ran.\n\nDone.\n\n**unverified**" in editor.text()


def test_a_late_answer_does_not_approve_the_next_call(world, editor):
    world.model.play(bash("touch first"), bash("touch second"), DONE)
    prompt = editor.start("Touch them.")
    first = editor.permission()
    editor.process.send_signal(signal.SIGSTOP)
    try:
        world.go("reject", thread=editor.session)
        editor.choose("allow_once", first)
    finally:
        editor.process.send_signal(signal.SIGCONT)
    assert "touch second" in editor.choose("reject_once")["toolCall"]["title"]
    assert editor.end(prompt) == "end_turn"
    assert not list(world.work.iterdir())


def test_a_question_ends_the_turn_and_is_answered_by_a_prompt_or_elsewhere(world, editor):
    choice = call("ask_selection", question="Which colour?", options=["red", "blue"])
    world.model.play(choice, call("ask_user", question="Why?"), say("Thanks."))
    assert editor.prompt("Paint it.") == "end_turn"
    assert editor.text() == "Which colour?\n\n1. red\n2. blue\n\n"
    editor.prompt("2")
    assert "blue" in world.model.results[0] and editor.text().endswith("Why?\n\n")
    world.go("answer", "Because.", thread=editor.session)
    editor.wait(lambda: "Thanks." in editor.text())


def test_phases_and_todos_are_a_plan(world, editor):
    world.model.play(call("propose_plan", phases=PHASES), call("todo_update", id=1, status="completed"), submit(), DONE)
    editor.set_mode("plan")
    prompt = editor.start("Plan it.")
    asked = editor.choose("allow_once")
    assert kinds(asked) == ["allow_once", "reject_once"] and "- first" in text_in(asked["toolCall"])
    assert '"Two"' in editor.choose("reject_once")["toolCall"]["title"]
    assert editor.end(prompt) == "end_turn"
    assert editor.plans == [
        [("Phase: One", "pending"), ("Phase: Two", "pending")],
        [("first", "pending"), ("Phase: Two", "pending")],
        [("first", "completed"), ("Phase: Two", "pending")],
        [("first", "completed")],
    ]
    assert world.json("show", editor.session)["mode"] == "plan"


def test_a_change_of_mode_applies_to_the_running_task(world, editor):
    has_switched = threading.Event()
    world.model.play(lambda request: has_switched.wait(60) and call("write", path="new", content="x"), DONE)
    prompt = editor.start("Write it.")
    editor.wait(lambda: world.model.requests)
    editor.set_mode("chat")
    has_switched.set()
    assert editor.end(prompt) == "end_turn"
    assert world.read("new") is None and editor.calls["write new"]["status"] == "failed"


def test_a_workflow_shows_its_stages_and_asks_at_its_gate(world, connect):
    stages = (
        {"id": "draft", "task": "{{task}}"},
        {"id": "gate", "approve": "Ship it?"},
        {"id": "ship", "run": "echo sent"},
    )
    world.model.play(call("write", path="new", content="text\n"), DONE)
    editor = connect(world.workflow(*stages))
    editor.new()
    prompt = editor.start("Write it.")
    asked = editor.choose("allow_once")
    assert asked["toolCall"]["title"] == "Ship it?" and "+text" in text_in(asked["toolCall"])
    assert editor.end(prompt) == "end_turn"
    assert editor.plans[-1] == [("draft", "completed"), ("gate", "completed"), ("ship", "completed")]
    assert editor.calls["write new"]["content"][0]["newText"] == "text\n"
    assert "sent" in text_in(editor.calls["stage echo sent"])
    editor.messages.clear()
    editor.load(editor.session)
    assert editor.calls["stage draft"]["content"][0]["newText"] == "text\n" and "Stage gate passed." in editor.text()
