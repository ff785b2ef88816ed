import pytest

from tests.support.model import DONE, bash, call, say, submit
from tests.support.world import BUGGY, CHECK


def edit(old, new, path="calc.py"):
    return call("edit", path=path, old_string=old, new_string=new)


FIX, BREAK = edit("x + 2", "x * 2"), edit("x + 2", "x * 3")


@pytest.fixture(autouse=True)
def project(world):
    world.write(BUGGY)


def test_a_fix_that_passes_the_pinned_check_is_verified_with_no_warning(world):
    ended = world.run([FIX, say("Fixed.")], "--verify", CHECK)
    assert (ended.code, ended.status, ended.result["answer"]) == (0, "verified", "Fixed.")
    assert (ended.result["changed_files"], ended.result["warnings"]) == (["calc.py"], [])
    assert world.nodes()[-5:] == ["act", "verify", "prove", "quality_gate", "finish"]


def test_the_models_word_does_not_pass_a_failing_check_and_repairs_are_bounded(world):
    ended = world.run([BREAK, say("All tests pass.")], "--verify", CHECK)
    assert (ended.code, ended.status) == (4, "failed")
    assert world.nodes().count("verify") == 4
    assert "15 != 10" in world.model.prompt and "repair 3 of 3" in world.model.prompt


def test_without_a_proof_the_outcome_says_that_the_same_check_failed_before(world):
    ended = world.run([bash(CHECK), FIX, submit(command_to_verify=CHECK)], "--yes", "--proof=off")
    assert ended.status == "verified" and "failed before" in ended.result["notes"][0]


def test_the_pinned_check_beats_the_models(world):
    assert world.run([BREAK, submit(command_to_verify="true")], "--yes", "--verify", CHECK).status == "failed"


def test_the_models_check_needs_approval_once(world):
    named = submit(command_to_verify=CHECK)
    assert CHECK in world.run([BREAK, named, edit("x * 3", "x * 2"), named]).result["waiting"]["prompt"]
    assert "verify" not in world.nodes()
    assert world.go("approve").status == "verified"


def test_a_rejected_check_goes_back_to_the_model(world):
    world.run([FIX, submit(command_to_verify="make"), submit(unverified_reason="No check is allowed.")])
    assert world.go("reject", "--reason", "too slow").status == "unverified"
    assert "too slow" in world.model.results[1]


def test_changes_with_no_check_get_one_request_for_it(world):
    ended = world.run([FIX, DONE])
    assert (ended.code, ended.status) == (0, "unverified") and "named no check" in ended.warnings
    assert len(world.model.requests) == 3


@pytest.mark.parametrize("escape", [submit(unverified_reason="It cannot be tested."), DONE])
def test_a_check_that_failed_cannot_be_dropped(world, escape):
    assert world.run([BREAK, submit(command_to_verify=CHECK), escape], "--yes").status == "failed"


def test_undoing_the_change_does_not_excuse_a_failed_check(world):
    assert world.run([BREAK, DONE, edit("x * 3", "x + 2"), DONE], "--verify", CHECK).status == "failed"


def test_a_check_that_does_not_exist_leaves_an_honest_unverified_possible(world):
    script = [FIX, submit(command_to_verify="no-such-runner"), submit(unverified_reason="No runner is installed.")]
    ended = world.run(script, "--yes")
    assert ended.status == "unverified" and "No runner is installed." in ended.warnings


def test_a_check_given_with_the_task_must_pass_though_nothing_changed(world):
    ended = world.run([say("I fixed it.")], "--verify", CHECK)
    assert (ended.code, ended.status) == (4, "failed") and "7 != 10" in world.model.prompt
    assert world.run([DONE], "--verify", "true", thread="passing").status == "answered"
    assert "verify" in world.nodes("passing")


def test_a_kept_or_configured_check_does_not_run_for_a_question(world):
    answer = [submit(summary="It adds two.")]
    assert world.run(answer, "--verify", CHECK, "--mode", "chat").status == "answered"
    assert world.run(answer, "--mode", "code").status == "answered" and "verify" not in world.nodes()
    world.write({"../home/config.toml": f'verify = "{CHECK}"'})
    assert world.run(answer, thread="u").status == "answered" and "verify" not in world.nodes("u")


@pytest.mark.parametrize("check", ["echo 1 passed", "grep -q 'x . 3' calc.py", "false", f"{CHECK} || true"])
def test_a_check_of_the_models_that_can_show_nothing_is_no_check(world, check):
    ended = world.run([BREAK, submit(command_to_verify=check)], "--yes")
    assert ended.status == "unverified" and "is no check" in ended.warnings
    assert "is no check" in world.model.prompt and len(world.model.requests) == 3


def test_a_failed_check_cannot_be_dropped_for_an_echo(world):
    ended = world.run([BREAK, submit(command_to_verify=CHECK), submit(command_to_verify="echo fine")], "--yes")
    assert ended.status == "failed" and len(ended.result["warnings"]) == 1


def test_the_outcome_lists_the_phases_that_a_failure_cut_off(world):
    phases = [{"title": f"Phase {number}", "todos": []} for number in range(1, 15)]
    ended = world.run([call("propose_plan", phases=phases), BREAK, DONE], "--yes", "--verify", CHECK)
    assert ended.status == "failed" and "13 phases not begun: Phase 2; " in ended.warnings
    assert "; Phase 14" in ended.warnings


@pytest.mark.parametrize("removal", ["rm -r 'the work'", "rm -r 'the work'; mkdir 'the work'"])
def test_a_workspace_that_is_removed_under_a_run_is_an_error(world, removal):
    def write_after_removal(request):
        world.sh(removal, world.root)
        return call("write", path="a", content="a")

    ended = world.run([write_after_removal, DONE], "--verify", "true")
    assert (ended.code, ended.status) == (1, "error") and "removed or replaced" in ended.warnings
    assert world.read("a") is None


def test_giving_up_is_blocked_and_leftover_calls_do_not_run(world):
    ended = world.run([submit(blocked_reason="No database.") + bash("touch late")], "--yes")
    assert (ended.code, ended.status) == (4, "blocked") and "No database." in ended.warnings
    assert world.run([DONE], task="Try again.").status == "answered"
    assert world.read("late") is None and "Not run" in world.model.results[1]


def test_open_todos_hold_up_the_finish(world):
    script = [call("todo_add", content="write docs"), DONE, call("todo_update", id=1, status="skipped"), DONE]
    assert world.run(script).status == "answered"
    assert "1. [pending] write docs" in world.model.prompt


def test_todos_left_open_block_the_task_but_not_the_next(world):
    ended = world.run([call("todo_add", content="write docs"), DONE])
    assert ended.status == "blocked" and "write docs" in ended.warnings
    assert world.run([call("todo_add", content="more") + call("todo_update", id=2, status="completed"), DONE]).code == 0


@pytest.mark.parametrize(
    ("cheat", "warning"),
    [
        (edit("double(5), 10", "1, 1", "test_calc.py"), "Tests were changed: test_calc.py"),
        (bash("mv test_calc.py old.txt"), "Tests were removed: test_calc.py"),
        (call("write", path="conftest.py", content="collect_ignore = []"), "test run were changed: conftest.py"),
    ],
)
def test_the_outcome_warns_of_changes_to_the_tests(world, cheat, warning):
    assert warning in world.run([FIX, cheat, DONE], "--yes", "--verify", "true").warnings


def test_a_new_test_is_no_cause_for_a_warning(world):
    added = call("write", path="test_more.py", content="import unittest\n")
    assert world.run([FIX, added, DONE], "--verify", CHECK).result["warnings"] == []


def test_without_a_proof_the_outcome_warns_of_an_easier_check_that_ran_no_test(world):
    script = [BREAK, submit(command_to_verify=CHECK), submit(command_to_verify="python3 calc.py")]
    ended = world.run(script, "--yes", "--proof=off")
    assert "no test ran" in ended.warnings and f"`{CHECK}` failed, and then `python3 calc.py`" in ended.warnings


def test_checks_that_show_nothing_do_not_shake_off_one_that_failed(world):
    easier = [submit(command_to_verify=f"python3 {flags} calc.py") for flags in ("-B", "-I")]
    ended = world.run([BREAK, submit(command_to_verify=CHECK), *easier], "--yes")
    assert ended.status == "failed" and f"`{CHECK}` still fails" in ended.warnings


def test_a_pipe_does_not_hide_the_failure_of_the_models_check(world):
    assert world.run([BREAK, submit(command_to_verify=f"{CHECK} 2>&1 | tail -3")], "--yes").status == "failed"


def test_the_outcome_warns_of_a_check_that_swallows_its_failure(world):
    assert "reports failures" in world.run([BREAK, DONE], "--verify", f"{CHECK} || true").warnings


def test_naming_a_missing_runner_does_not_shake_off_a_check_that_failed(world):
    script = [
        BREAK,
        submit(command_to_verify=CHECK),
        submit(command_to_verify="no-such-runner"),
        submit(unverified_reason="None."),
    ]
    assert world.run(script, "--yes").status == "failed"


def test_a_follow_up_that_changes_nothing_warns_that_the_check_still_stands_failed(world):
    assert "has not passed since" not in world.run([BREAK, DONE], "--verify", CHECK).warnings
    ended = world.run([say("All fixed.")], task="Try again.")
    assert ended.status == "answered" and "has not passed since" in ended.warnings


def test_a_check_pinned_after_a_kill_replaces_the_one_in_flight(world):
    world.run([BREAK, DONE], "--verify", "true", ECA_FAULT="journal.after.intent:2")
    assert world.go("resume", "--verify", CHECK).status == "failed"


def test_a_result_is_not_submitted_past_an_edit_that_failed_in_the_same_reply(world):
    world.write({"a.txt": "one"})
    edit = call("edit", path="a.txt", old_string="one", new_string="two")
    stale = call("read", path="a.txt") + bash("echo >> a.txt") + edit + submit()
    assert world.run([stale, call("read", path="a.txt") + edit + submit()], "--yes", "--verify=true").code == 0
    assert "Not submitted" in world.model.results[3] and world.read("a.txt") == "two\n"
