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

from eca.config.documents import named, read_text
from eca.config.trust import SERVERS, Trust
from eca.core.errors import UsageError, problems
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
    def _has_one_way_in(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a `command` or a `url`")
        return self

    def in_workspace(self, workspace: Path) -> "Server":
        """This server with `${workspaceFolder}` filled in. A fork has its project's servers, in another folder."""
        server = Server(**_each_text(self.model_dump(), lambda text: text.replace(_WORKSPACE, str(workspace))))
        server.cwd = str(workspace / os.path.expanduser(server.cwd))  # noqa: PTH111 - keeps an unknown ~name
        return server


@dataclass
class Servers:
    by_name: dict[str, Server] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def find_servers(home: Home, project: Path) -> Servers:
    """The project's servers, then the user's. A server that is wrongly described costs only itself.

    The user's do not start in the workspace, where `python -m notes` or `npx notes` would run the project's file.
    """
    found = Servers()
    for folder in (project, home.path) if Trust(home, project).covers(SERVERS) else (home.path,):
        if path := named(folder, SERVERS):
            try:
                for name, described in _read(path).items():
                    _add(found, name, described, path, _WORKSPACE if folder == project else str(home.servers))
            except UsageError as error:
                found.problems.append(str(error))
    if any(server.cwd == str(home.servers) for server in found.by_name.values()):
        with suppress(OSError):  # the server then fails to start, and that is reported
            home.servers.mkdir(mode=0o700, exist_ok=True)
    return found


def _read(path: Path) -> dict[str, Any]:
    try:
        top = _lowered(json.loads(read_text(path).strip() or '{"mcpServers": {}}'))
    except json.JSONDecodeError as error:
        raise UsageError(f"{path} is not valid JSON: {error}. JSON takes no comments and no last comma.") from None
    servers = top.get("mcpservers", top.get("servers")) if isinstance(top, dict) else None
    if not isinstance(servers, dict):
        raise UsageError(f'{path} must hold {{"mcpServers": {{"NAME": {{"command": "..."}}}}}}.')
    return servers


def _add(found: Servers, name: str, described: Any, path: Path, usual_cwd: str) -> None:
    try:
        server = Server.model_validate(_each_text(_lowered(described), lambda text: _VARIABLE.sub(_variable, text)))
    except ValidationError as error:
        found.problems.append(f"Correct the server {name} in {path}: {problems(error)}")
    except KeyError as variable:
        found.problems.append(f"The server {name} in {path} needs the variable {variable.args[0]}. Set it.")
    else:
        server.cwd = server.cwd or usual_cwd
        if not server.disabled:
            found.by_name.setdefault(name, server)


def _lowered(value: Any) -> Any:
    return {key.lower(): inner for key, inner in value.items()} if isinstance(value, dict) else value


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value with every string in it changed."""
    if isinstance(value, dict):
        return {key: _each_text(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [_each_text(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _variable(use: re.Match[str]) -> str:
    return os.environ[use[1]] if use[2] is None else os.environ.get(use[1]) or use[2]
