"""MCP servers that the program in front of eca names, such as an editor. Their tools become that program's tools."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

from pydantic import JsonValue

from eca.config.servers import Server
from eca.core.home import Home
from eca.core.records import ToolOffer
from eca.core.text import join_names
from eca.tools.mcp.errors import Unreachable
from eca.tools.mcp.pool import Pool
from eca.tools.registry import Effect, RemoteTool, Tool

_CALL_SECONDS = 120
_APPROVAL_REASON = "A tool of an MCP server may do anything."


class ServerError(Exception):
    """The server has answered that the call failed."""


class _ServerTool(RemoteTool):
    """Passes the arguments as one mapping, since a server may give them any names."""

    def parse(self, values: Mapping[str, JsonValue]) -> dict[str, Any]:
        return {"values": values}


class HostServers:
    def __init__(self, servers: Mapping[str, Server], home: Home, workspace: Path) -> None:
        """As the user's own servers, these start outside the workspace, so that they run no file of the project."""
        self._servers = {name: each.model_copy(update={"cwd": str(home.servers)}) for name, each in servers.items()}
        self._home, self._workspace, self._pool = home, workspace, Pool()
        self._lock = Lock()  # child threads share these tools

    def connect(self, warn: Callable[[str], None]) -> list[Tool]:
        """Return the tools of every server that can be reached."""
        tools: list[Tool] = []
        for name, server in self._servers.items():
            self._home.servers.mkdir(mode=0o700, exist_ok=True)
            try:
                listing = self._pool.listing(name, server, self._workspace)
            except Unreachable as error:
                warn(f"Continuing without the MCP server {name}: {error}.")
                continue
            if listing.left_out:
                warn(f"Continuing without these tools of the MCP server {name}: {join_names(listing.left_out)}.")
            for offer in listing.offers:
                tools.append(_ServerTool(Effect.REMOTE, partial(self._call, offer), _APPROVAL_REASON, offer=offer))
        return tools

    def close(self) -> None:
        self._pool.close()

    def _call(self, offer: ToolOffer, values: Mapping[str, JsonValue]) -> str:
        with self._lock:
            result = self._pool.call(offer, self._servers[offer.server], self._workspace, values, _CALL_SECONDS)
        if not result.ok:
            raise ServerError(result.text)
        return result.text + ("\nThe result's images cannot be shown." if result.images else "")
