import subprocess
import sys
from pathlib import Path

import pytest

from eca.processes.sandbox import sandbox_prefix
from tests.support.model import DONE, bash, call
from tests.support.world import eventually, is_running, needs, tree

FLAGS = ("--sandbox", "--verify", "true")


@needs("bwrap")
def test_commands_run_unasked_and_can_write_only_the_workspace_and_a_temporary_folder(world):
    world.sh("git init -q")
    port = world.model.url.split(":")[2].removesuffix("/v1")
    # Somewhere that is not under /tmp, which the sandbox replaces.
    elsewhere = Path(sys.prefix)
    commands = {
        "touch made && echo kept > /tmp/note": True,
        "grep -q kept /tmp/note": True,
        f"test -w {elsewhere}": False,
        f"touch {world.outside}/made": False,
        "touch .git/made": False,
        f"test -e {world.home}/eca.db": False,
        f"exec 3<>/dev/tcp/127.0.0.1/{port}": False,
    }
    ended = world.run([*map(bash, commands), DONE], *FLAGS)
    assert (ended.status, ended.result["changed_files"]) == ("verified", ["made"])
    assert ["Exit code 0" in text for text in world.model.results] == list(commands.values())
    assert "left a process" not in world.model.prompt and not tree(world.outside)


@needs("bwrap")
def test_a_state_folder_inside_the_workspace_is_hidden_too(world):
    world.run([bash("ls state; touch state/x"), DONE], *FLAGS, ECA_HOME=str(world.work / "state"))
    assert "eca.db" not in world.model.results[0] and "Read-only" in world.model.results[0]


@needs("bwrap")
def test_a_background_process_lives_until_the_task_ends(world):
    name = f"sleep 61.{abs(hash(world.root))}"
    world.run([bash(f"{name} &"), call("ask_user", question="Pause?"), DONE], *FLAGS)
    pid = world.sh(f"pgrep -fx '{name}'")
    world.go("answer", "go")
    eventually(lambda: not is_running(pid), 5)


def test_without_bubblewrap_it_says_so_and_stops(world):
    ended = world.run([bash("touch made")], *FLAGS, PATH=str(world.outside))
    assert ended.code == 2 and "bubblewrap" in ended.err and not world.model.requests


@pytest.fixture
def sandboxed(world, monkeypatch):
    """Runs a script in the sandbox, and returns all that it printed."""
    monkeypatch.setenv("HOME", world.env["HOME"])
    (scratch := world.root / "jobs" / "scratch").mkdir(parents=True)

    def run(script, workspace=world.work, hidden=()):
        argv = [*sandbox_prefix(workspace, world.home, scratch, hidden), "bash", "-c", f"exec 2>&1; {script}"]
        return subprocess.run(argv, stdout=subprocess.PIPE, text=True).stdout

    return run


@needs("bwrap")
def test_secrets_are_hidden_from_commands(world):
    # The home folder is in the workspace here, since the sandbox replaces all else that is under /tmp.
    names = [".env", "build/a.pem", "me/.ssh/work", "me/.netrc", "vault/a", "data/b.csv", "config/dev"]
    world.write(dict.fromkeys(names, "hush") | {".ecaignore": "vault/\n*.csv", ".gitignore": "build", "a.py": "plain"})
    world.sh("ln -s ../config/dev data/.env")
    variables = {"HOME": str(world.work / "me"), "GH_TOKEN": "hush", "DB": "postgres://a:hush@b/c", "COLOUR": "red"}
    world.run([bash(f"cat {' '.join(names)} a.py; env; cat /proc/1/environ"), DONE], *FLAGS, **variables)
    assert "hush" not in world.model.prompt and "plain" in world.model.prompt and "COLOUR=red" in world.model.prompt


@needs("bwrap")
def test_git_shows_no_committed_secret_and_test_keys_stay_readable(world):
    world.write({".env": "hush\n", "vault/a": "hush\n", ".ecaignore": "vault", "tests/a.key": "sample", "a.py": "1\n"})
    world.sh("git init -q; git add .; git commit -qm one; echo 2 > a.py; git remote add origin https://me:hush@host")
    world.run([bash("git -C . diff; git status -s; cat tests/a.key .git/config"), bash("git log -p"), DONE], *FLAGS)
    diff, log = world.model.results
    assert "+2" in diff and "sample" in diff and ".env" not in diff and "Leave that file out" in log
    assert "hush" not in world.model.prompt and world.sh("git ls-files -t .env") == "H .env\n"


@needs("bwrap")
def test_a_listed_file_cannot_be_moved_out_from_under_its_pattern(world, sandboxed):
    world.write({".ecaignore": "/data/plan", "data/plan": "hush"})
    assert "busy" in sandboxed("mv data moved") and "hush" not in sandboxed("cat */plan")


@needs("bwrap")
def test_more_can_be_hidden_also_around_the_workspace(world, sandboxed):
    world.write({"a": "plain", "b": "hush", "tests/c": "hush"})
    hidden = [world.root, world.work / "b", world.work / "tests", world.work / "tests/c", Path("/usr/share")]
    assert sandboxed("grep -rh -e plain -e hush .; ls /usr/share; touch made", hidden=hidden) == "plain\n"
    assert world.read("made") == ""


@needs("bwrap")
def test_files_that_decide_what_runs_cannot_be_changed_moved_or_made(world, sandboxed):
    world.write({"tools/hooks/pre-commit": "", "eca.toml": "", "lib/.claude/settings.json": "", ".eca/a": ""})
    world.sh("git init -q; git config core.hooksPath tools/hooks; git config include.path ../local.gitconfig")
    world.sh("ln -s ../eca.toml .eca/config.toml")
    before = tree(world.work)
    paths = "tools/hooks/pre-commit eca.toml lib/.claude/settings.json local.gitconfig .claude/settings.json"
    printed = sandboxed(f"mkdir -p .claude; for path in {paths}; do echo x > $path; done; mv tools moved")
    assert printed.count("Read-only") == 5 and "busy" in printed and tree(world.work) == before


@needs("bwrap")
def test_a_background_process_cannot_make_a_repository_and_no_placeholder_stays(world):
    late = "(until test -e go; do sleep .05; done; git init -q; mkdir -p .eca/a; touch tried; sleep 60) &>/dev/null &"
    wait = bash("touch go; until test -e tried; do sleep .05; done; rm go tried")
    ended = world.run([bash(late), bash("true"), wait, bash("sleep 60", timeout=0.5), DONE], *FLAGS)
    assert ended.result["changed_files"] == [] and "Exit code 0" in world.model.results[2]
    eventually(lambda: not list(world.work.iterdir()), 10)


@needs("bwrap")
def test_the_env_file_is_hidden_whatever_its_name(world):
    world.write({"settings": "ECA_MODEL=scripted\nNOTE=MARKER\n"})
    world.run([bash("cat settings; echo x > settings"), DONE], "--sandbox", "--env-file", "settings")
    assert "MARKER" not in world.model.prompt and "MARKER" in world.read("settings")
