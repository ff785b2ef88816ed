import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.model import DONE, Raw, bash, call, delta, error, say, submit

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

    world.model.play(error(401, "Invalid API key"))
    assert "AgentAuthenticationError" in python(world, HERE / "trial.py", world.root / "job" / "2", "Hi").stderr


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
