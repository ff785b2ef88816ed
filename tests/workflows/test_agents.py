"""Workflows whose stages run the agent."""

import itertools
import json
import signal

import pytest

from tests.support.model import DONE, bash, call, error, say, submit, task_of
from tests.support.world import BUGGY, CHECK, KEY, eventually, is_running

FIX = call("edit", path="calc.py", old_string="x + 2", new_string="x * 2")
TEST = call("write", path="test_calc.py", content=BUGGY["test_calc.py"])
HOLD = bash("echo ran >> ../log; touch early; sleep .3; echo $$ > ../pid; until [ -e ../go ]; do sleep .02; done")


def write(path):
    return call("write", path=path, content=f"{path}\n")


def task(name, **more):
    return {"id": name, "task": name.upper(), **more}


def in_turn(*turns):
    left = itertools.chain(turns, itertools.repeat(turns[-1]))
    return lambda request: next(left)


def requests_of(world, word):
    return [str(each["messages"]) for each in world.model.requests if word in task_of(each)]


@pytest.mark.databases
def test_fix_bug_keeps_its_proof_through_a_refused_review(world):
    world.write({"calc.py": BUGGY["calc.py"]})
    document = call("edit", path="calc.py", old_string="    return", new_string='    """Twice x."""\n    return')
    script = {
        "Review the change": [in_turn(submit(blocked_reason="NO-DOCSTRING"), submit())],
        "Find the cause": [FIX + TEST, submit(summary="It adds.", command_to_verify=CHECK, tests_command=CHECK)],
        # eca puts the first answer in the conversation as a reply of its own, which takes the place of `None`.
        "Fix the cause": [FIX, submit(command_to_verify=CHECK), None, document, submit(summary="Fixed.")],
    }
    ended = world.run(script, "--workflow=fix-bug", "--yes")
    assert (ended.status, ended.path) == ("verified", "reproduce fix review! fix review")
    assert (ended.result["proof"]["level"], ended.result["answer"], ended.warnings) == ("proved", "Fixed.", "")
    assert "calc.py is not among the paths" in requests_of(world, "Find the cause")[-1]
    assert all(part in requests_of(world, "Fix the cause")[-1] for part in ("It adds.", "NO-DOCSTRING"))
    threads = [each["thread"] for each in ended.result["stages"]]
    assert threads[1] == threads[3] and len(set(threads)) == 4
    assert {each["relation"] for each in world.json("threads")} == {None, "stage"}
    used = [each["usage"]["output_tokens"] for each in ended.result["stages"]]
    assert used == [20, 20, 10, 20, 10] and ended.result["usage"]["output_tokens"] == 80
    assert [world.eca("replay", each).code for each in ("t", threads[1])] == [0, 0]
    world.eca("fork", "t", "--at", world.step("reproduce"), "--thread=f", "--into", world.root / "f")
    assert (world.read("../f/calc.py"), world.read("../f/test_calc.py")) == tuple(BUGGY.values())
    assert world.go(thread="f").path == "reproduce fix review" and "Twice" in world.read("calc.py")
    world.eca("rewind", "t", "--to=0")
    assert (world.read("calc.py"), world.read("test_calc.py")) == (BUGGY["calc.py"], None)
    assert world.eca("gc", "t", "f").code == 0 and world.json("threads") == []


def test_feature_changes_nothing_before_the_sign_off_and_plans_again_after_a_rejection(world):
    script = {
        "Review the change": [submit()],
        "Plan the work": [write("early"), say("PLAN-1"), say("PLAN-2")],
        "Do the work below": [write("new"), DONE],
    }
    assert "PLAN-1" in world.run(script, "--workflow=feature", "--yes", "--verify=true").result["waiting"]["prompt"]
    assert "PLAN-2" in world.go("reject", "--reason=SMALLER").result["waiting"]["prompt"]
    assert "SMALLER" in world.model.prompt
    ended = world.go("approve")
    assert (ended.status, ended.result["changed_files"]) == ("verified", ["new"]) and "PLAN-2" in world.model.prompt


def test_review_reads_the_uncommitted_work_without_secrets_and_a_verdict_in_text_does_not_pass(world):
    world.write({"a.py": "old\n", ".env": "A=1\n"})
    world.sh("git init -q; git add .; git commit -qm First")
    world.write({"a.py": "new\n", "b.py": "added\n", ".env": "A=hunter2\n", "notes": KEY})
    ended = world.run([bash("touch made") + write("made"), say("REJECT")], "--workflow=review", "--yes")
    assert (ended.code, ended.path, world.read("made")) == (4, "review!", None) and "no verdict" in ended.warnings
    prompt = world.model.prompt
    assert "+new" in prompt and "+added" in prompt and "hunter2" not in prompt and KEY not in prompt
    refused = world.run([submit(summary="One fault.", blocked_reason="a.py:1")], "--workflow=review", thread="u")
    assert (refused.code, refused.result["answer"]) == (4, "One fault.\n\na.py:1")


@pytest.mark.parametrize("check", ["true", "no-such-program", ""])
def test_a_stage_that_expects_failure_is_repaired_and_then_fails(world, check):
    ended = world.run([submit()], world.workflow(task("red", expect="fail", **({"verify": check} if check else {}))))
    assert (ended.status, len(world.model.requests)) == ("failed", 4) and "After 3 repairs" in ended.warnings


def test_a_stage_cannot_pass_while_a_commands_change_lies_outside_its_writes(world):
    world.sh("mkdir tests; ln -s ../a tests/link; echo old > a")
    flow = world.workflow(task("only", writes="./tests/**", verify="touch .coverage"))
    ended = world.run([write("tests/link") + write("../b") + bash("echo new > a; touch tests/t"), DONE], flow, "--yes")
    assert ended.path == "only!" and "a changed, which is outside" in ended.warnings and world.read("../b") is None
    assert sum("not among the paths" in each for each in world.model.results) == 2
    world.write({"a": "old\n"})
    assert world.go("resume", "--retry").path == "only! only"


def test_a_stage_has_its_own_model_agent_and_variables_but_no_more_rights(world):
    world.write({"../home/agents/poet.md": "---\nname: poet\ndescription: Rhymes\n---\nSPEAK-IN-VERSE"})
    first = task("one", model="small", agent="poet", verify='test "$ECA_TASK" = Hello')
    assert world.run([DONE], world.workflow(first, task("two")), task="Hello").status == "answered"
    assert [(each["model"], "SPEAK" in str(each)) for each in world.model.requests] == [
        ("small", True),
        ("scripted", False),
    ]
    ended = world.run([write("a"), DONE], world.workflow(task("one", mode="code")), "--mode=chat", thread="u")
    assert (ended.status, world.read("a")) == ("answered", None)
    assert world.run([], world.workflow(task("one", agent="nobody")), thread="v").code == 2


def test_a_stages_approval_is_given_by_either_id_and_its_work_so_far_is_the_workflows(world):
    world.write({"other": ""})
    world.sh("git init -q; git add .; git commit -qm First; git clone -q . ../fresh")
    waiting = world.run([write("a") + bash("mkdir b") + bash("cat a > c"), DONE], world.workflow(task("one"))).result
    child = waiting["waiting"]["thread"]
    assert waiting["changed_files"] == ["a"] and "+a" in world.eca("diff", "t").out
    assert world.go("approve", thread=child).result["thread"] == "t"
    assert world.go("approve", "-C", world.root / "fresh").code == 2
    assert world.go("approve", "-C", world.root / "fresh", "--restore").result["changed_files"] == ["a", "c"]
    assert (world.read("../fresh/c"), world.read("c")) == ("a\n", None)
    assert all("is a stage" in world.eca(*each).err for each in (["run", "x", "--thread", child], ["apply", child]))


def test_a_kill_in_a_stages_command_repeats_nothing(world):
    process = world.launch([HOLD, DONE], world.workflow(task("one", verify="true")), "--yes")
    eventually(lambda: world.read("../pid"))
    process.signal().wait()
    world.write({"../go": ""})
    assert (world.go().path, world.read("../log"), len(world.model.requests)) == ("one", "ran\n", 2)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_rewind_inside_a_stage_reverts_its_work_and_keeps_the_users(world, stop):
    process = world.launch([write("a"), HOLD, DONE], world.workflow(task("one")), "--yes")
    eventually(lambda: world.read("../pid"))
    process.signal(stop).wait()
    world.write({"mine": ""})
    undo = world.eca("rewind", "t", "--to=0").out.split()[-1]
    assert [each.name for each in world.work.iterdir()] == ["mine"] and not is_running(world.read("../pid"))
    world.eca("rewind", "t", "--to", undo)
    assert (world.read("a"), world.read("early")) == ("a\n", "")


def test_a_rewind_sees_the_users_edit_between_two_changes_of_one_stage(world):
    world.run([write("a"), bash("echo more >> a"), DONE], world.workflow(task("one")))
    world.write({"a": "mine\n"})
    assert world.go("approve").path == "one"
    assert "you have edited a" in world.eca("rewind", "t", "--to=0").err


def test_a_providers_error_or_a_budget_does_not_fail_the_stage(world):
    flow = world.workflow(task("one", on_fail="end"), task("two"))
    script = {"ONE": [write("a"), in_turn(error(401, "No"), write("b")), write("c"), DONE], "TWO": [DONE]}
    failed = world.run(script, flow, "--verify=true")
    assert (failed.status, failed.path) == ("error", "") and "eca resume t." not in failed.warnings
    for budget in (["--max-steps=2"], [], ["--max-steps=9", "--max-tokens=1"]):
        ended = world.go("resume", *budget)
        assert (ended.status, ended.path, ended.result["changed_files"]) == ("limit", "", ["a", "b"])
    assert world.go("resume", "--max-steps=9", "--max-tokens=999999").path == "one two"
    assert len(requests_of(world, "ONE")) == 5 and world.eca("replay", "t").code == 0


def test_a_retry_of_a_batch_runs_no_item_that_succeeded(world):
    def item(*turns):
        return [bash(f'echo "$ECA_ITEM" >> {world.root}/outward; touch "$ECA_ITEM"'), *turns]

    flow = world.workflow(
        {"id": "list", "run": "printf 'a\\n\\nb\\n'; echo noise >&2"},
        {"id": "make", "task": "Make {{item}}. {{task}}", "each": "list", "verify": 'test -e "$ECA_ITEM"'},
    )
    script = {"Make a": item(DONE), "Make b": item(in_turn(error(401, "No"), DONE))}
    ended = world.run(script, flow, "--yes", task="Keep {{item}}")
    assert (ended.path, ended.result["changed_files"]) == ("list make!", ["a"])
    assert "Keep {{item}}" in world.model.prompt
    retried = world.go("resume", "--retry")
    assert (retried.status, retried.result["changed_files"]) == ("verified", ["a", "b"])
    assert sorted(world.read("../outward").split()) == ["a", "b", "b"]


def test_a_stages_attempts_ask_through_the_workflow_and_keep_its_limits(world):
    world.write({"calc.py": BUGGY["calc.py"]})
    flow = world.workflow(task("red", attempts=2, expect="fail", verify=f"ls test_* && {CHECK}", writes=["test_*"]))
    waiting = world.run({"RED": [FIX + TEST + bash("python3 -V"), DONE]}, flow).result
    first, second = (each["thread"] for each in waiting["waiting_all"])
    assert world.go("approve").code == 2 and world.go("approve", thread=first).code == 3
    ended = world.go("approve", thread=second)
    assert (ended.result["thread"], ended.path, ended.result["changed_files"]) == ("t", "red", ["test_calc.py"])


def test_a_stage_may_delegate_and_its_subagents_commit_and_conflict_stay_in_its_copy(world):
    world.write({"a": "old\n"})
    world.sh("git init -q; git config user.name t; git config user.email t@t; git add .; git commit -qm First")
    both = call("delegate", task="LEFT", write=True) + call("delegate", task="RIGHT", write=True)
    script = {side: [bash(f"echo {side} > a; git commit -qam {side}"), DONE] for side in ("LEFT", "RIGHT")}
    assert world.run(script | {"ONE": [both, DONE]}, world.workflow(task("one")), "--yes").path == "one"
    assert (world.read("a"), world.sh("git log --format=%s")) == ("LEFT\n", "First\n")
    kept = next(each["id"] for each in world.json("threads") if each["title"] == "RIGHT")
    world.write({"a": "old\n"})
    assert "workspace of t." in world.eca("apply", kept).out and world.read("a") == "RIGHT\n"


@pytest.mark.parametrize(("flags", "status"), [(["--verify", CHECK], "failed"), ([], "verified")])
def test_an_edit_at_a_gate_ends_the_proof_and_the_users_check_runs_again(world, flags, status):
    world.write(BUGGY)
    flow = world.workflow(task("fix", verify=CHECK), {"id": "gate", "approve": "?"}, {"id": "lint", "verify": "true"})
    world.run([FIX, DONE], flow, *flags)
    world.write({"calc.py": "def double(x):\n    return 0\n"})
    ended = world.go("approve")
    assert ended.status == status and ended.result["proof"]["level"] != "proved"


def test_an_edit_to_the_agents_file_during_a_check_is_not_verified(world):
    flow = world.workflow(task("one", verify="true"), {"id": "check", "verify": HOLD.calls[0][1]["command"]})
    process = world.launch([bash("echo good > a"), DONE], flow, "--yes")
    eventually(lambda: world.read("../pid"))
    world.write({"a": "broken", "../go": ""})
    assert process.wait().status == "unverified"


def test_rework_by_hand_must_pass_the_tasks_check_before_the_gate_asks_again(world):
    world.run([write("a"), DONE], world.workflow(task("one", verify="grep a a"), {"id": "gate", "approve": "?"}))
    world.go("reject")
    for text in ("broken", "broken"):
        world.write({"a": text})
        assert "fails on the reworked files" in world.go("resume", "--retry").warnings
    world.write({"a": "another"})
    assert world.go("resume", "--retry").code == 3
    assert (world.go("approve").status, len(world.model.requests), world.eca("replay", "t").code) == ("verified", 2, 0)


@pytest.mark.parametrize("meanwhile", ["nothing", "a new stage", "a new text"])
def test_a_batch_that_a_budget_cut_short_goes_on_with_the_other_items(world, meanwhile):
    stages = [{"id": "list", "run": "seq 4"}, task("make", each="list", verify="true")]
    script = {"MAKE": [bash(f'echo "$ECA_ITEM" >> {world.root}/outward; touch "$ECA_ITEM"'), DONE]}
    assert world.run(script, world.workflow(*stages), "--yes", "--jobs=1", "--max-tokens=9000").status == "limit"
    stages += [{"id": "more", "run": "true"}] * (meanwhile == "a new stage")
    stages[1]["task"] += " well" * (meanwhile == "a new text")
    ended = world.go("resume", "--max-tokens=999999", world.workflow(*stages))
    assert (ended.status, ended.result["changed_files"]) == ("verified", ["1", "2", "3", "4"])
    assert world.read("../outward").split().count("1") == 1


def test_writes_holds_for_what_a_stage_changed_before_a_fork(world):
    flow = world.workflow(task("only", writes=["tests"], verify="true"))
    world.run([bash("echo new > a"), DONE], flow, "--yes")
    world.eca("fork", "t", "--at", world.step("finish"), "--thread=f")
    world.model.play(DONE)
    assert "it changed a earlier" in world.go("resume", "--retry", thread="f").warnings


def test_before_the_first_commit_review_reads_every_file_as_new(world):
    world.sh("git init -q; echo staged > a; git add a; echo loose > b")
    world.run([submit()], "--workflow=review")
    assert "+staged" in world.model.prompt and "+loose" in world.model.prompt


def test_the_next_stage_sees_how_an_expected_failure_failed(world):
    red = task("red", expect="fail", verify="echo wrong $((6 * 7)); false")
    assert world.run({"": [submit()]}, world.workflow(red, {"id": "fix", "task": "Fix {{red}}"})).code == 0
    assert "wrong 42" in world.model.prompt


def test_ecas_own_redirected_output_is_no_change_and_a_built_in_copies_onto_its_name(world):
    world.model.play_by_task({"": [bash("seq 3; sleep 0.2; touch test_a"), DONE]})
    flow = world.workflow(task("red", writes=["test_*"]))
    world.sh(f"eca run Go '{flow}' --yes --json > events.jsonl")
    assert json.loads(world.read("events.jsonl").splitlines()[-1])["changed_files"] == ["test_a"]
    world.sh("mkdir -p .eca/workflows; eca workflow show fix-bug > .eca/workflows/fix-bug.yaml")
    assert "reproduce" in world.read(".eca/workflows/fix-bug.yaml") and "workflows: fix-bug" in world.eca("trust").out
