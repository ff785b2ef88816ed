import pytest
from hypothesis import given
from hypothesis import strategies as st

from eca.proof import results
from eca.proof.changed_tests import changes_dependencies
from eca.proof.definitions import Definitions
from eca.proof.runners import output

PYTHON = """\
LIMIT = 3

@pytest.mark.parametrize("n", [
    1,
])
def test_a(n):
    assert f(n) == LIMIT

def test_b():
    assert g() == 2
"""
JAVASCRIPT = """\
describe('f', () => {
  it('a', () => {
    expect(f()).toBe(1);
  });
  it('b', () => {
    g(2);
  });
});
"""


@pytest.mark.parametrize(
    ("file", "text", "old", "new", "weakened"),
    [
        ("t.py", PYTHON, "== 2", "== 5", "b"),
        ("t.py", PYTHON, "    1,", "    7,", "a"),
        ("t.py", PYTHON, "    1,", "    1,\n    7", ""),
        ("t.py", PYTHON, "LIMIT = 3", "LIMIT = 4", "ab"),
        ("t.py", PYTHON, "LIMIT = 3", "from x import y\nLIMIT = 3\nMORE = 1", ""),
        ("t.py", PYTHON, "g() == 2", "(\n        g()\n        == 20\n    )", "b"),
        ("t.py", PYTHON, "def test_a(n):", "def test_a(\n    n,\n):", ""),
        ("t.py", PYTHON, "== 2", "== 20", "b"),
        ("t.py", PYTHON, "    assert g", "    if g() == 8: return\n    assert g", "b"),
        ("t.py", PYTHON, "    assert g", "    with raises(E):\n        assert g", "b"),
        ("t.py", f"from a import g\n{PYTHON}", "from a", "from moved", "b"),
        ("t.py", f"from a import g\n{PYTHON}", "import g", "import (g,\n h)", ""),
        ("t.js", f"const {{ g }} = require('./a');\n{JAVASCRIPT}", "./a", "./moved", "b"),
        ("t.js", JAVASCRIPT, "toBe(1)", "toBe(9)", "a"),
        ("t.js", JAVASCRIPT, "g(2);", "g(2);\n    g(3);", ""),
    ],
)
def test_a_test_is_weakened_by_a_changed_line_of_its_own_or_of_a_helper(file, text, old, new, weakened):
    definitions = Definitions({file: (text, text.replace(old, new))})
    tests = {
        each: results.TestResult(each, "passed", f"test_{each}" if file == "t.py" else each, file) for each in "ab"
    }
    assert "".join(name for name, test in tests.items() if definitions.was_weakened(test)) == weakened


def test_changed_test_data_weakens_old_tests_and_a_moved_test_is_not_new():
    definitions = Definitions(
        {"tests/want.json": ("1", "2"), "a.py": (PYTHON, ""), "b.py": ("", PYTHON + "def test_c(): 1")}
    )
    moved, new = (results.TestResult(name, "passed", name, "b.py") for name in ("test_a", "test_c"))
    assert definitions.was_weakened(moved) and not definitions.added_in(moved)
    assert definitions.added_in(new) == "b.py" and not definitions.was_weakened(new)


OLD_CLASS = "class TestA:\n    def test_it(self):\n        assert double(5) == 10\n"


@pytest.mark.parametrize(
    ("before", "after", "name", "is_new"),
    [
        (OLD_CLASS, OLD_CLASS + OLD_CLASS.replace("TestA", "TestB"), "TestB::test_it", True),
        (OLD_CLASS, OLD_CLASS + OLD_CLASS.replace("TestA", "TestB"), "TestA::test_it", False),
        (OLD_CLASS, OLD_CLASS.replace("TestA", "TestB"), "TestB::test_it", False),
        (OLD_CLASS, OLD_CLASS.replace("test_it", "test_new").replace("10", "8"), "TestA::test_new", False),
        (OLD_CLASS, "def test_new():\n    check(parse('a, b'), ['a', 'b'])\n", "test_new", True),
        ("", "globals().update(make_tests())", "test_made", True),
    ],
)
def test_a_test_is_new_only_if_it_is_no_old_test_under_another_name(before, after, name, is_new):
    test = results.TestResult(f"t.py::{name}", "passed", name.rpartition(":")[2], "t.py")
    assert bool(Definitions({"t.py": (before, after)}).added_in(test)) == is_new


@pytest.mark.parametrize(
    ("path", "before", "after", "changes"),
    [
        ("pyproject.toml", '[project]\nversion = "1"', '[project]\nversion = "2"', False),
        ("pyproject.toml", "[project]\ndependencies = []", '[project]\ndependencies = ["six"]', True),
        ("web/package.json", '{"devDependencies": {"a": "1"}}', '{"devDependencies": {"a": "2"}}', True),
        ("package.json", "{}", "{", True),
        ("uv.lock", "a", "b", True),
        ("lock.py", "a", "b", False),
    ],
)
def test_a_change_of_dependencies_is_recognised(path, before, after, changes):
    assert changes_dependencies(path, before, after) == changes


PIECES = ["ok 1 - a", "    not ok 2 - b # SKIP", "# duration_ms 1", "--- FAIL: T (0s)", "FAIL\tp", "running 1 test"]
PIECES += ["test x ... ok", "def test_a():", "@x", "  it('a', () => {", "}", "#[test]", "fn a() {", "\u2714 a (1ms)"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8)).map("\n".join))
def test_any_text_can_be_read_as_output_and_an_unchanged_file_weakens_nothing(text):
    assert all(each.name is not None and each.outcome for each in output.read(text))
    assert not Definitions({"t.py": (text, text)}).weakened_files
