"""Calling a function that may misbehave, and saying what it did.

The function gets copies that hold its own traces and nothing else. So it cannot reach another
system's traces through the base of a view, and compiled code that ignores the read-only flag
spoils nothing that is scored later.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .traces import Floats

Function = Callable[..., Any]

# A vectorized function gets at most this many values, so that its temporaries stay in the cache.
_CELLS_PER_CALL = 50_000
# numpy's words when it stops a write.
_STOPPED_WRITE = re.compile("(assignment destination|output array) is read-only")
# Cython, ctypes and numba refuse a read-only array even if they would only read it.
_REFUSED_ARRAY = re.compile("read-?only|write?able", re.IGNORECASE)


class MeasureError(Exception):
    """A measure raised, wrote into its arguments or did not return a finite number.

    Attributes
    ----------
    measure : str
        Name of the measure.
    reason : str
        What it did, as a phrase that can follow the name: "returned nan".
    system, channel : int or None
        Indices of the first pair of traces at fault, where they are known.
    """

    def __init__(
        self, measure: str, reason: str, system: int | None = None, channel: int | None = None
    ) -> None:
        super().__init__(measure, reason, system, channel)  # pickle rebuilds it from these
        self.measure = measure
        self.reason = reason
        self.system = system
        self.channel = channel

    def __str__(self) -> str:
        indices = {"system": self.system, "channel": self.channel}
        place = ", ".join(f"{axis} {at}" for axis, at in indices.items() if at is not None)
        return f"measure {self.measure!r} {self.reason}" + (f" ({place})" if place else "")


class _ArgumentsChanged(Exception):
    """A function changed the writable copies that it was given."""


def sealed(values: Floats) -> Floats:
    """Return a copy that cannot be written to, even by resetting its flag."""
    if values.ndim == 1:  # the commonest call, and twice as quick this way
        return np.frombuffer(values.tobytes())
    return np.ndarray(values.shape, np.float64, values.tobytes())


def all_systems(function: Function, measured: Floats, simulated: Floats) -> Floats:
    """Score (channels, frames) against (systems, channels, frames), by a trusted `function`.

    It gets every system at once, and so works on each recorded trace just once.
    """
    rows = max(1, _CELLS_PER_CALL // (len(simulated) * measured.shape[-1]))
    parts = (slice(first, first + rows) for first in range(0, len(measured), rows))
    blocks = [function(measured[part], simulated[:, part]) for part in parts]
    return np.concatenate([np.empty((len(simulated), 0)), *blocks], axis=1)


def _without_pruning(function: Function) -> Function:
    """Switch off a shortcut in dtaidistance's DTW, the outside measure that is tried most.

    It drops paths that cost more than the diagonal. Where the diagonal is the best path, rounding
    can drop that too, and version 2.5 then returns inf. The distance is otherwise the same.
    """
    home = getattr(function, "__module__", None), getattr(function, "__name__", None)
    if home == ("dtaidistance.dtw", "distance_fast"):
        return partial(function, use_pruning=False)
    return function


class Caller:
    """Applies the function of the measure `name` to pairs of traces."""

    def __init__(self, name: str, function: Function) -> None:
        self._name, self._function = name, _without_pruning(function)
        self._needs_writable = False

    def one_by_one(self, measured: Floats, simulated: Floats) -> Floats:
        """Score (channels, ...) against (systems, channels, ...), as (systems, channels)."""
        errors, recorded = np.empty(simulated.shape[:2]), list(measured)
        for system, traces in enumerate(simulated):
            for channel, (x, y) in enumerate(zip(recorded, traces, strict=True)):
                try:
                    value = self._call(x, y)
                except KeyboardInterrupt:
                    raise
                except BaseException as error:  # a call of sys.exit must not end the study
                    raise MeasureError(self._name, _blame(error), system, channel) from error
                if not isinstance(value, float) and (fault := _fault(value, ())):
                    raise MeasureError(self._name, fault, system, channel)
                errors[system, channel] = value
        return errors

    def in_blocks(self, measured: Floats, simulated: Floats) -> Floats:
        """Do as `one_by_one` does, giving the function many channels of one system at once."""
        errors = np.empty(simulated.shape[:2])
        rows = max(1, _CELLS_PER_CALL // int(np.prod(measured.shape[1:])))
        for system, traces in enumerate(simulated):
            for first in range(0, len(measured), rows):
                part = slice(first, first + rows)
                errors[system, part] = self._block(measured[part], traces[part], system, first)
        return errors

    def _block(self, x: Floats, y: Floats, system: int, first: int) -> Any:
        try:
            values = self._call(x, y)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            row = self._first_to_raise(x, y, type(error))
            channel = None if row is None else first + row
            raise MeasureError(self._name, _blame(error), system, channel) from error
        if fault := _fault(values, x.shape[:1]):
            axes = "axis" if x.ndim == 2 else "two axes"
            advice = f"a vectorized measure reduces only the last {axes} of {x.shape}"
            raise MeasureError(self._name, f"{fault}; {advice}")
        return values

    def _first_to_raise(self, x: Floats, y: Floats, kind: type[BaseException]) -> int | None:
        """Return the first channel that makes a vectorized function raise `kind` on its own."""
        for channel in range(len(x)):
            try:
                self._call(x[channel : channel + 1], y[channel : channel + 1])
            except kind:
                return channel
            except Exception:  # some other fault, which is not the one being reported
                continue
        return None

    def _call(self, x: Floats, y: Floats) -> Any:
        if not self._needs_writable:
            try:
                return self._function(sealed(x), sealed(y))
            except Exception as error:
                if _STOPPED_WRITE.search(str(error)) or not _REFUSED_ARRAY.search(str(error)):
                    raise
                self._needs_writable = True
        own_x, own_y = x.copy(), y.copy()
        value = self._function(own_x, own_y)
        if own_x.tobytes() != x.tobytes() or own_y.tobytes() != y.tobytes():
            raise _ArgumentsChanged
        return value


def _blame(error: BaseException) -> str:
    """Say what a function did, given the exception that came out of it."""
    if isinstance(error, _ArgumentsChanged):
        return "tried to write into its arguments; work on a copy"
    raised = f"{type(error).__name__}: {error}".removesuffix(": ")
    if _STOPPED_WRITE.search(raised):
        return f"tried to write into its arguments ({raised}); work on a copy"
    return f"raised {raised}"


def _fault(value: object, shape: tuple[int, ...]) -> str | None:
    """Say why a returned value is not real numbers of this shape, if it is not."""
    wanted = f"numbers of shape {shape}" if shape else "a real number"
    kind = "None" if value is None else f"a value of type {type(value).__name__}"
    if np.ma.is_masked(value):
        return f"returned a masked value, not {wanted}"
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):
        return f"returned {kind}, not {wanted}"
    if array.dtype.kind not in "biuf":
        return f"returned {kind}, not {wanted}"
    return None if array.shape == shape else f"returned shape {array.shape}, not {wanted}"
