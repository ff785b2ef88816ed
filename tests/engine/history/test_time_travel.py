"""Random edits, forks and rewinds. Every command is a process of its own, so the database is reopened each time."""

import random
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.edits import random_edit
from tests.support.model import DONE, bash, call
from tests.support.world import tree

pytestmark = pytest.mark.databases


@dataclass
class Point:
    files: dict
    tasks: list


@pytest.mark.parametrize("seed", range(2))
def test_trees_come_back_byte_for_byte_and_histories_stay_apart(world, seed):
    dice = random.Random(seed)
    folders, points, now = {"t": world.work}, {"t": {}}, {"t": []}

    def work(thread, task):
        edits = [bash(random_edit(dice)), call("write", path="notes/latest", content=task), bash(random_edit(dice))]
        assert world.run([*edits, DONE], "--yes", "--verify", "true", task=task, thread=thread).status == "verified"
        now[thread] = [*now[thread], task]
        users = "\n".join(m["content"] for m in world.model.requests[-1]["messages"] if m["role"] == "user")
        assert [word for word in users.split() if word.startswith("task-")] == now[thread]
        points[thread][world.json("show", thread)["step"]] = Point(tree(folders[thread]), now[thread])

    work("t", "task-0")
    for turn in range(1, 9):
        thread = dice.choice(list(folders))
        step, point = dice.choice(list(points[thread].items()))
        others = {name: tree(folder) for name, folder in folders.items() if name != thread}
        if (action := dice.choice(["fork", "rewind", "rewind", "work"])) == "fork":
            others[thread], parent, thread = tree(folders[thread]), thread, f"f{turn}"
            assert world.eca("fork", parent, "--at", step, "--thread", thread).code == 0
            folders[thread], points[thread] = Path(world.json("show", thread)["workspace"]), {step: point}
        elif action == "rewind":
            assert world.eca("rewind", thread, "--to", step).code == 0
        if action != "work":
            now[thread] = point.tasks
            assert tree(folders[thread]) == point.files
        work(thread, f"task-{turn}")
        assert {name: tree(folders[name]) for name in others} == others

    assert all(world.eca("replay", thread).code == 0 for thread in folders)
