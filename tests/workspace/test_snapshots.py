import os
import time

import pytest

from eca.core.files import file_names
from eca.workspace import snapshots
from eca.workspace.snapshots import Snapshots
from tests.support.model import DONE, bash, call


@pytest.fixture(params=["just written", "settled"])
def watch(request, world, store):
    """Run a script between two snapshots, and give the files that changed. Settled files take the cached path."""
    taker = Snapshots(store, world.work)

    def changed(script):
        time.sleep(0.05 if request.param == "settled" else 0)
        before = taker.take()
        world.sh(script)
        return file_names(store.trees.diff(before, taker.take()))

    changed.taker = taker
    return changed


def test_every_kind_of_change_is_seen(world, watch):
    world.write({"same size": "aaa", "gone": "", "mode": "", "deep/er/file": "", "was file": "", "touched": ""})
    script = "printf bbb > 'same size'; rm gone 'was file'; chmod +x mode; echo x > deep/er/file; ln -s nowhere link"
    script += "; mkdir 'was file'; touch 'was file/inner' touched"
    assert watch(script) == ["deep/er/file", "gone", "link", "mode", "same size", "was file", "was file/inner"]
    assert watch("true") == []


def test_a_change_that_keeps_size_and_time_is_seen(world, watch):
    world.write({"a": "one"})
    assert watch("cp -p a ../was; printf two > a; touch -r ../was a") == ["a"]


def test_ignored_files_and_repositories_are_left_out_but_nested_work_trees_are_not(world, watch):
    world.write({".gitignore": "*.log\n", "nested/file": ""})
    script = (
        "git init -q; git init -q nested; touch a.log; mkdir __pycache__; touch __pycache__/x; echo x > nested/file"
    )
    assert watch(script) == ["nested/file"]


def test_entering_or_leaving_gitignore_is_no_creation_or_removal(world, watch):
    world.write({".gitignore": "a\nbuild/\n", "a": "", "b": "", "build/out": ""})
    assert watch("echo b > .gitignore") == [".gitignore"]


def test_a_covered_file_is_seen_without_its_ignored_neighbours(world, watch):
    world.write({".gitignore": "build/\n", "build/mine": "", "build/other": ""})
    watch("true")
    watch.taker.cover(["build/mine"])
    assert watch("echo x | tee build/mine build/other") == ["build/mine"]


def test_odd_files_neither_hang_nor_fail_a_snapshot(world, watch):
    (world.work / os.fsdecode(b"caf\xe9")).touch()
    assert watch("mkfifo pipe; ln -s . loop; truncate -s 2G huge") == ["huge", "loop", "pipe"]


def test_a_new_process_reads_only_files_that_changed(world, store, monkeypatch):
    world.write({"a": "a", "b": "b"})
    time.sleep(0.05)
    first = Snapshots(store, world.work)
    first.take()
    first.save_cache()
    world.write({"b": "changed"})
    read, real = [], snapshots.read_version
    monkeypatch.setattr(snapshots, "read_version", lambda path: read.append(path.name) or real(path))
    Snapshots(store, world.work).take()
    assert read == ["b"]


def test_past_the_caps_nothing_is_stored(world, store, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_FILES", 3)
    world.write(dict.fromkeys("abcd", "content"))
    assert Snapshots(store, world.work).take() is None


def test_a_workspace_past_the_caps_still_gets_its_check_and_a_warning(world):
    world.sh("for n in $(seq 110); do truncate -s 20M sparse$n; done")
    ended = world.run(
        [bash("touch unseen") + call("write", path="seen", content="x"), DONE], "--yes", "--verify", "true"
    )
    assert (ended.status, ended.result["changed_files"]) == ("verified", ["seen"])
    assert "no snapshots" in ended.warnings
    patch = world.eca("diff", "t")
    assert patch.code == 1 and "incomplete" in patch.err and "b/seen" in patch.out


def test_the_store_never_includes_itself(world):
    ended = world.run([bash("touch a"), DONE], "--yes", ECA_HOME=str(world.work / "state"))
    assert ended.result["changed_files"] == ["a"]


def test_only_the_threads_own_changes_are_its_own(world):
    world.write({".gitignore": "tracked\n", "tracked": ""})
    world.sh("git init -q; git add -f tracked")
    world.run([bash("echo x > tracked") + bash("touch second"), DONE], "--verify", "true")
    world.go("approve")
    world.write({"the user's": ""})
    assert world.go("approve").result["changed_files"] == ["second", "tracked"]


def test_a_damaged_cache_is_rebuilt(world):
    world.write({"a": "a"})
    time.sleep(0.05)
    world.run([DONE])
    assert world.sql("UPDATE scan SET data = x'00' RETURNING 1")
    assert world.run([bash("touch b"), DONE], "--yes").result["changed_files"] == ["b"]
