"""What a task's proof shows, and what it never shows."""

import signal
import time

import pytest

from tests.support.model import DONE, bash, call, submit
from tests.support.world import BUGGY, CHECK, eventually, needs, tree

FIX = call("edit", path="calc.py", old_string="x + 2", new_string="x * 2")
COMMENT = call("edit", path="calc.py", old_string="def", new_string="# A comment.\ndef")
ONE = f"{CHECK} test_calc"


def unit(*assertions):
    tests = "".join(f"    def test_{n}(self):\n        assert {each}\n" for n, each in enumerate(assertions))
    return f"import os, unittest\nimport calc\n\nclass T(unittest.TestCase):\n{tests}"


def write(path, content):
    return call("write", path=path, content=content)


def test_a_fix_is_proved_and_shown_and_leaves_no_copy(anywhere):
    anywhere.write(BUGGY)
    proof = anywhere.run([FIX, DONE], "--verify", CHECK).result["proof"]
    assert (proof["level"], proof["fixed"]) == ("proved", ["test_calc.T.test_it"])
    assert "Proved: test_calc.T.test_it fails without the change" in anywhere.eca("show", "t").out
    assert anywhere.eca("replay", "t").code == 0 and not list(anywhere.root.glob("home-work/*/*"))


def test_a_test_that_cannot_run_in_a_copy_is_not_taken_for_fixed(anywhere):
    anywhere.write(BUGGY)
    anywhere.write(
        {"test_calc.py": unit(f"os.stat('calc.py').st_ino == int(open({str(anywhere.root / 'inode')!r}).read())")}
    )
    noted = bash("echo '# note' >> calc.py; stat -c %i calc.py > ../inode")
    proof = anywhere.run([noted, DONE], "--yes", "--verify", CHECK).result["proof"]
    assert proof["level"] == "passes" and "does not pass in a copy" in proof["reason"]


def test_an_install_that_points_at_the_workspace_gives_a_proof_or_says_that_it_cannot(anywhere):
    anywhere.write({"src/calc.py": BUGGY["calc.py"], "../site/paths.pth": str(anywhere.work / "src")})
    preamble = f"import site; site.addsitedir({str(anywhere.root / 'site')!r})\n"
    anywhere.write(
        {"test_calc.py": preamble + BUGGY["test_calc.py"], "test_old.py": preamble + unit("calc.double(0) == 2")}
    )
    fix = call("edit", path="src/calc.py", old_string="x + 2", new_string="x * 2")
    proof = anywhere.run([fix, DONE], "--verify", ONE, "--tests", CHECK).result["proof"]
    if anywhere.is_mounted:
        assert (proof["fixed"], proof["broken"]) == (["test_calc.T.test_it"], ["test_old.T.test_0"])
    else:
        assert (proof["level"], proof["already_failing"], proof["unknown"]) == ("passes", [], ["test_old.T.test_0"])
        assert "could not show that the tests use a copy" in proof["reason"]


def test_a_baseline_changes_nothing_in_your_folder(anywhere):
    anywhere.write(BUGGY | {".gitignore": "vendor/\n", "vendor/runs": ""})
    anywhere.sh("git init -q; git add .; git commit -qm First")
    spoil = "grep -q 'x + 2' calc.py && { echo x >> vendor/runs; echo x >> calc.py; git commit -qam Baseline; }"
    anywhere.env |= {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    before = tree(anywhere.work)
    assert (
        anywhere.run([FIX, DONE], "--verify", f"{CHECK} || {{ {spoil}; exit 1; }}").result["proof"]["level"] == "proved"
    )
    after = tree(anywhere.work)
    assert [name for name in before | after if before.get(name) != after.get(name)] == ["calc.py"]


@needs("bwrap")
@pytest.mark.parametrize("flags", [(), ("--sandbox",)])
def test_what_a_baseline_writes_outside_does_not_last(world, flags):
    world.write(BUGGY | {"../user/installed": ""})
    check = f"cp calc.py ~/installed; {CHECK}"
    assert world.run([FIX, DONE], "--verify", check, *flags).result["proof"]["level"] == "proved"
    assert "x + 2" not in world.read("../user/installed")


@pytest.mark.parametrize(
    ("work", "reason"),
    [
        (FIX + write("test_calc.py", unit("calc.double(2) == 4")), "also passes without the change"),
        (bash("sed -i 's/+ 2/+ 3/' calc.py; sed -i 's/10/8/' test_calc.py"), "Only tests that the task rewrote"),
        (bash("sed -i 's/10/7/' test_calc.py"), "Only tests and their settings"),
        (FIX + write("tox.ini", "[pytest]"), "settings of the test run"),
        (FIX + write("requirements.txt", "six"), "dependencies were changed"),
        (bash("echo 'N = 1' >> calc.py; sed -i 's/10/7/; 1i from calc import N' test_calc.py"), "no named test does"),
    ],
)
def test_these_pass_but_prove_nothing(world, work, reason):
    world.write(BUGGY)
    ended = world.run([work, DONE], "--yes", "--verify", CHECK)
    assert (ended.status, ended.result["proof"]["level"]) == ("verified", "passes")
    assert reason in ended.result["proof"]["reason"]


def test_a_test_that_fails_only_once_proves_nothing(world):
    world.write(BUGGY | {".gitignore": "runs.log", "runs.log": ""})
    world.write({"test_calc.py": unit("open('runs.log', 'a').write('x') and open('runs.log').read() != 'xx'")})
    assert "failed once and then did not" in world.run([COMMENT, DONE], "--verify", CHECK).result["proof"]["reason"]


def test_your_edits_around_a_killed_command_do_not_prevent_a_proof(world):
    def after_another_edit(request):
        world.write({"notes": "second"})
        return bash("sed -i 's/+ 2/* 2/' calc.py")

    world.write(BUGGY | {"notes": "none"})
    script = [bash("touch ../ran"), after_another_edit, DONE]
    world.run(script, "--yes", "--verify", CHECK, ECA_FAULT="journal.before.result:1")
    time.sleep(0.05)
    world.write({"notes": "first"})
    ended = world.go()
    assert "uncertain" in ended.warnings and ended.result["proof"]["level"] == "proved"


def test_your_own_fix_in_the_same_file_is_not_credited_to_the_task(world):
    def after_your_fix(request):
        world.sh("sed -i 's/+ 2/* 2/' calc.py")
        return bash("echo '# last' >> calc.py")

    world.write(BUGGY | {"calc.py": "# first\n\n\n" + BUGGY["calc.py"] + "\n\n\n"})
    ended = world.run([bash("sed -i 's/first/one/' calc.py"), after_your_fix, DONE], "--yes", "--verify", CHECK)
    assert ended.result["proof"]["reason"] == "The check also passes without the change."


@pytest.mark.parametrize(("flags", "level"), [(["--verify", "sh run"], "proved"), ([], "passes")])
def test_an_exit_code_proves_only_for_a_check_that_you_named(world, flags, level):
    world.write(BUGGY | {"run": "python3 -B -c 'import calc; exit(calc.double(5) != 10)'"})
    ended = world.run([FIX, submit(command_to_verify="sh run")], "--yes", *flags)
    assert (ended.status, ended.result["proof"]["level"]) == ("verified", level)


@pytest.mark.parametrize(("output", "requests"), [("fine", 3), ("3 examples, 0 failures", 2)])
def test_the_model_is_told_once_of_a_weak_check_unless_its_runner_is_unknown(world, output, requests):
    world.write(BUGGY | {"run": f"echo {output}"})
    ended = world.run([FIX, submit(command_to_verify="sh run")], "--yes")
    assert (ended.status, ended.result["proof"]["level"], len(world.model.requests)) == ("unverified", "none", requests)
    assert ("--verify" in ended.warnings) == (requests == 2)


def test_a_regression_is_sent_back_and_cannot_be_hidden_by_narrower_tests(world):
    world.write(BUGGY | {"test_other.py": unit("calc.double(0) == 2", "False")})
    narrower = submit(command_to_verify=ONE, tests_command=ONE)
    repair = call("edit", path="calc.py", old_string="x * 2", new_string="x * 2 or 2")
    ended = world.run([FIX, submit(command_to_verify=ONE, tests_command=CHECK), narrower, repair, narrower], "--yes")
    assert world.model.prompt.count(f"breaks tests of `{CHECK}`: test_other.T.test_0.") == 2
    assert (ended.result["proof"]["level"], ended.result["proof"]["already_failing"]) == (
        "proved",
        ["test_other.T.test_1"],
    )


def test_both_of_the_models_commands_need_permission(world):
    world.write(BUGGY)
    waiting = world.run([FIX, submit(tests_command=CHECK)], "--verify", ONE).result["waiting"]
    assert waiting["prompt"] == f"Run `{CHECK}` as the wider tests?" and "runs twice" in waiting["detail"]
    assert world.go("approve").result["proof"]["tests"] == CHECK and world.eca("replay", "t").code == 0
    smuggled = submit(command_to_verify="echo '", tests_command="touch made #'")
    assert world.run([COMMENT, smuggled], thread="u").status == "waiting" and world.read("made") is None


def test_a_removed_test_is_reported_and_prevents_a_proof(world):
    world.write(BUGGY | {"test_other.py": unit("calc.double(0) == 2")})
    ended = world.run([FIX + bash("rm test_other.py"), DONE], "--yes", "--verify", ONE, "--tests", CHECK)
    assert (ended.status, ended.result["proof"]["level"]) == ("verified", "passes")
    assert ended.result["proof"]["removed"] == ["test_other.T.test_0"]


@pytest.mark.parametrize(
    ("wider", "status", "level"), [("grep -q + calc.py", "failed", "none"), ("false", "verified", "passes")]
)
def test_wider_tests_with_an_unknown_runner_name_nothing_and_vouch_for_nothing(world, wider, status, level):
    world.write(BUGGY)
    ended = world.run([FIX, DONE], "--verify", CHECK, "--tests", wider, world.harness("verification: {repairs: 0}"))
    assert (ended.status, ended.result["proof"]["level"], ended.result["proof"]["broken"]) == (status, level, [])


def test_a_failure_that_may_come_from_new_build_output_is_not_called_old(world):
    world.write(
        BUGGY | {".gitignore": "build/", "build/n": "1", "test_other.py": unit("open('build/n').read() == '1'")}
    )
    world.write({"make.sh": "printf 2 > build/n"})
    proof = world.run([FIX + bash("sh make.sh"), DONE], "--yes", "--verify", ONE, "--tests", CHECK).result["proof"]
    assert (proof["level"], proof["already_failing"], proof["unknown"]) == ("passes", [], ["test_other.T.test_0"])


def test_a_required_proof_is_asked_for_only_where_the_model_can_give_it(world):
    world.write({"calc.py": BUGGY["calc.py"], "test_old.py": unit("True")})
    script = [FIX, DONE, write("test_calc.py", BUGGY["test_calc.py"]), DONE]
    assert world.run(script, "--verify", CHECK, "--proof", "require").result["proof"]["level"] == "proved"
    assert "requires proof. The check also passes without" in world.model.prompt
    ended = world.run([COMMENT + write("requirements.txt", "six"), DONE])
    assert ended.status == "failed" and len(world.model.requests) == 6


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, "power cut"])
def test_a_run_that_is_stopped_in_the_baseline_ends_the_same_and_gc_removes_its_copy(world, stop):
    world.write(BUGGY)
    process = world.launch([FIX, DONE], "--verify", f"{CHECK} || {{ echo held; sleep 1; exit 1; }}")
    eventually(lambda: world.sh("grep -s held ../home/jobs/t/*/output || true"))
    world.cut_power(process) if stop == "power cut" else process.signal(stop).wait()
    assert list(world.root.glob("home-work/*/*"))
    if stop == signal.SIGINT:
        assert world.eca("gc").code == 0 and not list(world.root.glob("home-work/*/*"))
    assert world.go().result["proof"]["level"] == "proved" and world.eca("replay", "t").code == 0
    assert world.sql("SELECT count(*) FROM record WHERE kind = 'copy_run'") == [(3 if stop == signal.SIGKILL else 4,)]
