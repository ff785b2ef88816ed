"""Works out a call's permission, and enforces the limits that even an approval cannot lift."""

import json
import re
from collections.abc import Callable
from dataclasses import replace

from eca.core.records import Call
from eca.core.state import Mode, Ruling, State
from eca.nodes.context import RunContext
from eca.nodes.effects.fetching import stored_page
from eca.nodes.screening.claims import new_commands
from eca.nodes.screening.subjects import subject_of
from eca.permissions.calls import Permission, Permissions, paths_in
from eca.permissions.tool_rules import Subject
from eca.tools.context import ToolError
from eca.tools.proposals import Command, Delegation, Fetch
from eca.tools.registry import Effect, Tool
from eca.workspace.copies.paths import with_path_replaced


def admit(call: Call, state: State, run: RunContext) -> Permission:
    """Return the permission of a call that reads, edits, runs something or names a check.

    Raises `ToolError` if the call is not allowed, with or without approval.
    """
    call = call.model_copy(
        update={"arguments": json.dumps(run.tool(call.name).decoded(call.values), ensure_ascii=False)}
    )
    try:
        permission = run.recorded_permission() if run.recorded_permission else _permission(call, state, run)
    except OSError as error:
        raise ToolError(f"Not run: a path in it cannot be examined ({error.strerror}). Try another.") from None
    if permission.forbidden:
        raise ToolError(run.harness.note("forbidden", reason=permission.forbidden))
    if not permission.reads_only and (old := _former_workspace_named(call, state, run)):
        raise ToolError("Not run. " + run.harness.note("moved", old=old, new=run.workspace))
    if not permission.reads_only and (agent := run.toolbox.agent) and agent.read_only:
        raise ToolError(f"{run.harness.note('refused_by_agent', name=agent.name)} {permission.reason}".strip())
    mode = run.options.mode
    may_change = mode is Mode.CODE or (mode is Mode.PLAN and state.task.phase is not None)
    if not (permission.reads_only or may_change):
        raise ToolError(f"{run.harness.note(f'refused_in_{mode}')} {permission.reason}".strip())
    return permission


def ruling_to_run(tool: Tool) -> Ruling:
    return Ruling.DELEGATE if tool.effect is Effect.DELEGATE else Ruling.RUN


def _permission(call: Call, state: State, run: RunContext) -> Permission:
    permission = _permission_by_rules(call, state, run)
    if state.task.objected and not (permission.reads_only or permission.needs_approval):
        reason = f"You rejected an earlier call of the same reply. {permission.reason}".strip()
        return replace(permission, needs_approval=True, reason=reason, rules=[])
    return permission


def _permission_by_rules(call: Call, state: State, run: RunContext) -> Permission:
    """A child's copy lacks the ignored folders and git's settings, so its call must also be allowed in the original."""
    own = _permission_in(run.permissions(state), call, run.with_own_paths, state, run)
    if not (copy := run.copy):
        return own

    def with_original_paths(text: str) -> str:
        return with_path_replaced(text, copy.root, copy.original)

    context = replace(run.tool_context(state), workspace=copy.original_workspace, to_own_path=lambda path: path)
    permissions = Permissions(context, run.options, run.store.home.path)
    as_original = call.model_copy(update={"arguments": with_original_paths(call.arguments)})
    return Permission.for_all([own, _permission_in(permissions, as_original, with_original_paths, state, run)])


def _permission_in(
    permissions: Permissions, call: Call, with_paths: Callable[[str], str], state: State, run: RunContext
) -> Permission:
    agent, workspace = run.toolbox.agent, permissions.context.workspace
    if state.task.claim:
        scripts = [with_paths(each) for each in new_commands(state, run).values()]
        return Permission.for_all(
            [
                permissions.restricted(permissions.for_command(each), Subject("bash", workspace, each), agent)
                for each in scripts
            ]
        )
    permission = _unrestricted(permissions, call, with_paths, state, run)
    if not (agent or permissions.tool_rules.deny or permissions.tool_rules.ask):
        return permission
    return permissions.restricted(permission, subject_of(call, run.tool(call.name), permissions.context), agent)


def _unrestricted(
    permissions: Permissions, call: Call, with_paths: Callable[[str], str], state: State, run: RunContext
) -> Permission:
    tool = run.tool(call.name)
    if tool.effect is Effect.FETCH:
        page = tool(run.tool_context(state), call.values)
        assert isinstance(page, Fetch)
        return Permission(reads_only=True) if stored_page(page, run) else permissions.for_fetch(page.host)
    if tool.effect is Effect.COMMAND:
        command = tool(run.tool_context(state), call.values)
        assert isinstance(command, Command)
        return permissions.for_command(with_paths(command.script))
    if tool.effect is Effect.DELEGATE:
        if run.options.role and not run.thread.is_stage:
            raise ToolError("A subagent cannot delegate. Do the work yourself.")
        wanted = tool(run.tool_context(state), call.values)
        assert isinstance(wanted, Delegation)
        return Permission(reads_only=not wanted.write)  # the child needs permission for each of its own calls
    tool.parse(call.values)
    if tool.approval_reason:
        return permissions.for_tool(tool)
    return permissions.for_files(call, writes=tool.effect is Effect.EDIT)


def _former_workspace_named(call: Call, state: State, run: RunContext) -> str | None:
    """Return the former workspace of the thread that the call names, if it names one.

    A fork's history is full of paths into its parent's folder, and writing to one would damage the parent's files.
    """
    if not state.former_workspaces:
        return None
    values = call.values
    targets = " ".join(
        [
            *paths_in(values),
            *(str(values.get(name)) for name in ("command", "code", "command_to_verify", "tests_command")),
        ]
    )

    def pattern_for(folder: str) -> re.Pattern[str]:
        return re.compile(rf"{re.escape(folder)}(?![\w.-])")

    targets = pattern_for(run.options.workspace).sub("", targets)
    return next((folder for folder in state.former_workspaces if pattern_for(folder).search(targets)), None)
