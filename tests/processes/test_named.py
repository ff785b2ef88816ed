import signal

import pytest

from tests.support.model import DONE, bash, call
from tests.support.world import eventually, is_running

SERVER = bash("echo $$ >> ../pid; echo listening; exec sleep 300", background="dev")
UP = call("process", name="dev", wait_for="^listening$")


def test_a_named_process_outlives_its_task_until_it_is_stopped(world):
    ended = world.run([SERVER + UP, SERVER + call("process", name="dev"), DONE], "--yes")
    _, up, again, later = world.model.results
    assert up == "listening\n[dev: running.]" and again.startswith("Not started") and "no new output" in later
    assert "eca ps --stop t" in ended.result["notes"][0] and is_running(world.read("../pid"))
    assert [(each["thread"], each["name"]) for each in world.json("ps")] == [("t", "dev")]

    world.write({"mine": "The user's edit between tasks"})
    assert world.run([DONE], task="More").result["changed_files"] == []
    assert "dev" in world.eca("ps", "--stop", "t").out and not is_running(world.read("../pid"))
    assert "none" in world.eca("ps", "--stop", "t").out and world.eca("replay", "t").code == 0


@pytest.mark.parametrize("point", ["journal.after.intent:1", "job.sent:1", "journal.before.result:1"])
def test_it_starts_once_across_a_kill(world, point):
    assert world.run([SERVER, UP, DONE], "--yes", ECA_FAULT=point).code == -9
    assert world.go().status == "answered" and "listening" in world.model.results[1]
    assert is_running(world.read("../pid"))  # which would not be one number after two starts


def test_ctrl_c_ends_a_wait_and_not_the_process(world):
    running = world.launch([SERVER, UP, call("process", name="dev", wait_for="never", timeout=600), DONE], "--yes")
    eventually(lambda: "never" in (running.streams / "stdout").read_text())
    assert running.signal(signal.SIGINT).wait().status == "interrupted"
    assert world.run([DONE], "--abandon", task="Never mind").status == "answered" and is_running(world.read("../pid"))


@pytest.mark.parametrize("command", [("rewind", "t", "--to", "0"), ("gc", "t")])
def test_rewind_and_gc_stop_it_and_say_so(world, command):
    world.run([SERVER, UP, DONE], "--yes")
    assert "dev" in world.eca(*command).err and not is_running(world.read("../pid")) and not world.json("ps")


def test_its_end_its_latest_output_and_its_changes_are_reported(world):
    noisy = bash("seq 900000; echo x > made; exit 3", background="dev")
    ended = world.run([noisy, call("process", name="dev", wait_for="never"), call("process", name="x"), DONE], "--yes")
    _, output, unknown, *_ = world.model.results
    assert "were not kept" in output and "900000\n[dev: ended with exit code 3. The pattern did not" in output
    assert "There are: dev" in unknown and (ended.status, ended.result["changed_files"]) == ("unverified", ["made"])


def test_stop_ends_what_it_left_behind_too(world):
    daemon = bash("setsid sleep 300 & echo $! > ../pid; sleep 0.1; echo listening", background="dev")
    world.run([daemon, UP, call("process", name="dev", stop=True), DONE], "--yes")
    assert "dev: stopped" in world.model.results[2] and not is_running(world.read("../pid"))


def test_a_plain_background_command_is_reported_to_the_model_and_the_user(world):
    ended = world.run([bash("sleep 300 &"), DONE], "--yes")
    assert "`background`" in world.model.results[0] and "Stopped what `sleep 300 &` left" in ended.warnings
