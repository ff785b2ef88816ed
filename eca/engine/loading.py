"""Starting sooner."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_MODULES = 100


@contextmanager
def quick_imports() -> Iterator[None]:
    """Imports make objects that all live on, so the garbage collector is kept from them: now, later and at exit."""
    was_enabled, known = gc.isenabled(), len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > known + _MANY_MODULES:
            gc.freeze()
        if was_enabled:
            gc.enable()
