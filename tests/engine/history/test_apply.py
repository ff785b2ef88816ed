import signal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eca.core.files import Version
from tests.support.model import DONE, bash
from tests.support.world import tree

LINES = "1\n2\n3\n4\n5\n6\n7\n"


@pytest.fixture
def parted(world):
    """A thread and its fork, which have changed the same line."""
    world.write({"a": LINES})
    world.run([bash("sed -i s/1/parent/ a; touch p"), DONE], "--yes", "--verify=ls")
    world.eca("fork", "t", "--at", 1, "--thread", "f", "--into", world.root / "fork")
    world.model.play(bash("sed -i s/1/fork/ a; mkdir d; touch d/f"), DONE)
    world.go(thread="f")
    world.sh("sed -i s/7/mine/ a")
    return world


@pytest.mark.databases
def test_a_conflict_changes_nothing_and_replace_is_a_step_that_a_rewind_undoes(parted):
    before, conflict = tree(parted.work), parted.eca("apply", "f")
    assert (
        conflict.code == 1 and "in a." in conflict.err and "--replace" in conflict.err and tree(parted.work) == before
    )
    undo = parted.eca("apply", "f", "--replace").out.split("Undo with: eca ")[1].split()
    after = tree(parted.work)
    assert sorted(after) == ["a", "d", "d/f"] and parted.read("a") == LINES.replace("1", "fork").replace("7", "mine")
    assert parted.json("show", "t")["status"] == "unverified" and parted.eca("replay", "t").code == 0
    for again in ([], ["--replace"]):
        assert "Nothing was changed" in parted.eca("apply", "f", *again).out and tree(parted.work) == after
    parted.eca("fork", "t", "--at", parted.json("show", "t")["step"], "--thread", "g", "--into", parted.root / "g")
    assert tree(parted.root / "g") == after
    assert parted.eca(*undo).code == 0 and tree(parted.work) == before


@pytest.mark.parametrize("point", ["apply.recorded", "file.written"])
def test_a_killed_apply_is_finished_by_the_next_command(parted, point):
    assert parted.eca("apply", "f", "--replace", ECA_FAULT=f"{point}:1").code == -signal.SIGKILL
    parted.json("threads")
    assert sorted(tree(parted.work)) == ["a", "d", "d/f"] and "fork" in parted.read("a")


def test_a_thread_with_no_parent_has_nothing_to_apply_to(world):
    world.run([DONE])
    assert "no parent" in world.eca("apply", "t").err


TREES = st.recursive(
    st.sampled_from("xy"), lambda inner: st.dictionaries(st.sampled_from("abc"), inner, max_size=3), max_leaves=6
)


def test_a_snapshot_with_the_changes_to_another_is_that_other(store):
    def put(folder):
        return store.trees.put(
            {
                name: Version("folder", put(each)) if isinstance(each, dict) else Version("file", each)
                for name, each in folder.items()
            }
        )

    @given(TREES, TREES)
    def holds(one, other):
        before, after = put({"top": one}), put({"top": other})
        assert store.trees.with_changes(before, store.trees.diff(before, after)) == after

    holds()
