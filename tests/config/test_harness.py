import json

from eca.config.harness import default_harness, resolve
from tests.support.model import DONE, call


def test_a_manifest_shapes_the_run_and_is_kept_by_the_thread(world):
    flag = world.harness("prompt: {system: Be terse.}\ntools: {offered: [ask_user]}\n")
    world.run([call("ask_user", question="Well?"), call("read", path="a"), DONE], flag)
    world.harness("prompt: {system: Edited.}")
    world.go("answer", "Fine.")
    request = world.model.requests[-1]
    assert request["messages"][0]["content"] == "Be terse."
    assert [tool["function"]["name"] for tool in request["tools"]] == ["ask_user"]
    assert "no tool `read`" in world.model.results[1]


def test_a_stored_harness_gains_the_keys_that_it_lacks():
    stored = default_harness().model_dump()
    del stored["recovery"]["retries"], stored["prompt"]["notes"]["budget"]
    assert resolve(stored) == default_harness()


def test_the_first_request_stays_under_13_kb(world):
    world.run([DONE])
    assert len(json.dumps(world.model.requests[0])) < 13_000
