import pytest

from eca.config.settings import Settings
from eca.frontends.terminal.interactive.shell import _without_key
from tests.support.model import DONE, bash, call
from tests.support.terminal import CTRL_C, ESC
from tests.support.world import KEY, eventually, is_running


def test_output_goes_with_the_next_message_only_and_without_the_key(world, prompt):
    (world.outside / "key").write_text(KEY)
    world.model.play(call("write", path="theirs", content=""), DONE)
    terminal = prompt("--verify=true", SHELL="/bin/bash")
    terminal.say("!cat ../outside/key; echo ${BASH_VERSION:+bash}$ECA_API_KEY; seq 50000; exit 3").see("Exit code 3")
    assert not world.model.requests
    terminal.say("Explain").see("changed theirs").idle()
    sent = world.model.prompt
    assert "[the model's key]bash\n1\n2\n" in sent and "\n50000\nExit code 3" in sent and "\n25000\n" not in sent
    terminal.say("More").see("Done.", times=2).idle().leave()
    assert world.model.prompt.count("$ cat") == 1 and world.json("threads")[0]["title"] == "Explain"
    assert KEY not in terminal.raw
    assert not any(KEY.encode() in path.read_bytes() for path in world.home.rglob("*") if path.is_file())


def test_a_command_at_an_approval_is_no_answer_and_its_changes_are_the_users(world, prompt):
    world.run([bash("touch a"), bash("touch b"), DONE], "--verify=true")
    terminal = prompt("open", "t").see("1. Yes").say("!touch mine").see("Run `touch a`?", times=2).see("1. Yes")
    terminal.say("y").see("Run `touch b`?").see("1. Yes").say("not b").see("verified · changed a\n").idle()
    assert "not b" in world.model.results[1] and "$ touch mine" in world.model.results[1]
    terminal.say("/undo").see("Removed a.")
    assert world.read("mine") == ""


@pytest.mark.parametrize("key", [ESC, CTRL_C])
def test_a_command_needs_no_model_shows_its_output_live_and_can_be_stopped(world, prompt, key):
    terminal = prompt("!sleep 600 & echo $! > pid; echo started; wait", ECA_MODEL="").see("│ started")
    terminal.type(key).see("Stopped by the user").idle()
    eventually(lambda: not is_running(world.read("pid")))


def test_a_key_that_arrives_in_two_pieces_is_redacted():
    pieces = iter([f"a {KEY[:9]}", f"{KEY[9:]} b {KEY[:3]}"])
    assert "".join(_without_key(pieces, Settings(api_key=KEY))) == f"a [the model's key] b {KEY[:3]}"
