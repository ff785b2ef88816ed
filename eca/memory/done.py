"""The library's gate on DONE. The graph needs no such search of the past: it runs the check itself, last of all."""

from eca.core.branch import Branch
from eca.core.records import Check, Evidence
from eca.core.text import one_line
from eca.memory.checks import is_check, only_looks


def why_not_done(branch: Branch) -> str | None:
    """None if the last check passed, and nothing can have changed since."""
    for each in branch.latest(Evidence):
        named = f"`{one_line(each.command, 60)}` ({each.ref})" if each.command else each.ref
        if isinstance(each, Check) or is_check(each.command):
            if each.exit_code is None:
                return f"The last check, {named}, has no exit code on record. Record it with `exit_code`."
            return f"The last check, {named}, failed. Make it pass, or state a reason." if each.exit_code else None
        if each.changes or (each.command and not only_looks(each.command)):
            return f"No check has passed since the last change, {named}. Run one, or state a reason."
    return "No passing check is on record. Run one, or state a reason."
