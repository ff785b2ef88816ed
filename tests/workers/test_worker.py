import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from eca.checkpoints.store import Store
from eca.core.home import Home
from eca.engine.engine import Engine
from tests.support.model import DONE, bash, call, submit
from tests.support.postgres import PASSWORD, Postgres
from tests.support.team import Team
from tests.support.world import CHECK, KEY, PATIENCE, eventually, free_port, is_running

FIX = call("edit", path="calc.py", old_string="x + 2", new_string="x * 2")


def test_a_thread_is_queued_approved_followed_up_forked_and_rewound_from_anywhere(team):
    team.sh("git checkout -qb topic; touch on-topic; git add .; git commit -qm Topic; git checkout -q main")
    script = [FIX, bash("mkdir d"), bash("mkdir e; ls; printenv"), submit()]
    team.submit(script, "--ref", "topic", "--verify", CHECK, "--allow", "printenv")
    assert team.json("threads")[0]["status"] == "queued"
    team.worker(fresh=True)
    assert team.follow().code == 3
    eventually(lambda: team.sql("SELECT count(*) FROM procrastinate_jobs") == [(0,)])
    assert team.go("approve", "--always").status == "queued" and team.follow().status == "verified"
    assert (
        "on-topic" in team.model.results[2]
        and "PATH=" in team.model.results[2]
        and PASSWORD not in team.model.prompt
        and KEY not in team.model.prompt
    )
    assert "+    return x * 2" in team.eca("diff", "t").out and team.eca("replay", "t").code == 0
    eventually(lambda: not list(team.root.glob("machine0-work/*/*")))

    assert team.run([bash("cat calc.py"), DONE]).status == "queued" and team.follow().status == "answered"
    assert "x * 2" in team.model.results[-1]
    team.eca("fork", "t", "--at", team.step("record"), "--into", team.outside / "here")
    assert "x * 2" in team.read("../outside/here/calc.py")
    start = team.step("recall")
    assert "as f, on a worker" in team.eca("fork", "t", "--at", start, "--thread", "f").out
    team.eca("rewind", "t", "--to", start)
    for thread in "ft":
        team.model.play(bash("cat calc.py"), DONE)
        assert team.go(thread=thread).status == "queued" and team.follow(thread).status == "failed"  # by its --verify
        assert "x + 2" in team.model.results[0]


def test_another_worker_takes_over_from_a_dead_one_and_repeats_no_command(team):
    work = FIX + bash("echo new > new; rm test_calc.py; ln -s new link")
    setup = "--setup=mkdir env; echo built > env/built"
    team.submit([work, team.hold(), bash("cat calc.py link env/built; ls"), DONE], "--yes", setup)
    first = team.worker()
    team.is_held()
    team.sh("echo moved > calc.py; git commit -qam Later")
    os.killpg(first.pid, signal.SIGKILL)
    team.worker()
    assert team.follow().result["changed_files"] == ["calc.py", "link", "new", "test_calc.py"]
    unknown, seen = team.model.results[-2:]
    assert "Outcome unknown" in unknown and len(team.read("../ran").split()) == 1
    assert "x * 2\nnew\nbuilt\ncalc.py\nenv\nlink\nnew\n[" in seen


def test_a_file_that_no_snapshot_holds_is_kept_and_named_also_at_a_takeover(team):
    team.submit([bash("truncate -s 21M big"), team.hold(), DONE], "--yes", "--verify=true")
    first = team.worker()
    team.is_held()
    os.killpg(first.pid, signal.SIGKILL)
    team.worker()
    ended = team.follow()
    assert "made big, which no snapshot holds" in ended.warnings and "no copy of them was stored" in team.model.prompt
    assert "Only that worker's folder" in team.read("../log")

    team.submit([bash("truncate -s 21M big"), DONE], "--yes", "--verify=true", thread="u")
    warnings = team.follow("u").warnings
    eventually(lambda: "work of thread u that no snapshot has" in team.read("../log"))
    (kept,) = team.root.glob("machine1-work/*/u/big")
    assert f"the latest is {kept.parent} on" in warnings
    team.eca("rewind", "u", "--to", team.step("recall", thread="u"))
    team.model.play(DONE)
    team.go(thread="u"), team.follow("u")
    assert len(list(team.root.glob("machine1-work/*/u.kept-*/big"))) == 1


def test_the_submitters_rules_and_check_go_with_the_thread(team):
    team.write({"../home/config.toml": 'deny = ["touch"]', ".eca/config.toml": f'verify = "{CHECK}"'})
    team.eca("trust")
    team.submit([bash("touch a"), call("write", path="b", content="b"), DONE], "--yes")
    team.worker()
    assert team.follow().status == "failed" and "deny rule `touch`" in team.model.results[0]


def test_flags_that_a_worker_would_ignore_are_refused(team):
    for flag, remedy in (("--provider=ollama", "Give --provider to `eca worker`"), ("--trace=log", "Leave out -C")):
        ended = team.eca("submit", "Work", "--repo", team.work, "--thread", "t", flag)
        assert ended.code == 2 and remedy in ended.err
    team.submit([DONE])
    assert "its own provider" in team.eca("resume", "t", "--provider=ollama").err


def test_a_folder_is_kept_for_ignored_results_and_for_commits_on_another_branch(team):
    team.write({".gitignore": "out/\n"})
    team.sh("git add .; git commit -qm ignore")
    commit = "git checkout -qb fix; git -c user.name=a -c user.email=a@b commit -qm w --allow-empty; git checkout -q -"
    team.submit([bash("mkdir out; echo 1 > out/result") + bash(commit), DONE], "--yes")
    team.worker()
    assert "No snapshot holds out/result; the model's commits" in team.follow().warnings
    eventually(lambda: "work of thread t that no snapshot has" in team.read("../log"))


def test_a_frozen_worker_that_comes_back_writes_nothing(team):
    team.submit([team.hold(), DONE], "--yes")
    frozen = team.worker()
    team.is_held()
    os.killpg(frozen.pid, signal.SIGSTOP)
    other = team.worker()
    assert team.follow().status == "answered"
    other.send_signal(signal.SIGTERM)
    other.wait()
    stored = team.stored()
    team.release()
    os.killpg(frozen.pid, signal.SIGCONT)
    eventually(lambda: team.read("../log").count("Thread t is answered") == 2)
    assert team.stored() == stored
    team.submit([DONE], thread="next")
    assert team.follow("next").status == "answered"


def test_sigterm_stops_at_the_next_step_and_hands_the_thread_on(team):
    team.submit([team.hold(), bash("cat late"), DONE], "--yes")
    first = team.worker()
    team.is_held()
    os.killpg(first.pid, signal.SIGTERM)
    team.worker()
    with pytest.raises(subprocess.TimeoutExpired):
        first.wait(5)  # longer than a takeover, which must not happen
    team.release()
    assert first.wait(PATIENCE) == 0 and team.follow().status == "unverified"
    assert "Exit code 0" in team.model.results[0] and team.model.results[1].startswith("late")


def test_cancel_stops_a_queued_or_a_running_thread(team):
    team.submit([team.hold(), DONE], "--yes")
    assert team.eca("cancel", "t").code == 0 and team.follow().status == "interrupted"
    team.worker()
    team.go("resume", "--setup", f"touch {team.root}/setting-up; sleep 600")
    eventually(lambda: team.read("../setting-up") is not None)
    assert "is stopped" in team.eca("cancel", "t").out
    team.go("resume", "--setup", "true")
    team.is_held()
    assert "is stopped" in team.eca("cancel", "t").out and not is_running(team.read("../ran"))
    assert team.follow().status == "interrupted" and team.eca("cancel", "t").code == 2
    team.go()
    assert team.follow().status == "answered" and "The user interrupted" in team.model.results[0]


def test_a_kept_folder_serves_again_unless_the_thread_was_rewound(team):
    look = bash("cat env/own; touch looked")
    team.submit([call("write", path="env/own", content="mine"), look, look], f"--setup=echo >> {team.root}/set-ups")
    team.worker()
    team.follow(), team.go("approve"), team.follow()
    assert team.model.results[1].startswith("mine") and team.read("../set-ups") == "\n"
    team.eca("rewind", "t", "--to", team.step("recall"))
    team.model.play(bash("ls env"), DONE)
    team.go(), team.follow()
    assert "No such file" in team.model.results[0] and team.read("../set-ups") == "\n\n"


@pytest.mark.usefixtures("postgres")
def test_a_restart_of_the_database_is_ridden_out(tmp_path):
    with closing(Postgres("fsync=off")) as own, closing(Team(tmp_path, own.create())) as team:
        team.submit([team.hold(), DONE], "--yes")
        worker = team.worker()
        team.is_held()
        following = team.start("show", "t", "--follow", "--json")
        eventually(lambda: (following.streams / "stdout").read_text())
        own.stop()
        team.release()
        with pytest.raises(subprocess.TimeoutExpired):
            worker.wait(4)
        own.start()
        assert following.wait().result["changed_files"] == ["late"] and "Exit code 0" in team.model.results[0]
        team.submit([DONE], thread="next")
        assert team.follow("next").status == "answered" and "lost its worker" not in team.read("../log")


def test_a_thread_that_keeps_killing_its_workers_ends_in_error(team):
    team.submit([DONE])
    team.worker(ECA_FAULT="journal.before.reply:1")
    ended = team.follow()
    assert ended.code == 1 and "4 workers in a row died" in ended.warnings and len(team.model.requests) == 4


def test_credentials_are_neither_stored_nor_printed_and_a_failed_clone_says_why(team):
    url = f"http://ann:hunter2@127.0.0.1:{free_port()}"
    ended = team.eca("submit", "Work", "--repo", f"{url}/x.git?token=hunter2", "--thread", "t")
    team.submit([DONE], "--setup", "echo broken; false", thread="u")
    team.worker()
    assert "cannot check out" in team.follow().warnings and "broken" in team.follow("u").warnings
    team.go("resume", "--setup", "true", thread="u")
    assert team.follow("u").status == "answered"
    assert "were dropped" in ended.err and "hunter2" not in ended.err + str(team.stored()) + team.read("../log")
    assert PASSWORD not in team.read("../log")


def test_with_sqlite_submit_names_what_it_needs_and_cancel_stops_a_local_run(world):
    assert "ECA_DATABASE_URL" in world.eca("submit", "Work", "--repo", ".").err
    running = world.launch([bash("touch ../ran; sleep 30")], "--yes")
    eventually(lambda: world.read("../ran") is not None)
    assert world.eca("cancel", "t").code == 0 and running.wait().status == "interrupted"


def test_a_batch_spreads_over_the_workers_and_its_waiting_parent_holds_no_slot(team):
    together = threading.Barrier(2, timeout=PATIENCE)

    def make(name):
        return lambda request: (together.wait(), call("write", path=name, content=name))[1]

    team.write({"../items": "a\nb\nc\n"})
    script = {"Item: a": [make("a"), DONE], "Item: b": [make("b"), DONE], "Item: c": [bash("echo c > c"), DONE]}
    team.submit(script, "--each", team.root / "items", "--verify", 'test -s "$ECA_ITEM"', "--jobs=2")
    team.worker(), team.worker()
    assert team.follow().code == 3
    eventually(lambda: not team.sql("SELECT * FROM ticket"))  # the child's worker gives its ticket back last
    assert team.go("approve").status == "queued"
    result = team.follow().result
    assert (result["status"], result["changed_files"]) == ("verified", ["a", "b", "c"])
    assert len(team.model.requests) == 6


def test_cancelling_a_parent_stops_its_children_and_their_work_can_be_applied(team):
    script = {
        "CHILD": [FIX, team.hold(), submit(blocked_reason="No.")],
        "": [call("delegate", task="CHILD", write=True), DONE],
    }
    team.submit(script, "--yes")
    team.worker()
    team.is_held()
    assert team.eca("cancel", "t").code == 0
    eventually(lambda: not is_running(team.read("../ran")))
    assert team.follow().status == "interrupted"
    assert team.go().status == "queued" and team.follow().status == "answered"
    assert team.eca("apply", *team.json("show", "t")["children"]).code == 0
    team.model.play(bash("cat calc.py"), DONE)
    team.eca("run", "Show it", "--thread", "t")
    assert team.follow().status == "answered" and "x * 2" in team.model.results[-1]


def test_a_thread_stays_queued_while_its_ticket_passes_to_a_child_and_back(team):
    team.submit([DONE])
    home = Home(team.home, team.env["ECA_DATABASE_URL"])
    with Engine(home) as watcher, closing(Store(home)) as store, ThreadPoolExecutor() as pool:
        store.threads.add(replace(store.threads.get("t"), id="t.1", parent="t", relation="item"))

        def pass_tickets():
            for giver, taker in [("t", "t.1"), ("t.1", "t")] * 100:
                with store.database.transaction():
                    store.queue.cancel(giver), store.queue.add(taker)

        passing, seen = pool.submit(pass_tickets), set()
        while not passing.done():
            seen |= {watcher.listing("t").status, watcher.result("t").status}
        passing.result()
    assert seen == {"queued"}
