"""Showing how many scenarios are done."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from tqdm import tqdm

#: Hears that the chunk which starts at a scenario, and has so many, is done.
Finished = Callable[[int, int], None]
#: Watches some work, given its name and how many scenarios it has.
Watcher = Callable[[str, int], AbstractContextManager[Finished]]
_FORMAT = "{desc} {bar:20} {n}/{total} {unit}, {elapsed} so far, {remaining} to go"


class Progress:
    """A bar on a terminal, and a few plain lines in a log. Quick work shows nothing."""

    def __init__(self, total: int, stream: Any, interactive: bool, unit: str = "scenarios") -> None:
        self.total, self.stream, self.unit = total, stream, unit
        self.started, self.last, self.shown = time.monotonic(), 0.0, 0
        self.bar = tqdm(
            total=total,
            unit=unit,
            desc="clmcheck",
            file=stream,
            bar_format=_FORMAT,
            delay=0.5,
            leave=False,
            disable=not interactive,
        )

    @property
    def elapsed(self) -> float:
        """Seconds since the work began."""
        return time.monotonic() - self.started

    def show(self, done: int) -> None:
        """Say that `done` of the total are finished."""
        elapsed = self.elapsed
        if not self.bar.disable:
            self.bar.update(done - self.bar.n)
            if done == self.total:
                self.close()
        elif done > self.shown and elapsed > 1 and self._is_due(done, elapsed):
            self.shown, self.last = done, elapsed
            self.stream.write(f"clmcheck: {done}/{self.total} {self.unit} in {elapsed:.0f} s\n")
            self.stream.flush()

    def _is_due(self, done: int, elapsed: float) -> bool:
        """A log gets a first line soon, and then one for each fifth or each minute."""
        new_fifth = 5 * done // self.total > 5 * self.shown // self.total
        return new_fifth or elapsed - self.last > (60 if self.shown else 2)

    def close(self) -> None:
        """Take the bar off the terminal."""
        self.bar.close()


@contextmanager
def unwatched(name: str, total: int) -> Iterator[Finished]:
    """The watcher that shows nothing."""
    yield lambda first, count: None


@contextmanager
def on_standard_error(name: str, total: int) -> Iterator[Finished]:
    """The watcher that shows a ``Progress``."""
    progress, lock = Progress(total, sys.stderr, sys.stderr.isatty(), name), threading.Lock()
    done = 0

    def finished(first: int, count: int) -> None:
        nonlocal done
        with lock:
            done += count
            progress.show(done)

    try:
        yield finished
    finally:
        progress.close()
