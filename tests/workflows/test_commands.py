"""Workflows of commands and gates."""

import signal

import pytest

from tests.support.model import DONE
from tests.support.world import KEY, eventually, is_running

HOLD = "echo ran >> ../log; echo $$ > ../pid; until [ -e ../go ]; do sleep .02; done; echo out"


def logs(name, **more):
    return {"id": name, "run": f"echo {name} >> log", **more}


def gate(name="gate", **more):
    return {"id": name, "approve": "Go on?", **more}


@pytest.mark.databases
def test_a_rejection_runs_the_checks_again_and_the_gate_asks_again(world):
    lint = {"id": "lint", "verify": "wc -l < log >> ../seen"}
    first = world.run([], world.workflow(logs("build"), lint, gate(on_fail="build")), "--yes")
    waiting = first.result["waiting"]
    assert (first.code, waiting["kind"], waiting["gate"]) == (3, "phase", "gate") and "+build" in waiting["detail"]
    assert world.go("reject", "--at", waiting["step"], "--reason", "No").code == 3
    assert world.go("approve", "--at", waiting["step"]).code == 2
    assert world.go().code == world.go().code == 3
    ended = world.go("approve")
    assert (ended.status, ended.path) == ("verified", "build lint gate! build lint gate")
    assert world.read("../seen").split() == ["1", "2"] and world.eca("replay", "t").code == 0
    assert world.nodes() == [None, "begin", *["build", "lint", "gate"] * 2, "finish"]


def test_each_of_two_gates_at_the_start_needs_its_own_approval_also_after_a_rewind_or_a_fork(world):
    assert world.run([], world.workflow(gate("one"), gate("two"), logs("ship"))).code == 3
    assert world.go("approve").result["waiting"]["gate"] == "two" and not world.read("log")
    assert world.go("approve").path == "one two ship"
    world.eca("fork", "t", "--at", world.step("one"), "--thread=f")
    world.eca("rewind", "t", "--to", world.step("one"))
    assert [world.go(thread=each).result["waiting"]["gate"] for each in "tf"] == ["two", "two"]
    assert not world.read("log")


def test_a_gate_that_is_retried_after_rework_by_hand_shows_and_checks_the_new_files(world):
    world.run([], world.workflow(logs("build"), {"id": "lint", "verify": "cat log >> ../seen"}, gate()))
    assert world.go("reject").status == "failed"
    assert world.go("resume", "--retry").path == "build lint gate!"
    world.go("reject")
    world.write({"log": "reworked\n"})
    retried = world.go("resume", "--retry")
    assert "+reworked" in retried.result["waiting"]["detail"] and world.read("../seen") == "build\nreworked\n"
    assert world.go("approve").status == "verified" and world.eca("replay", "t").code == 0


@pytest.mark.parametrize(("edited", "status"), [("log", "unverified"), ("notes", "verified")])
def test_an_edit_to_the_workflows_files_at_a_gate_is_not_verified(world, edited, status):
    world.run([], world.workflow(logs("build"), {"id": "lint", "verify": "true"}, gate()))
    world.write({edited: "by hand"})
    assert world.go("approve").status == status


def test_the_status_depends_on_a_check_after_the_last_change(world):
    check = {"id": "check", "verify": "true"}
    flows = {"verified": [logs("a"), check], "unverified": [check, logs("a")], "answered": [check]}
    for status, stages in flows.items():
        assert world.run([], world.workflow(*stages), thread=status).status == status
    allowed = world.run([], world.workflow({"id": "a", "verify": "false", "on_fail": "end"}, logs("b")))
    assert (allowed.status, allowed.path) == ("answered", "a!") and "`a` failed" in allowed.warnings


def test_a_check_given_with_the_task_must_pass_at_the_end(world):
    assert world.run([], world.workflow(logs("a")), "--verify", "test -e ../ready").status == "failed"
    world.write({"../ready": ""})
    assert world.go("resume", "--retry").status == "verified" and world.read("log") == "a\n"
    assert world.eca("replay", "t").code == 0


def test_outputs_and_inputs_stay_text_and_stderr_counts_only_on_failure(world):
    nasty = 'it\'s "$(touch ../pwned)" {{who}} \\1'
    flow = world.workflow(
        {"id": "ok", "run": 'echo "$ECA_TASK"; echo noise >&2'},
        {"id": "not-ok", "run": "echo out; sleep .05; echo err >&2; false", "on_fail": "keep"},
        {"id": "keep", "run": 'printf "%s|" "$ECA_OUTPUT_OK" "$ECA_OUTPUT_NOT_OK" "$ECA_INPUT_WHO" "$ECA_INPUT_N" > f'},
        {"id": "gate", "approve": "{{ok}} {{who}}"},
        inputs={"who": None, "n": 1.5},
    )
    for flags in ([], ["--input=whom=x"], ["--input=who"], ["--input", f"who={KEY}"]):
        assert world.run([], flow, *flags).code == 2
    assert world.run([], flow, "--input=who=a=b", task=nasty).result["waiting"]["prompt"] == f"{nasty} a=b"
    assert world.read("f") == f"{nasty}|out\nerr|a=b|1.5|" and world.read("../pwned") is None


def test_an_output_too_large_for_a_variable_is_never_cut(world):
    flow = world.workflow({"id": "a", "run": "seq 99999"}, logs("b"), {"id": "c", "run": 'echo "$ECA_OUTPUT_A" > f'})
    ended = world.run([], flow)
    assert (ended.path, world.read("f")) == ("a b c!", None) and "Pass the text in a file" in ended.warnings


def test_visits_are_bounded_and_a_retry_starts_at_the_failed_stage(world):
    check = {"id": "check", "verify": "test -e ../ready", "on_fail": "mend", "max_visits": 9}
    ended = world.run([], world.workflow(logs("mend", max_visits=2), check))
    assert (ended.code, ended.path) == (4, "mend check! mend check!") and "2 visits" in ended.warnings
    assert world.go().path == ended.path
    assert "the workflow cannot go on" in world.eca("graph", "t").out
    world.write({"../ready": ""})
    assert world.go("resume", "--retry").status == world.go("resume", "--retry").status == "verified"
    assert world.read("log") == "mend\nmend\n"


@pytest.mark.parametrize(
    ("command", "passes"), [("exit 1", True), ("true", False), ("no-such-program", False), ("sleep 60", False)]
)
def test_a_check_that_is_expected_to_fail_must_run_and_fail(world, command, passes):
    stage = {"id": "red", "verify": command, "expect": "fail", "timeout": 0.3 if "sleep" in command else 60}
    assert world.run([], world.workflow(stage)).status == ("answered" if passes else "failed")


@pytest.mark.parametrize("flag", ["--mode=chat", "--mode=plan", "--deny=touch"])
def test_the_mode_and_the_rules_hold_for_the_workflows_own_commands(world, flag):
    flow = world.workflow({"id": "look", "run": "ls"}, {"id": "a", "run": "touch made", "on_fail": "end"})
    ended = world.run([], flow, flag)
    assert (ended.status, ended.path, world.read("made")) == ("failed", "look a!", None)
    assert "not allowed" in ended.warnings and world.eca("replay", "t").code == 0


@pytest.mark.parametrize("rule", ["Bash(touch *)", "Edit(made)"])
@pytest.mark.parametrize(
    "stage", [{"run": "touch made"}, {"verify": "touch made"}, {"task": "Go", "verify": "touch made"}]
)
def test_the_deny_rules_of_claudes_settings_hold_for_them_too(world, rule, stage):
    world.write({".claude/settings.json": f'{{"permissions": {{"deny": ["{rule}"]}}}}'})
    ended = world.run([], world.workflow({"id": "look", "run": "ls"}, {"id": "a", **stage, "on_fail": "end"}), "--yes")
    assert (ended.status, ended.path, world.read("made")) == ("failed", "look a!", None)
    assert rule in ended.warnings and world.eca("replay", "t").code == 0


def test_a_kill_inside_a_loop_collects_the_running_command(world):
    flow = world.workflow(logs("a"), {"id": "b", "run": f"[ $(wc -l < log) = 2 ] || exit 1; {HOLD}", "on_fail": "a"})
    process = world.launch([], flow)
    eventually(lambda: world.read("../pid"))
    process.signal().wait()
    world.write({"../go": ""})
    ended = world.go("resume", "--deny=sleep")
    assert (ended.path, ended.result["answer"], world.read("../log")) == ("a b! a b", "out", "ran\n")


@pytest.mark.parametrize(("choice", "path", "runs"), [("retry", "a b", 2), ("2", "a b", 1), ("Fail", "a!", 1)])
def test_after_a_power_cut_the_person_chooses(world, choice, path, runs):
    process = world.launch([], world.workflow({"id": "a", "run": HOLD}, logs("b")), "--yes")
    eventually(lambda: world.read("../pid"))
    world.cut_power(process)
    world.write({"../go": ""})
    assert "unknown" in world.go().result["waiting"]["prompt"]
    assert (world.go("approve").code, world.go("answer", "maybe").code, world.go().code) == (2, 3, 3)
    assert world.read("log") is None
    assert (world.go("answer", choice).path, world.read("../log")) == (path, "ran\n" * runs)
    assert world.eca("replay", "t").code == 0


@pytest.mark.parametrize(("kind", "status", "runs"), [("run", "waiting", 1), ("verify", "answered", 2)])
def test_after_ctrl_c_a_check_runs_again_and_any_other_command_only_if_asked(world, kind, status, runs):
    process = world.launch([], world.workflow({"id": "a", kind: HOLD}))
    eventually(lambda: world.read("../pid"))
    assert process.signal(signal.SIGINT).wait().code == 130 and not is_running(world.read("../pid"))
    world.write({"../go": ""})
    assert (world.go().status, world.read("../log")) == (status, "ran\n" * runs)


def test_undoing_a_rewind_does_not_repeat_a_command_that_was_under_way(world):
    process = world.launch([], world.workflow({"id": "a", "run": f"touch made; sleep .3; {HOLD}"}))
    eventually(lambda: world.read("../pid"))
    process.signal().wait()
    undo = world.eca("rewind", "t", "--to=0").out.split()[-1]
    assert world.read("made") is None
    world.eca("rewind", "t", "--to", undo)
    assert (world.go().status, world.read("made"), world.read("../log")) == ("waiting", "", "ran\n")


def test_the_thread_keeps_its_own_copy_until_it_adopts_a_corrected_one(world):
    use = {"id": "use", "run": 'echo "$ECA_OUTPUT_VALUE" >> log'}
    flow = world.workflow(logs("first"), {"id": "value", "run": "echo bad"}, gate(), use)
    world.run([], flow)
    world.workflow(logs("first"), logs("added"), {"id": "value", "run": "echo good"}, use)
    assert world.run([], flow, "--once").code == 3 and world.run([], "--once").code == 2
    assert world.go("approve").path == "first value gate use"
    assert "Rewind" in world.go("resume", flow).err
    world.eca("rewind", "t", "--to", world.step("first"))
    assert world.go("resume", flow).path == world.go("resume", flow).path == "first added value use"
    assert world.read("log").split() == ["first", "added", "good"] and world.eca("replay", "t").code == 0


def test_a_corrected_file_retries_a_failed_stage_but_cannot_change_one_that_is_under_way(world):
    world.run([], world.workflow(logs("a"), {"id": "b", "run": "ecoh"}))
    process = world.start("resume", "t", world.workflow(logs("a"), {"id": "b", "run": HOLD}))
    eventually(lambda: world.read("../pid"))
    process.signal().wait()
    world.write({"../go": ""})
    assert "under way" in world.go("resume", world.workflow(logs("a"), {"id": "b", "run": "true"})).err
    assert world.go("resume", world.workflow({"id": "b", "run": HOLD}, logs("c"))).path == "a b! b c"
    assert world.read("../log") == "ran\n"


def test_stages_may_have_the_names_of_the_agents_nodes_and_a_follow_up_is_an_ordinary_task(world):
    names = ["plan", "act", "screen", "verify", "merge", "record", "run_tool", "finish"]
    assert world.run([], world.workflow(*map(logs, names))).path == " ".join(names)
    assert all(world.eca("show", "t", "--at", world.step(name)).code == 0 for name in ("plan", "record"))
    assert "Stage merge: passed" in world.eca("export", "t", "--format=markdown").out
    assert world.run([DONE]).result["stages"] == [] and "The workflow flow carried out" in world.model.prompt
    assert "quality_gate" in world.eca("graph", "t").out and world.eca("replay", "t").code == 0


def test_a_gate_is_approved_from_a_fresh_checkout(world):
    world.write({"a": "", "b": ""})
    world.sh("git init -q; git add .; git commit -qm First; git clone -q . ../fresh")
    flow = world.workflow(logs("build"), gate(), {"id": "ship", "run": "cat log"})
    step = world.run([], flow).result["waiting"]["step"]
    world.sh("rm -rf '../the work'")
    assert world.go("approve", "--at", step, "-C", world.root / "fresh").code == 2
    assert world.go("approve", "--at", step, "-C", world.root / "fresh", "--restore").result["answer"] == "build"


def test_a_checkout_that_lacks_a_stages_commit_is_refused(world):
    world.write({"a": ""})
    world.sh("git init -q; git config user.name t; git config user.email t@t; git add .; git commit -qm First")
    world.sh("git clone -q . ../fresh")
    world.run([], world.workflow({"id": "commit", "run": "echo x > a; git commit -qam Second"}, gate(), logs("push")))
    assert "lacks the commit" in world.go("approve", "-C", world.root / "fresh", "--restore").err


@pytest.mark.databases
def test_a_command_that_began_on_another_machine_is_not_repeated(world):
    process = world.launch([], world.workflow({"id": "deploy", "run": HOLD}))
    eventually(lambda: world.read("../pid"))
    world.cut_power(process)
    world.sh("rm -r ../home/jobs; touch ../go")
    assert (world.go().status, world.read("../log")) == ("waiting", "ran\n")


def test_a_corrected_file_neither_skips_a_waiting_gate_nor_repeats_a_failed_command(world):
    deploy = {"id": "deploy", "run": "echo deploy >> log; false"}
    world.run([], world.workflow(deploy | {"on_fail": "gate"}, gate(), logs("ship")))
    assert world.go("resume", world.workflow(deploy, gate(), logs("ship"))).code == 3
    world.run([], world.workflow(logs("build"), gate(), logs("ship")), thread="u")
    assert world.go("resume", world.workflow(gate(), logs("build"), logs("ship")), thread="u").code == 3
    assert world.read("log").split() == ["deploy", "build"]


def test_a_check_that_fails_on_the_final_files_is_not_outweighed_by_one_that_passes(world):
    tests = {"id": "tests", "verify": "false", "on_fail": "lint"}
    ended = world.run([], world.workflow(logs("build"), tests, {"id": "lint", "verify": "true"}))
    assert ended.status == "unverified" and "`false` fails" in ended.warnings
