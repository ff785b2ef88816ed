"""Keeps the connections to MCP servers open from one task to the next, and restarts a server that has died."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pydantic import JsonValue

from eca.config.servers import Server
from eca.core.errors import how_to_install
from eca.core.records import ToolOffer
from eca.tools.mcp.errors import NoAnswer, Unreachable
from eca.tools.mcp.results import ToolResult
from eca.tools.mcp.schemas import safe_name

if TYPE_CHECKING:
    from eca.tools.mcp.connection import Connection
    from eca.tools.registry import Tool

_MAX_DESCRIPTION_CHARS = 2000


class ServerListing(NamedTuple):
    offers: list[ToolOffer]
    left_out: list[str]  # each names a tool that cannot be offered, and says why
    instructions: str


class Pool:
    def __init__(self, host_tools: Sequence["Tool"] = ()) -> None:
        """Create a pool with no connections.

        `host_tools` are the tools of the program that calls eca. They are treated like a server's tools, because they
        may do anything and may be missing when the thread is resumed.
        """
        self._host_tools = {tool.name: tool for tool in host_tools}
        self._open: dict[str, tuple[tuple[Server, Path], Connection]] = {}

    def fresh(self) -> "Pool":
        """A pool with the same host tools and no connections, for a child thread."""
        return Pool(list(self._host_tools.values()))

    def host_offers(self) -> Iterator[ToolOffer]:
        """Describe the calling program's tools."""
        return (
            ToolOffer(server="", tool=name, read_only=not tool.approval_reason, **tool.schema)
            for name, tool in self._host_tools.items()
        )

    def call_host_tool(self, name: str, values: Mapping[str, JsonValue]) -> ToolResult:
        """Call one of the calling program's tools."""
        if not (tool := self._host_tools.get(name)):
            raise Unreachable("the program that provides it is not running this thread now")
        try:
            return ToolResult(str(tool.function(**tool.parse(values))), True, [])
        except (Exception, SystemExit) as error:
            return ToolResult(f"{type(error).__name__}: {error}", False, [])

    def listing(self, name: str, server: Server, folder: Path) -> ServerListing:
        """Describe a server's tools, connecting to the server if necessary."""
        connection = self._connection(name, server, folder)
        offers = [
            ToolOffer(
                name=safe_name(f"mcp__{name}__{tool}"),
                server=name,
                tool=tool,
                description=each.description[:_MAX_DESCRIPTION_CHARS],
                parameters=each.schema.parameters,
            )
            for tool, each in connection.tools.items()
        ]
        return ServerListing(offers, connection.left_out, connection.instructions)

    def call(
        self, offer: ToolOffer, server: Server, folder: Path, values: Mapping[str, JsonValue], seconds: float
    ) -> ToolResult:
        """Call a server's tool."""
        connection = self._connection(offer.server, server, folder)
        try:
            return connection.call(offer.tool, values, seconds)
        except (NoAnswer, KeyboardInterrupt):
            self._disconnect(offer.server)
            raise

    def close(self) -> None:
        for name in list(self._open):
            self._disconnect(name)

    def _connection(self, name: str, server: Server, folder: Path) -> "Connection":
        try:
            from eca.tools.mcp.connection import Connection
        except ImportError:
            raise Unreachable(f"the MCP library is missing. {how_to_install('mcp')}") from None
        if name in self._open and self._open[name][0] != (server, folder):
            self._disconnect(name)
        if name not in self._open:
            self._open[name] = (server, folder), Connection(server, folder)
        return self._open[name][1]

    def _disconnect(self, name: str) -> None:
        with suppress(Exception):  # closing the connection to a dead server raises
            self._open.pop(name)[1].close()
