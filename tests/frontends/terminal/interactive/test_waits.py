import signal

import pytest

from tests.support.model import DONE, bash, say
from tests.support.terminal import ENTER, ESC

HOLD = "touch a; until [ -e ../go ]; do sleep 0.05; done"


def test_a_number_means_the_same_with_and_without_always(world, prompt):
    world.model.play(bash("mkdir a"), bash("echo $(date) > b"), DONE)
    terminal = prompt("Do the work").see("2. No").see("3. Always").say("2").see("to give no reason").type(ENTER)
    terminal.see("> b`?").see("2. No")
    assert "3. Always" not in terminal.text
    terminal.say("3").see("No rule can cover").say("2").see("to give no reason").type(ENTER).see("Done.")
    assert not list(world.work.iterdir()) and terminal.raw.count("\a") == 2


@pytest.mark.parametrize(("setting", "rings"), [("0", 1), ("off", 0)])
def test_the_bell_rings_at_the_end_of_a_long_task(world, prompt, setting, rings):
    terminal = prompt("Do the work", ECA_BELL=setting).see("Done.").idle()
    assert terminal.leave() == 0 and terminal.raw.count("\a") == rings


def test_a_wait_that_is_settled_elsewhere_is_followed_to_its_result(world, prompt):
    world.run([bash(HOLD), say("Next step.") + bash("touch b"), DONE], "--verify=true")
    terminal = prompt("open", "t").see("1. Yes").type("y").see("> y")
    other = world.start("approve", "t")
    terminal.see("settled elsewhere").see("Running in another process")
    assert "1. Yes" not in terminal.text and "> y" not in terminal.text
    (world.root / "go").touch()
    terminal.see("Next step.").see("Run `touch b`?").see("1. Yes").type(ENTER).type(ESC).see("still waiting")
    assert other.wait().code == 3 and world.read("b") is None
    world.go("approve")
    terminal.see("settled elsewhere", times=2).see("Done.").see("check passed").see("verified · changed a, b")


def test_an_answer_cannot_settle_a_later_call_than_the_one_shown(world, prompt):
    world.run([bash("touch a"), bash("touch b"), DONE])
    terminal = prompt("open", "t").see("Run `touch a`?").see("1. Yes")
    terminal.process.send_signal(signal.SIGSTOP)
    world.go("approve")
    terminal.type(ENTER).process.send_signal(signal.SIGCONT)
    terminal.see("no answer from here was used").see("Run `touch b`?")
    assert world.read("b") is None
