"""The tools that a harness offers."""

import json
from string import Template
from typing import Any

from eca.core.errors import UsageError, suggest
from eca.core.harness import Harness
from eca.tools import commands, control, files, memory, search, todos  # noqa: F401 - importing a family registers it
from eca.tools.registry import TOOLS, Tool


def offered(harness: Harness) -> dict[str, Tool]:
    for name in harness.tools.offered:
        if name not in TOOLS:
            raise UsageError(f"The harness `{harness.id}` offers `{name}`, which is no tool.{suggest(name, TOOLS)}")
    return {name: TOOLS[name] for name in harness.tools.offered}


def schemas(harness: Harness) -> list[dict[str, Any]]:
    """A description may name one of the harness's limits, as in `$command_seconds`."""
    limits = {name: f"{value:g}" for name, value in harness.tools if isinstance(value, int | float)}
    text = json.dumps([tool.schema for tool in offered(harness).values()])
    return list(json.loads(Template(text).safe_substitute(limits)))
