"""Random trees, taken apart and put together again."""

import random
import shutil
import subprocess

import pytest

from eca.workspace import restore
from eca.workspace.diffs import patch
from eca.workspace.snapshots import Snapshots
from tests.support.edits import random_edit
from tests.support.world import tree


@pytest.mark.parametrize("seed", range(30))
def test_changes_can_be_undone_redone_and_applied_by_git(world, store, seed):
    dice, snapshots = random.Random(seed), Snapshots(store, world.work)
    world.sh("; ".join(random_edit(dice) for _ in range(6)))
    first, before = snapshots.take(), tree(world.work)
    copy = shutil.copytree(world.work, world.root / "copy", symlinks=True)
    world.sh("; ".join(random_edit(dice) for _ in range(6)))
    changes, after = snapshots.since(first, start=0).changes, tree(world.work)

    for way, expected in [([change.reversed() for change in changes], before), (changes, after)]:
        assert not restore.conflicts(way, world.work, store.blobs) and not restore.obstacles(way, world.work)
        for _ in range(2):
            restore.apply(way, world.work, store.blobs)
            assert tree(world.work) == expected

    world.sh("find . -mindepth 1 -type d -empty -delete", copy)  # git knows no empty folder
    subprocess.run(
        ["git", "apply", "--allow-empty"], input=patch(changes, store.blobs), cwd=copy, env=world.env, check=True
    )
    assert {k: v for k, v in tree(copy).items() if v} == {k: v for k, v in after.items() if v}
