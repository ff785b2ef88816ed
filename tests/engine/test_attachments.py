"""Files and images that go with a task, and images that the model reads."""

import json
from pathlib import Path

import pytest

from tests.support.images import images_in, picture
from tests.support.model import DONE, Turn, bash, call, error, say, task_of
from tests.support.world import KEY


def test_an_image_is_stored_once_and_is_sent_after_its_file_is_gone(world):
    world.write({"a.png": picture((300, 300), colour=None)})
    world.run([call("read", path="a.png"), call("ask_user", question="Well?"), DONE], "--attach", "a.png")
    (world.work / "a.png").unlink()
    assert world.go("answer", "yes", "--api", "anthropic").status == "answered"
    assert [each.size for each in images_in(world.model.requests[-1])] == [(300, 300)] * 2
    assert world.sql("select count(*) from blob where length(data) > 100000") == [(1,)]
    assert len(world.eca("show", "t", "--at", world.step("plan", 3)).out) < 20_000

    world.eca("gc")
    assert world.run([DONE], task="Again").status == "answered" and len(images_in(world.model.requests[-1])) == 2


def test_a_text_file_is_attached_from_anywhere_without_the_key(world):
    (world.outside / "log.txt").write_text(f"Caf\xe9 failed with {KEY}", encoding="utf-8-sig")
    world.run([DONE], "--attach", world.outside / "log.txt")
    assert "Café failed" in world.model.prompt and KEY not in world.model.prompt


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (picture()[:60], "damaged"),
        (b"%PDF\0\xff\xfe", "not a PNG"),
        (b"x" * 21 * 2**20, "20 MB"),
    ],
    ids=["missing", "damaged", "binary", "large"],
)
def test_a_file_that_cannot_be_attached_is_refused_before_anything_is_sent(world, content, cause):
    world.write({"shot": content} if content else {})
    ended = world.run([DONE], "--attach", "shot")
    assert ended.code == 2 and cause in ended.err and not world.model.requests and not world.json("threads")


@pytest.mark.parametrize("flag", ["--attach", "--each", "--workflow", "--harness"])
def test_a_path_with_a_tilde_that_names_no_user_is_reported_as_missing(world, flag):
    ended = world.run([DONE], flag, "~notes.yaml")
    assert ended.code == 2 and "~notes.yaml" in ended.err and "Traceback" not in ended.err


def test_a_mention_attaches_only_what_the_model_could_read_without_approval(world):
    world.write({"a b.png": picture(), "notes.txt": "NOTES", ".env": "PRIVATE=1", "../outside/far.txt": "FAR"})
    (world.work / "link").symlink_to(".env")
    world.run([DONE], task='See @notes.txt, @"a b.png", @.env @link @../outside/far.txt @override me@notes.txt')
    sent = task_of(world.model.requests[0])
    assert sent.count("NOTES") == 1 and sent.count("<image>") == 1 and "PRIVATE" not in sent and "FAR" not in sent


def test_an_agents_name_wins_over_a_file(world):
    world.write({"reviewer": "A FILE"})
    world.run([DONE], task="@reviewer look")
    assert "A FILE" not in world.model.prompt


def test_each_attempt_and_stage_gets_the_attachments(world):
    world.write({"a.png": picture()})
    world.run({"": [DONE]}, "--attach", "a.png", "--attempts=2")
    world.run({"": [DONE]}, "--attach", "a.png", world.workflow({"id": "a", "task": "Look"}), thread="w")
    assert [len(images_in(each)) for each in world.model.requests] == [1, 1, 1]


def test_a_model_with_no_vision_gets_the_names_and_the_user_is_told_once(world):
    world.write({"a.png": picture()})
    world.model.intercept = lambda request: error(500, "image input is not supported") if images_in(request) else None
    ended = world.run([call("read", path="a.png"), DONE], "--attach", "a.png")
    assert ended.status == "answered" and len(ended.result["warnings"]) == 1 and "cannot see images" in ended.warnings
    assert len(world.model.requests) == 3 and world.model.prompt.count("cannot see images") == 2


def test_old_images_are_dropped_before_any_text(world):
    world.write({f"{n}.png": picture((1200, 900)) for n in range(6)})
    script = [bash("echo KEPT; seq 200"), *(call("read", path=f"{n}.png") for n in range(6)), DONE]
    assert world.run(script, "--context-window=12000").status == "answered"
    assert 1 <= len(images_in(world.model.requests[-1])) < 6 and "0.png is no longer shown" in world.model.prompt
    assert "KEPT" in world.model.results[0] and all("tools" in each for each in world.model.requests)


def test_a_request_never_has_more_than_twenty_images(world):
    world.write({f"{n}.png": picture() for n in range(24)})
    reads = [Turn(calls=[("read", {"path": f"{n}.png"}) for n in range(k, k + 8)]) for k in (0, 8, 16)]
    assert world.run([*reads, say("Seen.")], "--api", "anthropic").status == "answered"
    assert [len(images_in(each)) for each in world.model.requests] == [0, 8, 16, 10]


def test_an_image_from_an_mcp_server_reaches_the_model(world):
    server = {"command": "python", "args": [str(Path(__file__).parents[1] / "support" / "mcp_server.py")]}
    world.write({"a.png": picture(), "../home/.mcp.json": json.dumps({"mcpServers": {"notes": server}})})
    world.run(
        [call("mcp__notes__picture", path=str(world.work / "a.png")) + call("mcp__notes__picture"), DONE], "--yes"
    )
    assert len(images_in(world.model.requests[-1])) == 1 and "Image 1 cannot be shown" in world.model.results[1]


def test_a_mention_of_the_settings_file_or_of_a_file_too_large_for_the_window_stays_text(world):
    world.write({"my.conf": "OTHER_KEY=PRIVATE", "long.py": "LONG = 1\n" * 5000})
    ended = world.run([DONE], "--env-file=my.conf", "--context-window=16000", task="See @my.conf and @long.py")
    assert ended.status == "answered" and "PRIVATE" not in world.model.prompt and "LONG" not in world.model.prompt
    assert ended.out.count("is not attached") == 2
    assert "window" in world.run([DONE], "--attach=long.py", "--context-window=16000", thread="u").err


def test_an_endpoint_that_takes_few_images_gets_the_latest(world):
    world.write({f"{n}.png": picture((n, n)) for n in range(1, 7)})
    world.model.intercept = lambda request: error(400, "Too many images") if len(images_in(request)) > 5 else None
    world.run([Turn(calls=[("read", {"path": f"{n}.png"}) for n in range(1, 7)]), DONE])
    assert [each.width for each in images_in(world.model.requests[-1])] == [3, 4, 5, 6]


def test_after_a_summary_the_model_is_told_what_was_attached(world):
    world.write({"design.png": picture(), "spec.txt": "Blue"})
    world.model.intercept = lambda request: None if "tools" in request else say("Numbers were printed.")
    script = [say(f"Step {n}. " * 900) + bash(f"echo {n}") for n in range(5)]
    world.run([*script, DONE], "--attach=design.png", "--attach=spec.txt", "--context-window=10000")
    assert "Numbers were printed" in world.model.prompt and "spec.txt, design.png" in world.model.prompt
