"""File locks, which are released when the process that holds them dies."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eca.core.errors import EcaError


class Busy(EcaError):
    """Another process holds the lock."""


def try_lock(descriptor: int, *, shared: bool = False) -> bool:
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def is_held(path: Path) -> bool:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        return not try_lock(descriptor, shared=True)
    finally:
        os.close(descriptor)


@contextmanager
def holding(path: Path, *, busy: str, shared: bool = False, timeout: float = 0.5) -> Iterator[None]:
    """Hold the lock, or raise `Busy(busy)`. It retries until `timeout`, because `is_held` takes the lock briefly."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + timeout
        while not try_lock(descriptor, shared=shared):
            if time.monotonic() > deadline:
                raise Busy(busy)
            time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)
