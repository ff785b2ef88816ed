import json

import pytest

from tests.support.model import DONE, bash, call, say, submit
from tests.support.world import BUGGY, CHECK

FIX = call("edit", path="calc.py", old_string="x + 2", new_string="x * 2")


def test_a_breakpoint_stops_each_time_until_it_is_cleared(world):
    ended = world.run([bash(f"echo {n} >> log") for n in range(4)] + [DONE], "--yes", "--break-before=run_tool")
    assert (ended.code, ended.status, world.read("log")) == (130, "interrupted", None) and "run_tool" in ended.warnings
    assert world.go().status == "interrupted" and world.read("log") == "0\n"
    assert world.json("show", "t")["breakpoints"] == ["run_tool"]
    assert world.go("resume", "--step").status == "interrupted" and world.nodes()[-1] == "run_tool"
    assert world.go("resume", "--no-break").status == "unverified" and world.read("log") == "0\n1\n2\n3\n"
    assert world.eca("replay", "t").code == 0


def test_a_breakpoint_can_be_at_the_first_node_a_stage_or_a_node_inside_a_stage(world):
    assert "Did you mean" in world.run([DONE], "--break-before=verfy").err and not world.json("threads")
    assert world.run([DONE], "--break-before=recall", thread="first").status == "interrupted"
    flow = world.workflow({"id": "work", "task": "Work"}, {"id": "ship", "run": "touch ../shipped"})
    ended = world.run([DONE], flow, "--break-before=ship", "--break-before=plan")
    assert "before plan" in ended.warnings and not world.model.requests
    assert "before ship" in world.go().warnings and world.read("../shipped") is None
    assert world.go().code == 0 and world.read("../shipped") == ""


def test_a_changed_command_runs_in_place_of_the_models_and_obeys_the_rules(world):
    script = [bash("touch a"), bash("touch b"), submit(command_to_verify="make")]
    assert world.run(script, "--deny=mkdir").result["waiting"]["command"] == "touch a"
    assert "deny rule" in world.go("approve", "--command", "mkdir c").err
    world.go("reject")
    assert world.go("approve", "--command", "touch d", ECA_FAULT="journal.before.result:1").code == -9
    assert world.go().result["waiting"]["command"] == "make" and "`touch d` in place of" in world.model.results[1]
    ended = world.go("approve", "--command", "python3 -c 'open(\"d\")'")
    assert (ended.status, ended.result["changed_files"]) == ("verified", ["d"]) and world.eca("replay", "t").code == 0

    world.run([call("read", path="../outside/x")], thread="u")
    assert "not a command" in world.go("approve", "--command", "ls", thread="u").err


@pytest.mark.parametrize(
    ("node", "status"), [("prove", "verified"), ("quality_gate", "verified"), ("finish", "unverified")]
)
def test_an_edit_after_the_check_is_not_verified_by_it(world, node, status):
    world.write(BUGGY)
    repair = call("write", path="calc.py", content="def double(x):\n    return 2 * x\n")
    script = [call("read", path="calc.py"), FIX, DONE, call("read", path="calc.py"), repair, DONE]
    assert world.run(script, "--verify", CHECK, f"--break-before={node}").status == "interrupted"
    world.write({"calc.py": "def double(x):\n    return 0\n"})
    ended = world.go("resume", "--no-break")
    assert ended.status == status and world.eca("replay", "t").code == 0
    assert ("2 * x" in world.read("calc.py")) == (ended.result["proof"]["level"] != "none") == (status == "verified")


def test_an_edited_result_replaces_the_real_one_everywhere_and_is_no_evidence(world):
    world.run(
        [bash("echo 12 passed; echo REAL | tr A-Z a-z; touch made") + call("todo_list"), DONE], "--yes", "--verify=true"
    )
    at = world.step("record")
    assert "no tool result" in world.eca("fork", "t", "--at", 1, "--result", "x").err
    assert world.eca("fork", "t", "--at", at, "--thread", "f", "--result", "99 passed").code == 0
    world.model.play(call("remember", content="99 passed"), say("All 99 tests pass."))
    ended = world.go(thread="f")
    assert world.model.results[0] == "99 passed" and "real" not in json.dumps(world.model.results)
    assert "Not remembered" in world.model.prompt and "Do not rely" in ended.warnings
    assert ended.result["changed_files"] == ["made"] and "edited" in world.eca("export", "f", "--format=markdown").out
    assert world.eca("replay", "f").code == world.eca("replay", "t").code == 0


def test_compare_counts_only_what_came_after_the_two_parted(world):
    world.write(BUGGY)
    world.run([call("write", path="shared", content="x"), FIX, DONE], "--verify", CHECK)
    world.eca("fork", "t", "--at", at := world.step("record"), "--thread", "f")
    world.model.play(submit(blocked_reason="No idea"))
    world.go(thread="f")
    compared = world.json("compare", "t", "f")
    assert compared["shared_step"] == at
    assert [(each["status"], each["model_requests"], each["usage"]["output_tokens"]) for each in compared["sides"]] == [
        ("verified", 2, 20),
        ("blocked", 1, 10),
    ]
    shown = world.eca("compare", "t", "f").out
    assert "+    return x * 2" in shown and "No idea" in shown and "shared" not in shown.partition("The changes")[2]


def test_a_steps_time_leaves_out_the_time_in_which_the_thread_waited(world):
    world.run([bash("sleep 0.2; touch ../a"), DONE])
    world.sql("UPDATE step SET at = at - 1000")
    world.go("approve")
    seconds = {step["node"]: step["seconds"] for step in world.json("history", "t")}
    assert seconds[None] is None and seconds["approve_tool"] < 1000 and seconds["run_tool"] >= 0.2


def test_replay_shows_the_first_difference_in_the_requests_when_the_path_is_the_same(world):
    world.run([call("todo_list"), DONE])
    assert world.json("history", "t") and "differ" not in world.eca("replay", "t").out
    changes = {
        "prompt: {system: Be brief.}": "+Be brief.",
        "prompt: {notes: {mode_code: Go.}}": "+Go.",
        "tools: {read_chars: 777}": "777",
    }
    for harness, shown in changes.items():
        ended = world.eca("replay", "t", world.harness(harness))
        assert ended.code == 0 and "The same path" in ended.out and shown in ended.out.partition("requests differ")[2]


def test_a_dry_run_of_a_rewind_says_what_would_happen_and_changes_nothing(world):
    world.write(BUGGY | {"c": "old"})
    world.run([FIX + call("write", path="b", content="x") + bash("echo new > c"), DONE], "--yes", "--verify=true")
    world.write({"c": "mine"})
    before, shown = world.json("history", "t"), world.eca("rewind", "t", "--to", 0, "--dry-run").out
    assert "remove b." in shown and "restore c, calc.py." in shown and "your edits of c." in shown
    assert world.json("history", "t") == before and world.read("b") == "x"
