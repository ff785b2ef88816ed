"""The limits on a command that the user wrote, and that therefore needs no approval."""

import os
from pathlib import Path

from eca.config.options import ThreadOptions
from eca.config.privacy import Privacy
from eca.permissions.shell import ShellContext, judge
from eca.permissions.shell.invocations import real_path, trace
from eca.permissions.shell.syntax import TooComplex
from eca.permissions.tool_rules import Subject, read_by


def why_refused(script: str, folder: Path, options: ThreadOptions) -> str:
    """A sentence on the deny rule or the guard that refuses the script, or "" if none does."""
    context = ShellContext(folder, is_private=lambda path: False)
    judgement = judge(script, context, allow=(), deny=options.deny, guard=options.guard, is_allowed=lambda call: True)
    rule = Subject("bash", folder, script).restricted_by(options.tool_rules.deny)
    return judgement.forbidden or (rule and f"The deny rule `{rule}` refuses `{script}`.")


def why_not_unasked(script: str, folder: Path, options: ThreadOptions) -> str:
    """Likewise for a script that runs with nobody to ask, and whose output goes to the model."""
    if refusal := why_refused(script, folder, options):
        return refusal
    if rule := Subject("bash", folder, script).restricted_by(options.tool_rules.ask):
        return f"The rule `{rule}` says to ask before `{script}`. Run that yourself, or have the model run it."
    privacy = Privacy(folder)
    try:
        calls = trace(script, folder)[0]
    except TooComplex as limit:
        return f"A command in it {limit}, which is too much to check. Put that in a script."
    for path in filter(None, (real_path(call.folder, word) for call in calls for word in read_by(call))):
        if os.path.isfile(path) and (privacy.is_secret(path) or privacy.is_hidden(path)):  # noqa: PTH113
            return f"`{script}` would send the private file {path.name} to the model."
    return ""
