"""A user and two threads change the same few files, in a random order of commands, kills, rewinds and forks.

Every write adds a line that no other write has, so each line can be followed to its author.
"""

import itertools
import json
import random
import re
import signal
import time
import zlib

import pytest

from tests.support.model import DONE, bash, call
from tests.support.world import eventually, tree

NAMES = ["a", "b", "c", "d/e"]
FLAGS = ("--yes", "--verify", "true")


class Play:
    def __init__(self, world, seed):
        self.world, self.dice, self.numbers = world, random.Random(seed), itertools.count()
        self.threads, self.unfinished = [], set()
        self.exempt = set()  # lines written while a command ran, and those that their author or a thread has removed
        self.owed = set()  # the user's lines that eca or a thread has removed, and that must be stored
        world.sh(f"mkdir d; for name in {' '.join(NAMES)}; do echo user-first-${{name#*/}} > $name; done")
        world.sh("git init -q; git add .; git commit -qm First")

    def files(self, folder=None):
        return {name: held for name, held in tree(folder or self.world.work).items() if held and ".git" not in name}

    def lines(self):
        return {line for _, data in self.files().values() for line in data.decode().split()}

    def edit(self, author):
        """A shell command that changes one file."""
        name, other = self.dice.sample(NAMES, 2)
        line = f"{author}-{next(self.numbers)}"
        edits = [f"echo {line} > {name}", f"echo {line} >> {name}", f"rm -f {name}", f"mv {name} {other} 2>&1 || true"]
        outside = f"echo {line} > ../draft; touch -t 202001010000 ../draft; mv ../draft {name}"
        return "mkdir -p d; " + self.dice.choice(edits + [outside, f"git checkout -q {name}"] * (author == "user"))

    def user(self, *, in_a_command=False):
        before = self.lines()
        time.sleep(0.02)  # longer than a tick of the file system's clock
        self.world.sh(self.edit("user"))
        self.exempt |= (before - self.lines()) | (self.lines() if in_a_command else set())

    def noting_removals(self, action):
        before = self.lines()
        result = action()
        self.owed |= {line for line in before - self.lines() if line.startswith("user")}
        self.exempt |= before - self.lines()
        return result

    def launch(self, thread, *turns):
        if thread in self.unfinished:  # as eca advises, to drop a task
            before = self.files()
            assert self.world.eca("rewind", thread, "--to", self.world.json("show", thread)["step"]).code == 0
            assert self.files() == before
        self.unfinished.discard(thread)
        self.threads += [thread] * (thread not in self.threads)
        return self.world.launch([*turns, DONE], *FLAGS, thread=thread, task=f"Task {next(self.numbers)}")

    def work(self, thread=None):
        thread, name = thread or self.dice.choice("tu"), self.dice.choice(NAMES)
        write = call("read", path=name) + call("write", path=name, content=f"{thread}-{next(self.numbers)}\n")
        ended = self.noting_removals(lambda: self.launch(thread, bash(self.edit(thread)), write).wait())
        assert ended.code == 0, ended.err

    def disturbed_work(self):
        world, (thread, other), mark = self.world, self.dice.sample("tu", 2), next(self.numbers)
        held = bash(f"{self.edit(thread)}; touch ../began{mark}; until [ -e ../go{mark} ]; do sleep .02; done")

        def begin():
            process = self.launch(thread, held)
            eventually((world.root / f"began{mark}").exists)
            return process

        process = self.noting_removals(begin)
        event = self.dice.choice(["user", "other thread", "Ctrl-C", "kill", "power cut"])
        if event in ("user", "other thread"):
            self.user(in_a_command=True) if event == "user" else self.work(other)
            world.model.play(DONE)
            (world.root / f"go{mark}").touch()
            assert process.wait().code == 0
            return
        if event == "power cut":
            world.cut_power(process)
        else:
            process.signal(signal.SIGINT if event == "Ctrl-C" else signal.SIGKILL).wait()
        self.user()
        self.unfinished.add(thread)
        if event != "kill" and self.dice.random() < 0.5:
            self.unfinished.discard(thread)
            assert world.go(thread=thread).code == 0

    def some_step(self):
        thread = self.dice.choice(self.threads)
        return thread, self.dice.choice(self.world.json("history", thread, "--all"))["step"]

    def rewind(self):
        (thread, step), force, before = self.some_step(), self.dice.random() < 0.3, self.files()
        undo = self.rewound(thread, step, force=force)
        if undo is not None and self.dice.random() < 0.6:
            if self.rewound(thread, undo, force=False) is None or self.files() != before:
                # Going there had brought back an edit of the user's, which only --force takes away again.
                assert self.rewound(thread, undo, force=True) is not None
            assert self.files() == before

    def rewound(self, thread, step, *, force):
        """The step that undoes it, or None if it was refused."""
        before, protected = self.files(), {each for each in self.lines() - self.exempt if each[:2] != f"{thread}-"}
        ended = self.noting_removals(lambda: self.world.eca("rewind", thread, "--to", step, *["--force"] * force))
        if ended.code:
            assert not force and "you have edited" in ended.err and self.files() == before, ended.err
            return None
        self.unfinished.discard(thread)
        assert force or protected <= self.lines(), (ended.out, ended.err)
        return int(re.search(r"Undo with: eca rewind \w+ --to (\d+)$", ended.out)[1])

    def fork(self):
        (thread, step), before = self.some_step(), self.files()
        ended = self.world.eca("fork", thread, "--at", step)
        assert ended.code == 0 and self.files() == before, ended.err

    def check_nothing_is_lost(self):
        """A line that is gone must be in a version of a file that some record names."""
        records = [json.loads(data) for (data,) in self.world.sql("SELECT data FROM record")]
        named = {held[1] for each in records for change in each.get("changes", ()) for held in change[1:] if held}
        blobs = (data for name, data in self.world.sql("SELECT digest, data FROM blob") if name in named)
        assert self.owed <= self.lines() | {line for data in blobs for line in zlib.decompress(data).decode().split()}


@pytest.mark.parametrize("seed", range(4))
def test_no_line_of_someone_else_is_lost_or_reverted_without_force(world, seed):
    play = Play(world, seed)
    play.work()
    actions = [play.user, play.work, play.disturbed_work, play.rewind, play.fork]
    for action in play.dice.choices(actions, weights=[4, 1, 4, 6, 1], k=16):
        action()
    play.check_nothing_is_lost()
    assert all(world.eca("replay", thread).code == 0 for thread in play.threads)
