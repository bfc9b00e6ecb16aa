"""Loading the large libraries quickly. Nothing heavy is imported here."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collecting() -> Iterator[None]:
    """Keep the garbage collector away from what this block imports, now and at exit.

    The objects of numba, scipy and Hypothesis last as long as the process. Passing over them again
    and again is a large part of a short run, and frees nothing.
    """
    was_enabled, loaded = gc.isenabled(), len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > loaded:  # and not at every call, which would keep garbage for good
            gc.freeze()
            atexit.register(gc.freeze)
        if was_enabled:
            gc.enable()
