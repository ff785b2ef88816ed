"""The tools that a harness offers."""

from eca.core.errors import UsageError, suggest
from eca.core.harness import Harness
from eca.tools import commands, control, files, search, todos  # noqa: F401 - importing a family registers it
from eca.tools.registry import TOOLS, Tool


def offered(harness: Harness) -> dict[str, Tool]:
    for name in harness.tools.offered:
        if name not in TOOLS:
            raise UsageError(f"The harness `{harness.id}` offers `{name}`, which is no tool.{suggest(name, TOOLS)}")
    return {name: TOOLS[name] for name in harness.tools.offered}
