"""Cancelling, exiting, loading, and several sessions in one process."""

import signal
import threading

import pytest

from tests.frontends.acp.editor import text_in
from tests.support.model import DONE, Raw, bash, delta, say
from tests.support.world import eventually, is_running

SLOW = "echo $$ >> ../pids; echo started; until [ -e ../go ]; do sleep 0.05; done; echo ended"


def start_slow_command(world, connect):
    """Returns when the editor shows the running command's output."""
    world.model.play(bash(SLOW), DONE)
    editor = connect("--yes")
    editor.new()
    prompt = editor.start("Run it.")
    editor.wait(lambda: "started" in text_in(editor.calls.get(f"bash {SLOW}", {})))
    return editor, prompt


def test_cancel_stops_a_command_and_a_prompt_right_after_it_redirects_the_task(world, connect):
    editor, prompt = start_slow_command(world, connect)
    assert "still working" in editor.prompt("Run it.")
    editor.cancel()
    following = editor.start("Do something else.")
    assert (editor.end(prompt), editor.end(following)) == ("cancelled", "end_turn")
    assert not is_running(world.read("../pids"))
    assert "Do something else." in world.model.prompt and editor.text("user_message") == ""
    assert editor.calls[f"bash {SLOW}"]["status"] == "failed"


def test_cancel_ends_a_model_request_while_another_session_works(world, editor):
    may_end = threading.Event()
    world.model.play(Raw([delta(content="Half")], then=lambda: may_end.wait(120)), say("Other."))
    first, prompt = editor.session, editor.start("Think.")
    editor.wait(editor.text)
    editor.new()
    assert editor.prompt("Answer.") == "end_turn" and editor.text() == "Other."
    editor.session = first
    editor.cancel()
    assert editor.end(prompt) == "cancelled" and editor.text() == "Half"
    assert world.json("show", first)["status"] == "interrupted"
    may_end.set()


@pytest.mark.parametrize("code", [0, 128 + signal.SIGINT], ids=["closed stdin", "Ctrl-C"])
def test_an_exit_stops_the_command(world, connect, code):
    editor, _ = start_slow_command(world, connect)
    editor.process.send_signal(signal.SIGINT) if code else editor.input.close()
    assert editor.process.wait(60) == code
    assert not is_running(world.read("../pids"))
    assert world.json("show", editor.session)["status"] == "interrupted"


def test_after_a_kill_the_same_prompt_collects_the_command(world, connect):
    killed, _ = start_slow_command(world, connect)
    killed.kill()
    editor = connect()
    editor.load(killed.session)
    assert editor.text("user_message") == "Run it." and "interrupted" in editor.text()
    world.write({"../go": ""})
    assert editor.prompt("Run it.") == "end_turn"
    shown = editor.calls[f"bash {SLOW}"]
    assert shown["status"] == "completed" and "ended" in text_in(shown)
    assert len(world.read("../pids").split()) == 1 and world.model.prompt.count("Run it.") == 1


def test_after_a_kill_a_pending_approval_is_asked_again(world, editor, connect):
    world.model.play(bash("echo ran >> log"), DONE)
    editor.start("Run it.")
    before = editor.permission()
    editor.kill()
    again = connect()
    again.load(editor.session)
    assert "waits for your approval" in again.text()
    prompt = again.start("And be brief.")
    assert again.choose("allow_once")["toolCall"] == before["toolCall"]
    assert again.end(prompt) == "end_turn"
    assert world.read("log") == "ran\n" and "And be brief." in world.model.prompt


def test_an_empty_session_and_its_mode_survive_a_kill(world, editor, connect):
    editor.set_mode("chat")
    editor.kill()
    again = connect("--model", "other")
    assert again.load(editor.session)["modes"]["currentModeId"] == "chat"
    assert again.prompt("Hello.") == "end_turn"
    shown = world.json("show", editor.session)
    assert (shown["mode"], shown["model"], shown["workspace"]) == ("chat", "other", str(world.work))
    assert not list((world.home / "reserved").iterdir())


def test_a_thread_that_runs_in_a_terminal_is_followed_steered_and_cancelled(world, connect):
    run = world.launch([bash(SLOW), DONE], "--yes")
    eventually(lambda: world.read("../pids"))
    editor = connect()
    editor.load("t")
    assert "Another eca process" in editor.text() and editor.calls[f"bash {SLOW}"]["status"] == "in_progress"
    prompt = editor.start("Be brief.")
    eventually(lambda: world.json("show", "t")["queued"] == "Be brief.")
    editor.cancel()
    assert editor.end(prompt) == "cancelled"
    assert run.wait().status == "interrupted"
