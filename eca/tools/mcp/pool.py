"""The servers that are connected. They stay so from one task to the next, and one that dies is started again."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import JsonValue

from eca.config.servers import Server
from eca.core.errors import how_to_install
from eca.core.files import digest
from eca.core.records import ToolOffer
from eca.tools.mcp.errors import NoAnswer, Unreachable

if TYPE_CHECKING:
    from eca.tools.mcp.connection import Connection
    from eca.tools.registry import Tool

_DESCRIPTION_CHARS = 2000


class Pool:
    def __init__(self, own: Sequence["Tool"] = ()) -> None:
        """`own` are tools of the calling program. Like a server's, they may do anything and may be gone next time."""
        self._own = {tool.name: tool for tool in own}
        self._open: dict[str, tuple[tuple[Server, Path], Connection]] = {}

    def own_offers(self) -> Iterator[ToolOffer]:
        return (
            ToolOffer(server="", tool=name, read_only=not tool.asks, **tool.schema) for name, tool in self._own.items()
        )

    def call_own(self, name: str, values: Mapping[str, JsonValue]) -> tuple[str, bool]:
        if not (tool := self._own.get(name)):
            raise Unreachable("the program that has it is not the one that runs the thread now")
        try:
            return str(tool.function(**tool.parse(values))), True
        except (Exception, SystemExit) as error:
            return f"{type(error).__name__}: {error}", False

    def offers(self, name: str, server: Server, folder: Path) -> Iterator[ToolOffer]:
        for each in self._connection(name, server, folder).tools:
            yield ToolOffer(
                name=_callable_name(name, each.name),
                server=name,
                tool=each.name,
                description=(each.description or "")[:_DESCRIPTION_CHARS],
                parameters={"type": "object", "properties": {}, **each.input_schema},
            )

    def call(
        self, offer: ToolOffer, server: Server, folder: Path, values: Mapping[str, JsonValue], seconds: float
    ) -> tuple[str, bool]:
        """The result's text, and whether the tool succeeded."""
        connection = self._connection(offer.server, server, folder)
        try:
            return connection.call(offer.tool, dict(values), seconds)
        except (NoAnswer, KeyboardInterrupt):
            self._drop(offer.server)
            raise

    def close(self) -> None:
        for name in list(self._open):
            self._drop(name)

    def _connection(self, name: str, server: Server, folder: Path) -> "Connection":
        try:
            from eca.tools.mcp.connection import Connection
        except ImportError:
            raise Unreachable(f"the MCP library is missing. {how_to_install('mcp')}") from None
        if name in self._open and self._open[name][0] != (server, folder):
            self._drop(name)
        if name not in self._open:
            self._open[name] = (server, folder), Connection(server, folder)
        return self._open[name][1]

    def _drop(self, name: str) -> None:
        with suppress(Exception):  # a server that is already dead complains as it is closed
            self._open.pop(name)[1].close()


def _callable_name(server: str, tool: str) -> str:
    """Providers take up to 64 letters, digits, dashes and underscores."""
    name = f"mcp__{server}__{tool}"
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return name if name == plain and len(name) <= 64 else f"{plain[:57]}_{digest(name.encode())[:6]}"
