"""A real process is killed at every write of a workflow, which must end as if nothing had happened."""

import signal
from contextlib import closing

import pytest

from tests.support.model import DONE, bash, submit
from tests.support.world import World, tree

STAGES = [
    {"id": "first", "approve": "Begin?"},
    {"id": "work", "task": "WORK", "verify": "echo check >> ../ledger"},
    {"id": "count", "run": "echo count >> ../ledger; wc -l < made"},
    {"id": "second", "approve": "{{count}} lines?", "on_fail": "work"},
    {"id": "review", "review": "CRITIC"},
]
WORK = bash("echo work >> ../ledger; echo line >> made")


def play(world, fault):
    world.model.play_by_task({"CRITIC": [submit()], "WORK": [WORK, DONE, WORK, DONE]})
    start = ("run", "Go", "--thread=t", "--once", "--yes", "--proof=off", world.workflow(*STAGES))
    command, kills, was_killed = start, 0, False
    while (ended := world.eca(*command, "--json", ECA_FAULT=fault(was_killed))).code in (3, -signal.SIGKILL):
        was_killed, command, kills = ended.code < 0, start, kills + (ended.code < 0)
        if not was_killed:
            waiting = ended.result["waiting"]
            command = ("reject" if waiting["prompt"] == "1 lines?" else "approve", "t", "--at", waiting["step"])
        assert kills < 200
    records = sorted(world.sql("SELECT kind, count(*) FROM record GROUP BY kind"))
    return (ended.status, ended.path, tree(world.work), world.read("../ledger"), world.nodes(), records), kills


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with closing(World(tmp_path_factory.mktemp("undisturbed"))) as world:
        expected, _ = play(world, lambda was_killed: "")
    assert expected[:2] == ("verified", "first work count second! work count second review")
    return expected


def test_a_kill_at_every_journal_write_changes_nothing(world, undisturbed):
    outcome, kills = play(world, lambda was_killed: "journal.before:2")
    assert outcome == undisturbed and kills > 30


def test_a_kill_before_every_checkpoint_changes_nothing(world, undisturbed):
    outcome, kills = play(world, lambda was_killed: f"checkpoint.before:{2 if was_killed else 1}")
    assert outcome == undisturbed and kills > 30
