import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.model import DONE, Raw, bash, call, delta, error, say, submit
from tests.support.world import free_port, is_running

HERE = Path(__file__).parent
BIN = HERE.parents[1] / ".cache" / "python313" / "bin"

pytestmark = pytest.mark.skipif(
    not (BIN.parent / "ready").exists() and not os.environ.get("CI"), reason="run tests/harbor/set-up first"
)


def python(world, *arguments, **options):
    environment = world.env | {"PATH": f"{BIN}:{world.env['PATH']}", "TMPDIR": str(world.outside)}
    environment["LITELLM_LOCAL_MODEL_COST_MAP"] = "true"  # or Harbor would fetch prices
    command = [BIN / "python", "-P", *arguments]
    return subprocess.run(command, cwd=world.work, env=environment, capture_output=True, text=True, **options)


def test_harbor_runs_the_agent_and_its_job_is_recorded(world):
    instruction = "-Say 'hi' $(touch injected) `touch injected`"
    world.model.play(bash("echo hi > greeting"), DONE)
    done = python(world, HERE / "trial.py", world.root / "job" / "greet__1", instruction)
    assert done.returncode == 0, done.stderr
    assert instruction in world.model.prompt and world.read("injected") is None
    assert (world.model.requests[0]["model"], len(world.model.requests[0]["tools"])) == ("org/tiny", 1)

    world.eca("harness", "record", world.root / "job")
    (row,) = world.json("harness", "report")
    assert (row["suite"], row["pass_rate"]["value"], row["steps"]) == ("harbor:terminal-bench", 1, 2) and row["tokens"]
    assert row["harness"]["genes_hash"] == world.json("harness", "show", "minimal")["genes_hash"]


@pytest.mark.parametrize(
    ("fault", "name"),
    [
        (error(401, "Wrong key"), "AgentAuthenticationError"),
        (error(503, "Down; see the rate limit page", {"x-should-retry": "false"}), "ApiOverloadedError"),
        (error(429, "Slow down", {"x-should-retry": "false"}), "ApiRateLimitError"),
        (error(429, "Pay up", code="insufficient_quota"), "ApiUsageLimitError"),
        (error(404, "No such model"), "ModelNotFoundError"),
    ],
)
def test_a_providers_failure_is_one_of_harbors_own_errors(world, fault, name):
    world.model.play(fault)
    assert f".{name}: Command failed" in python(world, HERE / "trial.py", world.root / "job", "Hi").stderr


def test_a_server_that_the_task_started_still_runs_for_the_verifier(world):
    world.model.play(bash("sleep 60 & echo $! > ../pid"), DONE)
    assert python(world, HERE / "trial.py", world.root / "job", "Serve").returncode == 0
    assert is_running(world.read("../pid"))
    os.kill(int(world.read("../pid")), signal.SIGKILL)


def test_at_a_timeout_eca_stops_and_exports(world):
    world.model.play(bash("echo $$ > ../pid; touch time-is-up; sleep 60"), DONE)
    done = python(world, HERE / "trial.py", world.root / "job", "Take long")
    assert done.returncode == 0, done.stderr
    assert not is_running(world.read("../pid")) and len(world.model.requests) == 1
    assert json.loads(world.read("../job/result.json"))["agent_result"]["n_input_tokens"]


def test_the_models_prefix_chooses_the_provider_and_its_key(world):
    del world.env["ECA_BASE_URL"], world.env["ECA_API_KEY"]
    world.env |= {"HTTPS_PROXY": f"http://127.0.0.1:{free_port()}", "ANTHROPIC_API_KEY": "key"}
    done = python(world, HERE / "trial.py", world.root / "job", "Hi", "anthropic/claude-haiku-4-5")
    assert ".NetworkConnectionError" in done.stderr and "api.anthropic.com/v1 cannot be reached" in done.stderr


def test_harbors_model_validates_an_export(world):
    thought = Raw([delta(reasoning_content="Hm"), delta(content="All 3 tests pass."), delta("stop")])
    write = call("write", path="a", content="")
    world.run([say(""), write + bash("false"), thought, call("read", path="a"), submit() + write], "--verify", "true")
    exported = world.eca("export", "t", "--format", "atif").out
    check = "from harbor.models.trajectories import Trajectory; Trajectory.model_validate_json(open(0).read())"
    assert python(world, "-c", check, input=exported).stderr == ""
    turns = [step for step in json.loads(exported)["steps"] if step["source"] == "agent"]
    assert len(turns) == len(world.model.requests) and turns[2]["reasoning_content"] == "Hm"
    assert [each["extra"]["ok"] for each in turns[1]["observation"]["results"]] == [True, False]
