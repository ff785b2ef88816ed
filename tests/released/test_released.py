import gzip
from pathlib import Path

import pytest

from tests.support.model import DONE
from tests.support.world import BUGGY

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
