import pytest

from eca.core.git import git, repository_programs

FILTERED = """git init -q; echo a > a; echo 'a filter=x=y' > .gitattributes; git add .; git commit -qm one
    git config filter.x=y.clean "touch '$PWD/ran'; cat"; touch -t 203001010000 a"""


@pytest.mark.parametrize(
    "script", [FILTERED, f"git init -q; mkdir sub; (cd sub; {FILTERED}); git add sub; rm -f sub/ran"]
)
def test_git_status_runs_no_filter_of_the_repository_or_a_submodule(world, script):
    world.sh(script)
    assert git(world.work, "status", "--short") is not None and not list(world.work.rglob("ran"))
    world.sh("git status")
    assert list(world.work.rglob("ran"))


def test_only_programs_that_run_while_git_reads_are_listed(world):
    world.sh("git init -q; git config core.sshCommand ssh; git config filter.lfs.process 'git-lfs filter-process'")
    assert repository_programs(world.work) == []
    world.sh("git config remote.origin.promisor true; git config diff.a.textconv show")
    assert repository_programs(world.work) == [("core.sshcommand", "ssh"), ("diff.a.textconv", "show")]
