"""What goes into a prompt, and what the editor is shown of the work."""

import base64
import sys
from pathlib import Path

from tests.frontends.acp.editor import text_in
from tests.support import mcp_server
from tests.support.images import images_in, picture
from tests.support.model import DONE, bash, call, error, say, submit, think
from tests.support.world import BUGGY, CHECK

FIX = call("edit", path="calc.py", old_string="x + 2", new_string="x * 2")


def test_a_fix_shows_its_calls_diff_check_and_proof_and_a_load_shows_them_again(world, connect):
    world.write(BUGGY)
    thinking = think("Read it first.") + call("read", path="calc.py")
    world.model.play(thinking, say("It adds.") + FIX, submit(summary="It doubles now."))
    live = connect("--verify", CHECK, "--api", "anthropic")
    session = live.new()
    assert live.info["protocolVersion"] == 1
    assert live.prompt("Fix double.") == "end_turn"
    assert world.json("show", session)["status"] == "verified"
    assert len(live.updates("agent_message_chunk")) > 3
    assert any(title.startswith("prove ") for title in live.calls)

    loaded = connect()
    loaded.load(session)
    assert (live.text("user_message"), loaded.text("user_message")) == ("", "Fix double.")
    for editor in (live, loaded):
        path, calls = str(world.work / "calc.py"), editor.calls
        assert editor.text("agent_thought") == "Read it first."
        assert editor.text().startswith("It adds.\n\nIt doubles now.\n\n**verified** · changed `calc.py`\n- Proved")
        assert (calls["read calc.py"]["kind"], calls["read calc.py"]["locations"]) == ("read", [{"path": path}])
        edit, old = calls["edit calc.py"], BUGGY["calc.py"]
        assert edit["content"] == [{"type": "diff", "path": path, "oldText": old, "newText": old.replace("+", "*")}]
        assert (edit["kind"], edit["locations"]) == ("edit", [{"path": path, "line": 2}])
        assert "Ran 1 test" in text_in(calls[f"check {CHECK}"])
        assert {each["status"] for each in calls.values()} == {"completed"}


def test_images_resources_and_links_reach_the_model(world, editor):
    world.write({"a b.py": "linked text", "saved.py": "saved text", "buffer.py": "old text", ".env": "TOKEN=private"})

    def resource(name, text):
        return {"type": "resource", "resource": {"uri": (world.work / name).as_uri(), "text": text}}

    def link(name):
        return {"type": "resource_link", "name": name, "uri": (world.work / name).as_uri()}

    image = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(picture()).decode()}
    blocks = [
        link("a b.py"),
        link(".env"),
        link("."),
        resource("saved.py", "saved text"),
        resource("buffer.py", "unsaved"),
    ]
    assert editor.prompt("Look at", *blocks, image) == "end_turn"
    assert all(text in world.model.prompt for text in ("linked text", "saved text", "unsaved"))
    assert "old text" not in world.model.prompt and "private" not in world.model.prompt
    assert [each.size for each in images_in(world.model.requests[-1])] == [(40, 30)]
    assert editor.text().startswith("Warning: @.env is not attached") and editor.text().endswith("Done.")


def test_custom_commands_are_listed_after_the_session_id_and_expanded(world, connect):
    world.write({"../home/commands/triage.md": "---\ndescription: Triage\nargument-hint: ID\n---\nLook at bug $0."})
    editor = connect()
    editor.new()
    (update,) = editor.wait(lambda: editor.updates("available_commands_update"))
    assert "sessionId" in editor.messages[1]["result"]
    assert {"name": "triage", "description": "Triage", "input": {"hint": "ID"}} in update["availableCommands"]
    editor.prompt("/triage 4711")
    assert "Look at bug 4711." in world.model.prompt


def test_the_editors_mcp_servers_are_used_with_approval(world, connect):
    env = [{"name": "GREETING", "value": "hello"}]
    notes = {"name": "notes", "command": sys.executable, "args": [mcp_server.__file__], "env": env}
    world.model.play(call("mcp__notes__append", line="one"), call("mcp__notes__fail"), DONE)
    editor = connect("--allow", "mcp__notes__fail")
    editor.new([notes, {"name": "gone", "command": str(world.root / "missing"), "args": [], "env": []}])
    prompt = editor.start("Take a note.")
    editor.choose("allow_once")
    assert editor.end(prompt) == "end_turn"
    assert world.model.results[0].startswith("Added, with hello and None")
    assert editor.calls["mcp__notes__fail"]["status"] == "failed"
    assert "Continuing without the MCP server gone" in editor.text()


def test_bad_requests_get_errors_and_leave_the_session_usable(world, editor):
    assert "empty" in editor.prompt(" ")
    assert "base64" in editor.prompt({"type": "image", "mimeType": "image/png", "data": "a"})
    assert "no mode" in editor.set_mode("fast")["message"]
    assert "absolute path" in editor.call("session/new", cwd="here", mcpServers=[])["message"]
    assert editor.call("session/prompt", sessionId="other", prompt=[])["code"] == -32002
    assert editor.call("session/load", sessionId="other", cwd="/", mcpServers=[])["code"] == -32002
    assert "thread id" in editor.call("session/load", sessionId="../x", cwd="/", mcpServers=[])["message"]
    assert editor.prompt("/resume") == "end_turn" and not world.model.requests

    world.model.play(error(401, "The key is wrong"), DONE)
    assert "The key is wrong" in editor.prompt("Say done.")
    assert editor.prompt("Say done.") == "end_turn"
    assert world.model.prompt.count("Say done.") == 1


def test_a_subagent_is_one_call_and_its_approval_is_asked(world, editor):
    world.write({"../outside/notes": "far away"})
    child = [call("read", path=str(world.outside / "notes")), say("The child's words.")]
    world.model.play_by_task({"Read the notes": child, "Delegate": [call("delegate", task="Read the notes."), DONE]})
    prompt = editor.start("Delegate it.")
    assert "asks" in text_in(editor.choose("allow_once")["toolCall"])
    assert editor.end(prompt) == "end_turn"
    assert "The child's words." in world.model.results[0] and editor.text() == "Done."
    assert {each["status"] for each in editor.calls.values()} == {"completed"}


def test_the_time_budget_stops_a_command(world, connect):
    world.model.play(bash("sleep 100"))
    editor = connect("--yes", "--max-time", "1s")
    editor.new()
    assert editor.prompt("Sleep.") == "max_turn_requests"
    assert "**limit**" in editor.text() and "working time is spent" in editor.text()


def test_without_pipes_or_without_the_package_it_says_what_to_do(world):
    assert "editor's settings" in world.eca("acp").err
    script = "import sys; sys.modules['acp'] = None; from eca.cli import main; main(['acp'])"
    assert "pip install '.[acp]'" in world.sh(f'python -c "{script}" 2>&1 || true', Path(__file__).parents[3])
