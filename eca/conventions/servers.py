"""The MCP servers that `.mcp.json` files name."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError, model_validator

from eca.conventions.documents import named, read_text
from eca.core.errors import UsageError, problems
from eca.core.home import Home

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


class Server(BaseModel, coerce_numbers_to_str=True):
    type: str = ""
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False

    @model_validator(mode="after")
    def _has_one_way_in(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a `command` or a `url`")
        return self


@dataclass
class Servers:
    by_name: dict[str, Server] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def find_servers(home: Home, project: Path) -> Servers:
    """The project's come before the user's. A server that is wrongly described costs only itself."""
    found = Servers()
    for folder in (project, home.path) if home.project(project).trusted else (home.path,):
        if path := named(folder, ".mcp.json"):
            try:
                for name, described in _read(path).items():
                    _add(found, name, described, path)
            except UsageError as error:
                found.problems.append(str(error))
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


def _add(found: Servers, name: str, described: Any, path: Path) -> None:
    try:
        server = Server.model_validate(_expanded(_lowered(described)))
    except ValidationError as error:
        found.problems.append(f"Correct the server {name} in {path}: {problems(error)}")
    except KeyError as variable:
        found.problems.append(f"The server {name} in {path} needs the variable {variable.args[0]}. Set it.")
    else:
        if not server.disabled:
            found.by_name.setdefault(name, server)


def _lowered(value: Any) -> Any:
    return {key.lower(): inner for key, inner in value.items()} if isinstance(value, dict) else value


def _expanded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _expanded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_expanded(each) for each in value]
    return _VARIABLE.sub(_variable, value) if isinstance(value, str) else value


def _variable(use: re.Match[str]) -> str:
    return os.environ[use[1]] if use[2] is None else os.environ.get(use[1]) or use[2]
