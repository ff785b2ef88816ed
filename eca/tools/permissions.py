"""Whether a call may run, must ask, or is refused. Decided from real paths and parsed commands, never from prose."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import JsonValue

from eca.core.options import Options
from eca.core.records import Call
from eca.tools.context import Context
from eca.tools.privacy import Privacy
from eca.tools.registry import Effect, Tool
from eca.tools.shell import Place, judge

# Writing to these changes what runs later, or what eca itself may do.
_GUARDED_NAMES = {".git", ".eca", ".ecaignore", ".mcp.json", ".agents"}


@dataclass(frozen=True)
class Permission:
    reads_only: bool
    forbidden: str = ""  # why nothing can allow it
    needs_approval: bool = False
    reason: str = ""  # why it is not simply a read inside the workspace
    rules: list[str] = field(default_factory=list)


class Permissions:
    def __init__(self, context: Context, options: Options, home: Path) -> None:
        self._context = context
        self._options = options
        self._home = home
        self._privacy = Privacy(context.workspace)

    def for_files(self, call: Call, *, writes: bool) -> Permission:
        paths = [self._context.resolve(path) for path in paths_in(call.values)]
        if hidden := next(filter(self._privacy.is_hidden, paths), None):
            return Permission(not writes, forbidden=f"{self._context.name(hidden)} is hidden by .ecaignore.")
        reason = next(filter(None, (self._concern(path, writes=writes) for path in paths)), "")
        return Permission(not writes, needs_approval=bool(reason) and not self._options.yes, reason=reason)

    def for_command(self, script: str) -> Permission:
        options, place = self._options, Place(self._context.workspace, self._is_private)
        found = judge(script, place, allow=options.allow, deny=options.deny, guard=options.guard)
        asks = not (found.allowed or options.yes or options.sandbox)
        return Permission(found.reads_only, found.forbidden, asks, found.reason, found.rules)

    def for_tool(self, tool: Tool) -> Permission:
        """For one that always asks. A rule may name a server's tool, or the whole server as in `mcp__github`."""
        options, is_remote = self._options, tool.effect is Effect.REMOTE

        def is_named(rules: list[str]) -> bool:
            return is_remote and any(f"{tool.name}__".startswith(f"{rule.strip()}__") for rule in rules)

        allowed = is_named(options.allow)
        if is_named(options.deny) or (is_remote and options.guard == "allowlist" and not allowed):
            return Permission(False, forbidden=f"the user's rules do not allow `{tool.name}`.")
        return Permission(
            tool.effect is Effect.READ, "", not (allowed or options.yes), tool.asks, [tool.name] * is_remote
        )

    def _concern(self, path: Path, *, writes: bool) -> str:
        name, workspace = self._context.name(path), self._context.workspace
        if self._is_state(path):
            return f"{name} is in eca's own state folder."
        if not path.is_relative_to(workspace):
            return f"{name} is outside the workspace."
        if writes and (guarded := _GUARDED_NAMES.intersection(part.lower() for part in Path(name).parts)):
            return f"{name} changes {min(guarded)}, which decides what runs and what is allowed."
        if self._privacy.is_secret(path):
            return f"{name} may hold secrets."
        return ""

    def _is_private(self, path: Path) -> bool:
        return self._is_state(path) or self._privacy.is_secret(path) or self._privacy.is_hidden(path)

    def _is_state(self, path: Path) -> bool:
        return path.is_relative_to(self._home)


def paths_in(value: JsonValue) -> Iterator[str]:
    """Every argument named `path`, at any depth."""
    if isinstance(value, list):
        for item in value:
            yield from paths_in(item)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from [str(item)] if name == "path" and item is not None else paths_in(item)
