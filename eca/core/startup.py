"""Faster imports for the `eca` command. The garbage collector of a program that uses `eca.api` is not affected."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from eca.core.lazy_imports import load_types_on_demand

_MIN_MODULES_TO_FREEZE = 100
_owns_process = False


def own_process() -> None:
    """Declare that eca is the main program, not a library in another program, and enable lazy imports."""
    global _owns_process
    _owns_process = True
    load_types_on_demand()


@contextmanager
def quick_imports() -> Iterator[None]:
    """Keep the garbage collector from scanning the objects that imports make, since they all live until exit."""
    if not _owns_process:
        yield
        return
    modules_before = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules_before + _MIN_MODULES_TO_FREEZE:
            gc.freeze()
        gc.enable()
