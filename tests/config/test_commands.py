import pytest

from eca.config.commands import CustomCommand
from tests.support.model import DONE, bash, call


@pytest.mark.parametrize(
    ("body", "arguments", "text"),
    [
        ("Fix $ARGUMENTS.", "it's $0 !`x`", "Fix it's $0 !`x`."),
        ("$1 then $0, $ARGUMENTS[1], $2", "a 'b c'", "b c then a, b c, $2"),
        ("It costs $1.50 or $10", "a b", "It costs $1.50 or $10\n\nARGUMENTS: a b"),
        ("State: !`git status`", "", "State: <git status>"),
    ],
)
def test_placeholders_are_filled_once(body, arguments, text):
    assert CustomCommand("a", "", body).expanded(arguments, lambda script: f"<{script}>") == text


def test_a_projects_command_needs_trust_and_its_script_gets_the_arguments_as_text(world):
    body = '---\ndescription: Triage\n---\nSee @notes and !`echo "<$0>" "$ARGUMENTS"; echo ran >> ../log`'
    world.write({".claude/commands/ops/triage.md": body, "notes": "NOTES"})
    task = "/triage $(touch${IFS}made) two"
    assert "eca trust" in world.run([DONE], task=task).err and not world.model.requests
    world.eca("trust")
    for _ in range(2):
        assert world.run([DONE], "--once", task=task).status == "answered"
    assert "<$(touch${IFS}made)> $(touch${IFS}made) two" in world.model.prompt and "NOTES" in world.model.prompt
    assert (world.read("made"), world.read("../log"), world.json("show", "t")["title"]) == (None, "ran\n", task)
    assert "deny rule" in world.run([DONE], "--deny=echo", task="/ops:triage", thread="u").err


def test_a_skill_and_init_are_commands_and_other_text_stays_text(world):
    world.write({"../home/skills/ship/SKILL.md": "---\ndisable-model-invocation: true\n---\nShip $0 !`touch made`"})
    for task, sent in [
        ("/ship v2", "Ship v2 !`touch"),
        ("/init", "AGENTS.md"),
        ("/usr/bin is full", "/usr/bin is"),
        ("/tmp is", "/tmp is"),
    ]:
        world.run([DONE], task=task)
        assert sent in world.model.requests[-1]["messages"][-1]["content"]


def test_an_abandoned_task_keeps_its_files_and_loses_its_todos_and_its_waiting_call(world):
    world.run([call("todo_add", content="LATER") + call("write", path="a", content="x"), bash("touch b")])
    assert "--abandon" in world.run([DONE], task="Other").err
    ended = world.run([DONE], "--abandon", task="Other")
    assert (ended.status, world.read("a"), world.read("b")) == ("answered", "x", None)
    assert "LATER" not in world.model.requests[-1]["messages"][-1]["content"] and world.eca("replay", "t").code == 0


def test_a_script_obeys_ask_rules_and_sends_no_private_file(world):
    commands = {".claude/commands/ship.md": "!`touch shipped`", ".claude/commands/env.md": "!`cat .env`"}
    world.write(commands | {".env": "A=1", ".claude/settings.json": '{"permissions": {"ask": ["Bash(touch *)"]}}'})
    world.eca("trust")
    assert "says to ask" in world.run([DONE], task="/ship").err and world.read("shipped") is None
    assert "private file" in world.run([DONE], task="/env").err and not world.model.requests
