"""Threads across commands: what they keep, and what a mistake gets."""

import shutil
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing

import pytest

from tests.support.model import DONE, bash, call, say, submit
from tests.support.world import KEY


def test_a_follow_up_sees_the_conversation_and_counts_only_its_own_changes(world):
    world.run([call("write", path="a", content="a"), submit(summary="Wrote a.")], "--verify", "true", task="First")
    ended = world.run([say("Yes.")], task="Second")
    assert (ended.status, ended.result["changed_files"]) == ("answered", [])
    assert all(part in world.model.prompt for part in ("First", "Wrote a.", "Second"))


def test_resuming_a_waiting_or_finished_thread_repeats_its_result_without_a_model(world):
    waiting = world.run([bash("touch ../a"), DONE])
    assert world.go(ECA_MODEL="").result == waiting.result
    finished = world.go("approve")
    steps = world.nodes()
    assert world.eca("run", "--thread", "t", "--json", ECA_MODEL="").result == finished.result
    assert world.nodes() == steps and len(world.model.requests) == 2


def test_a_thread_keeps_its_flags_until_they_are_given_again(world):
    del world.env["ECA_MODEL"], world.env["ECA_BASE_URL"]
    ask = call("ask_user", question="Go on?")
    flags = ("--model", "first", "--base-url", world.model.url, "--allow", "touch", "--verify", "false")
    world.run([ask, bash("touch a"), ask, DONE], *flags)
    world.go("answer", "yes", ECA_MODEL="other")
    assert world.go("answer", "yes", "--verify", "true", "--model", "second").status == "verified"
    assert [request["model"] for request in world.model.requests] == ["first", "first", "first", "second"]


def test_the_wrong_verb_changes_nothing_and_names_the_right_one(world):
    world.run([bash("touch a"), DONE])
    for words in (("answer", "t", "yes", "--yes"), ("run", "More", "--thread", "t")):
        ended = world.eca(*words)
        assert ended.code == 2 and "eca approve t" in ended.err
    assert world.go().status == "waiting"


def test_a_moved_workspace_is_rebound_with_dash_c(world):
    world.run([bash("touch a"), DONE], "--verify", "true")
    moved = shutil.move(world.work, world.root / "moved")
    lost = world.go("approve")
    assert lost.code == 2 and "-C" in lost.err
    assert world.go("approve", "-C", moved).status == "verified"
    assert (moved / "a").exists() and f"now {moved}" in world.model.prompt


def test_the_task_can_come_from_stdin(world):
    assert world.eca("run", "-", stdin="\ufeffCafé?\r\n".encode()).out == "Done.\n"
    assert world.json("threads")[0]["title"] == "Café?"


@pytest.mark.parametrize(
    ("words", "variables", "named"),
    [
        (["run", "Task"], {"ECA_MODEL": ""}, "ECA_MODEL"),
        (["run", "Task"], {"ECA_BASE_URL": "localhost:8080"}, "http://"),
        (["run", "Task"], {"ECA_API_KEY": "sk-\u2026"}, "copy it again"),
        (["run", " "], {}, "empty"),
        (["run"], {}, "Give a task"),
        (["run", "Task", "--thread", "../x"], {}, "thread id"),
        (["run", "Task", "--harness", "absent.yaml"], {}, "absent.yaml"),
        (["run", "Task", "--allow", ""], {}, "rule"),
        (["run", "Task", "--once", "--thread", ""], {}, "thread id"),
        (["resume", "nope"], {}, "eca threads"),
        (["approve", "nope"], {}, "eca threads"),
        (["approve", ""], {}, "thread id"),
        (["reject", "nope"], {}, "eca threads"),
        (["answer", "nope", "Yes"], {}, "eca threads"),
        (["ps", "--stop", ""], {}, "eca threads"),
        (["memory", "list", "--thread", ""], {}, "eca threads"),
        (["show", "nope"], {}, "nope"),
        (["history", "nope"], {}, "nope"),
    ],
)
def test_a_mistake_gets_one_message_and_stores_nothing(world, words, variables, named):
    ended = world.eca(*words, **variables)
    assert (ended.code, ended.out) == (2, "") and named in ended.err
    assert world.json("threads") == [] and not world.model.requests


def test_the_key_reaches_the_endpoint_and_nothing_else(world):
    world.write({"config.txt": f"key={KEY}\n"})
    script = [bash("env; cat config.txt") + call("edit", path="config.txt", old_string="key", new_string="k"), DONE]
    ended = world.run(script, "--yes", COPY=f"Bearer {KEY}")
    assert world.model.headers[0]["authorization"] == f"Bearer {KEY}"
    assert "PATH=" in world.model.prompt and "COPY" not in world.model.prompt
    assert KEY not in ended.out + ended.err + world.model.prompt
    with closing(sqlite3.connect(world.home / "eca.db")) as database:
        blobs = b"".join(zlib.decompress(data) for (data,) in database.execute("SELECT data FROM blob"))
    assert KEY.encode() not in blobs + (world.home / "eca.db").read_bytes()
    assert world.home.stat().st_mode & 0o077 == 0


def test_a_thread_does_not_go_to_openai_just_because_its_endpoint_is_unset(world):
    world.run([bash("touch a"), DONE], "--verify=true")
    nowhere = dict.fromkeys(("https_proxy", "HTTPS_PROXY"), "http://127.0.0.1:1")
    ended = world.go("approve", ECA_BASE_URL="", **nowhere)
    assert ended.code == 2 and "no endpoint is set now" in ended.out + ended.err and world.read("a") is None
    assert world.go("approve").status == "verified"


def test_tracing_meant_for_the_users_own_project_stays_off(world):
    variables = {"LANGSMITH_TRACING": "true", "LANGSMITH_API_KEY": "x", "LANGSMITH_ENDPOINT": world.model.url}
    world.run([bash("printenv LANGSMITH_TRACING"), DONE], "--yes", **variables)
    assert {headers["path"] for headers in world.model.headers} == {"/v1/chat/completions"}
    assert world.model.results[0].startswith("true")


def test_a_thread_of_another_graph_version_is_refused_by_name(world):
    world.run([DONE])
    with closing(sqlite3.connect(world.home / "eca.db")) as database, database:
        database.execute("UPDATE step SET state = json_set(state, '$.version', 99)")
    ended = world.go()
    assert ended.code == 1 and "graph version 99" in ended.err
    assert world.json("threads")[0]["status"] == "error"


def test_every_step_has_a_new_number_and_a_reason(world):
    world.run([call("write", path="a", content="a"), DONE], "--verify", "true")
    history = world.json("history", "t")
    assert [step["step"] for step in history] == list(range(len(history)))
    assert [step["next"] for step in history] == [step["node"] for step in history[1:]] + [None]
    assert all(step["why"] and step["summary"] for step in history)
    assert all(step["evidence"] for step in history if step["node"] in ("record", "verify", "quality_gate", "finish"))


@pytest.mark.parametrize("words", [["--help"], ["threads"], ["show", "t"], ["history", "t"]])
def test_commands_that_only_read_load_neither_the_graph_nor_the_client(world, words):
    world.run([DONE])
    command = [sys.executable, "-X", "importtime", "-m", "eca", *words]
    imports = subprocess.run(command, env=world.env, capture_output=True, text=True, check=True).stderr
    assert "click" in imports and not any(name in imports for name in ("langgraph", "langchain", "openai", "alembic"))
