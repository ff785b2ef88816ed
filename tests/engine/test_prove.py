"""`eca prove`, on anyone's changes."""

import json

import pytest

from eca.api import Eca
from tests.support.world import BUGGY, CHECK, tree


@pytest.fixture
def checkout(world):
    world.write({f"app/{name}": text for name, text in BUGGY.items()})
    world.sh(
        "git init -qb main; git add .; git commit -qm First; git checkout -qb fix; sed -i 's/+ 2/* 2/' app/calc.py"
    )
    return world


def test_uncommitted_changes_in_a_folder_of_the_repository_are_proved(checkout):
    before = tree(checkout.work)
    ended = checkout.eca("prove", "-C", "app", "--verify", CHECK)
    assert ended.code == 0 and ended.out.startswith("Proved: test_calc.T.test_it")
    assert tree(checkout.work) == before and not checkout.model.requests


def test_a_branch_is_compared_with_where_it_left_the_other(checkout):
    checkout.sh("git commit -qam Fix; git checkout -q main; sed -i 's/x + 2/x + x/' app/calc.py; git commit -qam Also")
    checkout.sh("git checkout -q fix")
    assert (
        "Nothing differs" in json.loads(checkout.eca("prove", "-C", "app", "--verify", CHECK, "--json").out)["reason"]
    )
    with Eca(checkout.home) as eca:
        assert eca.prove(verify=CHECK, since="main", workspace=checkout.work / "app").level == "proved"


def test_a_linked_worktree_gets_no_commit_from_the_baseline(checkout):
    checkout.sh("git worktree add -qb other ../linked; sed -i 's/+ 2/* 2/' ../linked/app/calc.py")
    commit = "git -c user.name=a -c user.email=a@b commit -qm Baseline --allow-empty"
    assert checkout.eca("prove", "-C", "../linked/app", "--verify", f"{CHECK} || {{ {commit}; false; }}").code == 0
    assert "Baseline" not in checkout.sh("git log --all")


@pytest.mark.parametrize(
    ("flags", "code", "said"),
    [
        ((), 2, "--verify"),
        (("--verify", CHECK, "--since", "nowhere"), 2, "no commit 'nowhere'"),
        (("--verify", CHECK, "-C", "../outside"), 2, "not in a git checkout"),
        (("--verify", "echo why; false"), 4, "why"),
    ],
)
def test_what_stands_in_the_way_is_named(checkout, flags, code, said):
    ended = checkout.eca("prove", *flags)
    assert ended.code == code and said in ended.err
