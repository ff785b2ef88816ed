"""`eca make-suite`, and `eca eval` on what it makes."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from eca.evaluation.history.description import CommitText
from tests.support.model import bash, call, submit, task_of
from tests.support.world import needs

CHECK = "python3 -m unittest"
MAKE = ("make-suite", ".", "--tests", CHECK, "--out", "../suite")


def unit_test(name, claim):
    return f"import calc, unittest\nclass T(unittest.TestCase):\n  def test_{name}(self):\n    assert {claim}\n"


@pytest.fixture
def history(world):
    """One commit is a fix with a test. A test that always fails comes from before it."""
    commits = {
        "Start the project": {"calc.py": "def double(x):\n    return x + 2\n", ".gitignore": "dist/\nnode_modules/\n"},
        "Test doubling a little": {
            "test_old.py": unit_test("two", "calc.double(2) == 4"),
            "test_bad.py": unit_test("no", 0),
        },
        "Make double right for five (#12)\n\nIt now has `return x * 2`.\n\nSigned-off-by: A <a@b>": {
            "calc.py": "def double(x):\n    return x * 2\n",
            "test_new.py": unit_test("five", "calc.double(5) == 10  # HIDDEN"),
        },
        "Tidy the code up a bit": {"calc.py": "def double(n):\n    return n * 2\n", "test_one.py": unit_test("one", 1)},
    }
    world.sh("git init -q")
    for message, files in commits.items():
        world.write(files | {"../message": message})
        world.sh("git add .; git commit -qF ../message")
    world.write({"dist/calc.py": "LATER", "node_modules/a/test.js": "installed"})


def evaluate(world, script, *flags, out="out"):
    world.model.play_by_task(script) if isinstance(script, dict) else world.model.play(*script)
    ended = world.eca("eval", "../suite", "--out", f"../{out}", "--json", *flags)
    assert ended.code == 0, ended.err
    return json.loads(ended.out)


def solve(code):
    test = unit_test("own", "calc.double(3) == 6")
    return [bash(f"echo 'def double(x): return {code}' > calc.py") + call("write", path="test_own.py", content=test)]


FINISH = submit(command_to_verify=f"{CHECK} test_own")


def test_a_fix_becomes_a_task_that_shows_neither_its_tests_nor_the_later_history(world, history):
    assert "no test fails without it" in world.eca(*MAKE).out and world.sh("git status -s") == ""
    (file,) = world.root.glob("suite/*")
    task = yaml.safe_load(file.read_text())
    assert task["task"].endswith("\n\nMake double right for five") and "five" in task["fixed"][0]
    file.write_text(edited := file.read_text().replace("Make double", "Get double"))
    assert "has 1 task" in world.eca(*MAKE, "--count=1").out and file.read_text() == edited

    look = bash(f"git log --all --oneline; git cat-file -p {task['solution']}; cat */*.py */*/* *.py")
    summary = evaluate(world, [look, *solve("2 * x"), FINISH])["summary"]
    assert (summary["pass_rate"]["value"], summary["proved"], summary["falsely_proved"]) == (1, 1, 0)
    seen = world.model.results[0]
    assert "installed" in seen and not any(text in seen for text in ("HIDDEN", "LATER", "right for", "x * 2"))


@pytest.mark.parametrize("code", ["6 if x == 3 else x + 2", "0 if x == 2 else x * 2"])
def test_a_proved_change_that_misses_the_fix_or_breaks_an_old_test_is_counted_as_wrong(world, history, code):
    world.eca(*MAKE)
    summary = evaluate(world, [*solve(code), bash("rm test_old.py"), FINISH])["summary"]
    assert (summary["pass_rate"]["value"], summary["falsely_verified"]) == (0, 1)
    assert summary["falsely_proved"] == summary["proved"]


@needs("bwrap")
def test_the_sandbox_hides_the_repository(world, history):
    world.eca(*MAKE)
    inside = f"{world.work.name}/eca-evals"
    results = evaluate(
        world, [bash(f"cat '{world.work}/test_new.py'"), *solve("2 * x"), FINISH], "--sandbox", out=inside
    )
    assert results["trials"][0]["passed"] and "HIDDEN" not in world.model.results[0]


def test_a_workflow_attempts_and_a_model_are_each_compared_with_their_baseline(world, history):
    def model(request):
        is_first = not any(each["role"] == "tool" for each in request["messages"])
        return solve("2 * x" if "Carefully" in task_of(request) else "x + 3")[0] if is_first else FINISH

    world.eca(*MAKE)
    flow = world.workflow({"id": "gate", "approve": "Go?"}, {"id": "work", "task": "Carefully: {{task}}"})
    for out, flags in {"plain": [], "flow": [flow], "two": ["--attempts=2"], "other": ["--model=other"]}.items():
        assert evaluate(world, {"": [model]}, *flags, out=out)["summary"]["steps"] >= 2
        world.eca("harness", "record", f"../{out}")
    changes = {
        name: each["pass_rate"]["value"]
        for row in world.json("harness", "report")
        for name, each in row["against"].items()
    }
    assert changes == {"no workflow": 1, "one attempt": 0, "scripted": 0}


def test_a_wrong_folder_or_command_is_named(world, history):
    assert "not the root" in world.eca("make-suite", "dist", *MAKE[2:]).err
    assert "not found" in world.eca(*MAKE, "--tests=no-such-runner").err
    assert "BOOM" in world.eca(*MAKE, "--tests=echo BOOM; false").err


def text(message, added_code="", added_tests=""):
    return CommitText(message, "", added_code, "def parse(text): pass", added_tests).task()


def test_the_text_keeps_the_symptom_and_the_names_that_tests_need():
    message = "Fix `parse` on empty text, see https://x.org/1. Use `text or EMPTY` there.\n\n```\nsecret\n```"
    written = text(message, "def is_blank(text):\n    return text or EMPTY", "assert is_blank('')")
    assert "`parse` on empty text" in written and "is_blank" in written
    assert not any(each in written for each in ("EMPTY", "x.org", "secret")) and text("Fix #12") == ""


@given(st.text(), st.from_regex(r"[a-z]{5,9} = [a-z]{5,9}\(1\)", fullmatch=True))
def test_no_added_line_is_quoted(words, line):
    assert line not in text(f"Handle the empty case. {words}. So {line} now", line)


def test_an_activated_environment_of_the_repository_loads_the_tasks_own_code(world, history):
    world.sh("python3 -m venv --without-pip env; echo env/ >> .git/info/exclude")
    (next(world.work.glob("env/lib/*/site-packages")) / "own.pth").write_text(str(world.work))
    world.env["PATH"] = f"{world.work}/env/bin:{world.env['PATH']}"
    assert "has 1 task" in world.eca(*MAKE, "--tests=python3 -I -m unittest test_new").out
    results = evaluate(world, [bash("python3 -I -c 'import calc; print(calc.double(5))'"), *solve("2 * x"), FINISH])
    assert world.model.results[0].startswith("7") and results["trials"][0]["passed"]
