import pytest

from tests.support.model import DONE, bash
from tests.support.world import eventually, tree

FLAGS = ("--yes", "--verify", "true")
BULK = bash("head -c 3000000 /dev/urandom > bulk")

pytestmark = pytest.mark.databases


def rows(world):
    tables = ("thread", "step", "record", "blob")
    return {table: world.sql(f"SELECT count(*) FROM {table}")[0][0] for table in tables}


def stored_bytes(world):
    if world.env["ECA_DATABASE_URL"]:  # PostgreSQL reuses the space, and need not give it back
        return world.sql("SELECT sum(length(data)) FROM blob")[0][0]
    return (world.home / "eca.db").stat().st_size


def test_a_fork_stays_whole_when_its_parent_goes_and_nothing_stays_after_both(world):
    world.write({"a": "one\n"})
    start = tree(world.work)
    world.run([bash("echo two > a"), BULK, DONE], *FLAGS)
    world.eca("fork", "t", "--at", world.step("record"), "--thread", "f", "--into", world.outside)
    history, size = world.json("history", "f"), stored_bytes(world)
    assert "Removed t" in world.eca("gc", "t").out
    assert stored_bytes(world) < size - 2_900_000 and world.read("a") == "two\n"
    assert world.run([DONE]).status == "answered", "the name is free again"
    assert world.json("history", "f") == history and world.eca("replay", "f").code == 0
    assert world.eca("fork", "f", "--at", 0, "--thread", "g").code == 0
    assert world.eca("rewind", "f", "--to", 0).code == 0 and tree(world.outside) == start
    world.eca("gc", "t", "f", "g")
    assert set(rows(world).values()) == {0}


def test_age_removes_only_finished_threads_and_a_killed_one_still_resumes_exactly(world):
    world.run([DONE], thread="finished")
    world.run([bash("touch a")], thread="waiting")
    world.run([bash("echo ran >> log"), DONE], *FLAGS, ECA_FAULT="job.sent:1")
    assert "Would remove finished." in world.eca("gc", "--older-than", 0, "--dry-run").out
    assert "Removed no thread" in world.eca("gc", "--older-than", 1).out
    world.eca("gc", "--older-than", 0)
    assert [thread["id"] for thread in world.json("threads")] == ["waiting", "t"]
    assert world.go().status == "verified" and world.read("log") == "ran\n"


def test_a_running_thread_is_neither_removed_nor_disturbed(world):
    world.run([DONE], thread="old")
    process = world.launch([bash("touch a; until [ -e ../go ]; do sleep .02; done"), DONE], *FLAGS)
    eventually((world.work / "a").exists)
    assert world.eca("gc", "t").code == 1 and world.eca("gc", "old", "nope").code == 2
    assert "Run `eca gc` again" in world.eca("gc", "old").err
    (world.root / "go").touch()
    assert process.wait().result["changed_files"] == ["a"]
