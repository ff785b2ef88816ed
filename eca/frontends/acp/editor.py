"""Sends one session's messages to the editor, from any OS thread and in order."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

from acp import Client, schema

T = TypeVar("T")
Update = (
    schema.UserMessageChunk
    | schema.AgentMessageChunk
    | schema.AgentThoughtChunk
    | schema.ToolCallStart
    | schema.ToolCallProgress
    | schema.AgentPlanUpdate
    | schema.AvailableCommandsUpdate
)


class Editor:
    def __init__(self, client: Client, session: str) -> None:
        self._client, self._session = client, session
        self._loop, self._order = asyncio.get_running_loop(), asyncio.Lock()

    def send(self, update: Update) -> None:
        """Send an update without waiting, so that a slow editor does not delay the task."""
        self._submit(self._send(update))

    def ask(
        self, call: schema.ToolCallUpdate, options: list[schema.PermissionOption]
    ) -> Future[schema.RequestPermissionResponse]:
        """Ask for permission. Cancelling the future withdraws the request."""
        return self._submit(self._ask(call, options))

    async def flush(self) -> None:
        """Wait until the earlier updates are sent."""
        async with self._order:
            pass

    def _submit(self, work: Coroutine[None, None, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _send(self, update: Update) -> None:
        async with self._order:
            with suppress(ConnectionError):
                await self._client.session_update(session_id=self._session, update=update)

    async def _ask(
        self, call: schema.ToolCallUpdate, options: list[schema.PermissionOption]
    ) -> schema.RequestPermissionResponse:
        await self.flush()
        return await self._client.request_permission(session_id=self._session, tool_call=call, options=options)
