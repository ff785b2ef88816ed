import re
import signal

import pytest

from tests.support.model import DONE, Raw, bash, call, delta, say, submit
from tests.support.terminal import CTRL_C, DOWN, ENTER, ESC, SHIFT_TAB, TAB, UP
from tests.support.world import BUGGY, CHECK, KEY, eventually, is_running

FIX = call("edit", path="calc.py", old_string="x + 2", new_string="x * 2")
HOLD = bash("echo $$ > ../pid; echo holding; until [ -e ../go ]; do sleep 0.05; done")


def held(world, terminal):
    terminal.say("Work").see("│ holding")
    return terminal


def test_a_task_is_approved_verified_and_undone(world, prompt):
    world.write(BUGGY)
    todo, done = call("todo_add", content="Mend double"), call("todo_update", id=1, status="completed")
    world.model.play(todo + FIX + done, submit(summary="It **added**.", command_to_verify=CHECK))
    terminal = prompt(fresh=True).say("Fix it").see(f"Run `{CHECK}` as the check?").see("1. Yes")
    assert "+    return x * 2" in terminal.text and "It is not known to be read-only" in terminal.text
    terminal.type(ENTER).see("verified · changed calc.py").idle()
    assert "It added." in terminal.text and "● 1. Mend double" in terminal.text
    assert "Code · scripted" in terminal.toolbar and "context" in terminal.toolbar

    terminal.say("/undo").see("Restored calc.py").see("> Fix it", times=2)
    assert world.read("calc.py") == BUGGY["calc.py"]
    resume, rewind = re.search(r"To undo this: (.+), then (.+)", terminal.text).groups()
    terminal.type(CTRL_C).say(resume).see("/resume runs it").say(rewind).see("Rewound to step")
    assert "x * 2" in world.read("calc.py") and len(world.model.requests) == 2 and terminal.leave() == 0


def test_undo_takes_back_only_the_last_task_and_asks_before_replacing_an_edit(world, prompt):
    world.model.play(call("write", path="a", content="1"), DONE, call("write", path="b", content="2"), DONE)
    terminal = prompt("--verify", "true").say("One").see("changed a").idle().say("Two").see("changed b").idle()
    world.write({"b": "mine"})
    terminal.say("/undo").see("You have edited b").see("› 2. No").say("1").see("Removed b")
    assert (world.read("a"), world.read("b")) == ("1", None)
    terminal.see("> Two", times=2).type(CTRL_C).say("Three").see("Done.", times=3)
    assert "One" in world.model.prompt and "Two" not in world.model.prompt


def test_approvals_take_always_and_no_with_a_reason(world, prompt):
    world.model.play(bash("mkdir a"), bash("mkdir b"), bash("touch c"), bash("touch d"), DONE)
    terminal = prompt().say("Work").see("3. Always allow `mkdir`").type(UP + ENTER)
    terminal.see("Run `touch c`?").see("1. Yes").type(DOWN + ENTER).see("to give no reason").say("not c")
    terminal.see("Run `touch d`?").see("1. Yes").say("yes, but later").see("Done.")
    assert sorted(path.name for path in world.work.iterdir()) == ["a", "b"]
    assert "not c" in world.model.results[2] and "yes, but later" in world.model.results[3]


def test_a_choice_takes_the_arrow_keys(world, prompt):
    world.model.play(call("ask_selection", question="Colour?", options=["red", "blue"]), DONE)
    prompt().say("Work").see("2. blue").type(DOWN + ENTER).see("Done.")
    assert world.model.results == ["The user answered: blue"]


def test_shift_tab_cycles_the_modes_and_holds_for_a_task_under_way(world, prompt):
    world.model.play(HOLD, call("write", path="a", content=""), DONE)
    terminal = prompt("--yes")
    for mode in ("Chat", "Plan", "Code"):
        terminal.type(SHIFT_TAB).until(lambda mode=mode: terminal.toolbar.startswith(f" {mode}"))
    held(world, terminal).type(SHIFT_TAB).until(lambda: terminal.toolbar.startswith(" Chat"))
    (world.root / "go").touch()
    terminal.see("Done.")
    assert world.read("a") is None and "Chat mode allows no changes" in world.model.results[1]


def test_what_is_typed_during_a_run_reaches_the_next_request(world, prompt):
    world.model.play(HOLD, DONE)
    terminal = held(world, prompt("--yes")).say("Use tabs").see("queued: Use tabs").say("/hlep")
    (world.root / "go").touch()
    terminal.see("Did you mean `help`?").see("Done.")
    assert len(world.model.requests) == 2 and "Use tabs" in world.model.prompt


def test_a_message_after_a_command_waits_for_that_command(world, prompt):
    world.model.play(HOLD, DONE)
    terminal = held(world, prompt("--yes", columns=160)).say("/new").say("Second").see("when this step ends")
    (world.root / "go").touch()
    terminal.see("Its task is stopped").see("Done.")
    assert [each["title"] for each in world.json("threads")] == ["Work", "Second"]


def test_a_queued_message_survives_a_kill_and_the_thread_is_offered(world, prompt):
    world.model.play(HOLD, DONE)
    first = held(world, prompt("--yes")).say("Use tabs").see("queued: Use tabs")
    first.process.send_signal(signal.SIGKILL)
    first.process.wait()
    (world.root / "go").touch()
    prompt().see('was interrupted: "Work"').see("1. Continue it").type(ENTER).see("Done.")
    assert world.model.prompt.count("Use tabs") == 1 and "Exit code 0" in world.model.results[0]


@pytest.mark.parametrize("key", [ESC, CTRL_C])
def test_an_interrupt_stops_the_command_and_keeps_the_thread(world, prompt, key):
    world.model.play(HOLD + bash("touch later"), DONE)
    terminal = held(world, prompt("--yes")).type(key).see("interrupted").idle()
    eventually(lambda: not is_running(world.read("../pid")))
    terminal.say("Leave that").see("Done.")
    assert "The user interrupted" in world.model.results[0] and "Leave that" in world.model.prompt
    assert world.read("later") is None and len(world.json("threads")) == 1


def test_a_waiting_thread_is_offered_and_asks_again(world, prompt):
    world.run([bash("touch a"), DONE])
    terminal = prompt().see("Thread t waits for you").see("1. Continue it").type(ENTER)
    terminal.see("Run `touch a`?").see("1. Yes").type(ENTER).see("unverified")
    assert world.read("a") == "" and terminal.leave() == 0 and "eca open t" in terminal.text


def test_lines_are_broken_pasted_completed_and_recalled(world, prompt):
    world.write({"src/parser.py": ""})
    terminal = prompt().idle().type("one\\" + ENTER + "\x1b[200~two\nthree\x1b[201~ @pars").see("@src/parser.py")
    terminal.type(TAB + ENTER).until(lambda: "three @src/parser.py" in terminal.text).type(ENTER).see("Done.")
    assert "one\ntwo\nthree @src/parser.py" in world.model.prompt
    terminal.idle().say(f"My key is {KEY}").see("Done.", times=2).idle().leave()
    prompt().see("eca 0.").see("scripted").type(UP).see("> My key is [the model's key]")


def test_text_stays_text_in_a_narrow_window_with_no_colour(world, prompt):
    text = "[red]宽字符" * 8 + " \x1b]0;title\x07 <b>tag</b> &#x1b;[2J [link](http://x.test)"
    thought = Raw([delta(reasoning_content="Hm \x1b[2J well"), delta(content=text), delta("stop")])
    world.model.play(bash(r"printf '\033]0;title\007'"), thought)
    terminal = prompt("--yes", columns=40, NO_COLOR="1").say("Work").see("x.test").idle()
    assert "Thought for" in terminal.text and "Hm" not in terminal.text
    terminal.say("/reasoning").see(r"Hm \x1b[2J well")
    assert "".join(terminal.text.split()).count("[red]宽字符") == 8 and "<b>tag</b>" in terminal.text
    assert not any(escape in terminal.raw for escape in ("\x1b]", "\x1b[2J", "\x1b[3" + "1m", "\x1b[36m", "?1049h"))


def test_with_no_model_it_walks_through_choosing_one(world, prompt):
    world.model.play(call("todo_list"), say("Hello."))
    unset = {"ECA_MODEL": "", "ECA_BASE_URL": "", "ECA_API_KEY": ""}
    terminal = prompt(**unset).see("1. OpenAI").type(UP + ENTER).see("such as http").say("nonsense")
    terminal.see("give a whole URL").see("such as http://localhost:8000").say(world.model.url)
    terminal.see("if no key is needed").say(KEY).see("2. small").type(DOWN + ENTER).see("1. Yes").type(ENTER)
    terminal.see("Ready.").say("Hi").see("Hello.").idle().leave()
    assert KEY not in terminal.raw and (world.home / "config.toml").stat().st_mode & 0o077 == 0
    assert world.eca("run", "Again", **unset).out == "Hello.\n"
    assert (world.model.requests[-1]["model"], world.model.headers[-1]["authorization"]) == ("small", f"Bearer {KEY}")


def test_without_a_terminal_it_names_the_command_to_use(world):
    ended = world.eca()
    assert ended.code == 2 and 'eca run "TASK"' in ended.err


def test_the_children_of_a_batch_ask_in_turn_at_the_prompt(world, prompt):
    world.write({"~a.txt": "a\nb\n"})  # no user has this name, so it is a file's
    world.model.play_by_task({f"Make {name}": [bash(f"touch {name}"), DONE] for name in "ab"})
    terminal = prompt("--jobs=1", "--verify=ls").say("/each ~a.txt Make {{item}}").see("Run `touch a`?").see("1. Yes")
    terminal.type(ENTER).see("Run `touch b`?").until(lambda: "1. Yes" in terminal.text.partition("touch b")[2])
    terminal.type(ENTER).see("verified · changed a, b").idle()
