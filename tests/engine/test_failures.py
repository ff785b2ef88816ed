import json
import subprocess

import pytest

from bench.torture import torture
from eca.engine.args import RunArgs
from eca.engine.engine import Engine
from tests.support.model import DONE, bash, call
from tests.support.world import PATIENCE, needs


def test_kills_at_random_instants_change_nothing(tmp_path):
    kills, _, faults = torture(tmp_path, seed=7)
    assert kills.total() > 0 and faults == []


def test_eight_threads_at_once_share_one_new_database(world):
    def model(request):
        turn = sum(each["role"] == "tool" for each in request["messages"])
        return bash(f"echo {turn} >> ran") if turn < 6 else DONE

    world.model.play(model)
    world.write({f"{n}/ran": "" for n in range(8)})
    running = [world.start("run", "Count", "--yes", "--verify=true", "--json", "-C", n) for n in range(8)]
    assert [each.wait().status for each in running] == ["verified"] * 8
    assert {world.read(f"{n}/ran") for n in range(8)} == {"0\n1\n2\n3\n4\n5\n"}
    assert world.sql("PRAGMA integrity_check") == [("ok",)]


def confined(world, mounts, script):
    """Real mounts of the test's own, since root may write to a folder whatever its mode."""
    command = ["bwrap", "--dev-bind", "/", "/", *map(str, mounts), "bash", "-c", script]
    return subprocess.run(command, cwd=world.work, env=world.env, capture_output=True, text=True, timeout=PATIENCE)


@needs("bwrap")
def test_a_full_disk_is_a_clear_error_and_the_thread_goes_on_once_there_is_room(world):
    world.home.mkdir()
    fill = bash(f"echo ran >> ran; cat /dev/zero > {world.home}/ballast")
    world.model.play(fill, call("write", path="after", content="x"), DONE)
    script = "eca run Work --thread t --yes --verify true; echo $? >&2; rm $ECA_HOME/ballast; eca resume t --json"
    done = confined(world, ["--size", 8_000_000, "--tmpfs", world.home], script)
    assert "has room" in done.stderr and "\n1\n" in done.stderr and "Traceback" not in done.stderr
    assert json.loads(done.stdout.splitlines()[-1])["status"] == "verified"
    assert (world.read("ran"), world.read("after")) == ("ran\n", "x")


@needs("bwrap")
def test_a_read_only_home_is_a_clear_error_and_loses_nothing(world):
    world.run([bash("touch a"), DONE], "--verify", "true")
    done = confined(world, ["--ro-bind", world.home, world.home], "eca approve t")
    assert done.returncode == 1 and str(world.home) in done.stderr and "write" in done.stderr
    assert world.read("a") is None and world.go("approve").status == "verified"


def test_an_error_in_a_listener_is_not_blamed_on_the_provider_and_costs_no_second_request(world, monkeypatch):
    def listen(event):
        if event.type == "text":
            raise ValueError("the listener's own")

    for name, value in world.env.items():
        monkeypatch.setenv(name, value)
    args = RunArgs.of({"workspace": world.work})
    with Engine() as engine, pytest.raises(ValueError, match="listener"), engine.session("t", args, listen) as session:
        session.start("Say hi")
    assert world.go().result["answer"] == "Done." and len(world.model.requests) == 1
