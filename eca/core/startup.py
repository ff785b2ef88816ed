"""Faster imports for the `eca` command. A program that uses `eca.api` keeps its garbage collector as it is."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from eca.core.lazy_imports import load_types_on_demand

_MANY_MODULES = 100
_owns_process = False


def own_process() -> None:
    """Declare that eca is the program, and not a library in another one."""
    global _owns_process
    _owns_process = True
    load_types_on_demand()


@contextmanager
def quick_imports() -> Iterator[None]:
    """Keep the garbage collector from scanning the objects that imports make, since they all live until exit."""
    if not _owns_process:
        yield
        return
    known = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > known + _MANY_MODULES:
            gc.freeze()
        gc.enable()
