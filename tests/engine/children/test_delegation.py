"""Subagents and the reviewer."""

import signal
import threading

import pytest

from tests.support.model import DONE, bash, call, error, say, submit, task_of
from tests.support.world import BUGGY, CHECK, PATIENCE, eventually, is_running, needs, tree

FIX = call("edit", path="calc.py", old_string="x + 2", new_string="x * 2")
NO_CHECK = submit(unverified_reason="Nothing can check it.")


def delegate(task="CHILD", **more):
    return call("delegate", task=task, **more)


def write(path, content="x"):
    return call("write", path=path, content=content)


def children(world, thread="t"):
    return world.json("show", thread)["children"]


def results_of(world, task):
    request = [each for each in world.model.requests if task in task_of(each)][-1]
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


@pytest.mark.databases
def test_subagents_run_together_in_contexts_of_their_own_and_are_shown_and_replayed(world):
    together = threading.Barrier(2, timeout=PATIENCE)
    world.write({"notes": "PRIVATE"})
    child = [call("read", path="notes"), lambda request: (together.wait(), say("It is 7."))[1]]
    calls = delegate("CHILD a") + call("list_dir") + delegate("CHILD b")
    ended = world.run({"CHILD": child, "": [calls, say("`notes` says 7.")]}, task="PARENT")
    assert (ended.status, ended.warnings, len(world.model.requests)) == ("answered", "", 6)
    assert (
        "It is 7." in world.model.results[2]
        and "notes" in world.model.results[0]
        and "PRIVATE" not in world.model.prompt
    )
    assert not any("PARENT" in task_of(each) and "CHILD" in task_of(each) for each in world.model.requests)
    names = children(world)
    assert {each["thread"] for each in ended.events if each["type"] == "call" and each["tool"] == "read"} == set(names)
    assert [each["type"] for each in ended.events].count("result") == 1
    assert ended.result["usage"]["output_tokens"] == 60
    for command in (["threads"], ["history", "t"], ["graph", "t"]):
        assert all(name in world.eca(*command).out for name in names)
    assert world.eca("replay", "t").code == world.eca("replay", names[0]).code == 0 and len(world.model.requests) == 6


@pytest.mark.parametrize(("flags", "may_write"), [(["--mode=plan"], True), (["--agent=reader"], True), ([], False)])
def test_a_child_changes_nothing_that_its_parent_or_its_task_may_not(world, flags, may_write):
    world.write({"../home/agents/reader.md": "---\nname: reader\nread_only: true\n---\nRead."})
    script = {"CHILD": [write("a") + bash("touch b"), DONE], "": [delegate(write=may_write), DONE]}
    assert world.run(script, "--yes", *flags).status == "answered" and not tree(world.work)


def test_a_child_has_only_its_parents_tools_and_no_children(world):
    world.write({"../home/agents/small.md": "---\nname: small\nwithout: [bash]\n---\n."})
    world.write({"../home/agents/large.md": "---\nname: large\n---\nLARGE"})
    script = {
        "CHILD": [bash("ls") + delegate("MORE"), DONE],
        "": [delegate(agent="large") + delegate(agent="lost"), DONE],
    }
    world.run(script, "--agent=small")
    assert all("There is no tool" in each for each in results_of(world, "LARGE"))
    assert "lost" in world.model.results[1] and len(children(world)) == 1


def test_a_writer_never_touches_the_original_and_its_work_is_merged_and_can_be_rewound(anywhere):
    world = anywhere
    world.write(BUGGY | {".gitignore": "env/\n", "env/tool": "old"})
    world.sh("git init -q; git add .; git commit -qm First")
    before, seen = tree(world.work), []
    commit = "git -c user.name=a -c user.email=a@b commit -qam Child"
    work = write(str(world.work / "a")) + bash(
        f"echo b > '{world.work}/b'; cat env/tool; echo new > env/tool; {commit}"
    )
    last = lambda request: (seen.append(tree(world.work)), NO_CHECK)[1]  # noqa: E731
    ended = world.run({"CHILD": [FIX + work, last], "": [delegate(write=True), DONE]}, "--yes", "--verify", CHECK)
    assert seen == [before] and "old" in results_of(world, "CHILD")[2]
    assert ended.status == "verified" and {"a", "b", "calc.py"} <= set(ended.result["changed_files"])
    assert world.sh("git log --format=%s") == "First\n" and "No merge can take" in world.model.results[0]
    assert world.sh("find ../home-work -name tool -exec cat {} +") == "new\n"
    world.eca("rewind", "t", "--to", 1)
    assert "x + 2" in world.read("calc.py") and not world.read("a")


@pytest.mark.parametrize(
    ("attempt", "status"),
    [
        (bash("grep -r PASSWORD ."), "waiting"),
        (write("scripts/pre-commit"), "waiting"),
        (call("read", path="customers.csv") + call("grep", pattern="PASS"), "answered"),
    ],
)
def test_a_writer_needs_the_approvals_that_its_parent_would(anywhere, attempt, status):
    world, hidden = anywhere, "PASSWORD=hunter2"
    world.write({".gitignore": "secrets/\n", "secrets/prod.env": hidden})
    world.write({"../.ecaignore": "customers.csv", "customers.csv": hidden} if status == "answered" else {})
    world.sh("git init -q; git config core.hooksPath scripts")
    script = {"CHILD": [attempt, DONE], "": [delegate(write=True), DONE]}
    assert world.run(script, ECA_HOME=str(world.root.with_suffix(".state") / "home")).status == status
    assert "hunter2" not in str(world.model.requests)


def test_a_childs_commits_on_another_branch_are_kept_even_by_gc(world):
    world.sh("git init -q; git config user.name t; git config user.email t@t; git commit -q --allow-empty -m First")
    work = bash("git checkout -qb feature; touch a; git add a; git commit -qm Mine; git checkout -q -")
    world.run({"CHILD": [work, DONE], "": [delegate(write=True), DONE]}, "--yes")
    assert "commits on other branches" in world.model.results[0] and "is kept" in world.eca("gc", "t").err
    assert list(world.root.glob("home-work/children/*"))


def test_no_merged_file_names_the_copy(anywhere):
    work = bash('pwd > a; ln -s "$PWD/a" b')
    anywhere.run({"CHILD": [work, NO_CHECK], "": [delegate(write=True), NO_CHECK]}, "--yes")
    assert anywhere.read("a") == anywhere.read("b") == f"{anywhere.work}\n"


def test_a_conflict_with_your_edit_changes_nothing_and_keeps_the_work(world):
    world.write(BUGGY)
    mine = lambda request: (world.sh("sed -i 's/x + 2/x + x/' calc.py"), NO_CHECK)[1]  # noqa: E731
    assert world.run({"CHILD": [FIX + write("a"), mine], "": [delegate(write=True), DONE]}).status == "answered"
    assert "conflict in calc.py" in world.model.results[0] and not world.read("a")
    world.write(BUGGY)
    assert world.eca("apply", *children(world)).code == 0 and world.read("a") and "x * 2" in world.read("calc.py")


def test_each_of_several_waits_is_answered_by_its_childs_id(world):
    script = {"CHILD a": [bash("touch a"), NO_CHECK], "CHILD b": [call("ask_user", question="Well?"), DONE]}
    ended = world.run(script | {"": [delegate("CHILD a", write=True) + delegate("CHILD b"), NO_CHECK]})
    waits = {each["kind"]: each for each in ended.result["waiting_all"]}
    assert ended.code == 3 and ended.result["waiting"] == ended.result["waiting_all"][0]
    assert "2 children" in world.go("approve").err
    approve = ("approve", "--at", waits["tool"]["step"])
    assert world.go(*approve, thread=waits["tool"]["thread"]).result["waiting"] == waits["question"]
    assert world.go(*approve, thread=waits["tool"]["thread"]).code == 2
    ended = world.go("answer", "Fine")
    assert (ended.result["thread"], ended.result["changed_files"]) == ("t", ["a"])


def test_a_child_is_answered_while_its_sibling_still_runs(world):
    script = {
        "CHILD a": [bash(f"touch {world.root}/go"), DONE],
        "CHILD b": [lambda request: (eventually((world.root / "go").exists), DONE)[1]],
    }
    parent = world.launch(script | {"": [delegate("CHILD a", write=True) + delegate("CHILD b"), DONE]})
    eventually(lambda: any(each["status"] == "waiting" for each in world.json("threads")))
    (waiting,) = world.json("show", "t")["waiting_all"]
    assert world.go("approve", thread=waiting["thread"]).status == "queued"
    assert parent.wait().status == "answered"


def test_ctrl_c_stops_a_childs_command_and_request_and_resume_goes_on(world):
    release = threading.Event()
    script = {
        "CHILD a": [bash(f"echo $$ >> {world.root}/ran; exec sleep 600"), DONE],
        "CHILD b": [lambda request: (release.wait(PATIENCE), DONE)[1]],
        "": [delegate("CHILD a", write=True) + delegate("CHILD b"), DONE],
    }
    parent = world.launch(script, "--yes")
    eventually(lambda: world.read("../ran") and len(world.model.requests) == 3)
    assert parent.signal(signal.SIGINT).wait().code == 130 and not is_running(world.read("../ran"))
    release.set()
    assert world.go().status == "answered" and len(world.read("../ran").split()) == 1 and len(children(world)) == 2


def test_a_rewind_stops_the_command_that_a_killed_child_left_running(world):
    script = {"CHILD": [bash(f"echo $$ > {world.root}/ran; exec sleep 600"), DONE], "": [delegate(write=True), DONE]}
    parent = world.launch(script, "--yes")
    eventually(lambda: world.read("../ran"))
    parent.signal().wait()
    assert is_running(world.read("../ran"))
    assert world.eca("rewind", "t", "--to", 1).code == 0 and not is_running(world.read("../ran"))


def test_a_fork_and_a_rewind_inside_a_wait_start_new_children(world):
    world.run({"CHILD": [bash("touch a"), NO_CHECK], "": [delegate(write=True), NO_CHECK]})
    (first,), step = children(world), world.json("show", "t")["step"]
    world.eca("fork", "t", "--at", step, "--thread", "f", "--into", world.root / "fork")
    assert world.go("resume", "--yes", thread="f").result["changed_files"] == ["a"] and not tree(world.work)
    assert world.json("show", first)["status"] == "waiting" and "waiting for" in world.eca("gc", first).err
    world.eca("rewind", "t", "--to", step)
    assert world.go().result["waiting"]["thread"] != first
    world.eca("gc", "t")
    assert {each["relation"] for each in world.json("threads")} == {None, "delegate"} and len(
        world.json("threads")
    ) == 2
    assert not list(world.root.glob("home-work/*/*"))


def test_a_failing_provider_ends_one_child_and_not_its_sibling(world):
    script = {"CHILD a": [error(401, "Bad key")], "CHILD b": [say("Fine.")]}
    assert world.run(script | {"": [delegate("CHILD a") + delegate("CHILD b"), DONE]}).status == "answered"
    assert "Bad key" in world.model.results[0] and "Fine." in world.model.results[1]


@needs("bwrap")
def test_a_sandboxed_child_works_in_its_copy(world):
    world.run({"CHILD": [bash("pwd > a"), NO_CHECK], "": [delegate(write=True), NO_CHECK]}, "--sandbox")
    assert world.read("a") == f"{world.work}\n"


@pytest.mark.parametrize(("verdict", "requests"), [("**Approved.**", 3), ("Approved, but calc.py:2 is wrong.", 4)])
def test_a_reviewers_findings_go_back_once_and_it_sees_no_secret(world, verdict, requests):
    world.write(BUGGY)
    script = {"Review a": [say(verdict)], "": [FIX + bash("echo HIDDEN | tr A-Z a-z > .env"), say("REASONING")]}
    ended = world.run(script, "--review", "--yes", "--verify", CHECK)
    assert (ended.status, len(world.model.requests), len(children(world))) == ("verified", requests, 1)
    shown = task_of(world.model.requests[2])
    assert "+    return x * 2" in shown and "+hidden" not in shown and "REASONING" not in shown
    assert world.eca("replay", "t").code == 0
