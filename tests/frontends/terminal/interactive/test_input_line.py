import time

from tests.support.model import DONE, bash, say
from tests.support.terminal import ENTER, UP
from tests.support.world import eventually

CTRL_E, CTRL_G, CTRL_R, CTRL_U, CTRL_X, HOME, BACKSPACE = "\x05", "\x07", "\x12", "\x15", "\x18", "\x01", "\x7f"
LOG = "\n".join(f"row {number}" for number in range(120))


def hold(name):
    return bash(f"echo holding {name}; until [ -e ../{name} ]; do sleep 0.05; done")


def paste(text):
    return f"\x1b[200~{text}\x1b[201~"


def editor(world, script):
    (world.root / "editor").write_text(script)
    return f"sh {world.root / 'editor'}"


def test_a_long_paste_is_a_marker_and_is_sent_whole(world, prompt):
    terminal = prompt(EDITOR=editor(world, 'cp "$1" "$0.seen"; echo edited >> "$1"')).see("scripted")
    terminal.type(paste(LOG) + " why?" + HOME + "See " + CTRL_E + paste(LOG.upper()))
    terminal.see("> See [Pasted 120 lines] why?[Pasted 120 lines #2]").type(BACKSPACE + CTRL_G)
    terminal.see("> See [Pasted 120 lines] why?\n  edited").type(ENTER).see("Done.").idle()
    whole = f"See {LOG} why?\nedited"
    assert world.read("../editor.seen") == f"See {LOG} why?\n" and world.model.prompt.count(whole) == 1
    terminal.type(UP).see("[Pasted 120 lines]").type(ENTER).see("Done.", times=2).idle()
    assert world.model.prompt.count(whole) == 2
    terminal.say(paste(f"!touch ran\n{LOG}")).see("Done.", times=3).idle().leave()
    assert world.read("ran") is None and "!touch ran" in world.model.prompt

    later = prompt().see("scripted").type(CTRL_R + "see row").see("search: see row").see("[119 more lines]")
    later.type(ENTER).until(lambda: "search:" not in later.text).type(ENTER).see("Done.")
    assert world.model.prompt.count(whole) == 1 and "!touch ran" not in world.model.prompt


def test_a_failing_editor_loses_no_text(world, prompt):
    terminal = prompt(VISUAL=editor(world, 'echo saved > "$1"; exit 1'), EDITOR="true").see("scripted")
    terminal.type("draft" + CTRL_G).see("The editor failed with exit code 1").see("> draft").type(UP).see("> saved")


def test_the_editor_has_the_terminal_to_itself_during_a_run(world, prompt):
    world.model.play(hold("go"), say("Finished."), DONE)
    script = 'touch ../go; echo editing; read line; echo "closing"; echo "$line" > "$1"'
    terminal = prompt("--yes", "Do the work", EDITOR=editor(world, script)).see("│ holding")
    terminal.type(CTRL_X)
    time.sleep(0.3)  # as a person does, which is longer than the limit for a key sequence
    terminal.type(CTRL_E).see("editing")
    eventually(lambda: world.json("threads")[0]["status"] != "running")
    terminal.say("From the editor").see("Finished.").see("> From the editor")
    assert terminal.raw.index("closing") < terminal.raw.index("Finished.")


def test_a_queued_message_is_withdrawn_or_delivered_and_the_user_is_told_which(world, prompt):
    world.model.play(hold("one"), hold("two"), DONE)
    terminal = prompt("--yes", "Do the work").see("│ holding one").say("Use tabs").see("queued: Use tabs")
    terminal.type(UP).see("Withdrawn").see("> Use tabs").type(CTRL_U).say("Use spaces").see("queued: Use spaces")
    (world.root / "one").touch()
    terminal.see("│ holding two").type(UP).see("Too late to withdraw")
    (world.root / "two").touch()
    terminal.see("Done.")
    assert "Use tabs" not in world.model.prompt and world.model.prompt.count("Use spaces") == 1
