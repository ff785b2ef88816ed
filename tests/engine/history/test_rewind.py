import signal
import sqlite3
from contextlib import closing

import pytest

from tests.support.model import DONE, bash, call
from tests.support.world import eventually, is_running, tree

FLAGS = ("--yes", "--verify", "true")
WORK = bash("sed -i s/one/two/ a; rm b; mkdir -p new/deep; echo c > new/deep/c")


@pytest.fixture
def start(world):
    world.write({"a": "one\n", "b": "kept\r\n"})
    return tree(world.work)


def rewind(world, step=0, *more, **variables):
    return world.eca("rewind", "t", "--to", step, *more, **variables)


def undo(world, rewound):
    return world.eca(*rewound.out.partition("Undo with: eca ")[2].split())


def test_a_rewind_reverts_only_the_threads_changes_and_can_be_undone(world, start):
    world.run([WORK, call("ask_user", question="More?"), bash("echo more >> a"), DONE], *FLAGS)
    world.write({"mine": "while parked"})
    world.go("answer", "yes")
    done, history = tree(world.work), world.json("history", "t")
    rewound = rewind(world)
    assert tree(world.work) == start | {"mine": done["mine"]}
    assert [step["step"] for step in world.json("history", "t")] == [0, len(history)]
    assert sum(step["rewound"] for step in world.json("history", "t", "--all")) == len(history) - 1
    assert undo(world, rewound).code == 0
    assert tree(world.work) == done and world.json("history", "t")[:-1] == history
    assert world.go().status == "verified"


def test_your_edit_refuses_a_rewind_and_survives_the_undoing_of_a_forced_one(world, start):
    world.run([WORK, DONE], *FLAGS)
    world.write({"a": "mine\n"})
    edited, history = tree(world.work), world.nodes()
    refused = rewind(world)
    assert refused.code == 1 and "edited a since" in refused.err
    assert (tree(world.work), world.nodes()) == (edited, history)
    forced = rewind(world, 0, "--force")
    assert tree(world.work) == start
    undo(world, forced)
    assert tree(world.work) == edited


def test_your_edit_between_two_of_the_threads_refuses_a_rewind_past_it(world, start):
    world.run([WORK, call("ask_user", question="More?"), bash("echo more >> a"), DONE], *FLAGS)
    world.write({"a": "mine\n"})
    world.go("answer", "yes")
    assert rewind(world).code == 1
    assert rewind(world, world.step("ask_user")).code == 0 and world.read("a") == "mine\n"


def test_an_ignored_file_that_was_edited_comes_back_and_what_cannot_is_named(world):
    world.write({".gitignore": "local.cfg\n", "local.cfg": "one\n"})
    edit = call("edit", path="local.cfg", old_string="one", new_string="two")
    outside = call("write", path="../outside/x", content="x")
    world.run([edit, bash("echo three >> local.cfg; truncate -s 30M big"), outside, DONE], *FLAGS)
    rewound = rewind(world)
    assert world.read("local.cfg") == "one\n"
    assert "Not reverted: big (it is over 20 MB)" in rewound.err and "outside the workspace" in rewound.err


def test_every_repository_is_left_byte_for_byte_whatever_gits_settings(world, start):
    world.write({".gitattributes": "* text=auto filter=spy\n", "nested/file": "inner\n"})
    world.sh("git init -q nested; git init -q; git add a b; git commit -qm first")
    before = tree(world.work)
    variables = {"GIT_DIR": str(world.work / ".git"), "GIT_INDEX_FILE": str(world.work / ".git/other")}
    world.run([WORK, bash("rm nested/file"), DONE], *FLAGS, **variables)
    assert world.eca("fork", "t", "--at", 0, **variables).code == rewind(world, **variables).code == 0
    assert tree(world.work) == before


def test_missing_content_refuses_and_is_never_read_as_an_absent_file(world, start):
    world.run([WORK, DONE], *FLAGS)
    done = tree(world.work)
    with closing(sqlite3.connect(world.home / "eca.db")) as database, database:
        database.execute("DELETE FROM blob WHERE length(data) < 30")
    for ended in (rewind(world, 0, "--force"), world.eca("fork", "t", "--at", 0, "--into", world.outside)):
        assert ended.code == 1 and "missing" in ended.err
    assert tree(world.work) == done and not tree(world.outside) and len(world.json("threads")) == 1


def test_a_folder_that_you_turned_into_a_link_is_not_written_through(world):
    world.write({"d/file": "one"})
    world.run([bash("rm d/file"), DONE], *FLAGS)
    world.sh("rmdir d; ln -s ../outside d")
    assert "in the way" in rewind(world, 0, "--force").err and not tree(world.outside)


@pytest.mark.parametrize(
    "point", ["journal.after.jump:1", "rewind.recorded:1", "file.removed:1", "file.drafted:1", "file.written:1"]
)
def test_a_rewind_killed_halfway_is_whole_or_undone_after_the_next_command(world, start, point):
    world.run([WORK, DONE], *FLAGS)
    done = tree(world.work)
    assert rewind(world, ECA_FAULT=point).code == -signal.SIGKILL
    status = world.json("threads")[0]["status"]
    assert (status, tree(world.work)) == (("verified", done) if "journal" in point else ("interrupted", start))


def test_a_command_still_running_is_stopped_and_its_changes_are_undone(world, start):
    process = world.launch([bash("rm b; echo $$ > ../pid; exec sleep 60"), DONE], *FLAGS)
    eventually(lambda: world.read("../pid"))
    assert "in use" in rewind(world).err
    process.signal().wait()
    assert rewind(world).code == 0
    assert tree(world.work) == start and not is_running(world.read("../pid"))


def test_a_rewound_thread_takes_a_new_instruction_and_forgets_the_other_way(world, start):
    world.run([bash("echo kept") + bash("echo dropped"), bash("echo ABANDONED"), DONE], *FLAGS)
    rewind(world, world.step("record"))
    assert world.run([DONE], task="Another way").status == "answered"
    assert "ABANDONED" not in str(world.model.requests[-1]) and world.model.results[1].startswith("Not run")


def test_an_unknown_step_is_named(world):
    world.run([DONE])
    ended = rewind(world, 99)
    assert ended.code == 2 and "eca history t" in ended.err


def test_a_rewind_keeps_what_was_moved_from_a_place_that_it_cannot_restore(world, start):
    world.write({".gitignore": "data/\n", "data/only.csv": "precious"})
    world.sh("touch -t 202001010000 data/only.csv a")
    world.run([bash("mv data moved; mv a renamed; echo new > made"), DONE], *FLAGS)
    rewound = rewind(world)
    assert "--force: moved/only.csv (" in rewound.err and world.read("moved/only.csv") == "precious"
    assert [world.read(name) for name in ("a", "renamed", "made")] == ["one\n", None, None]


def test_a_diff_says_where_it_holds_the_users_edits_too(world, start):
    world.run([bash("echo first >> a"), DONE], *FLAGS)
    world.sh("echo mine >> a")
    world.run([bash("echo second >> a"), DONE])
    assert "patch for a also holds" in world.eca("diff", "t").err
