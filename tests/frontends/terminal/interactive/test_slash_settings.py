import re

from tests.support.model import DONE, bash, say
from tests.support.terminal import ENTER


def test_context_shows_what_fills_the_window(world, prompt):
    world.write({"AGENTS.md": "Use tabs in every file. " * 500})
    world.run([say("word " * 4000)], "--context-window=100000")
    terminal = prompt("open", "t").say("/context").see("of 100,000 tokens").see("compacts the conversation")
    parts = {
        name: int(size.replace(",", "")) for name, size in re.findall(r"  (\w+)[a-z ]+([\d,]+) .*%", terminal.text)
    }
    assert sum(parts.values()) == 100_000 and parts["Images"] == 0 and parts["System"] > 100 < parts["Tools"]
    assert 2000 < parts["Instructions"] < parts["Conversation"] < 8000


def test_permissions_lists_the_rules_and_removes_a_saved_one(world, prompt):
    world.model.play(bash("mkdir a"), DONE, bash("mkdir b"))
    terminal = (
        prompt("--allow=make", "--deny=curl", "--verify=true", "Do the work").see("3. Always").say("3").see("Done.")
    )
    terminal.idle().say("/permissions").see("Always   mkdir")
    assert "Mode     code\n  --yes    off\n  Guard    blocklist\n  Sandbox  off\n" in terminal.text
    assert "Allow    make\n  Ask      (none)\n  Deny     curl\n" in terminal.text
    terminal.say("/permissions remove make").see("No rule `make` is saved")
    terminal.say("/permissions remove").see("1. mkdir").type(ENTER).see("Removed `mkdir`")
    terminal.say("Again").see("Run `mkdir b`?")
