"""The measures that ship with clmcheck, by name."""

from dataclasses import replace
from functools import partial

from . import field, lockstep, swing, transient, warping
from .calling import Function
from .measure import (
    AMPLITUDE_SHIFT,
    AMPLITUDE_STRETCH,
    MIRROR,
    TIME_SHIFT,
    TIME_STRETCH,
    Measure,
    measure,
    summary_of,
)
from .traces import Kernel, on_last_axis


def _from_kernel(kernel: Kernel, *invariances: str) -> Measure:
    return Measure(
        name=kernel.__name__,
        function=partial(on_last_axis, kernel),
        invariances=frozenset(invariances),
        vectorized=True,
        summary=summary_of(kernel),
        kernel=kernel,
    )


def _from_function(function: Function, *invariances: str, name: str | None = None) -> Measure:
    declared = measure(function, name=name, invariances=invariances, vectorized=True)
    return replace(declared, broadcasts=True)


_PAPER = (
    _from_kernel(lockstep.euclidean),
    _from_kernel(lockstep.manhattan),
    _from_kernel(warping.dtw, TIME_SHIFT, TIME_STRETCH),
    _from_kernel(lockstep.cosine, AMPLITUDE_STRETCH),
    _from_kernel(lockstep.correlation, AMPLITUDE_SHIFT, AMPLITUDE_STRETCH),
)
_FIELD = (
    _from_function(field.rmse),
    _from_function(field.nrmse),
    _from_function(field.largest, name="max"),
    _from_function(field.theil, AMPLITUDE_SHIFT),
    _from_function(field.sprague_geers, AMPLITUDE_SHIFT),
    _from_function(field.shin_magnitude, TIME_SHIFT, MIRROR),
    _from_function(field.shin_phase, AMPLITUDE_STRETCH),
    _from_kernel(warping.banded_dtw, TIME_SHIFT, TIME_STRETCH),
    _from_kernel(warping.derivative_dtw, AMPLITUDE_SHIFT, TIME_SHIFT),
    _from_function(field.sbd, AMPLITUDE_SHIFT, AMPLITUDE_STRETCH, TIME_SHIFT),
)
_OWN = (
    _from_function(swing.swing, AMPLITUDE_SHIFT),
    _from_function(transient.transient, AMPLITUDE_SHIFT),
)

#: Names of the paper's five measures, in its order.
PAPER = tuple(each.name for each in _PAPER)
BUILTIN: dict[str, Measure] = {each.name: each for each in (*_PAPER, *_FIELD, *_OWN)}
