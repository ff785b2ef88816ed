"""Deciding whether a tool call may run, needs approval, or is refused.

The decision is based on real paths and parsed commands, never on what the model says about the call.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from pydantic import JsonValue

from eca.config.agent import Agent
from eca.config.guarded import GUARDED_NAMES, GuardedFiles
from eca.config.options import ThreadOptions
from eca.config.privacy import Privacy, files_with_the_key
from eca.config.tool_rules import ToolRules, rules_for
from eca.config.trust import Trust
from eca.core.git import repository_root
from eca.core.records import Call
from eca.permissions.shell import ShellContext, judge
from eca.permissions.tool_rules import Subject, allows_part
from eca.tools.context import ToolContext
from eca.tools.registry import Effect, Tool

_METADATA_HOST = re.compile(r"169\.254\.\d+\.\d+|fd00:ec2::254|metadata(\.google\.internal)?|100\.100\.100\.200")


@dataclass(frozen=True)
class Permission:
    reads_only: bool
    forbidden: str = ""  # why the call is refused even with approval; empty if it is not
    needs_approval: bool = False
    reason: str = ""  # why the call is more than a read inside the workspace
    rules: list[str] = field(default_factory=list)  # the allow rules that would let the call run
    always_asks: bool = False  # neither --yes nor a hook can approve it

    @classmethod
    def for_all(cls, parts: Sequence["Permission"]) -> "Permission":
        """The permission for a call that runs several commands."""
        asking = [each for each in parts if each.needs_approval]
        rules = [rule for each in asking for rule in each.rules] if all(each.rules for each in asking) else []
        return cls(
            reads_only=all(each.reads_only for each in parts),
            forbidden=next((each.forbidden for each in parts if each.forbidden), ""),
            needs_approval=bool(asking),
            reason=next((each.reason for each in asking or parts if each.reason), ""),
            rules=list(dict.fromkeys(rules)),
            always_asks=any(each.always_asks for each in parts),
        )


class Permissions:
    def __init__(self, context: ToolContext, options: ThreadOptions, home: Path) -> None:
        self.context = context
        self._options = options
        self._home = home
        self._privacy = Privacy(context.workspace)
        self._guarded: dict[Path | None, GuardedFiles] = {}

    @cached_property
    def tool_rules(self) -> ToolRules:
        """The run's rules, and any restriction that has been added since it began."""
        return self._options.tool_rules.with_restrictions_of(*{self.context.project, self.context.workspace})

    def for_files(self, call: Call, *, writes: bool) -> Permission:
        paths = [each for path in paths_in(call.values) for each in self._real_and_literal(path)]
        if hidden := next(filter(self._privacy.is_hidden, paths), None):
            return Permission(
                not writes, forbidden=f"{self.context.name(hidden)} is hidden by .ecaignore or a deny rule."
            )
        names = map(self.context.name, paths) if writes else ()
        if outside := next((name for name in names if not self._options.may_write(name)), None):
            allowed = ", ".join(self._options.writes or ()) or "none"
            return Permission(
                False, forbidden=f"{outside} is not among the paths that this stage may change: {allowed}."
            )
        reason = next(filter(None, (self._approval_reason(call.name, path, writes=writes) for path in paths)), "")
        return Permission(not writes, needs_approval=bool(reason) and not self._options.yes, reason=reason)

    def for_command(self, script: str) -> Permission:
        options, context = self._options, self.context
        folders = {context.project, context.workspace}
        programs = [program for folder in folders for program in Trust(context.home, folder).git_programs]
        shell_context = ShellContext(context.workspace, self._is_private, self._privacy.may_hold_private, programs)
        bash_rules = rules_for("bash", options.tool_rules.allow)
        judgement = judge(
            script,
            shell_context,
            allow=options.allow,
            deny=options.deny,
            guard=options.guard,
            is_allowed=lambda call: any(allows_part(rule, call) for rule in bash_rules),
        )
        # The sandbox hides private files, but cannot hide git's copies of them.
        forbidden = judgement.forbidden or (judgement.git_leak if options.sandbox else "")
        needs_approval = not (judgement.allowed or options.yes or options.sandbox)
        return Permission(judgement.reads_only, forbidden, needs_approval, judgement.reason, judgement.rules)

    def for_tool(self, tool: Tool) -> Permission:
        """The permission for a tool that always needs approval.

        A rule may name one tool of an MCP server, or the whole server, as in `mcp__github`.
        """
        options, is_remote = self._options, tool.effect is Effect.REMOTE

        def is_named(rules: list[str]) -> bool:
            return is_remote and any(f"{tool.name}__".startswith(f"{rule.strip()}__") for rule in rules)

        allowed = is_named(options.allow) or (is_remote and bool(rules_for(tool.name, options.tool_rules.allow)))
        if is_named(options.deny) or (is_remote and options.guard == "allowlist" and not allowed):
            return Permission(False, forbidden=f"the user's rules do not allow `{tool.name}`.")
        rules = [tool.name] if is_remote else []
        return Permission(tool.effect is Effect.READ, "", not (allowed or options.yes), tool.approval_reason, rules)

    def for_fetch(self, host: str) -> Permission:
        """The sandbox promises no network, so with it even --yes does not approve a fetch."""
        options = self._options

        def is_named(rules: list[str]) -> bool:
            return any(
                rule == "fetch" or fnmatchcase(f"fetch:{host}", rule)
                for rule in map(str.lower, rules)
                if rule[:5] == "fetch"
            )

        subject = Subject("fetch", self.context.workspace, name=f"domain:{host}")
        allowed = is_named(options.allow) or subject.is_allowed_by(options.tool_rules.allow)
        if is_named(options.deny) or (options.guard == "allowlist" and not allowed):
            return Permission(True, forbidden=f"the user's rules do not allow fetching from {host}.")
        if options.guard != "off" and _METADATA_HOST.fullmatch(host):
            return Permission(True, forbidden=f"{host} is a cloud's metadata service, which holds credentials.")
        asks = not allowed and (options.sandbox or not options.yes)
        reason = f"It sends a request to {host}."
        return Permission(True, "", asks, reason, [f"fetch:{host}"], always_asks=asks and options.sandbox)

    def restricted(self, permission: Permission, subject: Subject, agent: Agent | None) -> Permission:
        """Apply the `deny` and `ask` rules of the `.claude` settings, and the agent's limits."""
        rules = self.tool_rules
        if rule := subject.restricted_by([*rules.deny, *(agent.deny if agent else ())]):
            return replace(permission, forbidden=f"the deny rule `{rule}` refuses this call.")
        limits = [each.text for each in rules_for(subject.tool, agent.only)] if agent else []
        if agent and limits and not subject.is_allowed_by(limits):
            return replace(permission, forbidden=f"the agent {agent.name} is limited to {', '.join(limits)}.")
        if rule := subject.restricted_by(rules.ask):
            reason = f"The rule `{rule}` says to ask."
            return replace(permission, needs_approval=True, always_asks=True, reason=reason, rules=[])
        return permission

    def _real_and_literal(self, path: str) -> Iterator[Path]:
        """A path with its links resolved, and also as written, since a link's name can mark its target as private."""
        yield (real := self.context.resolve(path))
        literal = Path(os.path.normpath(self.context.workspace / path))
        if literal != real and literal.is_relative_to(self.context.workspace):
            yield literal

    def _approval_reason(self, tool: str, path: Path, *, writes: bool) -> str:
        """Why access to this path needs approval, or "" if it does not."""
        name, workspace = self.context.name(path), self.context.workspace
        if path.is_relative_to(self._home):
            return f"{name} is in eca's own state folder."
        if not path.is_relative_to(workspace):
            rules = (each for each in rules_for(tool, self._options.tool_rules.allow) if each.pattern)
            is_allowed = not self._is_secret(str(path)) and any(each.matches_path(path, workspace) for each in rules)
            return "" if is_allowed else f"{name} is outside the workspace."
        if writes and (guarded := self._guarded_part(path)):
            return f"{name} changes {guarded}, which decides what runs and what is allowed."
        if self._is_secret(str(path)):
            return f"{name} may hold secrets."
        return ""

    def _guarded_part(self, path: Path) -> str:
        """A description of the guarded file or folder that contains this workspace path, or "" if there is none."""
        workspace = self.context.workspace
        if names := GUARDED_NAMES.intersection(part.lower() for part in path.relative_to(workspace).parts):
            return min(names)
        for root in dict.fromkeys((repository_root(workspace), repository_root(path.parent))):
            guarded = self._guarded.setdefault(root, GuardedFiles(workspace, self._home, root))
            for each, kind in guarded.paths.items():
                if f"{path}/".lower().startswith(f"{each}/".lower()):  # some file systems ignore case
                    return kind
        return ""

    def _is_private(self, path: Path) -> bool:
        name = str(path)
        is_state = f"{name}/".startswith(f"{self._home}/")
        return is_state or self._is_secret(name) or self._privacy.is_hidden(name)

    def _is_secret(self, path: str) -> bool:
        return self._privacy.is_secret(path) or path in self._files_with_the_key

    @cached_property
    def _files_with_the_key(self) -> set[str]:
        return files_with_the_key(self._home, self._options.flags.get("env_file"))


def paths_in(value: JsonValue) -> Iterator[str]:
    """Every argument named `path`, at any depth."""
    if isinstance(value, list):
        for item in value:
            yield from paths_in(item)
    elif isinstance(value, dict):
        for name, item in value.items():
            if name == "path" and item is not None:
                yield str(item)
            else:
                yield from paths_in(item)
