"""The providers' own SDKs check our requests against their types, and read our mock's stream."""

from collections.abc import Iterator

import anthropic
import pytest
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import TypeAdapter

from eca.config.settings import Settings
from eca.models.transport import headers_for
from tests.support.images import picture
from tests.support.model import DONE, call, say, think
from tests.support.responses import function_call, message, reasoning, response
from tests.support.world import KEY

TURN = think("Hm") + say("Looking.") + call("read", path="a.png") + call("todo_list")
ITEMS = response(reasoning("Hm"), message("Looking."), function_call("c", "read", {"path": "a.png"}))


def in_full(value):
    """Pydantic checks an `Iterable` only as it is read."""
    if isinstance(value, dict):
        return {name: in_full(each) for name, each in value.items()}
    return list(map(in_full, value)) if isinstance(value, list | Iterator) else value


@pytest.mark.parametrize(
    ("api", "script", "declared"),
    [
        ("anthropic", [TURN, DONE], MessageCreateParamsStreaming),
        ("chat", [TURN, DONE], CompletionCreateParamsStreaming),
        ("responses", [ITEMS, response(message("Done."))], ResponseCreateParamsStreaming),
    ],
)
def test_a_request_has_only_the_fields_and_types_that_the_sdk_declares(world, api, script, declared):
    world.write({"a.png": picture()})
    assert world.run(script, "--api", api, "--effort", "high", "--attach", "a.png").status == "answered"
    request, adapter = world.model.requests[-1], TypeAdapter(declared)
    assert in_full(adapter.validate_python(request)) == request  # an undeclared field would be dropped
    assert str(request).count("iVBOR") == 2 and "'high'" in str(request)


def test_anthropics_sdk_reads_the_mocks_stream_as_eca_does(world):
    world.run([TURN, DONE], "--api", "anthropic")
    first, second = world.model.requests
    world.model.play(TURN)
    with (
        anthropic.Anthropic(base_url=world.model.url.removesuffix("/v1"), api_key=KEY) as client,
        client.messages.stream(**{name: value for name, value in first.items() if name != "stream"}) as stream,
    ):
        theirs = stream.get_final_message().content
    for ours, block in zip(second["messages"][1]["content"], theirs, strict=True):
        assert all(getattr(block, name) == value for name, value in ours.items() if name != "id")
    ours = headers_for(Settings(base_url="https://api.anthropic.com", api_key=KEY))
    assert all(ours[name] == world.model.headers[-1][name.lower()] for name in ("anthropic-version", "Authorization"))
