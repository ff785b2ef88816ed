"""The size of each model's context window, as learned from requests that overflowed it."""

import time

from sqlalchemy import delete, select

from eca.core.database import Database
from eca.core.tables import WINDOW

# A learned size expires, because a server may be restarted with a larger window and only a request can reveal that.
_EXPIRY_SECONDS = 7 * 86_400


class Windows:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, model: str) -> int | None:
        fresh = select(WINDOW.c.tokens).where(WINDOW.c.model == model, WINDOW.c.at > time.time() - _EXPIRY_SECONDS)
        return next((tokens for (tokens,) in self._database.rows(fresh)), None)

    def forget(self, model: str) -> None:
        self._database.write(delete(WINDOW).where(WINDOW.c.model == model))

    def set(self, model: str, tokens: int) -> None:
        with self._database.transaction():
            self.forget(model)
            self._database.write(
                self._database.insert_new(WINDOW), {"model": model, "tokens": tokens, "at": time.time()}
            )
