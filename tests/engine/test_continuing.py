"""Continuing a thread: what an answer settles, where the conversation goes, and in which folder."""

import json
from contextlib import closing

import pytest

from eca.checkpoints.store import Store
from eca.config.settings import Settings
from eca.core.home import Home
from eca.engine.engine import Engine
from tests.support.model import DONE, Model, bash, call
from tests.support.world import eventually, tree

CHECKED = ("--verify", "true")
LINES = "".join(f"line {number}\n" for number in range(9))


@pytest.fixture
def other():
    with closing(Model()) as model:
        yield model


def test_the_printed_approval_sent_twice_approves_one_call(world):
    ended = world.run([bash("touch staging"), bash("touch prod"), DONE], *CHECKED)
    printed = ended.err.partition("Continue with: eca ")[2].partition(" or ")[0].split()
    assert printed == ["approve", "t", "--at", str(ended.result["waiting"]["step"])]
    assert [world.eca(*printed).code for _ in range(2)] == [3, 2] and list(tree(world.work)) == ["staging"]


def test_after_a_rejection_the_rest_of_the_reply_asks_before_it_changes_anything(world):
    write = call("write", path="a", content="a")
    world.run([bash("make") + call("list_dir") + write, write, DONE], *CHECKED)
    waiting = world.go("reject", "--reason", "stop, wrong repo").result["waiting"]
    assert waiting["prompt"] == "Allow write on a?" and "rejected an earlier call" in waiting["reason"]
    assert world.read("a") is None and world.go("reject").status == "verified"
    assert world.eca("replay", "t").code == 0


@pytest.mark.parametrize(
    ("options", "told"), [(["3", "5", "7"], "2"), (["3 tries", "5 tries"], "2"), (["x", "y"], "y")]
)
def test_a_number_is_a_position_only_if_no_option_is_a_number(world, options, told):
    world.run([call("ask_selection", question="Which?", options=options), DONE])
    assert ("  2. " in world.eca("show", "t").out) == (told == "y")
    world.go("answer", "2")
    assert world.model.results == [f"The user answered: {told}"]


def test_only_the_flag_moves_a_thread_and_it_then_stays(world, other):
    world.run([bash("touch a"), DONE], *CHECKED)
    assert world.go("approve", ECA_BASE_URL=other.url).code == 2 and world.read("a") is None
    assert world.go(ECA_BASE_URL=other.url).status == "waiting" and not other.requests
    assert world.go("approve", "--base-url", other.url).status == "verified"
    assert world.run([DONE]).status == "answered"
    assert (len(world.model.requests), len(other.requests)) == (1, 2)


def test_a_replay_does_not_depend_on_the_files_as_they_are_now(world):
    world.write({"a": "one"})
    world.run([call("read", path="a"), bash("cat a"), DONE])
    world.write({".ecaignore": "a"})
    assert world.eca("replay", "t").code == 0


@pytest.fixture
def clone(world):
    """A checkout from before the edits of a thread that waits."""
    world.write({"a": LINES, "old": ""})
    world.sh("cp -r . ../clone")
    edit = call("edit", path="a", old_string="line 1", new_string="edited")
    world.run([edit + bash("rm old; mkdir d; echo new > d/new"), bash("touch m"), DONE], *CHECKED, "--allow=rm")
    world.go("approve")
    return world.root / "clone"


def test_a_folder_that_lacks_the_threads_changes_is_refused_or_gets_them(world, clone):
    (clone / "a").write_text(LINES + "upstream\n")
    before, refused = tree(clone), world.go("approve", "-C", clone)
    assert refused.code == 2 and "a, d/new, old. Add --restore" in refused.err and tree(clone) == before
    assert world.go("approve", "-C", clone, "--restore").status == "verified"
    assert sorted(tree(clone)) == ["a", "d", "d/new", "m"]
    assert (clone / "a").read_text() == world.read("a") + "upstream\n"


def test_restoring_overwrites_nothing_that_conflicts(world, clone):
    (clone / "a").write_text(LINES.replace("line 1", "theirs"))
    before, refused = tree(clone), world.go("approve", "-C", clone, "--restore")
    assert refused.code == 2 and "version of a conflicts" in refused.err and tree(clone) == before


def test_a_folder_that_has_moved_is_accepted_with_your_edits(world, clone):
    world.sh("echo mine >> a; mv '../the work' ../moved")
    assert world.go("approve", "-C", world.root / "moved").status == "verified"


@pytest.mark.parametrize("named", [True, False])
def test_a_fresh_checkout_at_the_same_path_is_refused(world, named):
    world.write({"a": LINES, "b": ""})
    world.sh("git init -q; git add .; git commit -qm one; git clone -q . ../origin")
    world.run([call("write", path="a", content="new"), bash("touch m"), DONE], *CHECKED)
    world.sh("rm -r 'the work'; git clone -q origin 'the work'", folder=world.root)
    assert "lacks the thread's changes to a" in world.go("approve", *["-C", world.work] * named).err
    assert world.go("approve", "-C", world.work, "--restore").status == "verified" and world.read("a") == "new"


def test_the_outcome_says_that_you_reverted_the_threads_change(world, clone):
    world.write({"a": LINES})
    assert "changes to a are gone" in world.go("approve").warnings


def test_a_command_that_ran_in_one_folder_is_not_taken_for_done_in_another(world):
    world.sh("cp -r . ../clone")
    process = world.launch([bash("touch a; until [ -e ../go ]; do sleep .02; done"), DONE], "--yes", *CHECKED)
    eventually((world.work / "a").exists)
    process.signal().wait()
    (world.root / "go").touch()
    assert "A command is under way" in world.eca("diff", "t").err
    assert "A command was under way in" in world.go("resume", "-C", world.root / "clone").err
    world.sh("rm -r '../the work'")
    assert world.eca("resume", "t", "-C", world.root / "clone", folder=world.root).code == 0
    assert "ran in the thread's earlier folder" in world.model.results[0]


def test_a_key_that_is_set_for_another_endpoint_is_not_sent(world, other):
    world.run([bash("touch a"), DONE], *CHECKED, "--base-url", world.model.url)
    refused = world.go("approve", ECA_BASE_URL=other.url, ECA_API_KEY="sk-for-the-other-endpoint")
    assert refused.code == 2 and "Nothing was sent" in refused.err and len(world.model.requests) == 1
    assert world.go("approve", ECA_API_KEY="sk-a-new-key-for-the-same").status == "verified"


def test_a_queued_message_does_not_hide_a_failure(world):
    def queue_and_finish(request):
        with closing(Store(Home(world.home))) as store:
            store.inbox("t").add("How is it going?")
        return DONE

    ended = world.run([DONE, DONE, DONE, queue_and_finish, DONE], "--verify", "false")
    assert ended.code == 4 and "still queued" in ended.warnings
    assert world.go().status == "answered" and "How is it going?" in world.model.prompt


def test_a_message_queued_during_the_last_step_is_run_next(world):
    def queue_and_finish(request):
        with closing(Store(Home(world.home))) as store:
            store.inbox("t").add("One more thing")
        return DONE

    ended = world.run([queue_and_finish, DONE])
    assert [each["status"] for each in ended.events if each["type"] == "result"] == ["answered"] * 2
    assert world.json("show", "t")["task"] == "One more thing"


def test_a_message_queued_after_the_end_is_run_by_resume(world):
    world.run([DONE])
    with Engine(Home(world.home)) as engine:
        assert not engine.steer("t", "Too late", Settings())
    assert world.go().status == "answered" and "Too late" in world.model.prompt


def test_edits_sent_as_a_json_string_are_made_and_judged_like_a_list(world):
    def patch(path):
        return call("apply_patch", edits=json.dumps([{"path": path, "old_string": "", "new_string": "x"}]))

    waiting = world.run([patch("a"), patch("../outside/a"), DONE]).result["waiting"]
    assert world.read("a") == "x" and "../outside/a" in waiting["prompt"] and not tree(world.outside)
