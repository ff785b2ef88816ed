"""The /workflow command."""

import re
import shlex
from operator import methodcaller

from eca.core.errors import UsageError
from eca.engine.args import RunArgs
from eca.frontends.terminal.interactive.conversation import Conversation

_WORD = r"""(?:"[^"]*"|'[^']*'|[^\s"'\\])+"""
_COMMAND = re.compile(rf"({_WORD})((?:\s+--input\s+{_WORD})*+)\s+(.+)", re.DOTALL)


def workflow(conversation: Conversation, text: str) -> None:
    """Run a task through a workflow or, with no arguments, list the workflows."""
    from eca.engine.admin.workflows import list_workflows
    from eca.frontends.terminal.workflows import listing

    if not text:
        conversation.dialogue.show(listing(list_workflows(conversation.engine.home, conversation.project)))
        return
    if not (given := _COMMAND.fullmatch(text)):
        raise UsageError("Give a workflow and a task, as in: /workflow fix-bug [--input NAME=VALUE] The total is wrong")
    name, *flags = shlex.split(given[1] + given[2])
    file = conversation.path(name)
    options = {"workflow": file if file.suffix and file.is_file() else name, "inputs": flags[1::2]}
    conversation.run(methodcaller("start", given[3]), once=RunArgs.of(options))
