import time

import pytest
from pydantic import TypeAdapter, ValidationError

from eca.config.durations import Seconds
from tests.support.model import DONE, bash
from tests.support.world import is_running

SLOW = bash("echo $$ >> ../pids; exec sleep 600")


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("30m", 1800), ("1h 30 min", 5400), ("1.5H", 5400), ("7", 7)]
)
def test_a_duration_is_read_as_people_write_it(text, seconds):
    assert TypeAdapter(Seconds).validate_python(text) == seconds


@pytest.mark.parametrize("text", ["", "0", "-5s", "soon", "5ms", "1,5h", "2d", "1h30", "nan"])
def test_any_other_duration_is_refused(text):
    with pytest.raises(ValidationError):
        TypeAdapter(Seconds).validate_python(text)


@pytest.mark.parametrize("in_stage", [False, True])
def test_the_budget_stops_a_running_command_and_a_higher_one_goes_on(world, in_stage):
    flags = [world.workflow({"id": "a", "task": "Work"})] * in_stage
    ended = world.run([SLOW, DONE], "--yes", "--max-time=5s", *flags)
    assert (ended.code, ended.status) == (4, "limit") and "--max-time" in ended.warnings
    assert not is_running(world.read("../pids"))
    assert world.go().status == world.json("threads", "--status=limit")[0]["status"] == "limit"
    assert world.go("resume", "--max-time=1h").status == "answered"
    assert len(world.read("../pids").split()) == 1 and world.eca("replay", "t").code == 0


def test_the_budget_stops_a_model_request_that_hangs(world):
    assert world.run([lambda request: time.sleep(600)], "--max-time=1").status == "limit"


def test_waiting_for_a_person_is_not_working_time(world):
    world.run([], world.workflow({"id": "gate", "approve": "Go?"}), "--max-time=3s")
    time.sleep(3)
    assert world.go("approve").status == "answered"


def test_threads_are_filtered_by_status_and_by_project(world):
    world.sh("git init -q; mkdir sub")
    world.run([bash("mkdir x")], thread="waits")
    world.run([DONE], thread="sub", folder=world.work / "sub")
    world.run([DONE], thread="other", folder=world.outside)

    def listed(*flags):
        return [line.split()[0] for line in world.eca("threads", *flags, folder=world.work / "sub").out.splitlines()]

    assert listed("--here") == ["waits", "sub"] and listed("--status=answered") == ["sub", "other"]
    assert listed("--here", "--status=waiting", "--status=failed") == ["waits"]
