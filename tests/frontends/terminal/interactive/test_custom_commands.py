import pytest

from tests.support.model import DONE, bash, call
from tests.support.terminal import CTRL_C

TRIAGE = "---\ndescription: Sort out a bug\nargument-hint: NUMBER\n---\nLook into bug $ARGUMENTS."


@pytest.fixture(autouse=True)
def commands(world):
    world.write({"../home/commands/bug-triage.md": TRIAGE, "../home/commands/todos.md": "Not the built-in one"})


def test_a_custom_command_is_listed_sent_and_put_back_by_undo(world, prompt):
    terminal = prompt(columns=120).see("scripted").type("/bug").see("NUMBER  Sort out a bug").type(CTRL_C)
    terminal.say("/help").see("/bug-triage NUMBER").see("/init").say("/todos").see("There are no todos")
    terminal.say("/usr/bin is full").see("Done.").idle().say("!echo extra").see("Exit code 0")
    terminal.say("/bug-triage 47").see("Done.", times=2).idle()
    assert "/usr/bin is full" in world.model.prompt and "Look into bug 47." in world.model.prompt
    terminal.say("/undo").see('Undid "/bug-triage 47"').see("> /bug-triage 47", times=2)
    assert "Not the built-in one" not in terminal.text


def test_a_custom_command_is_neither_a_message_nor_an_answer(world, prompt):
    hold = bash("echo holding; until [ -e ../go ]; do sleep 0.05; done")
    world.model.play(hold, call("ask_user", question="Which one?"), DONE)
    terminal = (
        prompt("--yes", "Do the work", columns=160).see("│ holding").say("/bug-triage 1").see("when this step ends")
    )
    (world.root / "go").touch()
    terminal.see("it was not sent").see("Type an answer").see("> /bug-triage 1", times=2).say("")
    terminal.see("it was not sent", times=2).see("Which one?", times=2).say("The first").see("Done.")
    assert "bug" not in world.model.prompt.rpartition("Do the work")[2] and "The first" in world.model.results[1]
