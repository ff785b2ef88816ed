import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from eca.api import UsageError
from tests.support.model import DONE, bash, call, say
from tests.support.world import BUGGY

FIX = bash("sed -i.bak 's/+ 2/* 2/' calc.py; rm calc.py.bak")


def test_the_examples_in_the_manual_run(world):
    examples = re.findall(r"(?s)```python\n(.*?)```", (Path(__file__).parents[2] / "docs" / "api.md").read_text())
    world.write(BUGGY)
    world.sh("git init -q; git add .; git commit -qm First")
    first = [call("ask_user", question="May it change?"), bash("touch 'pip install'"), FIX, DONE]
    world.model.play(*first, FIX, DONE, call("ticket", number="12"), lambda request: say(world.model.results[0]))
    command = [sys.executable, "-c", "\n".join(examples)]
    printed = subprocess.run(command, cwd=world.work, env=world.env, capture_output=True, text=True, check=True).stdout
    assert printed.startswith("ask_user May it change?\nverified ['calc.py']\n")
    assert "+    return x * 2" in printed and printed.endswith("Ticket 12: double(5) gives 7\n")
    assert "Keep the signature" in str(world.model.requests[3]) and "Add no dependency" in str(world.model.requests[3])


def test_a_tool_with_effects_asks_and_its_thread_opens_without_it(world, eca):
    @eca.tool()
    def publish(text: str):
        """Publish it."""
        (world.work / "out").write_text(text)
        raise RuntimeError("half done")

    world.model.play(call("publish", text="a"), call("publish", text="b"), DONE)
    assert eca.start("Go", thread="t", verify="true").result().waiting and world.read("out") is None
    assert eca.approve("t").result().changed_files == ["out"] and world.model.results == ["RuntimeError: half done"]
    assert world.go("approve").status == "verified" and "cannot be reached" in world.model.results[1]
    assert world.read("out") == "a" and world.eca("replay", "t").code == 0


def test_a_run_stops_between_steps_and_is_resumed(world, eca):
    world.model.play(bash("until [ -e ../go ]; do sleep 0.05; done"), DONE)
    run = eca.start("Go", yes=True)
    next(event for event in run if event.type == "call")
    threading.Timer(0.5, (world.root / "go").touch).start()
    run.stop()
    assert run.result().status == "interrupted" and eca.resume(run.thread).result().status == "answered"


def test_misuse_is_refused_at_once(eca):
    for cause, attempt in {
        "Did you mean `verify`": lambda: eca.start("Go", verfy="x"),
        "`mode`": lambda: eca.start("Go", mode="fast"),
        "no folder": lambda: eca.start("Go", workspace="nowhere"),
        "no thread": lambda: eca.resume("nothing"),
        "cannot be called": lambda: eca.tool()(lambda: None),
    }.items():
        with pytest.raises(UsageError, match=cause):
            attempt()
    assert eca.threads() == []


def test_once_starts_resumes_and_repeats_and_refuses_another_task(world, eca):
    world.model.play(bash("echo 1 >> log"), DONE)
    assert [eca.start("Work", thread="t", once=True, verify="true").result().status for _ in range(2)] == [
        "waiting"
    ] * 2
    ended = [world.eca("run", task, "--thread", "t", "--once", "--yes").code for task in ("Work", "Work", "Other")]
    assert ended == [0, 0, 2] and world.read("log") == "1\n" and len(world.model.requests) == 2


def test_a_rewind_can_be_undone(world, eca):
    world.model.play(call("write", path="a", content="a"), DONE)
    eca.start("Work", thread="t", verify="true").result()
    rewound = eca.rewind("t", to=0)
    assert rewound.removed == ["a"] and eca.rewind("t", to=rewound.undo_step).restored == ["a"]


def test_the_hosts_garbage_collector_is_left_alone(world):
    world.model.play(DONE)
    script = (
        "import gc, eca.api; eca.api.Eca().start('Hi').result(); assert gc.isenabled() and not gc.get_freeze_count()"
    )
    world.sh(f'python -c "{script}"')
    assert len(world.model.requests) == 1
