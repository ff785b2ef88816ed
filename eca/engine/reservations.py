"""Thread ids that a front end has handed out, and the choices made for them since their last run.

A thread is stored only with its first task. An editor needs an id before that, and may open it in another process.
"""

import time
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from eca.checkpoints.threads import check_id
from eca.core.files import replace_file
from eca.core.home import Home
from eca.core.state import Mode

_KEEP_SECONDS = 30 * 24 * 3600


class Reservation(BaseModel):
    workspace: Path
    mode: Mode


class Reservations:
    def __init__(self, home: Home) -> None:
        self._folder = home.path / "reserved"

    def find(self, thread: str) -> Reservation | None:
        try:
            return Reservation.model_validate_json(self._path(thread).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def save(self, thread: str, reservation: Reservation) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        replace_file(self._path(thread), reservation.model_dump_json().encode())

    def remove(self, thread: str) -> None:
        self._path(thread).unlink(missing_ok=True)

    def remove_old(self) -> None:
        """Editors open a session for each new panel, and many of those never get a task."""
        for path in self._folder.glob("*.json"):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > _KEEP_SECONDS:
                    path.unlink()

    def _path(self, thread: str) -> Path:
        return self._folder / f"{check_id(thread)}.json"
