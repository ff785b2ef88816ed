from tests.support.model import DONE, bash, call, say
from tests.support.terminal import ESC

UNFINISHED = [call("todo_add", content="Old plan") + call("write", path="kept", content="1"), bash("touch never")]


def test_abandon_drops_the_task_and_its_todos_and_starts_the_next(world, prompt):
    world.run(UNFINISHED)
    world.model.play(say("Fresh start."))
    terminal = prompt("open", "t").see("1. Yes").say("/abandon Do this instead").see("Fresh start.").idle()
    shown = world.json("show", "t")
    assert shown["task"] == "Do this instead" and [todo["status"] for todo in shown["todos"]] == ["skipped"]
    assert (world.read("kept"), world.read("never")) == ("1", None)
    terminal.say("/abandon").see("no unfinished task")


def test_the_offer_to_continue_can_abandon_the_task(world, prompt):
    world.run(UNFINISHED)
    world.model.play(say("Fresh start."))
    terminal = prompt().see("3. Abandon").say("3").see('Abandoned "Do the work."').idle()
    assert "Old plan" not in terminal.text
    terminal.say("Next").see("Fresh start.").idle()
    shown = world.json("show", "t")
    assert (shown["task"], shown["todos"][0]["status"], world.read("never")) == ("Next", "skipped", None)


def test_this_projects_threads_are_listed_first(world, prompt):
    for thread, folder in {"older": world.outside, "mine": world.work, "newer": world.outside}.items():
        world.run([DONE], thread=thread, folder=folder)
    terminal = prompt(columns=200).say("/threads").see("older  answered")
    assert terminal.text.index("mine") < terminal.text.index("Other projects") < terminal.text.index("newer")
    terminal.say("/resume").see("1. mine").see("2. newer").see("3. older").type(ESC)
