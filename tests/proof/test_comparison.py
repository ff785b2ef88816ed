"""Changes that look proved or broken, and are not."""

import json

import pytest

CALC = "def double(x):\n    return x + 2\n\ndef neg(x):\n    return -x\n"
TESTS = "import calc\n\ndef test_neg():\n    assert calc.neg(1) == -1\n"
OLD_FAILURE = {"test_a_net.py": "def test_net():\n    assert 0\n"}
FIX = r"sed -i 's/x + 2/x * 2/' calc.py; printf 'def test_double():\n    assert calc.double(5) == 10\n' >> test_calc.py"
BREAK = "sed -i 's/return -x/return x/' calc.py"


@pytest.fixture
def prove(world):
    def run(change, wider=None, files=None, check="pytest -q test_calc.py -k double"):
        world.write({"calc.py": CALC, "test_calc.py": TESTS} | (files or {}))
        world.sh(f"git init -q; git add .; git commit -qm First; {change}")
        flags = ["--verify", check, *(["--tests", wider] if wider else [])]
        return json.loads(world.eca("prove", "--json", *flags, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1").out)

    return run


def test_a_file_that_defines_a_test_that_ran_is_no_change_to_prove(prove):
    files = {"checks.py": "import calc\ndef test_it():\n    assert calc.double(5) == 10\n"}
    proof = prove("sed -i 's/== 10/== 7/' checks.py", files=files, check="sh -c 'pytest -q check*.py'")
    assert proof["level"] == "passes" and "Only tests" in proof["reason"]


@pytest.mark.parametrize(
    ("change", "level", "removed"),
    [
        (f"{BREAK}; sed -i 's/== -1/== 1/' test_calc.py", "passes", ["test_calc.py::test_neg"]),
        ("sed -i 's/neg(1) == -1/neg(2) == -2/' test_calc.py", "proved", []),
    ],
)
def test_a_rewritten_test_prevents_a_proof_if_its_old_version_now_fails(prove, change, level, removed):
    proof = prove(f"{FIX}; {change}", "pytest -q")
    assert (proof["level"], proof["removed"]) == (level, removed)


@pytest.mark.parametrize(
    ("wider", "level", "reason"),
    [
        ("pytest -qx", "passes", "stop at a failure"),
        ("pytest -q test_a_net.py && pytest -q test_calc.py", "passes", "stop at a failure"),
        ("PYTHONPATH=. pytest -q test_calc.py; PYTHONPATH=. pytest -q test_a_net.py", "passes", "only some results"),
        ("pytest -q test_calc.py; pytest -q test_a_net.py", "none", "breaks test_calc.py::test_neg"),
        ("pytset", "passes", "could not start"),
    ],
)
def test_an_old_failure_does_not_hide_a_regression(prove, wider, level, reason):
    proof = prove(f"{FIX}; {BREAK}", wider, OLD_FAILURE)
    assert proof["level"] == level and reason in proof["reason"]


def test_a_failure_is_new_if_more_tests_of_that_name_fail(prove):
    test = "import calc, unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        assert {}\n"
    files = {"a/test_it.py": test.format(0), "b/test_it.py": test.format("calc.neg(1) < 0")}
    proof = prove(f"{FIX}; {BREAK}", "for f in a b; do python -m unittest discover $f; done", files)
    assert proof["broken"] == ["test_it.T.test_it"]


def test_a_case_that_only_has_a_new_position_was_not_removed(prove):
    cases = (
        "import pytest\n@pytest.mark.parametrize('it', [\n    [1],\n    [2],\n], ids=str)\ndef test_it(it):\n    pass\n"
    )
    proof = prove(f"{FIX}; sed -i 's/\\[1]/[7]/' test_cases.py", "pytest -q", {"test_cases.py": cases})
    assert (proof["level"], proof["removed"]) == ("proved", [])


def test_moved_tests_are_neither_broken_nor_removed(prove):
    files = {"test_other.py": f"{TESTS}def test_net():\n    assert 0\n"}
    proof = prove(f"{FIX}; git mv test_other.py test_moved.py", "pytest -q", files)
    assert (proof["level"], proof["already_failing"]) == ("proved", ["test_moved.py::test_net"])


def test_without_namespaces_each_changed_folder_must_be_loaded_from_the_copy(world, prove, no_namespaces):
    world.write({"../where": str(world.work / "lib")})
    loads_original = f"import sys\nsys.path.append(open('{world.root}/where').read())\nimport core\n"
    files = {"lib/core.py": "X = 1\n", "test_core.py": f"{loads_original}def test_x():\n    assert core.X == 1\n"}
    proof = prove(f"{FIX}; echo 'X = 22' > lib/core.py", "pytest -q", files)
    assert (proof["level"], proof["unknown"]) == ("passes", ["test_core.py::test_x"])


def test_a_changed_submodule_cannot_be_taken_out(world, prove):
    world.sh("git init -q lib; git -C lib commit -q --allow-empty -m One")
    proof = prove(f"{FIX}; git -C lib commit -q --allow-empty -m Two")
    assert proof["level"] == "passes" and "submodule lib" in proof["reason"]


def test_the_copy_has_the_line_endings_of_a_checkout(prove):
    files = {".gitattributes": "*.csv text eol=crlf\n", "a.csv": "1\r\n"}
    proof = prove(r"printf '2\r\n' >> a.csv", files=files, check=r"grep -q $'\r' a.csv && sh -n a.csv")
    assert proof["level"] == "passes" and "also passes" in proof["reason"]
