"""ST2CUT: a stabiliser that adds two inputs.

    Vs = (1 + s T5) / (1 + s T6) * (1 + s T7) / (1 + s T8) * (1 + s T9) / (1 + s T10)
         * s T3 / (1 + s T4) * (K1 / (1 + s T1) * first + K2 / (1 + s T2) * second)

Vs lies within [LSMIN, LSMAX], and is zero while Vt is more than VCU above its starting value, or
more than -VCL below it; a cut-off of zero is off. T3 = 0 makes the washout's numerator 1.
"""

from typing import NamedTuple

import numpy as np

from ...engine.elementary import clip
from ...engine.lanes import Real, equation, where
from ..base import NO_LIMIT, Limit, Model, Result, Signals, zero_states
from ..blocks import lag, lead_lag, washout_or_lag
from . import inputs


class Parameters(NamedTuple):
    """The DYR record: 4 ICONs, then 16 CONs."""

    IC1: Real  # the first input's code (see ``inputs.py``), and its remote bus
    IB1: Real
    IC2: Real  # the second's
    IB2: Real
    K1: Real  # their gains, pu
    K2: Real
    T1: Real  # their transducers, s
    T2: Real
    T3: Real  # washout, s
    T4: Real
    T5: Real  # leads and lags, s
    T6: Real
    T7: Real
    T8: Real
    T9: Real
    T10: Real
    LSMAX: Real  # limits of Vs, pu
    LSMIN: Real
    VCU: Real  # cut-offs, as changes of voltage, pu
    VCL: Real


class Setup(NamedTuple):
    """What the starting point fixes, pu."""

    first: Real  # the inputs at rest
    second: Real
    highest: Real  # the cut-off voltages
    lowest: Real


class States(NamedTuple):
    """Changes from rest, pu."""

    first: Real  # the inputs' transducers
    second: Real
    washout: Real  # inside the washout and the three lead-lags
    lead1: Real
    lead2: Real
    lead3: Real


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """Only changes in the inputs count, so every state starts at zero."""
    c = Setup(
        first=inputs.measure(p.IC1, s),
        second=inputs.measure(p.IC2, s),
        highest=np.where(p.VCU == 0, NO_LIMIT, s.vt + p.VCU),
        lowest=np.where(p.VCL == 0, -NO_LIMIT, s.vt + p.VCL),
    )
    return c, zero_states(States)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Vs, from the inputs that IC1 and IC2 name."""
    u1, first = lag(p.K1 * (inputs.measure(p.IC1, s) - c.first), x.first, p.T1)
    u2, second = lag(p.K2 * (inputs.measure(p.IC2, s) - c.second), x.second, p.T2)
    u, washout = washout_or_lag(u1 + u2, x.washout, p.T3, p.T4)
    u, lead1 = lead_lag(u, x.lead1, p.T5, p.T6)
    u, lead2 = lead_lag(u, x.lead2, p.T7, p.T8)
    u, lead3 = lead_lag(u, x.lead3, p.T9, p.T10)
    cut_off = (s.vt > c.highest) | (s.vt < c.lowest)
    vs = where(cut_off, 0.0, clip(u, p.LSMIN, p.LSMAX))
    return vs, (first, second, washout, lead1, lead2, lead3)


MODEL = Model(
    name="ST2CUT",
    kind="stabiliser",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("T4",),
    rules=inputs.rules("IC1", "IB1")
    | inputs.rules("IC2", "IB2")
    | {"VCL must not be positive: it is a change of voltage": lambda p: p.VCL <= 0},
    limits=(Limit("LSMIN", "LSMAX", lambda p, x, s: s.vs),),
    buses=("IB1", "IB2"),
)
