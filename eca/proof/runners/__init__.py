"""Getting a result for each test without changing the user's command, even if that is `make test` or `npm test`.

pytest, unittest, jest and vitest are asked, through environment variables, to write reports. The results of
`node --test`, go and cargo are read from their output.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from eca.memory.checks import runs_tests
from eca.proof.results import TestResult
from eca.proof.runners import output, reports

_HOOKS = Path(__file__).with_name("hooks")
# pytest expands the variable, which the hook sets, so that each of a command's runs has its own report.
_PYTEST_REPORT = "pytest-$ECA_PYTHON_RUN.xml"
_RANK = {"skipped": 0, "passed": 1, "failed": 2, "unloadable": 3}
_PYTEST_FAILURES = re.compile(r"^=* ?(\d+) failed\b.* in [\d.]+s", re.MULTILINE)
_STOPS_EARLY = re.compile(r"!! .*stopping after \d+ failure|\s(--?failfast|--bail)\b|\bunittest\b.* -[a-z]?f\b")


def prepare(folder: Path, seen_as: Path, environment: Mapping[str, str], *, run_all: bool) -> dict[str, str]:
    """Make a folder for one run's reports, and return the variables to run with.

    The command sees the folder at `seen_as`. With `run_all`, no test is passed over because another file cannot be
    loaded or an earlier result was cached.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for hook in _HOOKS.glob("*.txt"):
        shutil.copyfile(hook, folder / hook.stem)
    added = {
        "PYTEST_ADDOPTS": f"--junitxml={shlex.quote(str(seen_as / _PYTEST_REPORT))} -o junit_family=xunit1",
        "NODE_OPTIONS": '--require="{}"'.format(re.sub(r'["\\]', r"\\\g<0>", str(seen_as / "reporters.cjs"))),
        "GOFLAGS": "-v -count=1" if run_all else "-v",
    }
    added["PYTEST_ADDOPTS"] += " --continue-on-collection-errors" if run_all else ""
    own = {"GOFLAGS": _stored_go_flags(environment), **environment}
    variables = {name: f"{value} {own.get(name, '')}".strip() for name, value in added.items()}
    return variables | {"PYTHONPATH": os.pathsep.join(filter(None, [str(seen_as), environment.get("PYTHONPATH")]))}


def collect(folder: Path, printed: str, root: Path) -> list[TestResult]:
    """The results of a run, from its reports and its output. `root` is the folder in which it started."""
    found = [*reports.read(folder, root), *output.read(printed.replace(f"{root}/", ""))]
    return list(by_name(found).values())


def by_name(results: Iterable[TestResult]) -> dict[str, TestResult]:
    """Tests that share a name count as one, which fails if any of them does."""
    merged: dict[str, TestResult] = {}
    for result in results:
        earlier = merged.get(result.name, result._replace(times_failed=0))
        times_failed = earlier.times_failed + (result.times_failed or result.is_failure)
        merged[result.name] = max(earlier, result, key=lambda each: _RANK[each.outcome])._replace(
            times_failed=times_failed
        )
    return merged


def is_partial(command: str, printed: str, results: Mapping[str, TestResult]) -> bool:
    """Whether a run stopped at a failure before its last test, or printed more failures than were reported."""
    failures = sum(each.times_failed for each in results.values())
    counted = sum(map(int, _PYTEST_FAILURES.findall(printed)))
    is_chain = any(map(runs_tests, command.split("&&")[:-1]))
    stops = is_chain or _STOPS_EARLY.search(f"{command}\n{printed}") or output.cargo_stopped_early(printed)
    return counted > failures > 0 or bool(failures and stops)


def _stored_go_flags(environment: Mapping[str, str]) -> str:
    """The flags from `go env -w`, which the variable would otherwise replace."""
    home = Path(environment.get("HOME", "/"))
    folders = (environment.get("XDG_CONFIG_HOME", home / ".config"), home / "Library" / "Application Support")
    files = [Path(environment["GOENV"])] if "GOENV" in environment else [Path(each, "go", "env") for each in folders]
    texts = (file.read_text(errors="replace") for file in files if file.is_file())
    return " ".join(flags for text in texts for flags in re.findall(r"(?m)^GOFLAGS=(.*)", text))
