import ast
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from eca.core.lazy_imports import PACKAGES


def lazy_files():
    root = Path(find_spec("langsmith").origin).parent
    for file in root.rglob("__init__.py"):
        if PACKAGES.fullmatch(".".join(file.parent.relative_to(root.parent).parts)):
            yield file


def python(script):
    start = "import sys; from eca.core.lazy_imports import load_types_on_demand; load_types_on_demand(); "
    return subprocess.run([sys.executable, "-c", start + script], capture_output=True, text=True)


def test_the_packages_do_nothing_but_pass_on_names():
    statements = [each for file in lazy_files() for each in ast.parse(file.read_bytes()).body]
    others = {ast.unparse(each)[:7] for each in statements if not isinstance(each, ast.ImportFrom)}
    assert len(statements) > 100 and not others


def test_a_run_loads_few_of_the_types():
    done = python("import eca.engine.driver; print(sum('.types.' in name for name in sys.modules))")
    assert int(done.stdout) < 20


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("from langsmith.types import Rule, Run; print(Rule.__name__, Run.__name__)", "Rule Run"),
        ("import langsmith.types as t; print(t.rule.Rule.__name__)", "Rule"),
        ("from langsmith.types import *; print(Dataset.__name__)", "Dataset"),
        ("import langsmith.types as t; print(hasattr(t, 'Nothing'), 'Rule' in vars(t))", "False True"),
    ],
)
def test_every_way_to_reach_a_name_works(script, printed):
    assert python(script).stdout.strip() == printed
