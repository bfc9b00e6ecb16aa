"""Loading the large libraries quickly. Nothing heavy is imported here."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collecting() -> Iterator[None]:
    """Keep the garbage collector away from what this block imports, now and at exit.

    numba, scipy and Hypothesis make half a million objects that last as long as the process.
    Passing over them again and again takes a fifth of a short run, and frees nothing.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        atexit.register(gc.freeze)
        if was_enabled:
            gc.enable()
