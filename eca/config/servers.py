"""The MCP servers that `.mcp.json` files name."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError, model_validator

from eca.config.documents import find_entry, read_text
from eca.config.trust import SERVERS, Trust
from eca.core.errors import UsageError, describe_errors
from eca.core.files import expand_home
from eca.core.home import Home

_VARIABLE = re.compile(r"\$\{(?!workspaceFolder\})(?:env:)?(\w+)(?::-([^}]*))?\}")
_WORKSPACE = "${workspaceFolder}"


class Server(BaseModel, coerce_numbers_to_str=True):
    type: str = ""
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False

    @model_validator(mode="after")
    def _check_command_or_url(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a `command` or a `url`")
        return self

    def in_workspace(self, workspace: Path) -> "Server":
        """This server with `${workspaceFolder}` filled in. A fork uses its project's servers in its own folder."""
        server = Server(**_map_strings(self.model_dump(), lambda text: text.replace(_WORKSPACE, str(workspace))))
        server.cwd = str(workspace / expand_home(server.cwd))
        return server


@dataclass
class Servers:
    by_name: dict[str, Server] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def find_servers(home: Home, project: Path) -> Servers:
    """Read the project's servers, then the user's. An invalid entry is reported, and the other servers still load.

    The user's servers do not start in the workspace, where `python -m notes` or `npx notes` would run a file of the
    project.
    """
    found = Servers()
    for folder in (project, home.path) if Trust(home, project).covers(SERVERS) else (home.path,):
        if path := find_entry(folder, SERVERS):
            try:
                for name, entry in _read(path).items():
                    _add(found, name, entry, path, _WORKSPACE if folder == project else str(home.servers))
            except UsageError as error:
                found.problems.append(str(error))
    if any(server.cwd == str(home.servers) for server in found.by_name.values()):
        with suppress(OSError):  # the server then fails to start, and that is reported
            home.servers.mkdir(mode=0o700, exist_ok=True)
    return found


def _read(path: Path) -> dict[str, Any]:
    try:
        top = _lowercase_keys(json.loads(read_text(path).strip() or '{"mcpServers": {}}'))
    except json.JSONDecodeError as error:
        raise UsageError(f"{path} is not valid JSON: {error}. Remove any comments and trailing commas.") from None
    servers = top.get("mcpservers", top.get("servers")) if isinstance(top, dict) else None
    if not isinstance(servers, dict):
        raise UsageError(f'{path} must hold {{"mcpServers": {{"NAME": {{"command": "..."}}}}}}.')
    return servers


def _add(found: Servers, name: str, entry: Any, path: Path, default_cwd: str) -> None:
    try:
        server = Server.model_validate(
            _map_strings(_lowercase_keys(entry), lambda text: _VARIABLE.sub(_expand_variable, text))
        )
    except ValidationError as error:
        found.problems.append(f"Correct the server {name} in {path}: {describe_errors(error)}")
    except KeyError as variable:
        found.problems.append(f"The server {name} in {path} needs the variable {variable.args[0]}. Set it.")
    else:
        server.cwd = server.cwd or default_cwd
        if not server.disabled:
            found.by_name.setdefault(name, server)


def _lowercase_keys(value: Any) -> Any:
    return {key.lower(): inner for key, inner in value.items()} if isinstance(value, dict) else value


def _map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Apply `change` to every string in a JSON value."""
    if isinstance(value, dict):
        return {key: _map_strings(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [_map_strings(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _expand_variable(match: re.Match[str]) -> str:
    return os.environ[match[1]] if match[2] is None else os.environ.get(match[1]) or match[2]
