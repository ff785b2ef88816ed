"""Attempts and batches."""

import signal
import sys

import pytest

from eca.api import Eca, UsageError
from eca.core.files import digest
from eca.workspace.copies import files
from tests.support.model import DONE, bash, call, error, say, submit, task_of
from tests.support.world import BUGGY, CHECK, KEY, tree

HAS_ITEM = ("--verify", 'test -s "$ECA_ITEM"')


def write(path, content="x"):
    return call("write", path=path, content=content)


def fix(new):
    return call("edit", path="calc.py", old_string="x + 2", new_string=new)


def batch(world, script, *flags, items=None, **options):
    world.write({"../items": items or "\n".join(key.removeprefix("Make ") for key in script)})
    return world.run(script, "--each", "../items", "--yes", *flags, task="Make {{item}}", **options)


def applied(ended):
    return [each["item"] for each in ended.result["items"] if each["applied"]]


def new_test(name, condition):
    header = "import unittest\nfrom calc import double\nclass T(unittest.TestCase):\n"
    return write(f"test_{name}.py", f"{header}    def test_{name}(self):\n        assert {condition}\n")


def test_attempts_are_ranked_by_each_others_tests_and_the_table_says_so(anywhere):
    world = anywhere
    world.write({"calc.py": BUGGY["calc.py"], ".gitignore": "env/\n", "env/needed": "x"})
    world.sh("git init -q; git add .; git commit -qm First")
    done = submit(command_to_verify=f"test -s env/needed && {CHECK}")
    ways = (
        [fix("x * x") + new_test("a", "double(0) == 0"), done],
        [fix("(x +\n x)") + new_test("b", "double(3) == 6"), done],
        [fix("x + 3") + new_test("c", "double(1) == 2"), done],
    )
    ended = world.run({"": ways}, "--attempts=3", "--yes")
    assert (ended.status, ended.result["proof"]["level"]) == ("verified", "proved")
    assert ended.result["changed_files"] == ["calc.py", "test_b.py"] and "fails the fewest" in ended.result["notes"][0]
    assert sorted(each["status"] for each in ended.result["attempts"]) == ["failed", "verified", "verified"]
    assert "0 of 1" in world.eca("show", "t").out and not list(world.root.glob("home-work/*/*"))
    assert world.eca("replay", "t").code == 0


@pytest.mark.parametrize(("flags", "winner"), [([], "x * 2"), (["--review"], "x + x")])
def test_equal_attempts_are_decided_by_the_reviewer_or_else_by_size(world, flags, winner):
    world.write(BUGGY)
    script = {"Several": [say("It is clearer.\nBEST: 2")], "": ([fix("x * 2"), DONE], [fix("x + x\n# more"), DONE])}
    assert world.run(script, "--attempts=2", "--verify", CHECK, *flags).status == "verified"
    assert winner in world.read("calc.py") and len(world.model.requests) == 4 + len(flags)


def test_the_best_attempt_is_checked_with_what_you_changed_meanwhile(world):
    world.write(BUGGY)
    mine = lambda request: (world.sh("sed -i 's/10/11/' test_calc.py"), DONE)[1]  # noqa: E731
    ended = world.run({"": [fix("x * 2"), mine]}, "--attempts=2", "--jobs=1", "--verify", CHECK)
    assert ended.status == "failed" and "merged into the present files" in ended.warnings
    assert world.read("calc.py") == BUGGY["calc.py"]


def test_only_the_facts_of_the_chosen_attempt_are_shared(world):
    def way(name, new):
        return [call("read", path="calc.py"), fix(new) + call("remember", content=f"calc.py is {name}"), DONE]

    world.write(BUGGY)
    world.run({"": (way("first", "x * 3"), way("second", "x * 2"))}, "--attempts=2", "--jobs=1", "--verify", CHECK)
    assert not any("is first" in task_of(each) for each in world.model.requests)
    listed = world.eca("memory", "list").out
    assert "is second" in listed and "is first" not in listed


@pytest.mark.databases
def test_a_batch_goes_on_past_failures_and_a_retry_runs_only_those(world):
    world.write({"log": "start\n"})
    script = {
        "Make a": [bash(f"echo a >> {world.root}/ran; echo a >> log; echo a > a"), DONE],
        "Make b": [bash("echo b >> log; echo b > b"), DONE],
        "Make c": [write("c", ""), DONE],
        "Make d": [write("d"), error(401, "Bad key")],
    }
    ended = batch(world, script, *HAS_ITEM, items="\ufeffa\r\n\r\n b \r\nc\r\na\r\nd")
    assert (ended.code, applied(ended), world.read("log")) == (4, ["a"], "start\na\n")
    report = world.eca("show", "t").out
    assert all(each in report for each in ("conflict in log", "still fails", "Bad key", "--retry"))
    assert world.go().result == ended.result
    world.model.play_by_task(script | {"Make c": [write("c"), DONE], "Make d": [error(400, "It began again"), DONE]})
    ended = world.go("resume", "--retry")
    assert (ended.status, applied(ended), world.read("log")) == ("verified", list("abcd"), "start\na\nb\n")
    assert world.go("resume", "--retry").result == ended.result and world.read("../ran") == "a\n"
    assert ended.result["usage"]["output_tokens"] == 10 * (len(world.model.requests) - 1)
    assert world.eca("replay", "t").code == 0


def test_an_item_that_fails_only_together_with_an_earlier_one_is_not_applied(world):
    ended = batch(world, {f"Make {name}": [write(name), DONE] for name in "ab"}, "--verify", "test ! -e a -o ! -e b")
    assert applied(ended) == ["a"] and list(tree(world.work)) == ["a"]


def test_an_item_that_a_later_one_breaks_fails_the_batch(world):
    ended = batch(
        world,
        {"Make a": [write("a"), DONE], "Make b": [write("b") + write("a.bad"), DONE]},
        "--verify",
        'test ! -e "$ECA_ITEM.bad"',
    )
    assert ended.status == "failed" and [each["passed"] for each in ended.result["items"]] == [False, True]


@pytest.mark.parametrize(
    ("file", "more", "is_kept"),
    [
        ("../lib/a", "touch k", True),
        ("a.local", ":", True),
        ("out/a", ":", True),
        ("out/a", "touch k", True),
        ("node_modules/a", "touch k", False),
    ],
)
def test_work_that_no_merge_can_take_is_never_called_applied(anywhere, file, more, is_kept):
    world = anywhere
    world.write({".gitignore": "*.local\nout/\nnode_modules/\n", "lib/a": "", "app/node_modules/old": ""})
    world.sh("git init -q; git add .; git commit -qm First")
    before, work = tree(world.work), bash(f"mkdir -p $(dirname {file}); echo WORK > {file}; {more}")
    ended = batch(world, {"Make it": [work, DONE]}, "-C", "app", "--verify", f"grep -q WORK {file}")
    assert (ended.status, applied(ended), tree(world.work)) == ("failed", [], before)
    if is_kept:
        assert world.sh("grep -rl WORK ../home-work") and "is kept in" in ended.result["items"][0]["reason"]


def test_an_item_that_you_apply_is_not_retried_but_the_others_are(world):
    script = {f"Make {name}": [write(name), submit(blocked_reason="Stuck.")] for name in "ab"}
    world.eca("apply", batch(world, script, *HAS_ITEM).result["items"][0]["thread"])
    world.model.play_by_task({"Make b": [write("b"), DONE]})
    ended = world.go("resume", "--retry")
    assert (ended.status, applied(ended)) == ("unverified", ["a", "b"])
    assert "another list" in batch(world, script, "--once", items="a\nb\nc").err


def test_nothing_is_committed_to_a_branch_that_you_switched_to(world):
    world.sh("git init -q; git config user.name t; git config user.email t@t; git commit -q --allow-empty -m First")
    switch = lambda request: (world.sh("git checkout -qb other"), DONE)[1]  # noqa: E731
    assert "no longer checked out" in batch(world, {"Make a": [write("a"), switch]}, *HAS_ITEM, "--commit").warnings
    assert world.sh("git log --all --format=%s") == "First\n" and world.read("a")


def test_an_item_stays_text_and_with_no_check_the_batch_is_unverified(world):
    item = "$(touch x) '{{item}}\""
    script = {"Make": [bash('printf %s "$ECA_ITEM" > a'), submit(unverified_reason="None.")]}
    ended = world.run(script, "--each=-", "--yes", task="Make {{item}}", stdin=item.encode())
    assert ended.status == "unverified" and list(tree(world.work)) == ["a"] and world.read("a") == item


def test_children_share_the_budget_and_go_on_when_it_is_raised(world):
    ended = batch(
        world, {f"Make {name}": [write(name), DONE] for name in "abc"}, *HAS_ITEM, "--jobs=1", "--max-tokens=7000"
    )
    assert (ended.status, applied(ended)) == ("limit", ["a"]) and len(world.model.requests) < 5
    assert applied(world.go("resume", "--max-tokens=99000")) == list("abc") and len(world.model.requests) == 6


def test_each_commit_holds_its_items_changes_alone(world):
    world.write({"app/a": "1\n2\n3\n4\n5\n6\n7\n", "app/gone": "x", "staged": "old"})
    world.sh("git init -q; git config user.name t; git config user.email t@t; git add .; git commit -qm First")
    world.sh("echo new > staged; git add staged; sed -i s/7/mine/ app/a")
    script = {"Make a": [bash("sed -i s/1/one/ a; rm gone"), DONE], "Make b": [write("b/[c]"), DONE]}
    assert batch(world, script, *HAS_ITEM, "--commit", "-C", "app").warnings.count("commit") == 0
    assert world.sh("git log --format=%s --name-status -2").split() == [
        "Make",
        "b",
        "A",
        "app/b/[c]",
        "Make",
        "a",
        "M",
        "app/a",
        "D",
        "app/gone",
    ]
    assert world.sh("git status -s").splitlines() == [" M app/a", "M  staged"]
    assert "mine" not in world.sh("git log -p") and "-one" not in world.sh("git diff -U0; git diff -U0 --cached")


@pytest.mark.parametrize("point", ["journal.before", "journal.after", "checkpoint.after", "file.written"])
def test_a_kill_at_every_write_repeats_no_command_merge_or_commit(world, point):
    world.sh("git init -q; git config user.name t; git config user.email t@t; git commit -q --allow-empty -m First")
    script = {f"Make {name}": [bash(f"echo {name} >> {world.root}/ran; echo x >> {name}"), DONE] for name in "ab"}
    fault = f"{point}:{2 if point == 'journal.before' else 1}"
    world.write({"../items": "a\nb"})
    flags, kills = ("--each=../items", "--yes", *HAS_ITEM, "--commit", "--jobs=1", "--proof=off"), 0
    ended = world.run(script, *flags, task="Make {{item}}", ECA_FAULT=f"{point}:2")
    while ended.code == -signal.SIGKILL:
        kills += 1
        assert kills < 100
        is_stuck = ended.err.split()[-1] == "journal.after.request"  # it is stored together with its thread
        ended = world.go(ECA_FAULT="journal.after:2" if is_stuck else fault)
    assert kills and (ended.status, world.read("../ran"), world.read("a"), world.read("b")) == (
        "verified",
        "a\nb\n",
        "x\n",
        "x\n",
    )
    assert world.sh("git log --format=%s; git status -s") == "Make b\nMake a\nFirst\n"
    assert len(world.model.requests) == (8 if point == "journal.before" else 4)


@pytest.mark.parametrize(
    ("items", "flags", "said"),
    [
        ("\n \n", [], "is empty"),
        ("\n".join(map(str, range(5001))), [], "5,001 items"),
        ("a".encode("utf-16"), [], "UTF-"),
        ("a", ["--commit"], "git repository"),
        ("a", ["--attempts=2"], "does not go with"),
        ("a", ["--each=nowhere"], "Cannot read"),
        ("a", ["--jobs=65"], "64"),
    ],
    ids=range(7),
)
def test_a_batch_that_cannot_run_is_refused_before_anything_is_spent(world, items, flags, said):
    ended = batch(world, {"": [DONE]}, *flags, items=items)
    assert ended.code == 2 and said in ended.err and not world.model.requests and not world.json("threads")


def test_too_little_disk_is_refused_before_anything_is_spent(world, monkeypatch):
    monkeypatch.setattr(files, "_SPARE_BYTES", 2**60)
    with Eca(world.home) as eca, pytest.raises(UsageError, match="copying needs"):
        eca.start("Work", attempts=2, workspace=world.work, model="m", base_url=world.model.url)


def test_without_namespaces_an_install_that_names_the_original_refuses_writing_children(world, no_namespaces):
    world.sh(f'{sys.executable} -m venv --without-pip ../env; echo "$PWD" > $(echo ../env/lib/*/site-packages)/a.pth')
    ended = world.run([DONE], "--attempts=2", PATH=f"{world.root}/env/bin:{world.env['PATH']}")
    assert ended.code == 2 and "a.pth would make Python load the original" in ended.err


def test_making_a_childs_copy_again_does_not_store_the_key(world):
    world.write({"settings.txt": KEY})
    child = batch(world, {"Make a": [write("a"), DONE]}, *HAS_ITEM).result["items"][0]["thread"]
    assert world.run([DONE], thread=child).code == 0
    assert (digest(KEY.encode()),) not in world.sql("SELECT digest FROM blob")


def test_a_child_whose_copy_is_gone_can_be_followed_up_and_applied(world):
    child = batch(world, {"Make a": [write("half"), submit(blocked_reason="Stuck.")]}, *HAS_ITEM).result["items"][0][
        "thread"
    ]
    assert world.run([bash("cp half a"), DONE], thread=child).status == "verified" and not tree(world.work)
    assert world.eca("apply", child).code == 0 and list(tree(world.work)) in (["a", "half"], ["half", "a"])
    world.run([bash("echo more >> a"), DONE], thread=child)
    assert world.eca("apply", child).code == 0 and world.read("a") == "xmore\n"
