"""The protocol's methods. The package calls each with the fields of its request."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any

from acp import Client, RequestError, schema
from acp.connection import StreamDirection, StreamEvent

from eca.config.servers import Server
from eca.core.state import Mode
from eca.engine.args import RunArgs
from eca.frontends.acp.conversation import Conversation
from eca.frontends.acp.prompts import Block
from eca.frontends.acp.sessions import INVALID_PARAMS, OpenSession, in_thread

EditorServer = schema.HttpMcpServer | schema.SseMcpServer | schema.AcpMcpServer | schema.McpServerStdio

_PROTOCOL_VERSION = 1
_EXIT_SECONDS = 8
_MODES = {
    Mode.CODE: "Changes files and runs commands",
    Mode.PLAN: "Changes files only in phases that you have approved",
    Mode.CHAT: "Reads and answers, and never changes files",
}


class Agent:
    def __init__(self, args: RunArgs) -> None:
        self._args = args
        self._sessions: dict[str, OpenSession] = {}

    def on_connect(self, client: Client) -> None:
        self._client = client

    def observe(self, event: StreamEvent) -> None:
        """Announce a new session once its id has been sent, since an editor drops updates for an unknown id."""
        result = event.message.get("result") if event.direction is StreamDirection.OUTGOING else None
        if isinstance(result, dict) and (session := self._sessions.get(result.get("sessionId", ""))):
            session.announce()

    async def initialize(self, **_: Any) -> schema.InitializeResponse:
        return schema.InitializeResponse(
            protocol_version=_PROTOCOL_VERSION,
            agent_info=schema.Implementation(name="eca", version=version("eca")),
            agent_capabilities=schema.AgentCapabilities(
                load_session=True,
                prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
                mcp_capabilities=schema.McpCapabilities(http=True, sse=True),
            ),
            auth_methods=[],
        )

    async def new_session(
        self, cwd: str, mcp_servers: Sequence[EditorServer] | None = None, **_: Any
    ) -> schema.NewSessionResponse:
        conversation = (await self._open(None, cwd, mcp_servers)).conversation
        return schema.NewSessionResponse(session_id=conversation.thread, modes=_modes(conversation.mode))

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: Sequence[EditorServer] | None = None, **_: Any
    ) -> schema.LoadSessionResponse:
        if earlier := self._sessions.pop(session_id, None):
            await earlier.close()
        session = await self._open(session_id, cwd, mcp_servers)
        await session.replay()
        return schema.LoadSessionResponse(modes=_modes(session.conversation.mode))

    async def prompt(self, session_id: str, prompt: Sequence[Block], **_: Any) -> schema.PromptResponse:
        return schema.PromptResponse(stop_reason=await self._session(session_id).prompt(prompt))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session := self._sessions.get(session_id):
            session.cancel()

    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> schema.SetSessionModeResponse:
        if mode_id not in _MODES:
            raise RequestError(INVALID_PARAMS, f"There is no mode `{mode_id}`. There are: {', '.join(_MODES)}.")
        self._session(session_id).conversation.set_mode(Mode(mode_id))
        return schema.SetSessionModeResponse()

    async def close(self) -> None:
        with suppress(TimeoutError):  # a step that is still running is then left as a kill would leave it
            await asyncio.wait_for(asyncio.gather(*(each.close() for each in self._sessions.values())), _EXIT_SECONDS)

    async def _open(self, thread: str | None, cwd: str, servers: Sequence[EditorServer] | None) -> OpenSession:
        conversation = await in_thread(partial(Conversation, self._args, thread, cwd, _by_name(servers or ())))
        session = self._sessions[conversation.thread] = OpenSession(conversation, self._client)
        return session

    def _session(self, session_id: str) -> OpenSession:
        if session_id not in self._sessions:
            raise RequestError.session_not_found(session_id)
        return self._sessions[session_id]


def _modes(current: Mode) -> schema.SessionModeState:
    modes = [schema.SessionMode(id=mode, name=mode.capitalize(), description=text) for mode, text in _MODES.items()]
    return schema.SessionModeState(current_mode_id=current, available_modes=modes)


def _by_name(servers: Sequence[EditorServer]) -> dict[str, Server]:
    found = {}
    for each in servers:
        if isinstance(each, schema.McpServerStdio):
            env = {variable.name: variable.value for variable in each.env}
            found[each.name] = Server(command=each.command, args=each.args, env=env)
        elif isinstance(each, schema.HttpMcpServer | schema.SseMcpServer):
            headers = {header.name: header.value for header in each.headers}
            found[each.name] = Server(type=each.type, url=each.url, headers=headers)
        else:
            raise RequestError(INVALID_PARAMS, f"The MCP server {each.name} must use stdio, HTTP or SSE.")
    return found
