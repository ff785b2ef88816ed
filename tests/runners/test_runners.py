"""`eca prove` with each real test runner. `set-up` installs them."""

import json
import os
import shutil
from pathlib import Path

import pytest

CACHE = Path(__file__).parents[2] / ".cache" / "runners"
pytestmark = pytest.mark.skipif(not (CACHE / "ready").exists() and not os.environ.get("CI"), reason="needs set-up")


def python(imports, header, indent, self):
    def test(name, condition):
        return f"{indent}def test_{name}({self}):\n{indent}    assert {condition}\n"

    return "calc.py", "def add(a, b): return a {} b\ndef one(): return {}\n", "test_calc.py", imports + header, test


def javascript(imports):
    source = "exports.add = (a, b) => a {} b;\nexports.one = () => {};\n"
    header = f"{imports}\nconst assert = require('assert');\nconst {{ add, one }} = require('./calc.cjs');\n"
    return (
        "calc.cjs",
        source,
        "calc.test.js",
        header,
        lambda name, it: f"test('{name}', () => {{\n  assert({it});\n}});\n",
    )


GO = (
    "calc.go",
    "package calc\nfunc add(a, b int) int {{ return a {} b }}\nfunc one() int {{ return {} }}\n",
    "calc_test.go",
    'package calc\nimport "testing"\n',
    lambda name, it: f"func Test_{name}(t *testing.T) {{\n\tif !({it}) {{ t.Fail() }}\n}}\n",
)
RUST = (
    "src/lib.rs",
    "pub fn add(a: i32, b: i32) -> i32 {{ a {} b }}\npub fn one() -> i32 {{ {} }}\n",
    "tests/calc.rs",
    "use calc::*;\n",
    lambda name, it: f"#[test]\nfn {name}() {{\n    assert!({it});\n}}\n",
)
PYTEST = python("from calc import add, one\n", "", "", "")
UNITTEST = python("import unittest\nfrom calc import add, one\n", "class T(unittest.TestCase):\n", "    ", "self")
NODE = javascript("const { test } = require('node:test');")
# Each with its language, the command behind `make test`, the check, and the name of a test.
RUNNERS = {
    "pytest": (PYTEST, "pytest -q", "pytest -q -k sums", "test_calc.py::test_{}"),
    "unittest": (UNITTEST, "python -m unittest", "python -m unittest -k sums", "test_calc.T.test_{}"),
    "jest": (javascript(""), "npm test", "npm test -- -t sums", "calc.test.js > {}"),
    "vitest": (javascript(""), "npm run vitest", "npm run vitest -- -t sums", "calc.test.js > {}"),
    "node": (NODE, "node --test", "node --test --test-name-pattern=sums", "{}"),
    "node with TAP": (NODE, "node --test --test-reporter=tap", "node --test --test-name-pattern=sums", "{}"),
    "go": (GO, "go test ./...", "go test -run sums", "calc.Test_{}"),
    "cargo": (RUST, "cargo test --offline", "cargo test --offline sums", "{}"),
}
PROJECT = {
    "package.json": '{"scripts": {"test": "jest", "vitest": "vitest run --globals"}}',
    "go.mod": "module calc\ngo 1.21\n",
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    ".gitignore": "target\nCargo.lock\nnode_modules\n",
}


@pytest.fixture
def prove(world):
    world.env |= {"PATH": f"{world.env['PATH'].replace(os.pathsep, f':{CACHE}/bin:', 1)}", "CGO_ENABLED": "0"}
    world.env |= {
        "GOCACHE": str(CACHE / "go-build"),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
    }
    (world.root / "user").mkdir()
    world.write(PROJECT)
    return lambda *flags: json.loads(world.eca("prove", "--json", *flags).out)


@pytest.mark.parametrize("runner", RUNNERS)
def test_each_test_is_named_as_fixed_broken_or_failing_before(world, prove, runner):
    (source, code, file, header, test), wider, check, name = RUNNERS[runner]
    if "jest" in runner or "vitest" in runner:
        shutil.copytree(CACHE / "js" / "node_modules", world.work / "node_modules", symlinks=True)
    tests = header + test("stays", "one() == 1") + test("old", "one() == 7")
    world.write({source: code.format("-", 1), file: tests, "Makefile": f"test:\n\t{wider}\n"})
    world.sh("git init -q; git add .; git commit -qm First")
    world.write({source: code.format("+", 2), file: tests + test("sums", "add(2, 3) == 5")})
    proof = prove("--verify", check, "--tests", "make test")
    found = [proof[key] for key in ("level", "fixed", "broken", "already_failing", "unknown")]
    assert found == ["none", [name.format("sums")], [name.format("stays")], [name.format("old")], []], proof


@pytest.mark.parametrize("runner", ["pytest", "unittest", "go", "cargo"])
def test_a_new_test_that_cannot_load_without_the_change_proves_it(world, prove, runner):
    (source, code, file, header, test), wider, _, name = RUNNERS[runner]
    without_add = "".join(line for line in code.format("+", 1).splitlines(True) if "add" not in line)
    world.write({source: without_add, file: header.replace("add, ", "") + test("stays", "one() == 1")})
    world.sh("git init -q; git add .; git commit -qm First")
    world.write(
        {source: code.format("+", 1), file: header + test("stays", "one() == 1") + test("sums", "add(2, 3) == 5")}
    )
    proof = prove("--verify", wider, "--tests", wider)
    assert (proof["level"], proof["fixed"]) == ("proved", [name.format("sums")]), proof


def test_a_rust_test_in_the_changed_file_proves_it(world, prove):
    source, code, _, _, test = RUST
    world.write({source: code.format("-", 1)})
    world.sh("git init -q; git add .; git commit -qm First")
    inline = "".join(f"    {line}" for line in ("use super::*;\n" + test("sums", "add(2, 3) == 5")).splitlines(True))
    world.write({source: f"{code.format('+', 1)}\n#[cfg(test)]\nmod tests {{\n{inline}}}\n"})
    assert prove("--verify", "cargo test --offline")["fixed"] == ["tests::sums"]


def test_cargo_stopping_at_an_old_failure_vouches_for_no_other_test(world, prove):
    source, code, file, header, test = RUST
    world.write({source: code.format("-", 1), "tests/a.rs": test("old", "false"), file: header})
    world.sh("git init -q; git add .; git commit -qm First")
    world.write({source: code.format("+", 1), file: header + test("sums", "add(2, 3) == 5")})
    assert prove("--verify", "cargo test --offline sums", "--tests", "cargo test --offline")["level"] == "passes"


def test_a_copy_leaves_no_build_in_a_shared_target_folder(world, prove, no_namespaces):
    source, code, file, header, test = RUST
    world.write({source: code.format("-", 1)})
    world.sh("git init -q; git add .; git commit -qm First")
    world.env["CARGO_TARGET_DIR"] = str(world.outside)
    world.write({source: code.format("+", 1), file: header + test("sums", "add(2, 3) == 5")})
    assert prove("--verify", "cargo test --offline")["level"] == "proved"
    assert "1 passed" in world.sh("cargo test --offline")
