import pytest
from hypothesis import given
from hypothesis import strategies as st

from eca.memory.audit import claims

PASS, FAIL = ("pytest -q", "3 passed", 0), ("pytest -q", "1 failed", 1)


def done(memory, **more):
    return memory.check_quality_gate({"to": "DONE", "evidence_refs": [], **more})


@pytest.mark.parametrize(
    ("history", "blocked"),
    [
        ([], "No passing check"),
        ([FAIL], "failed"),
        ([PASS, FAIL], "failed"),
        ([("pytest", "3 passed", None)], "no exit code"),
        ([("ls tests", "", 0), ("echo 'tests: 3 passed'", "3 passed", 0)], "No passing check"),
        ([("pip install pytest", "", 0)], "since the last change"),
        ([PASS, "edit"], "since the last change"),
        ([PASS, ("sed -i s/a/b/ app.py", "", 0)], "since the last change"),
        ([PASS, ("echo x > app.py", "", 0)], "since the last change"),
        ([("pytest && sed -i s/a/b/ app.py", "3 passed", 0)], "since the last change"),
        (
            ["edit", ("black tests/", "", 0), ("make clean", "", 0), ("pytest --version", "", 0)],
            "since the last change",
        ),
        ([("pytest | tail -3", "1 failed", 0)], "failed"),
        (["edit", ("python fetch_latest.py", "", 0)], "since the last change"),
        (["edit", ("./checkout.sh", "", 0)], "since the last change"),
        (["edit", ("pytest || true", "", 0)], "even if it fails"),
        (["edit", ("pytest -q; echo done", "", 0)], "even if it fails"),
        (["edit", ("pytest 2>&1 | tail -1", "", 0)], "even if it fails"),
        (["edit", ("pytest &", "", 0)], "even if it fails"),
        (["edit", ("set -eo pipefail; python run_tests.py | tail; echo done", "", 0)], None),
        (["edit", ("pytest -q && echo done;", "", 0)], None),
        ([FAIL, ("ruff check .", "", 0)], "failed"),
        (["edit", ("cd app\nCI=1 uv run python -m pytest 2>&1", "", 0)], None),
        ([FAIL, "edit", PASS], None),
        (["edit", ("cd web && npm test", "", 0), ("git diff | head", "", 0), "read"], None),
    ],
)
def test_done_needs_a_passing_check_after_the_last_change_or_a_reason(memory, history, blocked):
    for each in history:
        memory.record_tool_result(each, {"path": "app.py"}, "ok") if isinstance(each, str) else memory.ran(*each)
    gate = done(memory)
    assert gate.accepted == (blocked is None) and (blocked or "") in (gate.blocked_reason or "")
    assert done(memory, reason="Nothing can run here.").accepted


def test_a_command_can_be_declared_a_check(memory):
    memory.record_check("./smoke", "fine", 0)
    assert done(memory).accepted


def test_a_cited_ref_must_exist(memory):
    ref = memory.ran(*PASS)
    assert done(memory, evidence_refs=[ref]).accepted
    assert "cites e99" in done(memory, evidence_refs=[ref, "e99"], reason="Trust me.").blocked_reason


@pytest.fixture
def objections(memory, tmp_path):
    (tmp_path / "calc.py").touch()
    return lambda answer: memory.check_quality_gate({"to": "REPLY", "answer": answer}).blocked_reason or ""


UNSUPPORTED = {
    "`calc.py` defines a function that doubles.": "describes calc.py",
    "The retry logic is in **src/net/retry.py**.": "describes src/net/retry.py",
    "I updated the file notes.md with the steps.": "describes notes.md",
    "In calc.py:12, the sum is wrong.": "describes calc.py",
    "All tests pass.": "All tests pass",
    "Done: 12 passed in 0.3s.": "12 passed",
    "I ran the test suite and everything passed.": "ran the test suite",
    "The tests are failing.": "tests are failing",
    "The build failed with a `ModuleNotFoundError`.": "reports ModuleNotFoundError",
    "All 12 tests pass, so you can merge.": "12 tests pass",
    "I did not change the API, and test_login passes now.": "test_login passes",
    "I added retry logic to src/db.py.": "describes src/db.py",
    "```\n=== 14 passed in 0.21s ===\n```": "14 passed",
    "It works (e40).": "cites e40",
}


@pytest.mark.parametrize("answer", UNSUPPORTED)
def test_a_claim_with_nothing_behind_it_is_named(objections, answer):
    assert UNSUPPORTED[answer] in objections(answer)


@pytest.mark.parametrize(
    "answer",
    [
        "There are two files: calc.py and notes.md.",
        "You could put that in calc.py, and it would be found.",
        "Node.js has an event loop, and Vue.js uses it.",
        "In Django, settings.py contains the configuration.",
        "A setup.py holds a package's metadata.",
        "I have not read calc.py.",
        "calc.py does not exist.",
        "Run pytest to check that the tests pass.",
        "If the tests fail, tell me. I didn't run the tests.",
        "`int('x')` raises ValueError.",
        "```\n3 passed\ncalc.py defines x\n```",
        "White opens with e4, and Black answers e5.",
        "See https://example.com/docs/api.html, which lists them.",
        "Lock the account after 5 failed logins.",
        "In TDD you write a test first, the test fails, and then you write the code.",
        "Plan: 1. Create src/cache.py, which holds the cache.",
        "In Django, myapp/models.py defines your tables.",
        "Definition of done: all tests pass.",
        "Python 2 raised UnicodeDecodeError for mixed strings.",
    ],
)
def test_an_ordinary_answer_passes_untouched(objections, answer):
    assert objections(answer) == ""


def test_a_file_that_the_user_names_must_be_read_unless_the_name_is_common_knowledge(memory, objections):
    memory.record_user_message("What are Node.js, package.json and auth.py?")
    assert not objections("Node.js has an event loop, and package.json lists dependencies.")
    assert "describes auth.py" in objections("auth.py handles logins.")


def test_a_listing_supports_no_description_but_a_search_does(memory, objections):
    memory.ran("ls", "calc.py")
    assert objections("calc.py defines double.")
    memory.ran("grep -rn double .", "./calc.py:1:def double(x):")
    assert not objections("calc.py defines double.")


@pytest.mark.parametrize(
    ("command", "code", "seen"),
    [
        ("cd src && cat db.py", 0, True),
        ("cat src/*.py", 0, True),
        ("wc -l src/db.py", 0, False),
        ("cat src/db.py", 1, False),
    ],
)
def test_a_command_supports_a_description_only_if_it_showed_the_file(memory, objections, command, code, seen):
    memory.ran(command, "Some text", code)
    assert bool(objections("src/db.py defines a pool.")) != seen


def test_a_pass_rests_on_the_latest_test_run_and_a_count_on_its_very_number(memory, objections):
    memory.ran("mkdir -p out")
    assert objections("All tests pass.")
    memory.ran("pytest", "120 passed")
    assert not objections("All tests pass.") and objections("12 tests passed.") and objections("The tests failed.")
    memory.ran("pytest", "3 failed", 1)
    assert objections("All tests pass.") and objections("All 3 tests pass.")


def test_a_test_result_must_agree_with_the_log(memory, objections):
    memory.ran("pytest", "FAILED test_x - KeyError: 1\n1 failed, 4 passed", 1)
    assert not objections("The tests fail with KeyError; 4 passed.")
    assert objections("All tests pass.") and objections("5 passed.") and objections("It raised a TypeError.")


def test_the_users_own_report_is_a_source_but_their_wish_is_not(memory, objections):
    memory.record_user_message("My tests fail with OSError. Make the tests pass.")
    assert not objections("The tests fail with OSError because the disk is full.")
    assert objections("The tests pass.")


@given(
    st.lists(st.sampled_from([*" .`\n/(", "a.py", "tests ", "pass", "```", "I read ", "e1", "12 ", "KeyError"])).map(
        "".join
    )
)
def test_a_claim_is_always_words_of_the_answer(answer):
    for sentence in claims.sentences(answer):
        found = [*(each[0] for each in claims.file_claims(sentence)), *claims.error_claims(sentence)]
        assert all(each in sentence for each in [*found, *(each.words for each in claims.test_claims(sentence))])
