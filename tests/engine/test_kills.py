"""A real process is killed at every named point of one long task, and must end as if nothing had happened."""

import itertools
import os
import signal
from contextlib import closing

import pytest

from tests.support.model import DONE, bash, call, submit
from tests.support.world import BUGGY, CHECK, World, eventually, is_running

SCRIPT = [
    call("read", path="calc.py") + call("ask_user", question="Go on?"),
    call("propose_plan", phases=[{"title": "Fix", "todos": ["fix it"]}]),
    bash("echo ran >> ../commands; echo made > made.txt") + call("write", path="new/file.txt", content="new\n"),
    call("edit", path="calc.py", old_string="x + 2", new_string="x * 3")
    + call("todo_update", id=1, status="completed"),
    submit(),
    call("edit", path="calc.py", old_string="x * 3", new_string="x * 2"),
    submit() + bash("echo leftover >> ../commands"),
]
FLAGS = ("--mode", "plan", "--verify", f"echo ran >> ../checks; {CHECK}")

pytestmark = pytest.mark.databases


def play(world, fault=None):
    """Do as a user would until the task ends. `fault` gives each process's kill point. Returns those that fired."""
    world.write(BUGGY)
    world.model.play(*SCRIPT)
    kills = []
    while len(kills) < 100:
        listed = world.json("threads")
        waiting = world.json("show", "t")["waiting"] if listed and listed[0]["status"] == "waiting" else None
        if not listed:
            command = ("run", "Fix it.", "--thread", "t", *FLAGS)
        elif waiting:
            command = ("answer", "t", "yes") if waiting["kind"] == "question" else ("approve", "t")
        else:
            command = ("resume", "t")
        ended = world.eca(*command, "--json", ECA_FAULT=fault(kills) if fault else "")
        if ended.code == -signal.SIGKILL:
            kills.append(ended.err.split()[-1])
        elif ended.status != "waiting":
            return ended.result, kills
        else:
            kills.append(None)
    pytest.fail(f"it makes no progress: {kills[-10:]}")


def outcome(world, result):
    assert world.env["ECA_DATABASE_URL"] or world.sql("PRAGMA integrity_check") == [("ok",)]
    records = [kind for (kind,) in world.sql("SELECT kind FROM record ORDER BY id")]
    return {
        "result": (result["status"], result["changed_files"], result["warnings"]),
        "files": {str(p.relative_to(world.work)): p.read_text() for p in world.work.rglob("*") if p.is_file()},
        "commands": (world.root / "commands").read_text(),
        "checks": (world.root / "checks").read_text(),
        "nodes": world.nodes(),
        "records": records,
        "jobs": list(world.home.glob("jobs/*")),
    }


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with closing(World(tmp_path_factory.mktemp("undisturbed"))) as world:
        expected = outcome(world, play(world)[0])
    assert expected["result"] == ("verified", ["calc.py", "made.txt", "new/file.txt"], [])
    assert (expected["commands"], expected["checks"]) == ("ran\n", "ran\nran\n")
    return expected


def after_each(point):
    return lambda kills: f"{point}:1"


def before_each(point):
    """Die before the first write; next time get past that one and die before the second, and so on."""
    return lambda kills: f"{point}:{2 if kills and kills[-1] else 1}"


def test_a_kill_after_every_journal_write_loses_nothing_and_repeats_nothing(world, undisturbed):
    # A person's input commits together with its step, so a kill there leaves nothing, and it is given again.
    result, kills = play(world, lambda kills: "journal.after:" + ("2" if _is_input(kills) else "1"))
    assert outcome(world, result) == undisturbed
    assert _kinds(kills) == set(undisturbed["records"])
    assert len(world.model.requests) == len(SCRIPT)


def _is_input(kills):
    return bool(kills) and kills[-1] in ("journal.after.request", "journal.after.decision")


def _kinds(kills):
    return {point.rpartition(".")[2] for point in kills if point}


def test_a_kill_before_every_journal_write_repeats_only_the_unrecorded_request(world, undisturbed):
    result, kills = play(world, before_each("journal.before"))
    assert outcome(world, result) == undisturbed
    assert len([point for point in kills if point]) == len(undisturbed["records"])
    assert len(world.model.requests) == len(SCRIPT) + kills.count("journal.before.reply") == 2 * len(SCRIPT)


@pytest.mark.parametrize(
    "fault", [before_each("checkpoint.before"), after_each("checkpoint.after")], ids=["before", "after"]
)
def test_a_kill_at_every_checkpoint_loses_nothing_and_repeats_nothing(world, undisturbed, fault):
    result, kills = play(world, fault)
    assert outcome(world, result) == undisturbed
    assert len([point for point in kills if point]) == len([node for node in undisturbed["nodes"] if node])
    assert len(world.model.requests) == len(SCRIPT)


@pytest.mark.parametrize("point", ["job.locked", "job.sent", "file.drafted", "file.written"])
def test_a_kill_inside_every_effect_leaves_it_done_once(world, undisturbed, point):
    result, kills = play(world, (after_each if point == "file.written" else before_each)(point))
    assert outcome(world, result) == undisturbed
    assert kills.count(point) >= 2


def test_a_command_outlives_a_kill_and_its_result_is_collected(world):
    slow = bash("echo 1 >> log; until [ -e ../go ]; do sleep .02; done; echo 2 >> log; echo finished; exit 7")
    process = world.launch([slow, DONE], "--yes", "--verify", "true")
    eventually(lambda: world.read("log"))
    assert world.json("threads")[0]["status"] == "running"
    process.signal().wait()
    assert world.json("threads")[0]["status"] == "interrupted"
    resumed = world.start("resume", "t", "--json", "--max-steps", "50")
    (world.root / "go").touch()
    assert resumed.wait().result["changed_files"] == ["log"]
    assert world.read("log") == "1\n2\n"
    assert world.model.results == ["finished\n[Exit code 7. Changed: log]"]


def test_a_command_whose_supervisor_died_is_reported_as_unknown_and_not_repeated(world):
    process = world.launch([bash("echo early; echo 1 >> log; echo $PPID $$ > ../pids; exec sleep 60"), DONE], "--yes")
    pids = world.root / "pids"
    eventually(lambda: pids.exists() and pids.read_text())
    eventually(lambda: any(path.read_text() for path in world.home.glob("jobs/t/*/output")))
    process.signal().wait()
    for pid in pids.read_text().split():
        os.kill(int(pid), signal.SIGKILL)
    assert world.go().status == "unverified"
    assert world.read("log") == "1\n"
    assert all(part in world.model.results[0] for part in ("early", "Outcome unknown", "Changed: log"))


def test_repeating_a_command_that_power_cuts_stopped_is_no_loop(world):
    command = bash("echo 1 >> ../runs; [ $(wc -l < ../runs) -gt 3 ] && echo done > result || exec sleep 60")
    process = world.launch([command] * 4 + [DONE], "--yes")
    for runs in (1, 2, 3):
        eventually(lambda runs=runs: world.read("../runs") == "1\n" * runs)
        world.cut_power(process)
        process = world.start("resume", "t", "--yes")
    process.wait()
    assert world.read("result") == "done\n" and "recover" not in world.nodes()


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_stops_the_command_and_keeps_the_thread(world, number, code):
    process = world.launch([bash("echo 1 >> ../log; sleep 600 & echo $! > ../pid; wait"), DONE], "--yes")
    eventually(lambda: world.read("../pid"))
    ended = process.signal(number).wait()
    assert (ended.code, ended.status) == (code, "interrupted")
    assert "eca resume t" in ended.err
    assert not is_running(world.read("../pid"))
    assert world.go().status == "answered"
    assert world.read("../log") == "1\n" and "interrupted" in world.model.results[0]


def test_an_interrupted_check_is_run_again_and_costs_no_repair(world):
    check = "[ -e ../second ] || { touch ../second; sleep 60; }"
    process = world.launch([call("write", path="a", content="a"), DONE], "--verify", check)
    eventually((world.root / "second").exists)
    process.signal(signal.SIGINT).wait()
    assert world.go().status == "verified"
    assert len(world.model.requests) == 2


def test_an_edit_in_flight_yields_to_what_the_user_wrote_meanwhile(world):
    world.write({"a": "one\n"})
    edit = call("edit", path="a", old_string="one", new_string="two")
    assert world.run([edit, DONE], ECA_FAULT="journal.after.intent:1").code == -signal.SIGKILL
    world.write({"a": "the user's\n"})
    assert world.go().status == "answered"
    assert world.read("a") == "the user's\n" and "someone else changed a" in world.model.results[0]


def test_a_hard_linked_file_torn_by_a_kill_is_completed(world):
    world.sh("echo 'a long first version' > a; ln a b")
    assert world.run([call("write", path="a", content="short\n"), DONE], ECA_FAULT="file.drafted:1").code < 0
    assert world.read("a") not in ("short\n", "a long first version\n")
    world.go()
    assert world.read("a") == world.read("b") == "short\n"


def test_a_second_writer_is_turned_away(world):
    process = world.launch([bash("echo 1 >> ../log; until [ -e ../go ]; do sleep .02; done"), DONE], "--yes")
    eventually(lambda: world.read("../log"))
    second = world.go()
    assert (second.code, second.status) == (1, "error") and "in use" in second.err
    (world.root / "go").touch()
    assert process.wait().status == "answered"


def test_several_threads_share_a_new_database(world):
    ids = itertools.count()
    world.model.play(lambda request: DONE if len(request["messages"]) > 6 else bash(f"echo {next(ids)}"))
    processes = [world.start("run", f"Task {n}", "--yes", "--json") for n in range(4)]
    assert [process.wait().status for process in processes] == ["answered"] * 4
    assert len(world.json("threads")) == 4
