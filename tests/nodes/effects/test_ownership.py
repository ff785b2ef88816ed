"""Who changed a file decides what the check sees, what the outcome says and what a rewind reverts."""

import signal
import time
import zlib

import pytest

from tests.support.model import DONE, bash, call
from tests.support.world import BUGGY, CHECK, KEY, eventually, tree

FLAGS = ("--yes", "--verify", "true")
FIX = call("edit", path="calc.py", old_string="x + 2", new_string="x * 2")
UNCERTAIN = "uncertain whether the thread or someone else changed"


def in_a_command(world, first="true", last="true", flags=FLAGS):
    """Start a run, and return once its command has done `first`. It does `last` after `release`."""
    held = bash(f"{first}; touch ../began; until [ -e ../go ]; do sleep .02; done; {last}")
    process = world.launch([held, DONE], *flags)
    eventually((world.root / "began").exists)
    time.sleep(0.1)  # eca notes every 50 ms that it is still watching
    return process


def release(world):
    (world.root / "go").touch()


def rewind(world, step=0, *more, thread="t"):
    return world.eca("rewind", thread, "--to", step, *more)


def undo(world, rewound):
    return world.eca(*rewound.out.partition("Undo with: eca ")[2].split())


def test_after_ctrl_c_your_files_are_yours_and_the_commands_are_its_own(world):
    world.write({"../thesis.txt": "the only copy"})
    ended = in_a_command(world, "touch made").signal(signal.SIGINT).wait()
    assert ended.result["changed_files"] == ["made"] and "b/made" in world.eca("diff", "t").out
    world.sh("mv ../thesis.txt .")
    latest = world.json("show", "t")["step"]
    for dropped in (rewind(world, latest), rewind(world, latest)):
        assert "No file was changed" in dropped.out and "unfinished call changed made" in dropped.err
    rewound = rewind(world)
    assert list(tree(world.work)) == ["thesis.txt"] and not rewound.err
    undo(world, rewound)
    assert world.go().result["changed_files"] == ["made"] and "interrupted this command" in world.model.results[0]


@pytest.mark.parametrize("resumed", [False, True])
@pytest.mark.parametrize("blow", ["kill", "power cut"])
def test_what_changes_while_eca_is_dead_is_left_and_named_unless_forced(world, blow, resumed):
    world.write({"a": "one"})
    process = in_a_command(world)
    world.cut_power(process) if blow == "power cut" else process.signal().wait()
    world.write({"a": "a day's work", "new": "more"})
    if resumed:
        time.sleep(2 * (blow == "kill"))  # a command that ends at once counts as watched
        release(world)
        assert f"{UNCERTAIN} a, new" in world.go().warnings
    mine = tree(world.work)
    assert "unless you rewind with --force: a, new" in rewind(world).err and tree(world.work) == mine
    forced = rewind(world, 0, "--force")
    assert (world.read("a"), world.read("new")) == ("one", None)
    assert undo(world, forced).code == 0 and tree(world.work) == mine


def test_what_you_write_after_an_unwatched_command_has_ended_is_not_the_commands(world):
    world.run([bash("touch made"), DONE], *FLAGS, ECA_FAULT="job.sent:1")
    eventually(lambda: list(world.home.glob("jobs/t/*/exit.json")))
    world.sh("sleep .05; touch mine")
    assert f"{UNCERTAIN} mine." in world.go().warnings
    rewind(world)
    assert list(tree(world.work)) == ["mine"]


def test_what_you_write_before_a_journalled_command_has_begun_is_yours(world):
    world.run([bash("echo 1 >> made"), DONE], *FLAGS, ECA_FAULT="journal.after.intent:1")
    world.write({"mine": ""})
    assert world.go(ECA_FAULT="journal.after.result:1").code < 0
    assert world.go().result["changed_files"] == ["made"] and world.read("made") == "1\n"
    assert world.eca("replay", "t").code == 0


@pytest.mark.parametrize("theirs", [call("write", path="b.txt", content="b"), bash("echo b > b.txt")])
def test_another_threads_change_is_not_this_threads(world, theirs):
    first = in_a_command(world, last="echo a > a.txt")
    other = world.run([theirs, DONE], *FLAGS, thread="u")
    release(world)
    assert (first.wait().result["changed_files"], other.result["changed_files"]) == (["a.txt"], ["b.txt"])
    rewind(world)
    assert list(tree(world.work)) == ["b.txt"]
    rewind(world, thread="u")
    assert not tree(world.work)


def test_a_change_that_either_of_two_commands_may_have_made_is_uncertain_for_both(world):
    world.write({"../make": "touch out"})
    first = in_a_command(world)
    assert f"{UNCERTAIN} out" in world.run([bash("sh ../make; cat out"), DONE], *FLAGS, thread="u").warnings
    release(world)
    assert f"{UNCERTAIN} out" in first.wait().warnings


def test_a_background_process_cannot_change_a_file_past_the_check(world):
    def once_spoilt(request):
        release(world)
        eventually(lambda: "broken" in world.read("calc.py"))
        return DONE

    world.write(BUGGY | {"calc.py": "def double(x):\n    return x * 2\n", "../home/config.toml": f'verify = "{CHECK}"'})
    spoil = bash("(until [ -e ../go ]; do sleep .02; done; echo 'broken(' >> calc.py) &")
    ended = world.run([spoil, once_spoilt], "--yes")
    assert ended.status == "failed" and f"{UNCERTAIN} calc.py" in ended.warnings
    assert "+broken(" in world.eca("diff", "t").out and world.eca("replay", "t").code == 0


@pytest.mark.parametrize(("file", "status"), [("a.py", "unverified"), ("server.log", "verified")])
def test_a_change_after_the_check_is_not_verified_unless_it_is_a_log(world, file, status):
    server = bash(f"(trap 'echo bye >> {file}; exit' TERM; while sleep .05; do :; done) & echo x > b")
    ended = world.run([server, DONE], *FLAGS)
    assert ended.status == status and file in ended.result["changed_files"]


@pytest.mark.parametrize(
    ("commands", "stays"),
    [
        (["gzip x.csv"], "x.csv.gz"),
        (["sh pack.sh"], "x.csv.gz"),
        (["gzip -k x.csv", "rm x.csv"], "x.csv.gz"),
        (["cat x.csv >> all && rm x.csv"], "all"),
        (["gzip -c out/*.csv > r.gz && rm out/*.csv"], "r.gz"),
        (["mv '../my thesis' ."], "my thesis"),
        (["rm run.log; cat x.csv > new"], None),
    ],
)
def test_the_only_copy_of_a_file_that_no_snapshot_holds_stays(world, commands, stays):
    world.write({".gitignore": "*.csv\n*.log\nout/\n", "pack.sh": "gzip *.csv"})
    world.write(dict.fromkeys(["x.csv", "out/r.csv", "../my thesis", "all", "run.log"], "precious"))
    world.run([*map(bash, commands), DONE], *FLAGS)
    before, rewound = tree(world.work), rewind(world)
    assert (f"{stays} (it may be the only copy" in rewound.err) == bool(stays) == (tree(world.work) == before)


def test_what_you_write_while_eca_is_suspended_is_not_the_commands(world):
    process = in_a_command(world).signal(signal.SIGSTOP)
    release(world)
    eventually(lambda: list(world.home.glob("jobs/t/*/exit.json")))
    time.sleep(0.6)
    world.write({"mine": "mine"})
    assert f"{UNCERTAIN} mine" in process.signal(signal.SIGCONT).wait().warnings


def test_a_background_process_that_ctrl_c_stopped_claims_none_of_your_edits(world):
    process = world.launch([bash("sleep 100 &"), bash("touch ../began; sleep 100"), DONE], *FLAGS)
    eventually((world.root / "began").exists)
    process.signal(signal.SIGINT).wait()
    world.write({"mine": "mine"})
    assert world.go().result["changed_files"] == []


@pytest.mark.parametrize(
    ("after", "status", "runs"),
    [
        ("echo 'broken(' >> calc.py", "failed", 5),
        ("echo '# more' >> calc.py", "unverified", 3),
        ("date +%N > report", "verified", 2),
        ("date +%N > run.log", "verified", 1),
    ],
)
def test_a_check_is_run_again_if_a_file_changed_while_it_ran(world, after, status, runs):
    world.write(BUGGY)
    ended = world.run([FIX, DONE], "--verify", f"echo >> ../runs; {CHECK} && {after}")
    assert (ended.status, len(world.read("../runs"))) == (status, runs) and world.eca("replay", "t").code == 0


def test_an_edit_of_an_ignored_file_is_reverted_though_a_command_touched_it_before(world):
    world.write({".gitignore": "local.py", "local.py": "x = 1\n"})
    world.run([bash("chmod +x local.py"), call("edit", path="local.py", old_string="1", new_string="2"), DONE], *FLAGS)
    assert "+x = 2" in world.eca("diff", "t").out
    rewound = rewind(world)
    assert world.read("local.py") == "x = 1\n" and "Not reverted: local.py" in rewound.err
    undo(world, rewound)
    assert world.read("local.py") == "x = 2\n"


def test_ignored_products_are_no_changes_but_a_replaced_one_is_named(world):
    build = "mkdir bin env; echo x | tee bin/app env/pyvenv.cfg env/a.py; printf '\\0' >> data.db"
    world.write({".gitignore": "bin/\nenv/\n*.db", "data.db": "", "build.sh": build})
    assert world.run([bash("sh build.sh"), DONE], "--yes").status == "answered"
    assert rewind(world).err == "Warning: Not reverted: data.db (it is ignored, so no copy was kept).\n"


def test_your_edit_during_an_unrelated_command_is_not_overwritten(world):
    world.write({"a": "one", "../yours": "echo mine >> a"})
    world.run([bash("cat a"), bash("sh ../yours"), call("write", path="a", content="new"), DONE], *FLAGS)
    assert "mine" in world.read("a") and "Call `read`" in world.model.results[2]


@pytest.mark.parametrize(
    ("command", "changed"),
    [
        ("echo x >> local.py", ["local.py"]),
        ("echo x >> gen/*.py", ["gen/model.py"]),
        ("rm gen/model.py", ["gen"]),
        ("echo x >> .venv/lib/site.py", [".venv/lib/site.py"]),
        ("sh build.sh", []),
    ],
)
def test_a_change_to_an_ignored_file_is_checked_and_named_unless_it_is_build_output(world, command, changed):
    world.write({".gitignore": "local.py\ngen/\nbuild/\n*.log\n.coverage\n", "../home/config.toml": 'verify = "true"'})
    world.write(dict.fromkeys(["local.py", "gen/model.py", ".venv/lib/site.py", "build/app", ".coverage"], "old"))
    world.write({"build.sh": "echo new | tee build/app run.log .coverage"})
    ended = world.run([bash(command), DONE], "--yes")
    assert (ended.status, ended.result["changed_files"]) == ("verified" if changed else "answered", changed)
    assert rewind(world).err == "".join(
        f"Warning: Not reverted: {each} (it is ignored, so no copy was kept).\n" for each in changed
    )


def test_a_file_that_a_command_ignores_and_overwrites_is_restored(world):
    world.write({"a": "one", "d/b": "one"})
    before = tree(world.work)
    world.run([bash("printf 'a\\nd/\\n' > .gitignore; echo two | tee a d/b"), DONE], *FLAGS)
    assert not rewind(world).err and tree(world.work) == before


def test_your_edit_is_asked_about_at_each_rewind_and_is_in_a_fork(world):
    world.run([call("write", path="a", content="the thread's"), DONE], *FLAGS)
    world.write({"a": "mine"})
    undo(world, rewind(world, 0, "--force"))
    assert rewind(world).code == 1 and world.read("a") == "mine" and "mine" not in world.eca("diff", "t").out
    world.eca("fork", "t", "--at", world.json("show", "t")["step"], "--into", world.outside)
    assert world.read("../outside/a") == "mine"


@pytest.mark.parametrize("content", [f"key={KEY}".encode(), bytes(21 * 2**20)], ids=["the key", "too large"])
def test_a_forced_rewind_leaves_a_file_that_cannot_be_stored(world, content):
    world.run([call("write", path="a", content="the thread's"), DONE], *FLAGS)
    world.write({"a": content})
    assert "Not reverted: a" in rewind(world, 0, "--force").err and (world.work / "a").read_bytes() == content
    assert not any(content in zlib.decompress(data) for (data,) in world.sql("SELECT data FROM blob"))


@pytest.mark.parametrize("name", ["a", "ignored", "new"])
def test_your_edit_of_a_file_that_the_model_saw_by_a_command_is_not_overwritten(world, name):
    def write_after_edit(request):
        world.write({name: "mine"})
        return call("write", path=name, content="the model's")

    world.write({".gitignore": "ignored", "a": "one", "ignored": "one", "untouched": "one"})
    others = (
        bash("echo own > own") + call("write", path="own", content="x") + call("write", path="untouched", content="x")
    )
    world.run([bash("cat a ignored"), write_after_edit, others, DONE], *FLAGS)
    assert world.read(name) == "mine" and "Call `read`" in world.model.results[1]
    assert world.read("own") == world.read("untouched") == "x"


def test_a_file_with_a_hard_link_outside_the_workspace_is_changed_only_inside(world):
    world.sh("echo one > ../cache; ln ../cache a")
    world.run([call("edit", path="a", old_string="one", new_string="two"), DONE], *FLAGS)
    assert (world.read("a"), world.read("../cache")) == ("two\n", "one\n")
