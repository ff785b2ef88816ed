"""A session as the event loop sees it. Its work blocks, so each piece runs in an OS thread, one piece at a time."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

from acp import Client, RequestError, schema

from eca.core.errors import EcaError, NotFound, UsageError
from eca.core.text import valid_unicode
from eca.frontends.acp.conversation import Conversation
from eca.frontends.acp.editor import Editor
from eca.frontends.acp.follower import POLL_SECONDS, Follower
from eca.frontends.acp.prompts import Block
from eca.frontends.acp.turn import Turn

T = TypeVar("T")

INVALID_PARAMS, _INTERNAL_ERROR, _NOT_FOUND = -32602, -32603, -32002


async def in_thread(function: Callable[[], T]) -> T:
    """Call a function that blocks, and turn an expected failure into the protocol's error.

    `asyncio.to_thread` would limit how many sessions run at once, and would keep the process from exiting.
    """
    outcome = Future[T]()
    outcome.set_running_or_notify_cancel()

    def work() -> None:
        try:
            outcome.set_result(function())
        except (EcaError, OSError) as error:
            usual = INVALID_PARAMS if isinstance(error, UsageError) else _INTERNAL_ERROR
            code = _NOT_FOUND if isinstance(error, NotFound) else usual
            outcome.set_exception(RequestError(code, valid_unicode(str(error))))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(outcome)


class OpenSession:
    def __init__(self, conversation: Conversation, client: Client) -> None:
        self.conversation = conversation
        self._editor = Editor(client, conversation.thread)
        self._follower = Follower(conversation, self._editor)
        self._lock = asyncio.Lock()
        self._turn: Turn | None = None
        self._tasks: set[asyncio.Task[object]] = set()
        self._start(self._watch())

    def announce(self) -> None:
        self._start(self._work(self._follower.show_commands))

    async def replay(self) -> None:
        await self._work(self._follower.replay)

    async def prompt(self, blocks: Sequence[Block]) -> schema.StopReason:
        if self._turn and not self._turn.stop.is_set():
            raise RequestError(INVALID_PARAMS, "This session is still working on a prompt. Wait for it, or cancel it.")
        turn = self._turn = Turn(self.conversation, self._follower, self._editor)
        try:
            return await asyncio.shield(self._start(self._work(lambda: turn.run(blocks))))
        finally:
            turn.stop.set()  # the request itself may have been cancelled

    def cancel(self) -> None:
        if self._turn:
            self._turn.cancel()

    async def close(self) -> None:
        if self._turn:
            self._turn.stop.set()
        async with self._lock:
            for task in self._tasks:
                task.cancel()
            await in_thread(self.conversation.close)

    def _start(self, work: Coroutine[None, None, T]) -> asyncio.Task[T]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    async def _work(self, function: Callable[[], T]) -> T:
        async with self._lock:
            try:
                return await in_thread(function)
            finally:
                await self._editor.flush()

    async def _watch(self) -> None:
        """Between prompts, show what another process does with a thread that was left waiting or running."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            if self._follower.may_go_on:
                with suppress(RequestError):  # the next prompt reports a failure that lasts
                    await self._work(self._follower.report_changes)
