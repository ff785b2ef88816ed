import os
import signal

from tests.support.model import DONE, bash, call
from tests.support.world import eventually


def has_no_job(team):
    return team.sql("SELECT count(*) FROM procrastinate_jobs") == [(0,)]


def test_stages_share_one_folder_and_no_wait_holds_a_worker(team):
    flow = team.workflow(
        {"id": "install", "run": "mkdir env; printf 'a\\nb\\n' | tee env/list"},
        {"id": "one", "task": "ONE"},
        {"id": "gate", "approve": "Go on?"},
        {"id": "all", "task": "Make {{item}}", "each": "install", "verify": 'test -e "$ECA_ITEM" -a -e copy'},
        {"id": "check", "verify": "test -e a -a -e b"},
    )
    team.submit({"ONE": [bash("cp env/list copy"), DONE], "Make": [bash('touch "$ECA_ITEM"'), DONE]}, flow)
    team.worker()
    waits = []
    while (ended := team.follow()).code == 3:
        eventually(lambda: has_no_job(team))
        waits.append(waiting := ended.result["waiting"])
        assert team.go("approve", "--at", waiting["step"], thread=waiting.get("thread", "t")).code == 0
    assert (ended.status, ended.path) == ("verified", "install one gate all check")
    assert [each["kind"] for each in waits] == ["tool", "phase", "tool", "tool"]
    assert ended.result["changed_files"] == ["a", "b", "copy", "env/list"] and team.eca("replay", "t").code == 0


def test_another_worker_takes_over_inside_a_stage_and_repeats_no_command(team):
    work = [call("write", path="new", content="new"), team.hold(), bash("cat first new"), DONE]
    team.submit(work, team.workflow({"id": "a", "run": "echo first > first"}, {"id": "b", "task": "Work"}), "--yes")
    first = team.worker()
    team.is_held()
    os.killpg(first.pid, signal.SIGKILL)
    team.worker()
    assert team.follow().result["changed_files"] == ["first", "new"]
    unknown, seen = team.model.results[-2:]
    assert "Outcome unknown" in unknown and seen.startswith("first\nnew") and len(team.read("../ran").split()) == 1


def test_a_command_that_was_lost_with_its_worker_waits_for_a_person_and_time_is_limited(team):
    command = team.hold().calls[0][1]["command"]
    team.submit([], team.workflow({"id": "a", "run": command}))
    first = team.worker()
    team.is_held()
    os.killpg(first.pid, signal.SIGKILL)
    team.worker()
    assert team.follow().result["waiting"]["options"] == ["retry", "pass", "fail"]
    team.go("answer", "retry", "--max-time=1s")
    assert team.follow().status == "limit"
    eventually(lambda: has_no_job(team))
