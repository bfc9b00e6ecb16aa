"""What a similarity measure is, and how one is declared."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from .calling import Caller, Function, MeasureError, all_systems, sealed
from .traces import Floats, Kernel, Lengths, Timing, check_lengths, read_only

__all__ = ["INVARIANCES", "MIRROR", "Floats", "Measure", "MeasureError", "Timing", "measure"]

#: The paper's four distortions, which a measure may claim to ignore.
INVARIANCES = ("amplitude shift", "amplitude stretch", "time shift", "time stretch")
AMPLITUDE_SHIFT, AMPLITUDE_STRETCH, TIME_SHIFT, TIME_STRETCH = INVARIANCES
#: The one blind spot that may be declared beside them: a response turned upside down.
MIRROR = "mirror"
_DECLARABLE = (*INVARIANCES, MIRROR)


@dataclass(frozen=True)
class Measure:
    """An error between a measured and a simulated trace. Make one with :func:`measure`.

    Attributes
    ----------
    name : str
        How options and reports refer to it.
    function : callable
        ``function(measured, simulated)``, smallest for equal traces. If it has a parameter
        ``timing``, it also gets the :class:`Timing` of the span.
    invariances : frozenset of str
        What it claims to ignore, out of ``INVARIANCES`` and ``MIRROR``.
    vectorized : bool
        Whether `function` takes many channels at once, along a leading axis.
    summary : str
        One line that says what it measures.
    kernel : callable or None
        Scores every span, system and channel in one call, in place of `function`.
    joint : bool
        Whether `function` gets a channel's outputs together, as (outputs, frames).
    broadcasts : bool
        Whether `function` is a built-in one that takes all the systems beside one recording.
    """

    name: str
    function: Function
    invariances: frozenset[str] = frozenset()
    vectorized: bool = False
    summary: str = ""
    kernel: Kernel | None = field(default=None, repr=False)
    joint: bool = False
    broadcasts: bool = field(default=False, repr=False)

    @property
    def caveat(self) -> str:
        """A sentence on its declared blind spot, which every verdict on it states; or ""."""
        if MIRROR not in self.invariances:
            return ""
        return (
            f"{self.name} declares that it cannot tell a response from its mirror image, "
            "so a model that swings the wrong way can score as well as the right one."
        )

    @cached_property
    def _timing(self) -> inspect.Parameter | None:
        signature = _signature(self.function)
        return signature.parameters.get("timing") if signature else None

    def __call__(
        self, measured: ArrayLike, simulated: ArrayLike, timing: Timing | None = None
    ) -> float:
        """Return the error between two traces of shape (frames,) or (outputs, frames)."""
        x, y = np.asarray(measured), np.asarray(simulated)
        if x.ndim not in (1, 2) or x.shape != y.shape:
            raise ValueError(
                f"measure {self.name!r} takes two traces of equal length, each (frames,) or "
                f"(outputs, frames), not shapes {x.shape} and {y.shape}"
            )
        return float(self.errors(x[None], y[None, None], timing, [x.shape[-1]])[0, 0, 0])

    def errors(
        self,
        measured: Floats,
        simulated: Floats,
        timing: Timing | None,
        lengths: Sequence[int] | Lengths,
    ) -> Floats:
        """Score every channel of every system, over every span.

        Parameters
        ----------
        measured : ndarray, shape (channels, frames) or (channels, outputs, frames)
            A joint measure sees a channel's outputs together. Any other is summed over them.
        simulated : ndarray, shape (systems, ...) followed by that of `measured`
            The function meets the systems in this order, so it must not follow their accuracy.
        timing : Timing or None
            None will do for a measure that does not require it.
        lengths : sequence of int
            Frames in each span, ascending. Every span starts at the first frame.

        Returns
        -------
        ndarray, shape (spans, systems, channels)
            Finite errors. None depends on the other spans, systems or channels in the call.

        Raises
        ------
        MeasureError
            If the function misbehaves. An exception that it raised is the cause.
        """
        x, y = (np.asarray(traces, dtype=np.float64) for traces in (measured, simulated))
        if x.ndim not in (2, 3) or y.shape[1:] != x.shape or 0 in x.shape[1:-1]:
            raise ValueError(
                "measured must be (channels, frames) and simulated (systems, channels, frames), "
                f"with or without outputs before the frames, not {x.shape} and {y.shape}"
            )
        spans = np.array(lengths, dtype=np.int64)
        check_lengths(spans, x.shape[-1])
        if x.ndim == 2:
            x, y = x[:, None], y[:, :, None]
        if self.joint:
            errors = self._score(x, y, timing, spans)
        else:
            errors = self._score(x[:, 0], y[:, :, 0], timing, spans)
            for output in range(1, x.shape[1]):
                errors = errors + self._score(x[:, output], y[:, :, output], timing, spans)
        finite = np.isfinite(errors)
        if not finite.all():
            span, system, channel = np.argwhere(~finite)[0].tolist()
            reason = f"returned {errors[span, system, channel]}, not a finite number"
            raise MeasureError(self.name, reason, system, channel)
        return errors

    def _score(self, x: Floats, y: Floats, timing: Timing | None, spans: Lengths) -> Floats:
        if self.kernel is not None:
            return self.kernel(read_only(x), read_only(y), spans)
        errors = np.empty((len(spans), *y.shape[:2]))
        for span, frames in enumerate(spans):
            function = self._with_timing(timing, frames)
            caller = Caller(self.name, function)
            score = caller.in_blocks if self.vectorized else caller.one_by_one
            if self.broadcasts:
                score = partial(all_systems, function)
            errors[span] = score(x[..., :frames], y[..., :frames])
        return errors

    def _with_timing(self, timing: Timing | None, frames: int) -> Function:
        if self._timing is None:
            return self.function
        if timing is None and self._timing.default is not inspect.Parameter.empty:
            return self.function
        if timing is None or len(timing.times) < frames:
            raise ValueError(f"measure {self.name!r} needs a timing with {frames} frames")
        times = sealed(np.asarray(timing.times[:frames], dtype=np.float64))
        return partial(self.function, timing=replace(timing, times=times))


def summary_of(function: Function) -> str:
    """Return the first line of a function's docstring, if it has one."""
    return (inspect.getdoc(function) or "").partition("\n")[0]


def _signature(function: Function) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):  # compiled functions need not have one
        return None


def _wrap(function: Function) -> Measure:
    """Name a function. A partial of a `Measure` keeps what that has declared."""
    inner = function.func if isinstance(function, partial) else function
    if isinstance(function, partial) and isinstance(inner, Measure):
        bound = partial(inner.function, *function.args, **function.keywords)
        return replace(inner, function=bound, kernel=None, broadcasts=False)
    name = getattr(inner, "__name__", type(inner).__name__)
    return Measure(name, function, summary=summary_of(inner))


def _check_parameters(made: Measure) -> None:
    signature = _signature(made.function)
    if signature is None:
        return
    try:
        signature.bind(None, None, **({"timing": None} if "timing" in signature.parameters else {}))
    except TypeError as error:
        raise TypeError(
            f"measure {made.name!r} must take (measured, simulated) and optionally timing, "
            f"not {signature}"
        ) from error


@overload
def measure(
    function: Function,
    /,
    *,
    name: str | None = None,
    invariances: Iterable[str] = (),
    vectorized: bool = False,
    joint: bool = False,
) -> Measure: ...
@overload
def measure(
    *,
    name: str | None = None,
    invariances: Iterable[str] = (),
    vectorized: bool = False,
    joint: bool = False,
) -> Callable[[Function], Measure]: ...
def measure(
    function: Function | None = None,
    /,
    *,
    name: str | None = None,
    invariances: Iterable[str] = (),
    vectorized: bool = False,
    joint: bool = False,
) -> Measure | Callable[[Function], Measure]:
    """Turn a function ``f(measured, simulated) -> float`` into a :class:`Measure`.

    Parameters
    ----------
    function : callable
        Gets two read-only traces of shape (frames,) and returns an error, smallest when they
        are equal. With a parameter ``timing`` it also gets a :class:`Timing`. A `Measure`
        keeps what it has declared and gains what is given here.
    name : str, optional
        By default, the function's own.
    invariances : iterable of str
        Any of "amplitude shift", "amplitude stretch", "time shift" and "time stretch", and
        "mirror" if it cannot tell a response from that response upside down.
    vectorized : bool
        True if the function reduces the last axis of whole arrays, which is much faster.
    joint : bool
        True if the function compares joined outputs, such as ``PL+QL``, together. Its traces
        then have shape (outputs, frames), and if it is vectorized it reduces both axes.

    Examples
    --------
    >>> @measure(invariances=["amplitude shift"], vectorized=True)
    ... def spread(measured, simulated):
    ...     return (simulated - measured).std(axis=-1)
    >>> spread([1.0, 2.0], [3.0, 6.0])
    1.0
    """
    if name is not None and not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise ValueError(f"name must be one line of text, not {name!r}")
    for option, flag in {"vectorized": vectorized, "joint": joint}.items():
        if not isinstance(flag, bool):
            raise TypeError(f"{option} must be True or False, not {flag!r}")
    if not isinstance(invariances, Iterable):
        raise TypeError(f"invariances must be a list of names, not {invariances!r}")
    declared = [invariances] if isinstance(invariances, str) else list(invariances)
    if unknown := [invariance for invariance in declared if invariance not in _DECLARABLE]:
        raise ValueError(f"unknown invariance {unknown[0]!r}; choose from {', '.join(_DECLARABLE)}")

    def decorate(function: Function) -> Measure:
        if not callable(function):
            hint = f"; write measure(name={function!r})" if isinstance(function, str) else ""
            raise TypeError(f"a measure must be a function, not {function!r}{hint}")
        if not isinstance(function, Measure):
            function = _wrap(function)
        elif joint and not function.joint:
            raise TypeError(
                f"measure {function.name!r} takes one output at a time, so it cannot be made "
                "joint; on joined outputs it is summed over them"
            )
        made = replace(
            function,
            name=name or function.name,
            invariances=function.invariances.union(declared),
            vectorized=vectorized or function.vectorized,
            joint=joint or function.joint,
        )
        _check_parameters(made)
        return made

    return decorate if function is None else decorate(function)
