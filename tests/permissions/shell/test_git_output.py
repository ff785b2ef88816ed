import random

import pytest

from eca.config.trust import Trust
from eca.core.home import Home
from eca.permissions.shell import probe

HISTORY = """git init -q -b main; mkdir src vault; echo vault/ > .ecaignore; echo 'x = 1' > src/a.py; git add .
    git commit -qm start; git tag start
    seq 9 | sed s/^/hush/ > .env; echo hush > vault/plan; git add .; git commit -qm secrets; git tag secrets
    git mv .env old.txt; git commit -qm rename; git rm -q old.txt; git commit -qm remove
    echo hush > .env; git add .; git commit -qm again; git tag again
    echo 'x = 2' > src/a.py; git commit -qam code; git tag -a -m Notes code; echo 'x = 3' > src/a.py"""


@pytest.fixture
def reason(world, permissions):
    world.sh(HISTORY)
    return lambda script, folder=".", **options: permissions(folder, **options).for_command(script).reason


def test_git_that_shows_no_private_file_needs_no_approval(reason):
    scripts = """git diff; git diff --cached; git show; git show code; git log -p -1; git log -p -- src; git status -vv
        git log --stat --graph; git diff start --stat; git diff start -- . ':!.env' ':!vault'; git grep -n x HEAD
        git show HEAD:src/a.py HEAD:src; git diff start:src/a.py HEAD:src/a.py; git blame src/a.py; git show mistyped
        git diff again..HEAD; git show HEAD:missing; git log -p missing.py"""
    assert {script: reason(script) for script in scripts.replace("\n", ";").split(";") if reason(script)} == {}


def test_git_that_would_show_a_private_file_asks(world, reason):
    blob, tree = world.sh("git tag blob HEAD:.env; git rev-parse HEAD:.env HEAD:vault").split()
    scripts = f"""git log -p; git log -U1; git show secrets; git show HEAD~1; git diff start; git diff start..secrets
        git grep hush; git grep -v x secrets; git log -Shush; git show {blob}; git show blob; git show {tree}:plan
        git grep hush HEAD:vault; git grep hush {tree}; git diff start:src HEAD:; git show :.env; git show :0:.env
        git diff start:src/a.py..HEAD:.env; git diff secrets secrets^{{tree}}; git log -p --follow -- old.txt
        cd src && git show HEAD:../.env; cd src && git show HEAD:vault/plan; git show HEAD:src/a.py secrets"""
    assert [script for script in scripts.replace("\n", ";").split(";") if not reason(script)] == []


def test_a_changed_secret_asks_wherever_it_is_staged(world, reason):
    assert reason("git add -A && git diff --cached").startswith("`git add")
    world.sh("echo more >> .env")
    assert reason("git diff") == "`git diff` would show `.env`, which is private."
    assert reason("git status -vv") and not reason("git status -v; git diff --cached; git diff src")
    world.sh("git add .env")
    assert reason("git status -v") and reason("git diff --staged") and not reason("git diff")


def test_what_an_allowed_git_add_would_stage_counts(world, reason, permissions):
    script = "git add -A && git diff --cached"
    assert not permissions(allow=["git add"]).for_command(script).needs_approval
    world.write({"new.pem": "hush"})
    assert permissions(allow=["git add"]).for_command(script).needs_approval


def test_files_above_the_workspace_ask(world, reason):
    assert not reason("git diff", "src")
    world.sh("echo more >> .ecaignore; git config diff.relative false")
    assert "outside the workspace" in reason("git diff", "src") and not reason("git diff .", "src")


@pytest.mark.parametrize(
    "script", ["true", "git init -q inner", "git init -q --bare .bare; echo 'gitdir: .bare' > .git"]
)
def test_folders_that_git_does_not_track_are_not_compared_unasked(world, permissions, script):
    world.write({".env": "hush", "src/a": "", "inner/a": ""})
    world.sh(script)
    assert all(permissions().for_command(each).reason for each in ("git diff src .", "cd inner && git diff . .."))


def test_a_program_that_the_repository_names_runs_only_once_trusted(world, reason):
    world.sh("echo '* filter=a' > .gitattributes; git config filter.a.clean 'touch ran; cat'")
    assert "may run `touch ran; cat`" in reason("git status")
    Trust(Home(world.home), world.work).grant()
    assert not reason("git diff src") and world.read("ran") is None
    world.sh("git config core.fsmonitor 'touch ran'")
    assert "core.fsmonitor" in reason("git status") and world.read("ran") is None


def test_git_that_takes_too_long_to_check_asks(reason, monkeypatch):
    monkeypatch.setattr(probe, "TIMEOUT_SECONDS", 0)
    assert "too many files" in reason("git diff")


def test_what_is_judged_safe_prints_no_secret_in_real_git(world, reason):
    world.sh(
        """git stash -q; git checkout -qb side again; echo hush side >> .env; git commit -qam side; git checkout -q main
        git merge -q --no-commit side; echo hush merged >> .env; git commit -qam merge; echo hush new >> .env"""
    )
    options = "-p -U1 -s -1 -2 -n3 -M --stat --name-only --check --graph --first-parent --reverse --cached --all -R -w"
    operands = ["", "", "HEAD", "HEAD~1", "side", "start", "code", "again..", "code...side", "HEAD^!", "src", "-- src"]
    chance = random.Random(0)
    scripts = {
        " ".join(["git", name, *chance.sample(options.split(), chance.randrange(3)), chance.choice(operands)])
        for name in ("diff", "log", "log -p", "show") * 30
    }
    safe = [script for script in sorted(scripts) if not reason(script)]
    assert 30 < len(safe) < len(scripts) - 10
    assert [script for script in safe if "hush" in world.sh(f"{script} 2>&1 || true")] == []
