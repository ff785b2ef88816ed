"""Every note of the `prompt` gene reaches the model, in the words that the manifest gives it."""

import json
import re
import signal
from contextlib import closing
from pathlib import Path

from eca.checkpoints.store import Store
from eca.config.harness import default_harness
from eca.core.home import Home
from tests.support.images import picture
from tests.support.model import DONE, Turn, bash, call, say, submit
from tests.support.world import eventually, needs

NOTES = default_harness().prompt.notes
SERVER = {"command": "python", "args": [str(Path(__file__).parents[1] / "support" / "mcp_server.py")]}
PLAN = call("propose_plan", phases=[{"title": "One", "todos": ["a"]}, {"title": "Two", "todos": ["b"]}])
ASK = call("ask_user", question="Well?")
LONG = [bash(f"seq {n}0000 {n}3000") for n in range(1, 6)]


def write(name):
    return call("write", path=name, content="x")


def stop_short(world, thread, number, *flags):
    running = world.launch([bash(f"echo $PPID > ../{thread}; sleep 30"), DONE], "--yes", *flags, thread=thread)
    eventually(lambda: world.read(f"../{thread}"))
    running.signal(number).wait()


@needs("bwrap")
def test_every_note_is_used(world):
    control = {"exploration_reminder": 1, "exploration_limit": 2, "budget_reminders": [0.01], "files_before_todos": 3}
    marked = {"prompt": {"notes": {name: f"<<{name}>> {text}" for name, text in NOTES.items()}}, "control": control}
    world.write({f"../home/skills/{name}/SKILL.md": "Text" for name in "ab"})
    world.write({"../home/harnesses/marked.yaml": json.dumps(marked | {"skills": {"always": ["a"]}})})
    world.env["ECA_HARNESS"] = "marked"
    world.model.intercept = lambda request: None if "tools" in request else say("Numbers were printed.")

    faults = [say(""), Turn(calls=[("read", "{")]), Turn("Cut", finish="length")]
    world.run([*faults, write("a"), say("All 12 tests pass."), DONE], "--mode=chat", "--sandbox", task="Why?")
    world.run([bash("touch a"), DONE], "--mode=code", "--no-sandbox", task="@reviewer look")
    world.run([call("edit", path="none", old_string="a", new_string="b") + submit(), DONE], thread="failed-edit")
    commands = bash("printf denied") + bash("sleep 9", timeout=0.05) + bash("sleep 9 &") + bash("seq 9999")
    spread, todo = write("a") + write("b") + write("c"), call("todo_add", content="Later")
    world.run(
        [commands, *[bash("ls")] * 4, spread, submit(), todo, submit(), submit(blocked_reason="No") + ASK],
        "--yes",
        "--deny=printf",
    )
    world.run([ASK, ASK, bash("touch d"), DONE], "--no-yes")
    world.go("answer", "Yes")
    world.go("reject", "--reason", "No")
    world.run([bash("touch e"), DONE], thread="replaced")
    world.go("approve", "--command", "true", thread="replaced")

    done = call("todo_update", id=1, status="completed")
    script = [write("e"), PLAN, write("e"), *LONG, done, submit(), write("f"), submit() + write("g"), DONE]
    world.run([DONE], thread="p")
    world.run(
        script, "--mode=plan", "--allow=seq", "--verify=test -e f", "--context-window=9000", "--attach=a", thread="p"
    )
    world.go("approve", thread="p")
    world.go("reject", thread="p")
    world.eca("fork", "p", "--at", "0", "--thread", "fork")
    world.go(thread="fork")
    world.run([*LONG, DONE], "--yes", "--context-window=24000", thread="folding")

    world.run([bash("truncate -s 21M big"), submit(command_to_verify="true")], "--yes", thread="large")
    (world.work / "big").unlink()
    world.run([DONE], thread="large")

    script = [write("h"), DONE, bash("rm h"), write("i"), DONE]
    world.run(script, "--yes", "--verify=ls", "--tests=test ! -e h", "--proof=require", thread="proof")

    world.write({"../home/agents/helper.md": "---\nname: helper\n---\nHelp."})
    script = {"CHILD": [DONE], "Review a": [say("Wrong.")], "": [call("delegate", task="CHILD"), write("j"), DONE]}
    world.run(script, "--verify=ls", "--review", thread="parent")
    world.run({"Several": [DONE], "": [write("k"), DONE]}, "--verify=ls", "--review", "--attempts=2", thread="split")
    world.run([DONE], thread="split")

    red = {"id": "red", "task": "RED", "expect": "fail", "writes": ["none"], "max_visits": 2, "next": "red"}
    checks = [submit(command_to_verify=each) for each in ("", "python3 -V", "python3 no-such-file")]
    script = {"CRITIC": [DONE, submit(blocked_reason="No")], "RED": [bash("touch l"), DONE, bash("rm l"), *checks]}
    flow = world.workflow({"id": "review", "review": "CRITIC", "on_fail": "red"}, red)
    world.run(script, flow, "--yes", thread="workflow")
    again = {"id": "again", "task": "RED", "max_visits": 2, "on_fail": "again", "verify": "false"}
    world.run([DONE], world.workflow({"id": "gate", "approve": "?", "on_fail": "again"}, again), thread="gate")
    world.go("reject", thread="gate")
    world.model.play(DONE)
    world.run([DONE], thread="workflow")

    world.write({"a.png": picture(), "notes.txt": "Notes"})
    world.run(
        [Turn(calls=[("read", {"path": "a.png", "limit": n + 1}) for n in range(20)]), DONE],
        task="See @a.png @notes.txt",
        thread="images",
    )
    asks = {"hookSpecificOutput": {"updatedInput": {"command": "true"}}}
    commands = {"PreToolUse": f"grep -q ls && echo '{json.dumps(asks)}'", "PostToolUse": "touch m", "Stop": "exit 2"}
    hooks = {event: [{"hooks": [{"command": command}]}] for event, command in commands.items()}
    world.write({"../home/hooks.json": json.dumps(hooks)})
    world.run(
        [bash("sleep 9", background="a") + bash("sleep 8", background="a") + bash("ls"), DONE],
        "--yes",
        "--max-steps=3",
        thread="hooks",
    )
    (world.home / "hooks.json").unlink()
    stop_short(world, "stopped", signal.SIGINT)
    with closing(Store(Home(world.home))) as store:
        store.inbox("stopped").add("Mind the tabs")
    world.go(thread="stopped")
    world.run([bash("sleep 0"), DONE], "--yes", thread="lost", ECA_FAULT="journal.before.result:1")
    next(world.home.glob("jobs/lost/*/exit.json")).unlink()
    world.go(thread="lost")
    (old := world.root / "old").mkdir()
    world.run([bash("touch a"), DONE], "--yes", "-C", old, thread="moved", ECA_FAULT="journal.before.result:1")
    world.go("resume", "-C", old.rename(world.root / "new"), thread="moved")
    world.write({"../home/.mcp.json": json.dumps({"mcpServers": {"notes": SERVER}})})
    world.run([call("mcp__notes__crash"), DONE], "--yes", thread="remote")

    used = set(re.findall(r"<<(\w+)>>", json.dumps(world.model.requests)))
    assert NOTES.keys() - used == set()
