"""A thread as LangGraph sees it."""

import asyncio

import pytest
from langgraph.types import Command

from eca.api import EcaError, UsageError
from tests.support.model import DONE, bash, call
from tests.support.world import KEY

CONFIG = {"configurable": {"thread_id": "t"}}


@pytest.fixture
def graph(world, eca):
    """The graph of a thread that waits to run the first of two commands."""
    world.model.play(bash("touch a"), bash("touch b"), call("ask_user", question="Why?"), DONE)
    eca.start("Work", thread="t", verify="true").result()
    with eca.graph("t") as graph:
        yield graph


@pytest.mark.databases
def test_the_state_and_the_history_are_the_threads_own(eca, graph):
    state, steps = graph.get_state(CONFIG), eca.history("t")
    assert state.next == ("approve_tool",) and state.interrupts[0].value["prompt"] == "Run `touch a`?"
    history = list(graph.get_state_history(CONFIG))[::-1]
    assert [(each.config["configurable"]["checkpoint_id"], each.next) for each in history] == [
        (step.id, (step.next,)) for step in steps
    ]
    assert [each.parent_config for each in history] == [None, *(each.config for each in history[:-1])]
    earlier = graph.get_state_history(CONFIG, before=history[3].config, limit=2)
    assert [each.metadata["step"] for each in earlier] == [2, 1]
    assert graph.get_state(history[1].config).values["after"] == "recall"


def test_a_fork_has_its_parents_history(world, eca, graph):
    eca.fork("t", at=2, name="f", into=world.outside)
    with eca.graph("f") as fork:
        assert len(list(fork.get_state_history({"configurable": {"thread_id": "f"}}))) == len(eca.history("f")) == 4


def test_a_resume_value_approves_rejects_or_answers(world, eca, graph):
    assert "touch b" in graph.invoke(Command(resume=True), CONFIG)["__interrupt__"][0].value["prompt"]
    assert eca.show("t").status == "waiting" and "__interrupt__" in graph.invoke(None, CONFIG)
    graph.invoke(Command(resume=f"not with {KEY}"), CONFIG)
    assert graph.invoke(Command(resume="Because"), CONFIG)["task"].ending.status == "verified"
    assert (world.read("a"), world.read("b")) == ("", None) and world.eca("replay", "t").code == 0
    assert "not with [the model's key]" in world.model.results[1] and "Because" in world.model.results[2]


def test_an_answer_by_id_settles_only_its_own_interrupt(world, graph):
    answer = Command(resume={graph.get_state(CONFIG).interrupts[0].id: True})
    for _ in range(2):
        graph.invoke(answer, CONFIG)
    assert (world.read("a"), world.read("b")) == ("", None)


def test_the_thread_is_free_between_runs_and_can_be_run_asynchronously(world, eca, graph):
    asyncio.run(graph.ainvoke(Command(resume=False), CONFIG))
    eca.approve("t").result()
    assert asyncio.run(graph.aget_state(CONFIG)).next == ("ask_user",)
    assert (world.read("a"), world.read("b")) == (None, "")


def test_nothing_but_the_threads_own_nodes_changes_it(world, eca, graph):
    steps, past = eca.history("t"), list(graph.get_state_history(CONFIG))[2].config
    for misuse in (
        lambda: graph.update_state(CONFIG, {"agent": "x"}, as_node="screen"),
        lambda: graph.invoke(None, past),
        lambda: graph.invoke(Command(resume=True), past),
        lambda: graph.invoke(graph.get_state(CONFIG).values | {"after": None}, CONFIG),
        lambda: graph.get_state({"configurable": {"thread_id": "other"}}),
    ):
        with pytest.raises(EcaError):
            misuse()
    assert eca.history("t") == steps and world.read("a") is None
    with pytest.raises(UsageError, match="durability"):
        graph.invoke(Command(resume=True), CONFIG, durability="exit")
    assert "touch b" in eca.resume("t").result().waiting.prompt and world.read("a") == ""


def test_a_workflows_graph_has_its_stages_and_its_gates_are_interrupts(world, eca):
    world.workflow({"id": "one", "approve": "{{who}}?"}, {"id": "two", "approve": "Sure?"}, inputs={"who": None})
    run = eca.start("Go", thread="t", workflow=world.root / "flow.yaml", inputs={"who": "Me"})
    assert run.result().waiting.prompt == "Me?"
    with eca.graph("t") as graph:
        config = {"configurable": {"thread_id": "t"}}
        assert graph.get_state(config).next == ("one",)
        assert graph.invoke(Command(resume=True), config)["__interrupt__"][0].value["gate"] == "two"
    assert [each.id for each in eca.approve("t").result().stages] == ["one", "two"]
