"""Decides from the log whether the library may accept DONE.

The graph does not need this, because it runs the check itself after the last change.
"""

from eca.core.branch import Branch
from eca.core.records import Check, Evidence
from eca.core.text import one_line
from eca.memory.checks import SHOWS_FAILURES, hides_failure, is_check, may_change, runs_tests


def why_not_done(branch: Branch) -> str | None:
    """Return the reason why the work is not done, or None if it is.

    The work is done if a check has run since the last change, and both the latest test run and the latest other check
    since then passed.
    """
    passed: set[bool] = set()  # holds True once a test run has passed, and False once another check has
    for each in branch.latest(Evidence):
        named = f"`{one_line(each.command, 60)}` ({each.ref})" if each.command else each.ref
        if not isinstance(each, Check) and (each.changes or may_change(each.command)):
            return (
                None if passed else f"No check has passed since the last change, {named}. Run one, or state a reason."
            )
        if (isinstance(each, Check) or is_check(each.command)) and runs_tests(each.command) not in passed:
            if each.exit_code or SHOWS_FAILURES.search(each.text):
                return f"The check {named} failed. Make it pass, or state a reason."
            if each.exit_code is None:
                return f"The check {named} has no exit code on record. Record it with `exit_code`."
            if hides_failure(each.command):
                return f"The check {named} exits with 0 even if it fails. Run it by itself, or state a reason."
            passed.add(runs_tests(each.command))
    return None if passed else "No passing check is on record. Run one, or state a reason."
