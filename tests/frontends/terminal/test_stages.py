import re

from tests.support.model import DONE, bash
from tests.support.terminal import ESC
from tests.support.world import eventually

STAGES = [
    {"id": "build", "run": 'echo "$ECA_INPUT_WHAT" > made'},
    {"id": "work", "task": "Work"},
    {"id": "gate", "approve": "Ship?"},
]
HOLD = bash("touch ../held; until [ -e ../go ]; do sleep .02; done")


def test_piped_a_stages_calls_are_shown_and_its_gate_shows_the_diff(world):
    world.model.play(bash("echo $((6 * 7))"), DONE)
    ended = world.eca("run", "Go", "--yes", world.workflow(*STAGES, inputs={"what": "\x1b[2Jthing"}))
    parts = ["▶ build", "✓ build passed", "▶ work", "│ 42", "+\\x1b[2Jthing", "? Ship?", "tokens", "eca approve"]
    assert re.search(".*".join(map(re.escape, parts)), ended.err, re.DOTALL) and "\x1b" not in ended.err


def test_the_prompt_lists_the_stages_live_and_passes_a_message_to_the_stage(world, prompt):
    world.model.play(HOLD, DONE)
    world.workflow(*STAGES, inputs={"what": None})
    terminal = prompt("--yes").say("/workflow").see("fix-bug")
    terminal.say("/workflow ../flow.yaml --input what='two words' Go").see("○ gate")
    terminal.until(lambda: re.search(r"✓ build +passed .*\n +▶ work +running +\d+s +[\d,]+ tokens", terminal.text))
    eventually(lambda: world.read("../held") is not None)
    terminal.type(ESC).see("interrupted").idle()
    terminal.say("OTHER-WAY").see("? Ship?")
    assert "OTHER-WAY" in world.model.prompt and "+two words" in terminal.text
    terminal.see("1. Yes").say("y").see("unverified")
    assert terminal.idle().leave() == 0
