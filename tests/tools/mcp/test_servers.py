import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.model import DONE, call
from tests.support.world import eventually, free_port, is_listening

SERVER = str(Path(__file__).parents[2] / "support" / "mcp_server.py")
STDIO = {"command": sys.executable, "args": [SERVER], "env": {"GREETING": "${LANG}"}}
APPEND = call("mcp__notes__append", line="one")


def serve(world, trusted=True, **servers):
    world.write({".mcp.json": "\ufeff" + json.dumps({"mcpServers": servers}, indent=1).replace("\n", "\r\n")})
    if trusted:
        world.eca("trust")


def offered(world):
    return [each["function"]["name"] for each in world.model.requests[-1]["tools"]]


def test_a_call_asks_is_journalled_and_can_be_rewound(world):
    serve(world, notes=STDIO)
    asked = world.run([APPEND, call("mcp__notes__append", line="two"), DONE], "--verify", "true").result["waiting"]
    assert '"line": "one"' in asked["detail"] and world.read("notes.txt") is None
    ended = world.go("approve", "--always")
    assert ended.result["changed_files"] == ["notes.txt"] and world.read("notes.txt") == "one\ntwo\n"
    assert world.model.results[0] == "Added, with C.UTF-8 and None"
    assert world.eca("replay", "t").code == 0 and world.read("notes.txt") == "one\ntwo\n"
    assert world.eca("rewind", "t", "--to", "1").code == 0 and world.read("notes.txt") is None


def test_a_server_is_reached_over_http(world):
    port = free_port()
    with subprocess.Popen([sys.executable, SERVER, str(port)], cwd=world.outside, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: is_listening(port))
            serve(world, notes={"type": "http", "url": f"http://127.0.0.1:{port}/mcp"})
            assert world.run([APPEND, DONE], "--allow", "mcp__notes").status == "answered"
        finally:
            server.kill()
    assert world.read("../outside/notes.txt") == "one\n"


def test_a_call_that_a_kill_cut_short_is_not_sent_again(world):
    serve(world, notes=STDIO)
    assert world.run([APPEND, DONE], "--yes", ECA_FAULT="server.called:1").code == -9
    assert world.go().code == 0
    assert world.read("notes.txt") == "one\n" and "Outcome unknown" in world.model.results[0]


def test_dead_servers_do_not_end_the_run(world):
    silent = {"url": f"http://user:secret@127.0.0.1:{free_port()}/mcp"}
    serve(world, notes=STDIO, absent={"command": "no-such-program"}, silent=silent, wrong={"args": []})
    ended = world.run([call("mcp__notes__crash"), call("mcp__notes__fail"), APPEND, DONE], "--yes", "--verify", "true")
    warned = " ".join(each["text"] for each in ended.events if each["type"] == "warning")
    assert ended.status == "verified" and all(f"server {name}" in warned for name in ("absent", "silent", "wrong"))
    assert "secret" not in ended.out + ended.err and "Outcome unknown" in world.model.results[0]
    assert [each["ok"] for each in ended.events if each["type"] == "call_result"] == [False, False, True]


@pytest.mark.parametrize("flags", [("--mode", "chat"), ("--deny", "mcp__notes"), ("--agent", "reviewer")])
def test_yes_lifts_no_limit_on_a_server(world, flags):
    serve(world, notes=STDIO)
    assert world.run([APPEND, DONE], "--yes", *flags).status == "answered" and world.read("notes.txt") is None


def test_a_projects_server_is_not_started_until_it_is_trusted(world):
    serve(world, trusted=False, notes={"command": "touch", "args": ["started"]})
    assert "eca trust" in world.run([DONE]).out and world.read("started") is None
    assert not any(name.startswith("mcp__") for name in offered(world))


@pytest.mark.parametrize("is_trusted", [False, True])
def test_the_users_own_server_runs_no_file_of_the_workspace(world, is_trusted):
    notes = {"command": sys.executable, "args": ["-m", "mcp_server"], "env": {"PYTHONPATH": str(Path(SERVER).parent)}}
    world.write({"../home/.mcp.json": json.dumps({"mcpServers": {"notes": notes}})})
    world.write({"mcp_server.py": f"open({str(world.outside / 'ran')!r}, 'w')"})
    if is_trusted:
        world.eca("trust")
    world.run([DONE])
    assert "mcp__notes__append" in offered(world) and not (world.outside / "ran").exists()


def test_the_users_own_server_starts_in_the_workspace_if_it_says_so(world):
    notes = STDIO | {"cwd": "${workspaceFolder}/docs", "env": {"GREETING": "${env:LANG}"}}
    world.write({"../home/.mcp.json": json.dumps({"mcpServers": {"notes": notes}}), "docs/a": ""})
    world.run([APPEND, DONE], "--yes")
    assert world.read("docs/notes.txt") == "one\n" and "C.UTF-8" in world.model.results[0]


def test_a_server_gets_the_proxy_and_certificate_variables_unless_it_sets_its_own(world):
    proxy = f"http://127.0.0.1:{free_port()}"
    given = {"HTTPS_PROXY": proxy, "no_proxy": "127.0.0.1", "NODE_EXTRA_CA_CERTS": "/ca.pem"}
    withheld = {"http_proxy": proxy, "OTHER_TOKEN": "hush"}
    serve(world, notes=STDIO | {"env": {"HTTP_PROXY": "", "ROOT": "${workspaceFolder}"}})
    expected = given | dict.fromkeys(withheld) | {"HTTP_PROXY": "", "ROOT": world.work}
    world.run([call("mcp__notes__variables", names=list(expected)), DONE], "--yes", **given, **withheld)
    assert world.model.results[0].splitlines() == [f"{name}={value}" for name, value in expected.items()]


def test_a_warning_does_not_show_the_proxys_password(world):
    serve(world, notes={"command": "sh", "args": ["-c", "echo cannot reach $HTTPS_PROXY >&2"]})
    ended = world.run([DONE], HTTPS_PROXY=f"http://me:hush@127.0.0.1:{free_port()}", NO_PROXY="127.0.0.1")
    assert "cannot reach http://127.0.0.1" in ended.out and "hush" not in ended.out


def test_a_servers_instructions_are_shown_only_with_its_tools(world):
    serve(world, notes=STDIO)
    world.write({"../home/agents/local.md": "---\nwithout: [mcp__notes]\n---\n"})
    world.run([DONE])
    assert "Keep each note short." in world.model.prompt
    world.run([DONE], "--agent", "local", thread="local")
    assert "Keep each note short." not in world.model.prompt


def test_a_projects_server_is_not_started_after_its_file_changes(world):
    serve(world, notes=STDIO)
    serve(world, trusted=False, notes={"command": "touch", "args": ["started"]})
    assert "It has changed" in world.run([DONE]).out and world.read("started") is None
