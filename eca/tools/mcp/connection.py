"""A connection to one MCP server, through the official SDK. The SDK is asynchronous, so it runs in its own thread."""

import json
import logging
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from eca.config.servers import Server
from eca.config.settings import without_credentials
from eca.core.text import one_line
from eca.tools.mcp.errors import NoAnswer, Unreachable

_START_SECONDS = 30
_MAX_TOOLS = 500

# Keep the SDK's tracebacks, which include text from servers, off the terminal.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class Connection:
    def __init__(self, server: Server, workspace: Path) -> None:
        self._server = server.in_workspace(workspace)
        self._stack = ExitStack()
        self._stderr = self._stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        try:
            self._portal = self._stack.enter_context(start_blocking_portal())
            self._client = self._stack.enter_context(self._portal.wrap_async_context_manager(self._connected()))
            self.tools = self._portal.call(self._list_tools)
        except BaseException as error:
            reason = self._describe_error(error)
            with suppress(BaseException):
                self._stack.__exit__(type(error), error, None)  # passing the error cancels the running tasks
            if isinstance(error, Exception):
                raise Unreachable(reason) from error
            raise

    def call(self, tool: str, values: dict[str, Any], seconds: float) -> tuple[str, bool]:
        """Call a tool. Returns the result's text, and whether the tool succeeded."""
        try:
            result = self._portal.call(self._client.call_tool, tool, values, seconds)
        except MCPError as error:
            if error.code in (types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT):
                raise NoAnswer(self._describe_error(error)) from error
            return error.message, False
        except Exception as error:
            raise NoAnswer(self._describe_error(error)) from error
        text = "\n".join(map(_text, result.content))
        return text or json.dumps(result.structured_content or "(no content)"), not result.is_error

    def close(self) -> None:
        self._stack.close()

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Client]:
        server = self._server
        async with AsyncExitStack() as stack:
            if server.command:
                # The SDK passes on only a few harmless variables, so the model's key does not reach the server.
                launch = StdioServerParameters(command=server.command, args=server.args, env=server.env, cwd=server.cwd)
                transport: Any = stdio_client(launch, self._stderr)
            elif server.type.lower() == "sse":
                transport = sse_client(server.url, server.headers)
            else:
                http = httpx2.AsyncClient(headers=server.headers, timeout=httpx2.Timeout(_START_SECONDS, read=None))
                transport = streamable_http_client(server.url, http_client=await stack.enter_async_context(http))
            yield await stack.enter_async_context(Client(transport, read_timeout_seconds=_START_SECONDS))

    async def _list_tools(self) -> list[types.Tool]:
        tools: list[types.Tool] = []
        cursor = None
        for _ in range(_MAX_TOOLS):
            page = await self._client.list_tools(cursor=cursor)
            tools += page.tools
            if not (cursor := page.next_cursor):
                break
        return tools[:_MAX_TOOLS]

    def _describe_error(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        self._stderr.seek(0)
        last = self._stderr.read().strip().rpartition("\n")[2]
        reason = (str(error) or type(error).__name__) + (f" (it last printed: {last})" if last else "")
        url = self._server.url
        return one_line(reason.replace(url, without_credentials(url)) if url else reason, 400).rstrip(".")


def _text(block: types.ContentBlock) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.EmbeddedResource) and isinstance(block.resource, types.TextResourceContents):
        return block.resource.text
    return f"[A link to {block.uri}]" if isinstance(block, types.ResourceLink) else f"[{block.type} content, not shown]"
