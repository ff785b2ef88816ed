"""eca as a node of another program's graph."""

import json
import subprocess
import sys
from pathlib import Path
from typing import TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from eca.api import EcaError
from tests.support.model import DONE, bash, call, error
from tests.support.world import eventually, tree

CONFIG = {"configurable": {"thread_id": "host"}}


class State(TypedDict, total=False):
    outcome: dict


def host_graph(node):
    return StateGraph(State).add_node("work", node).add_edge(START, "work").compile(InMemorySaver())


def test_a_killed_host_goes_on_in_the_same_thread_and_repeats_no_command(world):
    def host(verb):
        command = [sys.executable, Path(__file__).with_name("host.py"), verb]
        return subprocess.Popen(command, cwd=world.work, env=world.env, stdout=subprocess.PIPE)

    world.model.play(bash("echo ran >> log; until [ -e ../go ]; do sleep .02; done"), DONE, DONE)
    assert "echo ran" in json.loads(host("start").communicate()[0])
    with host("approve") as doomed:
        eventually(lambda: world.read("log"))
        doomed.kill()
    (world.root / "go").touch()
    assert json.loads(host("continue").communicate()[0]) == ["verified", "answered"]
    assert world.read("log") == "ran\n" and len(world.model.requests) == 3
    assert [each["title"] for each in world.json("threads")] == ["Task 0", "Task 1"]


def test_each_answer_settles_only_the_wait_that_was_shown(world, eca):
    def asked(given):
        return graph.invoke(given, CONFIG)["__interrupt__"][0].value

    world.model.play(*(bash(f"touch {name}") for name in "abc"), call("ask_user", question="Sure?"), DONE)
    graph = host_graph(eca.as_node("Work", "outcome", verify="true"))
    assert asked({"outcome": {}})["prompt"] == "Run `touch a`?"
    shown = asked(Command(resume=True))
    assert shown["prompt"] == "Run `touch b`?" and asked(None) == shown
    eca.reject(shown["thread"]).result()
    assert asked(Command(resume=True))["prompt"] == "Run `touch c`?"  # that answer was for `touch b`
    assert asked(Command(resume="not c"))["prompt"] == "Sure?"
    assert graph.invoke(Command(resume=True), CONFIG)["outcome"]["status"] == "verified"
    assert list(tree(world.work)) == ["a"] and world.model.results[-1].endswith("yes")


def test_after_an_error_the_node_raises_and_later_goes_on(world, eca):
    world.model.play(DONE)
    world.model.intercept = lambda request: error(401, "Bad key")
    graph = host_graph(eca.as_node("Work", "outcome"))
    with pytest.raises(EcaError, match="Bad key"):
        graph.invoke({"outcome": {}}, CONFIG)
    world.model.intercept = lambda request: None
    assert graph.invoke(None, CONFIG)["outcome"]["status"] == "answered" and len(eca.threads()) == 1


def test_a_workflow_in_a_node_asks_each_gate_once(world, eca):
    world.workflow({"id": "one", "approve": "One?"}, {"id": "work", "task": "Work"}, {"id": "two", "approve": "Two?"})
    world.model.play(bash("mkdir d"), DONE)
    graph = host_graph(eca.as_node("Go", output="outcome", workflow=world.root / "flow.yaml"))
    state, asked = graph.invoke({}, CONFIG), []
    (world.root / "flow.yaml").unlink()
    while "__interrupt__" in state:
        asked.append(state["__interrupt__"][0].value["prompt"])
        state = graph.invoke(Command(resume=True), CONFIG)
    assert asked == ["One?", "Run `mkdir d`?", "Two?"] and len(state["outcome"]["stages"]) == 3
