import json
import os

import pytest

from eca.config.flags import Flags
from eca.core.records import Call

SERVER = json.dumps({"mcpServers": {"a": {"command": "python", "args": ["-m", "tools.notes"]}}})
HOOK = json.dumps({"hooks": {"Stop": [{"hooks": [{"command": '"$CLAUDE_PROJECT_DIR"/stop.sh --now'}]}]}})


def reason(permissions, path, *, writes=True):
    call = Call(id="1", name="write", arguments=json.dumps({"path": path}))
    return permissions.for_files(call, writes=writes).reason


@pytest.mark.parametrize(
    ("script", "path"),
    [
        ("true", ".claude/settings.json"),
        ("git config include.path ../team.conf", "team.conf"),
        ("git config includeIf.onbranch:other.path ../team.conf", "team.conf"),
        ("git config include.path ../conf/a; mkdir conf; git config -f conf/a include.path b", "conf/b"),
        ("git config core.hooksPath hooks", "hooks/pre-commit"),
        ("mkdir -p .husky/_; touch .husky/_/pre-commit; git config core.hooksPath .husky/_", ".husky/pre-commit"),
        ("mkdir -p .git/hooks; touch check; ln -s ../../check .git/hooks/pre-push", "check"),
        ("touch clean.py; git config filter.a.clean 'python clean.py'", "clean.py"),
        ("git init -q --separate-git-dir store", "store/config"),
        ("git init -q inner; git -C inner config core.hooksPath hooks", "inner/hooks/pre-commit"),
        ("mkdir .eca; ln -s ../eca.toml .eca/config.toml", "eca.toml"),
        ("mkdir conf; ln -s conf .eca", "conf/config.toml"),
        ("ln -s servers.json .mcp.json", "servers.json"),
        ("mkdir conf; ln -s ../conf src/.claude", "src/.claude/settings.json"),
        ('mkdir "$ECA_HOME"; touch mine; ln -s "$PWD/mine" "$ECA_HOME/.mcp.json"', "mine"),
        ('mkdir "$HOME"; git config -f mine a.b c; ln -s "$PWD/mine" ~/.gitconfig', "mine"),
        (f"mkdir tools; touch tools/notes.py; echo '{SERVER}' > .mcp.json", "tools/notes.py"),
        (f"mkdir .claude; touch stop.sh; echo '{HOOK}' > .claude/settings.json", "stop.sh"),
    ],
)
def test_writing_a_file_that_decides_what_runs_asks(world, permissions, script, path):
    world.sh(f"git init -q; mkdir src; {script}")
    assert "decides what runs" in reason(permissions(), path)
    assert not reason(permissions(), path, writes=False) and not reason(permissions(), "src/a.py")


def test_the_env_file_is_neither_written_nor_read_unasked(world, permissions):
    world.write({"endpoint.txt": "ECA_MODEL=a"})
    judge = permissions(flags=Flags(env_file=str(world.work / "endpoint.txt")))
    assert reason(judge, "endpoint.txt") and judge.for_command("grep -r ECA .").needs_approval


def test_a_folder_on_the_path_is_guarded(world, permissions, monkeypatch):
    world.write({".venv/bin/ls": ""})
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], ".", str(world.work / ".venv/bin")]))
    assert "PATH" in reason(permissions(), ".venv/bin/ls") and not reason(permissions(), "a.py")
