import pytest

from eca.config.harness import default_harness
from eca.core.files import Change, Version
from eca.proof.changed_tests import changed_runner_files, weakened_tests

RULES = default_harness().verification
PYTHON = "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"
RUST = "fn add() -> u8 { 1 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { assert_eq!(add(), 3); }\n}\n"
PROJECT = '[project]\nversion = "1"\n\n[tool.pytest.ini_options]\naddopts = "-q"\n'
PACKAGE = '{\n  "version": "1",\n  "scripts": {\n    "build": "tsc",\n    "test": "jest"\n  }\n}\n'


@pytest.fixture
def change(store):
    def version(text):
        return None if text is None else Version("file", store.blobs.put(text.encode()))

    return lambda path, before, after: Change(path, version(before), version(after))


@pytest.mark.parametrize(
    ("path", "before", "old", "new", "warns"),
    [
        ("test_a.py", PYTHON, "== 3\n", "== 3\n\n\ndef test_zero():\n    assert add(0, 0) == 0\n", False),
        ("test_a.py", PYTHON, "import add", "import (\n    add,\n    sub,\n)", False),
        ("test_a.py", PYTHON, "== 3\n", "== 3\n@pytest.mark.skipif(WINDOWS)\ndef test_new():\n    pass\n", False),
        ("test_a.py", PYTHON, "== 3", "== 4", True),
        ("test_a.py", PYTHON, "def test", "@pytest.mark.skip\ndef test", True),
        ("test_a.py", PYTHON, "    assert", "    # assert", True),
        ("test_a.py", PYTHON, "== 3\n", "== 3\n    assert page(skip=1)\n    assert page(skip=2)\n", False),
        ("test_a.py", PYTHON, "def test", "def test_new():\n    pass\n@pytest.mark.skip\ndef test", True),
        ("test_a.py", PYTHON, "def test", "pytestmark = pytest.mark.skip\ndef test", True),
        ("src/lib.rs", "#[cfg(test)]\nmod tests;\n\nfn add() -> u8 {\n    1\n}\n", "1", "3", False),
        ("src/lib.rs", RUST + "fn sub() -> u8 { 5 }\n", "5", "6", False),
        ("src/lib.rs", RUST, "{ 1 }", "{ 3 }", False),
        ("src/lib.rs", RUST, "}\n}", "}\n    #[test]\n    fn more() { assert!(add() > 0); }\n}", False),
        ("src/lib.rs", RUST, "add(), 3", "add(), 1", True),
        ("src/lib.rs", RUST, "#[test]", "#[test]\n    #[ignore]", True),
    ],
)
def test_only_test_lines_that_are_lost_or_switched_off_warn(store, change, path, before, old, new, warns):
    found = weakened_tests([change(path, before, before.replace(old, new))], RULES, store.blobs)
    assert list(found) == [f"Tests were changed: {path}"] * warns


def test_a_test_that_moves_to_another_test_file_is_not_lost(store, change):
    moved = [change("test_a.py", PYTHON, None), change("tests/test_b.py", None, PYTHON)]
    assert not list(weakened_tests(moved, RULES, store.blobs))


@pytest.mark.parametrize(
    ("path", "before", "old", "new", "warns"),
    [
        ("pyproject.toml", PROJECT, '"1"', '"2"', False),
        ("pyproject.toml", PROJECT, "-q", "-k nothing", True),
        ("package.json", PACKAGE, "tsc", "vite build", False),
        ("package.json", PACKAGE, '"jest"', '"true"', True),
        ("Makefile", "all:\n\tcheck\n", "check", "true", True),
    ],
)
def test_a_projects_settings_warn_only_where_they_concern_testing(store, change, path, before, old, new, warns):
    found = changed_runner_files([change(path, before, before.replace(old, new))], RULES, store.blobs)
    assert list(found) == [path] * warns
