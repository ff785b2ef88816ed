import gzip
import re
import sqlite3
import tarfile
from pathlib import Path

import psycopg
import pytest

from tests.support.model import DONE
from tests.support.world import BUGGY, tree

FIXTURES = sorted(Path(__file__).parent.glob("*.db.gz"))


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_what_a_release_stored_opens_and_goes_on(world, fixture):
    world.write(BUGGY | {"../home/eca.db": gzip.decompress(fixture.read_bytes())})
    statuses = {each["id"]: each["status"] for each in world.json("threads")}
    assert statuses == {"finished": "answered", "forked": "interrupted", "waiting": "waiting", "killed": "interrupted"}
    assert world.json("memory", "list", "--thread", "finished")[0]["content"] == "Indent with tabs"
    assert "def double" in world.eca("export", "finished", "--format", "markdown").out

    world.model.play(DONE)
    assert world.go("resume", "-C", world.work, thread="killed").status == "verified"
    assert world.go("approve", "-C", world.work, thread="waiting").status == "verified"
    assert "x * 2" in world.read("calc.py") and world.read("approved") == "" and len(world.model.requests) == 2


@pytest.fixture(params=sorted({path.name.partition("-")[0] for path in Path(__file__).parent.glob("*.tar.xz")}))
def released(request, world):
    """The world, with what a release stored. Its threads' folders have moved, and their endpoint is another."""
    url = world.env["ECA_DATABASE_URL"]
    with tarfile.open(Path(__file__).with_name(f"{request.param}-{'postgres' if url else 'sqlite'}.tar.xz")) as archive:
        archive.extractall(world.root, filter="tar")
    if url:
        with psycopg.connect(url) as connection:
            connection.execute(re.sub(r"(?m)^\\.*", "", world.read("../dump.sql")))
    return world


def go(world, verb, thread):
    return world.go(verb, "-C", world.root / thread, "--base-url", world.model.url, thread=thread)


@pytest.mark.databases
def test_a_releases_threads_open_replay_continue_fork_and_rewind(released):
    world = released
    statuses = {each["id"]: each["status"] for each in world.json("threads")}
    stopped = dict.fromkeys(("forked", "rewound", "killed"), "interrupted")
    assert statuses == {"finished": "verified", "waiting": "waiting", **stopped}
    assert all(world.eca("replay", thread).code == 0 for thread in statuses)
    with pytest.raises((sqlite3.OperationalError, psycopg.errors.UndefinedTable)):
        world.sql("SELECT * FROM checkpoints")

    assert go(world, "resume", "killed").status == "verified" and "collected" in world.model.results[1]
    assert world.read("../killed/log") == "ran\n"
    assert go(world, "approve", "waiting").status == "verified" and world.read("../waiting/approved") == ""
    assert go(world, "resume", "forked").status == "unverified"
    assert go(world, "resume", "rewound").status == "answered"
    assert go(world, "resume", "finished").status == "verified"
    assert all(world.eca("replay", thread).code == 0 for thread in statuses)

    assert world.eca("fork", "finished", "--at", 1, "--into", world.outside).code == 0
    assert world.eca("rewind", "finished", "--to", 1).code == 0
    assert tree(world.outside) == tree(world.root / "finished") and "x + 2" in world.read("../finished/calc.py")
    kept = next(each for each in world.json("history", "rewound", "--all") if each["summary"].startswith("Kept"))
    assert world.eca("rewind", "rewound", "--to", kept["step"]).code == 0 and world.read("../rewound/a") == "the user's"


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_another_programs_checkpoints_in_the_same_database_stay(released):
    released.sql("INSERT INTO checkpoints (thread_id, checkpoint_id, checkpoint) VALUES ('theirs', '1', '{}')")
    released.json("threads")
    assert released.sql("SELECT thread_id FROM checkpoints") == [("theirs",)]
