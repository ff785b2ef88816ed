import json
import signal
import tempfile
import threading
from pathlib import Path

from tests.support.model import DONE, bash, call, error
from tests.support.world import eventually, needs

EVAL = ("eval", "../suite", "--out", "../out", "--json")


def test_a_suite_is_scored_by_hidden_tests(world, suite):
    ended = world.eca(*EVAL, "--repeat", "2", fresh=True)
    summary = json.loads(ended.out)["summary"]
    assert ended.code == 0 and summary["pass_rate"]["value"] == 1 / 6 and summary["steps"] == 2
    assert (summary["trials"], summary["verified"], summary["falsely_verified"]) == (12, 12, 10)
    assert "hidden\\n" not in json.dumps(world.model.requests) and not list(world.root.glob("out/work/*/hidden"))
    assert len({each["workspace"] for each in world.json("threads")}) == 12
    assert "another suite, harness" in world.eca(*EVAL, "--harness", "minimal").err


def test_killed_or_interrupted_it_redoes_nothing(world, suite):
    for number, held in ((signal.SIGKILL, "Write t2"), (signal.SIGINT, "Write t4")):
        reached, release = threading.Event(), threading.Event()

        def hold(request, held=held, reached=reached, release=release):
            if held in json.dumps(request):
                reached.set()
                release.wait()

        world.model.intercept = hold
        running = world.start(*EVAL, "--jobs", "1")
        eventually(reached.is_set)
        running.signal(number)
        if number == signal.SIGINT:
            assert running.wait().code == 130
        release.set()
    world.model.intercept = lambda request: None
    assert json.loads(world.eca(*EVAL).out)["summary"]["trials"] == len(world.json("threads")) == 6
    assert len(world.model.requests) == 2 * 6 + 1  # the one that Ctrl-C cut short is sent again


def test_a_providers_failure_is_no_score_and_a_question_holds_nothing_up(world, suite):
    world.model.play(error(401, "Bad key"))
    ended = world.eca(*EVAL, "--task", "t0")
    assert ended.code == 1 and "Bad key" in ended.err and json.loads(ended.out)["trials"] == []
    assert "lacks 1 trial" in world.eca("harness", "record", "../out").err
    world.model.play(call("ask_user", question="Sure?"), bash("printf t0 > a; ln -s a hidden"), DONE)
    assert json.loads(world.eca(*EVAL, "--task", "t0").out)["trials"][0]["passed"]
    assert "Decide for yourself" in world.model.results[0]


def test_swe_bench_records_give_predictions_and_take_verdicts(world):
    repository = world.outside / "acme" / "lib"
    repository.mkdir(parents=True)
    commit = world.sh(
        "git init -q; echo 1 > f; git add f; git commit -qm First; git rev-parse HEAD", repository
    ).strip()
    world.sh("echo 2 > f; git commit -qam ANSWER", repository)
    record = {"instance_id": "acme__lib-1", "repo": "acme/lib", "base_commit": commit, "patch": "ANSWER"}
    world.write({"lite.jsonl": json.dumps(record | {"problem_statement": "f is wrong", "hints_text": "ANSWER"})})
    world.model.play(bash("git log --all; cat f; echo 3 > f"), DONE)
    assert world.eca("eval", "lite.jsonl", "--out", "../out", "--repos", f"{world.outside}/{{repo}}").code == 0
    assert "f is wrong" in world.model.prompt and "First" in world.model.prompt and "ANSWER" not in world.model.prompt

    prediction = json.loads(world.read("../out/predictions.jsonl"))
    assert prediction.keys() == {"instance_id", "model_name_or_path", "model_patch"}
    world.write({"p.diff": prediction["model_patch"]})
    assert world.sh(f"git checkout -q {commit}; git apply '{world.work}/p.diff'; cat f", repository) == "3\n"
    assert "--verdicts" in world.eca("harness", "record", "../out").err
    world.write({"report.json": json.dumps({"submitted_ids": ["acme__lib-1"], "resolved_ids": ["acme__lib-1"]})})
    world.eca("harness", "record", "../out", "--verdicts", "report.json")
    assert world.json("harness", "report")[0]["pass_rate"]["value"] == 1


def test_a_trial_whose_command_was_stopped_begins_again_and_a_missing_program_is_no_score(world):
    world.write(
        {"../suite/a.yaml": "task: Work\ncheck: no-such-program", "../suite/b.yaml": "task: Work\ncheck: ls done"}
    )
    world.model.play(bash(f"touch {world.root}/ran; sleep 30"))
    running = world.start(*EVAL, "--task", "b")
    eventually(lambda: world.read("../ran") is not None)
    running.signal(signal.SIGINT).wait()
    world.model.play(lambda request: DONE if request["messages"][-1]["role"] != "user" else bash("touch done"))
    ended = world.eca(*EVAL)
    assert [each["passed"] for each in json.loads(ended.out)["trials"]] == [True] and "`no-such-program`" in ended.err
    assert "interrupted" not in json.dumps(world.model.requests)


def test_a_later_attempt_cannot_read_the_output_of_the_hidden_tests(world):
    task = {"task": "Look", "check": "cat hidden; false", "tests": {"hidden": "SECRET-TEST"}}
    world.write({"../suite/t.yaml": json.dumps(task)})
    look = bash("grep -rh 'SECRET.TEST' ../..")
    world.model.play(lambda request: look if request["messages"][-1]["role"] == "user" else DONE)
    for repeats in (2, 3):
        assert world.eca(*EVAL, "--repeat", repeats, "--jobs", 1).code == 0
    assert len(world.model.requests) == 6 and "SECRET-TEST" not in json.dumps(world.model.requests)
    assert [file.read_text() for file in world.root.glob("out/trials/*.log")] == ["SECRET-TEST"] * 3


@needs("bwrap")
def test_the_sandbox_hides_the_suite_and_the_other_trials(world):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:  # the sandbox hides all of /tmp anyway
        Path(folder, "t.yaml").write_text(json.dumps({"task": "Look", "check": "true", "tests": {"a": "SECRET-TEST"}}))
        Path(folder, "visible").write_text("in sight")
        world.model.play(bash(f"cat {folder}/t.yaml {folder}/visible; ls ../.."), DONE)
        assert world.eca("eval", f"{folder}/t.yaml", "--out", f"{folder}/out", "--sandbox").code == 0
    assert (
        "in sight" in world.model.prompt
        and "SECRET" not in world.model.prompt
        and "plan.json" not in world.model.prompt
    )
