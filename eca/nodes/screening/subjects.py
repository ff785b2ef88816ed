"""Describes a call in the terms that Claude Code's rules use."""

import os
from pathlib import Path

from eca.core.records import Call
from eca.permissions.calls import paths_in
from eca.permissions.tool_rules import Subject
from eca.tools.context import ToolContext
from eca.tools.proposals import Command, Fetch
from eca.tools.registry import Effect, RemoteTool, Tool


def subject_of(call: Call, tool: Tool, context: ToolContext) -> Subject:
    workspace, values = context.workspace, tool.decoded(call.values)
    match tool(context, call.values) if tool.effect in (Effect.COMMAND, Effect.FETCH) else None:
        case Command(script=script):
            return Subject(call.name, workspace, script=script)
        case Fetch(host=host):
            return Subject(call.name, workspace, name=f"domain:{host}")
    written = [] if isinstance(tool, RemoteTool) else list(paths_in(values))
    paths = (each for path in written for each in (context.resolve(path), Path(os.path.normpath(workspace / path))))
    return Subject(call.name, workspace, paths=tuple(paths), name=str(values.get("agent") or values.get("name") or ""))
