"""A database connector for procrastinate that waits while the database restarts. The default one stops the worker."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

import psycopg
from procrastinate import PsycopgConnector
from procrastinate.exceptions import ConnectorException

T = TypeVar("T")


class RetryingConnector(PsycopgConnector):
    def __init__(self, conninfo: str, is_stopping: Callable[[], bool]) -> None:
        super().__init__(conninfo=conninfo, min_size=1, max_size=2, timeout=2, reconnect_timeout=2)
        self._is_stopping = is_stopping
        self.failed_at = 0.0

    async def execute_query_async(self, query: Any, **arguments: Any) -> None:
        try:
            await self._retrying(partial(super().execute_query_async, query, **arguments))
        except ConnectorException as error:
            if "Job was not found" not in str(error.__cause__):  # a missing job was already reaped by another worker
                raise

    async def execute_query_one_async(self, query: Any, **arguments: Any) -> dict[str, Any]:
        return dict(await self._retrying(partial(super().execute_query_one_async, query, **arguments)))

    async def execute_query_all_async(self, query: Any, **arguments: Any) -> list[dict[str, Any]]:
        return list(await self._retrying(partial(super().execute_query_all_async, query, **arguments)))

    async def listen_notify(self, on_notification: Any, channels: Any) -> None:
        await self._retrying(partial(super().listen_notify, on_notification, channels))

    async def _retrying(self, attempt: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                return await attempt()
            except (ConnectorException, psycopg.OperationalError) as error:
                if self._is_stopping() or not isinstance(error.__cause__ or error, psycopg.OperationalError):
                    raise
                self.failed_at = time.monotonic()
                await asyncio.sleep(0.5)
