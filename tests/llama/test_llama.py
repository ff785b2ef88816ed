"""eca against a real llama.cpp server. Its model is far too small to do work, so this tests the protocol alone."""

import json
import os
import socket
import subprocess
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.world import eventually

HERE = Path(__file__).parent
CACHE = HERE.parents[1] / ".cache" / "llama"
WINDOW = 2048
ANSWER = "The capital of France is Paris."

pytestmark = pytest.mark.skipif(
    not (CACHE / "ready").exists() and not os.environ.get("CI"), reason="run tests/llama/set-up first"
)


def is_up(url):
    with suppress(OSError), urllib.request.urlopen(f"{url}/health", timeout=2):
        return True


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        CACHE / "server/bin/llama-server",
        "--model",
        CACHE / "model.gguf",
        "--host",
        "127.0.0.1",
        "--port",
        port,
    ]
    command += ["--ctx-size", WINDOW, "--parallel", 1, "--threads", 1, "--chat-template-file", HERE / "template.jinja"]
    with (
        (tmp_path_factory.mktemp("llama") / "log").open("w") as log,
        subprocess.Popen(map(str, command), stdout=log, stderr=log) as process,
    ):
        try:
            eventually(lambda: process.poll() is not None or is_up(f"http://127.0.0.1:{port}"))
            assert process.poll() is None, Path(log.name).read_text()
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


@pytest.fixture
def ask(world, server):
    def run(task, *flags, calls=False):
        prompt = {"system": "Do as you are asked.", "notes": {"mode_code": ""}}
        harness = world.harness(json.dumps({"prompt": prompt, "tools": {"offered": ["read"] * calls}}))
        sentence = f"grammar = 'root ::= \"{ANSWER}\"'"  # left alone, it may ramble past its limit
        forcing = 'tool_choice = "required"\nparallel_tool_calls = false' if calls else sentence
        if "--api=anthropic" in flags:  # which passes on no grammar
            forcing = 'tool_choice = {type = "any"}' if calls else 'stop_sequences = ["."]'
        world.home.mkdir(exist_ok=True)
        (world.home / "config.toml").write_text(f"[extra_body]\ntemperature = 0\nmax_tokens = 60\n{forcing}")
        return world.eca("run", task, "--thread", "t", "--json", harness, *flags, ECA_BASE_URL=server)

    return run


def events(ended, kind):
    return [event for event in ended.events if event["type"] == kind]


@pytest.mark.parametrize("flags", [[], ["--no-stream"], ["--api=responses"], ["--api=anthropic"]], ids=str)
def test_an_answer_arrives_with_its_usage(ask, flags):
    ended = ask("What is the capital of France?", *flags)
    pieces = [event["text"] for event in events(ended, "text")]
    expected = ANSWER.removesuffix(".") if "--api=anthropic" in flags else ANSWER  # its stop sequence is not sent
    assert ended.status == "answered" and ended.result["answer"] == "".join(pieces) == expected
    assert (len(pieces) == 1) == ("--no-stream" in flags)
    assert ended.result["usage"]["input_tokens"] > 50 and not ended.result["usage"]["estimated"]


@pytest.mark.parametrize("flags", [[], ["--api=responses"], ["--api=anthropic"]], ids=str)
def test_a_call_is_run_and_its_result_is_taken_in_the_next_request(world, ask, flags):
    world.write({"notes.txt": "Buy milk.\n"})
    ended = ask("Read notes.txt.", "--max-steps", 2, *flags, calls=True)
    assert events(ended, "call_result")[0]["text"] == "1\tBuy milk."
    first, second = (event["usage"] for event in events(ended, "step") if event["usage"])
    assert ended.status == "limit" and second["input_tokens"] > first["input_tokens"] and second["cached_tokens"]


def test_a_real_overflow_teaches_the_window_and_the_task_goes_on(world, ask):
    world.write({"notes.txt": "".join(f"Buy {number} eggs.\n" for number in range(600))})
    ended = ask("Read notes.txt.", "--max-steps", 2, calls=True)
    assert [event["category"] for event in events(ended, "retry")] == ["overflow"]
    shown = world.json("show", "t")
    assert (ended.status, shown["model_requests"], shown["context_window"]) == ("limit", 2, WINDOW)
    assert "compact" in world.nodes()


def test_a_task_that_cannot_fit_ends_in_an_error_that_names_the_window(ask):
    ended = ask("Count these: " + "one two three " * 1000)
    assert ended.status == "error" and "context window is 2,048" in ended.err
