import pytest

from eca.core.errors import UsageError
from eca.core.home import Home
from eca.evaluation.scoring import Scorer
from eca.evaluation.suites import load_suite, write_files
from tests.support.world import needs

STARTER = load_suite("starter").tasks


@needs("node")
@needs("cc")
@pytest.mark.parametrize("name", STARTER)
def test_a_starter_task_fails_untouched_and_passes_with_its_solution(tmp_path, name):
    task, scorer, work = STARTER[name], Scorer(Home(tmp_path / "home"), ""), tmp_path / "work"
    work.mkdir()
    task.prepare(work, "")
    assert task.score(work, scorer).exit_code not in (0, None, 127)
    write_files(work, task.solution)
    solved = task.score(work, scorer)
    assert solved.passed, solved.output


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.yaml", "task: x\ncheck: y\ntest: {}", "Did you mean `tests`"),
        ("a.yaml", "task: x\ncheck: y\nfiles: {../a: b}", "inside the workspace"),
        ("a.json", '[{"instance_id": "a"}]', "`repo` is missing"),
        ("a.json", "[", "JSON array or JSON Lines"),
    ],
)
def test_a_bad_suite_is_named_with_its_fault(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match=cause):
        load_suite(str(tmp_path / name))
