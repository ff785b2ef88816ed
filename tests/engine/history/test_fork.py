import pytest

from tests.support.model import DONE, bash, call
from tests.support.world import tree

FLAGS = ("--yes", "--verify", "true")

pytestmark = pytest.mark.databases


@pytest.fixture
def forked(world):
    return world.root / "the work-f"


def fork(world, step, *more, parent="t", name="f"):
    ended = world.eca("fork", parent, "--at", step, "--thread", name, *more)
    assert ended.code == 0, ended.err
    return ended


def test_a_fork_at_an_approval_is_answered_the_other_way_by_another_model(world, forked):
    world.run([bash("touch made"), DONE], "--verify", "true")
    world.go("approve", "--yes")
    ended = fork(world, world.step("screen"))
    assert str(forked) in ended.out and "eca reject f" in ended.out
    assert world.go("reject", "--reason", "no", "--model", "other", thread="f").status == "answered"
    assert world.model.requests[-1]["model"] == "other" and not tree(forked) and world.read("made") == ""


def test_a_fork_is_a_checkout_at_the_commit_of_its_step(world, forked):
    world.write({"a": "one\n", ".gitignore": "build/\n", "build/out": ""})
    world.sh("git init -qb trunk; git add -A; git commit -qm first; git remote add origin ../upstream")
    world.sh("git config user.name t; git config user.email t@t")
    world.run(
        [bash("echo two > a; git commit -qam second; echo three > a"), bash("git commit -qam third"), DONE], *FLAGS
    )
    assert not fork(world, world.step("record")).err and (forked / "build/out").exists()
    facts = "git log --format=%s; git status -s; git branch --show-current; git remote get-url origin"
    assert world.sh(facts, forked).splitlines() == ["second", "first", " M a", "trunk", "../upstream"]
    world.sh("git -c user.useConfigOnly=true commit -qam mine", forked)
    assert world.sh("git log -1 --format=%s") == "third\n"


def test_a_fork_is_kept_out_of_its_parents_folder(world, forked):
    script = [call("write", path=str(world.work / "a"), content="a") + bash(f"cd '{world.work}' && touch b"), DONE]
    world.run(script, *FLAGS)
    fork(world, world.step("plan"))
    world.sh("rm a b")
    world.model.play(bash(f"touch '{forked}/c'"), DONE)
    assert world.go(thread="f").result["changed_files"] == ["c"]
    assert not tree(world.work) and f"now {forked}" in world.model.results[0]


def test_a_fork_at_the_very_start_has_the_files_as_they_were(world, forked):
    world.write({"a": "one"})
    before = tree(world.work)
    world.run([bash("rm a"), DONE], *FLAGS)
    fork(world, world.json("history", "t")[0]["id"])
    assert tree(forked) == before


def test_a_fork_overwrites_no_folder_and_no_thread(world):
    world.write({"a": "one"})
    world.run([DONE])
    for more in (["--into", world.work], ["--thread", "t"]):
        assert world.eca("fork", "t", "--at", 1, *more).code == 2
    assert len(world.json("threads")) == 1


def test_threads_shows_the_family_tree(world):
    world.run([DONE])
    for parent, name in [("t", "f"), ("t", "g"), ("f", "h")]:
        fork(world, 2, parent=parent, name=name)
    assert [row[:7].rstrip() for row in world.eca("threads").out.splitlines()] == ["t", "├─ f", "│  └─ h", "└─ g"]


@pytest.mark.parametrize("point", ["fork.moved:1", "journal.after.jump:1"])
def test_a_killed_fork_can_be_repeated_unless_you_have_worked_in_its_folder(world, forked, point):
    world.write({"a": "a", "d/b": "b"})
    world.run([DONE])
    command = ("fork", "t", "--at", 1, "--thread", "f")
    assert world.eca(*command, ECA_FAULT=point).code < 0 and tree(forked)
    (forked / "mine").touch()
    assert world.eca(*command).code == 2
    (forked / "mine").unlink()
    assert world.eca(*command).code == 0 and tree(forked) == tree(world.work)
    assert not list(world.root.glob(".eca-*"))
