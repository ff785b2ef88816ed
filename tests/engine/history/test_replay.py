import shutil
import sqlite3
from contextlib import closing

from tests.support.model import DONE, bash, call, say, submit
from tests.support.world import tree


def dump(world):
    with closing(sqlite3.connect(world.home / "eca.db")) as database:
        return list(database.iterdump())


def test_a_replay_takes_the_same_path_with_no_model_no_workspace_and_no_effect(world):
    plan = call("propose_plan", phases=[{"title": "One", "todos": ["do it"]}])
    work = bash("echo $((6 * 7)) | tee -a ../outside/log > a; cat a") + call("todo_update", id=1, status="completed")
    world.run([call("ask_user", question="Well?"), say(""), plan, work, submit()], "--verify", "true", "--max-steps", 3)
    for words in (["answer", "yes"], ["approve"], ["resume", "--max-steps", 9], ["approve"]):
        last = world.go(*words)
    assert last.status == "verified"
    shutil.rmtree(world.work)
    before = dump(world), tree(world.outside), len(world.model.requests)
    replayed = world.eca("replay", "t", folder=world.outside, ECA_MODEL="")
    assert replayed.code == 0 and "│ 42" in replayed.out
    assert (dump(world), tree(world.outside), len(world.model.requests)) == before
    events = world.go("replay", "--from", 5).events
    assert [each["step"] for each in events[:-1]] == [each["step"] for each in world.json("history", "t")[5:]]
    assert (events[-1]["status"], events[-1]["difference"]) == ("verified", None)


def test_a_changed_guard_is_named_at_the_first_step_that_differs(world):
    world.run([bash("echo same")] * 3 + [DONE])
    replayed = world.eca("replay", "t", world.harness("recovery: {cycle_repeats: 2}"))
    assert replayed.code == 1
    assert f"Step {world.step('screen', 3)} (screen) differs" in replayed.out and "now goes to recover" in replayed.out


def test_a_reminder_that_would_now_be_sent_is_a_difference(world):
    world.run([bash("echo one"), DONE], task="What is this?")
    replayed = world.eca("replay", "t", world.harness("control: {exploration_reminder: 1}"))
    assert replayed.code == 1 and "now writes a note" in replayed.out


def test_a_thread_that_waits_replays_up_to_its_wait(world):
    world.run([bash("touch a")])
    assert world.eca("replay", "t").code == 0 and world.read("a") is None


def test_a_live_replay_forks_and_asks_the_real_model(world):
    world.run([call("write", path="a", content="a"), DONE], "--verify", "true")
    history = world.nodes()
    world.model.play(call("write", path="b", content="b"), DONE)
    ended = world.go("replay", "--live", "--from", world.step("record"), "--into", world.root / "live")
    assert (ended.status, ended.result["changed_files"]) == ("verified", ["a", "b"])
    assert world.nodes() == history and world.read("b") is None and world.read("../live/b") == "b"
