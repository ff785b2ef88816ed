"""Warnings that a person should read before relying on a passing check.

The quality gate makes sure that there is evidence. It cannot make sure that the work is correct.
"""

import re
from collections.abc import Iterator, Sequence

from eca.core.branch import Branch
from eca.core.files import Change, file_names
from eca.core.records import Check, Evidence
from eca.core.state import Status, Task
from eca.core.text import join_names, uncoloured
from eca.memory.checks import SHOWS_FAILURES
from eca.nodes.context import RunContext
from eca.proof.changed_tests import changed_runner_files, weakened_tests

# How the common runners report that at least one test ran.
_NONZERO = r"[1-9]\d*"
_TESTS_RAN = re.compile(
    "|".join(
        [
            rf"\b{_NONZERO} (passed|passing|tests? passed)",
            rf"\b{_NONZERO} ((examples?|tests?), 0 failures|runs?, \d+ assertions)",
            # unittest, unless it skipped them all
            rf"\bRan (?P<ran>{_NONZERO}) tests?\b(?![\s\S]{{0,40}}OK \(skipped=(?P=ran)\))",
            r"^(\S+ )?[.sxX]*\.[.sxX]* +\[ *\d+%\]$",  # pytest -qq
            r"^ok\s+\S+\s+(\(cached\)|[\d.]+s)(?!.*no tests to run)|^--- PASS",  # go
            rf"^ok \d+|^(#|\u2139) pass {_NONZERO}",  # TAP, node
            rf"Tests run: {_NONZERO}|\b{_NONZERO} tests? completed|Passed: +{_NONZERO}|\bOK \({_NONZERO} tests?",
            rf"tests failed out of {_NONZERO}|\[  PASSED  \] {_NONZERO}|Executed {_NONZERO} tests?",
        ]
    ),
    re.MULTILINE,
)


def check_warnings(
    changes: Sequence[Change], passed: Check | None, task: Task, run: RunContext, *, is_proved: bool
) -> Iterator[str]:
    """Yield the warnings about a task's check. `passed` is the check that verified the task, if one did."""
    rules, blobs = run.harness.verification, run.store.blobs
    yield from weakened_tests(changes, rules, blobs)
    scripts = {word.removeprefix("./") for word in passed.command.split() if _is_script(word)} if passed else set()
    if settings := sorted({*changed_runner_files(changes, rules, blobs), *scripts.intersection(file_names(changes))}):
        yield f"Files that can configure the test run were changed: {join_names(settings)}"
    if passed is None:
        last = next((each for each in run.journal.latest(Check) if not each.void and each.ending != "stopped"), None)
        is_known = run.options.expects_failure or (
            task.ending and task.ending.status in (Status.FAILED, Status.VERIFIED)
        )
        if last and not last.ok and not is_known:
            yield f"The last check, `{last.command}`, failed ({last.ref}) and has not passed since."
        return
    if SHOWS_FAILURES.search(passed.text):
        yield f"`{passed.command}` exited with 0, but its output reports failures."
    elif not is_proved and not tests_ran(run.store.blobs.output(passed)):
        yield f"`{passed.command}` passed, but its output suggests that no test ran."
    failed = (each.command for each in run.journal.latest(Check, task.request) if not each.ok and each.is_valid)
    if other := next((command for command in failed if command != passed.command), None):
        yield f"The check was changed: `{other}` failed, and then `{passed.command}` was named instead."


def fixed_check_notes(passed: Check, branch: Branch) -> Iterator[str]:
    """Yield a note if the passing check's command failed earlier, which is the strongest evidence of a fix."""
    same = (each for each in branch.latest(Evidence) if each.command.strip() == passed.command.strip())
    if failure := next((each for each in same if each.exit_code), None):
        yield f"`{passed.command}` failed before ({failure.ref}) and passes now ({passed.ref})."


def tests_ran(output: str) -> bool:
    return bool(_TESTS_RAN.search(uncoloured(output)))


def _is_script(word: str) -> bool:
    return word.startswith("./") or word.endswith(".sh")
