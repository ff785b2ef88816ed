"""A connection to one MCP server, through the official SDK. The SDK is asynchronous, so it runs in its own thread."""

import logging
import os
import re
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client import MCPMessage, SendNext
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from eca.config.providers import without_credentials
from eca.config.servers import Server
from eca.core.text import one_line
from eca.tools.mcp.errors import NoAnswer, Unreachable
from eca.tools.mcp.results import ToolResult, read_result
from eca.tools.mcp.schemas import AdaptedSchema, UnusableSchema, adapt_schema

_START_SECONDS = 30
_MAX_TOOLS = 500
_ORIGINAL = "eca/original"  # the key in a result's `_meta` that holds the result as the server sent it
# Without these, a server cannot reach the network from behind a proxy, and `npx` or `uvx` cannot even fetch it.
_NETWORK_VARIABLES = {
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_USE_ENV_PROXY"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT"),
    *("NODE_EXTRA_CA_CERTS", "NODE_USE_SYSTEM_CA", "DENO_CERT", "UV_NATIVE_TLS"),
}

# Keep the SDK's tracebacks, which include text from servers, off the terminal.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class ServerTool(NamedTuple):
    description: str
    schema: AdaptedSchema


class Connection:
    def __init__(self, server: Server, workspace: Path) -> None:
        self._server = server.in_workspace(workspace)
        self.tools: dict[str, ServerTool] = {}
        self.left_out: list[str] = []  # each names a tool that cannot be offered, and says why
        try:
            self._start("auto")
        except Unreachable as error:
            if not _may_be_caused_by_discovery(error.__cause__):
                raise
            # Some older servers exit on `server/discover`. The SDK's own fallback would need the same connection.
            self._start("legacy")
        self.instructions = (self._client.instructions or "").strip()

    def call(self, tool: str, values: Mapping[str, Any], seconds: float) -> ToolResult:
        arguments = self.tools[tool].schema.for_server(values) if tool in self.tools else dict(values)
        try:
            result = self._portal.call(self._client.call_tool, tool, arguments, seconds)
        except MCPError as error:
            if error.code in (types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT):
                raise NoAnswer(self._describe_error(error)) from error
            return ToolResult(error.message, False, [])
        except Exception as error:
            raise NoAnswer(self._describe_error(error)) from error
        return read_result(_original(result))

    def close(self) -> None:
        self._stack.close()

    def _start(self, mode: str) -> None:
        """Connect with one of the SDK's ways to agree on a protocol version, and list the tools."""
        self._stack = ExitStack()
        self._stderr = self._stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        try:
            self._portal = self._stack.enter_context(start_blocking_portal())
            self._client = self._stack.enter_context(self._portal.wrap_async_context_manager(self._connected(mode)))
            self._portal.call(self._list_tools)
        except BaseException as error:
            reason = self._describe_error(error)
            with suppress(BaseException):
                self._stack.__exit__(type(error), error, None)  # passing the error cancels the running tasks
            if isinstance(error, Exception):
                raise Unreachable(reason) from error
            raise

    @asynccontextmanager
    async def _connected(self, mode: str) -> AsyncIterator[Client]:
        server = self._server
        async with AsyncExitStack() as stack:
            if server.command:
                env = _environment(server)
                launch = StdioServerParameters(command=server.command, args=server.args, env=env, cwd=server.cwd)
                transport: Any = stdio_client(launch, self._stderr)
            elif server.type.lower() == "sse":
                transport = sse_client(server.url, server.headers)
            else:
                http = httpx2.AsyncClient(headers=server.headers, timeout=httpx2.Timeout(_START_SECONDS, read=None))
                transport = streamable_http_client(server.url, http_client=await stack.enter_async_context(http))
            client = Client(
                transport,
                mode=mode,
                read_timeout_seconds=_START_SECONDS,
                validate_tool_results=False,
                middleware=[_skip_validation],
            )
            yield await stack.enter_async_context(client)

    async def _list_tools(self) -> None:
        listed: dict[str, dict[str, Any]] = {}
        accepted: set[str] = set()
        cursor = None
        for _ in range(_MAX_TOOLS):
            page = await self._client.list_tools(cursor=cursor)
            listed |= {each["name"]: each for each in _named_tools(_original(page))}
            accepted |= {each.name for each in page.tools}
            if not (cursor := page.next_cursor) or len(listed) > _MAX_TOOLS:
                break
        for name, tool in list(listed.items())[:_MAX_TOOLS]:
            try:
                if name not in accepted:
                    raise UnusableSchema("its schema has an invalid `x-mcp-header`")
                self.tools[name] = ServerTool(str(tool.get("description") or ""), adapt_schema(tool.get("inputSchema")))
            except UnusableSchema as error:
                self.left_out.append(f"{one_line(name)} ({error})")
        if len(listed) > _MAX_TOOLS:
            self.left_out.append(
                f"{one_line(list(listed)[_MAX_TOOLS])} and all after it (eca reads {_MAX_TOOLS} tools)"
            )

    def _describe_error(self, error: BaseException) -> str:
        cause = _first_error(error)
        self._stderr.seek(0)
        last = self._stderr.read().strip().rpartition("\n")[2]
        reason = (str(cause) or type(cause).__name__) + (f" (it last printed: {last})" if last else "")
        if url := self._server.url:
            reason = reason.replace(url, without_credentials(url))
        return one_line(re.sub(r"://[^/\s]*@", "://", reason), 400).rstrip(".")  # a proxy's URL may hold a password


def _environment(server: Server) -> dict[str, str]:
    """The variables for a server's process. The SDK adds only a few harmless ones, and so not the model's key."""
    inherited = _NETWORK_VARIABLES - set(map(str.upper, server.env))
    return {name: value for name, value in os.environ.items() if name.upper() in inherited} | server.env


def _may_be_caused_by_discovery(error: BaseException | None) -> bool:
    """False for a program that cannot be run, and for a timeout, which a second start would only double."""
    cause = _first_error(error)
    return not (isinstance(cause, OSError) or (isinstance(cause, MCPError) and cause.code == types.REQUEST_TIMEOUT))


def _first_error(error: BaseException | None) -> BaseException | None:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


async def _skip_validation(message: MCPMessage[Any], call_next: SendNext) -> dict[str, Any]:
    """Give the SDK a minimal valid result, with the server's own result in its `_meta`.

    The SDK would refuse a whole list of tools over one bad schema, and a whole result over one bad block.
    """
    result = await call_next(message)
    if message.method == "tools/list":
        tools = [{"name": each["name"], "inputSchema": _header_schema(each)} for each in _named_tools(result)]
        return result | {"tools": tools, "_meta": {_ORIGINAL: result}}
    if message.method == "tools/call" and result.get("resultType", "complete") == "complete":
        return {"resultType": "complete", "content": [], "_meta": {_ORIGINAL: result}}
    return result


def _original(result: types.Result) -> dict[str, Any]:
    return dict((result.meta or {})[_ORIGINAL])


def _named_tools(page: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [each for each in page.get("tools") or () if isinstance(each, dict) and isinstance(each.get("name"), str)]


def _header_schema(tool: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a tool's schema from which the SDK learns which arguments to send as HTTP headers too."""
    match tool:
        case {"inputSchema": {"properties": dict(found)}}:
            return {
                "type": "object",
                "properties": {key: each for key, each in found.items() if isinstance(each, dict)},
            }
    return {"type": "object"}
