import sys
from pathlib import Path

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
