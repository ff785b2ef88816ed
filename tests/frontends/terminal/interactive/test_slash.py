from contextlib import closing

from eca.checkpoints.store import Store
from eca.core.home import Home
from tests.support.model import DONE, call, say
from tests.support.terminal import DOWN, ENTER

WRITE = call("todo_add", content="Write it") + call("write", path="a.txt", content="one\n")


def test_commands_show_the_thread(world, prompt):
    world.run([WRITE + call("todo_update", id=1, status="completed"), DONE], "--verify", "true")
    terminal = prompt("open", "t", columns=160).see("Thread t · verified")
    for command, shown in {
        "/help": "Shift+Tab  ",
        "/threads": "t  verified",
        "/history": "Accepted as verified",
        "/diff": "+one",
        "/graph": "waits for a person",
        "/todos": "● 1. Write it",
        "/cost": "in 2 requests",
        "/memory add Tabs are wanted": "m1 Tabs are wanted",
        "/memory tabs": "In thread t",
        "/mode plan": "Plan mode:",
        "/model other": "Using other at",
    }.items():
        terminal.say(command).see(shown).idle()
    terminal.say("Next").until(lambda: len(world.model.requests) == 3).idle()
    assert world.model.requests[-1]["model"] == "other" and "Mode: Plan" in world.model.prompt
    assert terminal.leave("/exit\r") == 0


def test_commands_move_between_steps_and_threads(world, prompt):
    world.run([WRITE + call("todo_update", id=1, status="skipped"), DONE], "--verify", "true")
    last = world.step("finish")
    terminal = prompt("open", "t", columns=160).see("verified").say("/rewind 1").see("Removed a.txt")
    assert world.read("a.txt") is None
    terminal.say(f"/fork {last}").see("Now on")
    fork = world.json("threads")[-1]
    assert fork["parent"] == "t" and world.read(f"{fork['workspace']}/a.txt") == "one\n"
    terminal.say("/new").see("Started a new thread").say("Fresh").see("Done.", times=2).idle()
    assert "Do the work" not in world.model.prompt
    terminal.say(f"/resume {fork['id']}").see(f"Thread {fork['id']} · verified")


def test_resume_doubles_the_budgets_that_the_thread_has(world, prompt):
    assert world.run([call("todo_list"), DONE], "--max-tokens", "100").status == "limit"
    spent = world.json("show", "t")["usage"]["input_tokens"]
    world.model.play(DONE)
    prompt("open", "t").see("limit").say("/resume").see("2. No").type(ENTER).see("Done.").idle()
    with closing(Store(Home(world.home))) as store:
        options = store.options(store.steps.head("t").state)
    assert options.max_steps == 400 and options.max_tokens > 2 * spent


def test_options_that_are_numbers_are_shown_without_positions(world, prompt):
    world.run([call("ask_selection", question="How many?", options=["3", "5", "7"]), DONE])
    terminal = prompt("open", "t").see("or type an answer")
    assert "2. 5" not in terminal.text
    terminal.say("2").see("Done.")
    assert world.model.results == ["The user answered: 2"]


def test_compact_puts_a_summary_in_the_place_of_the_turns(world, prompt):
    world.run([say("A long answer about zebras. " * 400)])
    world.model.play(say("Animals were discussed."), DONE)
    prompt("open", "t").see("zebras").say("/compact").see("Compacted about").idle().say("Go on").see("Done.")
    sent = world.model.requests[-1]["messages"]
    assert "Animals were discussed." in world.model.prompt and [each["role"] for each in sent] == ["system", "user"]
    assert world.eca("replay", "t").code == 0


def test_an_agent_is_drafted_revised_used_and_deleted(world, prompt):
    drafts = [call("agent_create", agent={"name": "poet", "role": role}) for role in ("Rhymes", "Writes haiku")]
    world.model.play(*drafts, DONE)
    terminal = prompt().say("/agent create a poet").see("Role: Rhymes").see("2. Discard").say("no rhymes")
    terminal.see("Role: Writes haiku").see("2. Discard").type(ENTER).see("Saved poet")
    assert "no rhymes" in world.model.prompt
    terminal.say("/agent use Poet").until(lambda: "poet" in terminal.toolbar).say("Hi").see("Done.").idle()
    assert "Role: Writes haiku" in world.model.prompt
    terminal.say("/agent delete poet").see("› 2. No").type(DOWN + ENTER).see("Deleted")
    terminal.until(lambda: terminal.toolbar and "poet" not in terminal.toolbar)
