"""The CPU time of work in this process."""

import time
from collections.abc import Callable


def cpu_seconds(work: Callable[[], object]) -> float:
    """The CPU time of one call."""
    start = time.process_time()
    work()
    return time.process_time() - start


def least_cpu_seconds(work: Callable[[], object], budget: float = 1.0) -> float:
    """The least CPU time of one call, out of as many as it takes to spend `budget` seconds.

    Other work on the machine only ever adds to a time. Compile `work` before you time it.
    """
    times = [cpu_seconds(work)]
    while sum(times) < budget:
        times.append(cpu_seconds(work))
    return min(times)
