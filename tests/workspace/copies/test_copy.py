import os
import subprocess
import sys

import pytest

from eca.core.home import Home
from eca.workspace.copies import files, mounts
from eca.workspace.copies.copy import Copy, place_for
from eca.workspace.copies.files import CannotCopy
from tests.support.model import DONE, bash, call
from tests.support.world import BUGGY, CHECK, needs, tree


def with_an_editable_install(world):
    """A project whose own environment, and a script in that, name the project by its absolute path."""
    world.write({"src/calc.py": "X = 'original'"})
    world.sh(f'{sys.executable} -m venv --without-pip .venv; echo "$PWD/src" > $(echo .venv/lib/*/site-packages)/a.pth')
    world.write({".venv/bin/show": f"#!{world.work}/.venv/bin/python\nimport calc; print(calc.X)\n"})
    (world.work / ".venv/bin/show").chmod(0o755)


def test_without_namespaces_a_copys_environment_uses_the_copy(world, monkeypatch):
    monkeypatch.setattr(mounts, "has_namespaces", lambda: False)
    monkeypatch.setattr(mounts, "can_start", lambda options: False)
    with_an_editable_install(world)
    (world.work / "link").symlink_to(world.work / "src")
    copy = Copy.make(world.root / "copy", world.work, Home(world.home))
    (copy.workspace / "link/calc.py").write_text("X = 'copy'")
    prefix = copy.command_prefix({"PATH": f"{world.work}/.venv/bin:{os.defpath}"}, contained=True)
    assert subprocess.check_output([*prefix, "show"], cwd=copy.workspace) == b"copy\n"
    assert "original" in world.read("src/calc.py")


def test_a_state_folder_inside_the_project_gets_no_copy_next_to_it(world):
    world.write(BUGGY | {".gitignore": "state/"})
    fix = call("edit", path="calc.py", old_string="x + 2", new_string="x * 2")
    assert (
        world.run([fix, DONE], "--verify", CHECK, ECA_HOME=str(world.work / "state")).result["proof"]["level"]
        == "proved"
    )
    assert not (world.work / "state-work").exists()


def test_a_copy_shares_no_file_with_the_original(world):
    world.write(BUGGY)
    world.sh("git init -q; git add .; git commit -qm First")
    copy = Copy.make(world.root / "copy", world.work, Home(world.home))
    assert world.sh("git log --format=%s; find . -type f -links +1", copy.workspace) == "First\n"


def test_past_the_limit_nothing_is_copied(world, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILES", 1)
    world.write(BUGGY)
    with pytest.raises(CannotCopy, match="at most 1 files"):
        Copy.make(folder := place_for("kind", "name", world.work, Home(world.home)), world.work, Home(world.home))
    assert not folder.exists()


def test_a_fork_runs_at_once_with_its_own_environment(world):
    with_an_editable_install(world)
    world.run([DONE])
    before = tree(world.work)
    assert not world.eca("fork", "t", "--at", 1, "--thread", "f", "--into", world.root / "my fork").err
    world.write({"../my fork/src/calc.py": "X = 'fork'"})
    assert world.sh(".venv/bin/show", folder=world.root / "my fork") == "fork\n" and tree(world.work) == before


@needs("bwrap")
def test_a_forks_commands_load_the_fork_through_a_path_to_its_parent(world):
    world.write({"a": "parent", "../show": f"cat '{world.work}/a'"})
    world.run([DONE])
    world.eca("fork", "t", "--at", 1, "--thread", "f", "--into", world.root / "fork")
    world.run([bash("echo fork > a; sh ../show"), DONE], "--yes", "--verify=true", thread="f")
    assert world.model.results[0].startswith("fork\n")
