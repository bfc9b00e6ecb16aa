"""IEEEST: a power system stabiliser.

    Vs = (1 + A5 s + A6 s^2) / ((1 + A1 s + A2 s^2) (1 + A3 s + A4 s^2))
         * (1 + s T1) / (1 + s T2) * (1 + s T3) / (1 + s T4) * KS s T5 / (1 + s T6) * input

Vs lies within [LSMIN, LSMAX], and is zero while Vt is outside (VCL, VCU); a cut-off of zero is off.
T5 = 0 makes the last numerator 1.
"""

from typing import NamedTuple

import numpy as np

from ...engine.elementary import clip
from ...engine.lanes import Real, equation, where
from ..base import Limit, Model, Motion, Result, Signals, zero_states
from ..blocks import lead_lag, per, washout_or_lag
from . import inputs


class Parameters(NamedTuple):
    """The DYR record: 2 ICONs, then 17 CONs."""

    IC: Real  # the input's code (see ``inputs.py``)
    IB: Real  # the bus of a remote input
    A1: Real  # filter, s and s^2
    A2: Real
    A3: Real
    A4: Real
    A5: Real
    A6: Real
    T1: Real  # leads and lags, s
    T2: Real
    T3: Real
    T4: Real
    T5: Real  # washout, s
    T6: Real
    KS: Real  # gain, pu
    LSMAX: Real  # limits of Vs, pu
    LSMIN: Real
    VCU: Real  # cut-off voltages, pu
    VCL: Real


class Setup(NamedTuple):
    """The input at rest, and the filter as two stages, 1 / (1 + a s + b s^2)."""

    start: Real  # the input at rest
    a1: Real  # the filter's denominators, ordered so that the second can carry the numerator
    b1: Real
    a2: Real
    b2: Real


class States(NamedTuple):
    """Changes from rest, pu."""

    first: Real  # the filter's two stages, each with its rate (pu/s)
    first_rate: Real
    second: Real
    second_rate: Real
    lead1: Real  # inside the two lead-lags and the washout
    lead2: Real
    washout: Real


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """The last stage takes a denominator of the highest order, or the product of two lags."""
    as_given = np.array([p.A1, p.A2, p.A3, p.A4])
    swapped = np.array([p.A3, p.A4, p.A1, p.A2])
    merged = np.array([0 * p.A1, 0 * p.A1, p.A1 + p.A3, p.A1 * p.A3])
    ordered = np.where(p.A4 > 0, as_given, np.where(p.A2 > 0, swapped, merged))
    return Setup(inputs.measure(p.IC, s), *ordered), zero_states(States)


@equation
def _filter(
    u: Real, x: Real, v: Real, a: Real, b: Real, a_lead: Real, b_lead: Real
) -> tuple[Real, Motion, Motion]:
    """(1 + a_lead s + b_lead s^2) / (1 + a s + b s^2), of lower order where b, or a too, is 0."""
    rate = where(b > 0, v, (u - x) * per(a))
    acceleration = (u - x - a * v) * per(b)
    y = where((a > 0) | (b > 0), x + a_lead * rate + b_lead * acceleration, u)
    return y, (x, rate), (v, acceleration)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Vs, from the input that IC names."""
    u = inputs.measure(p.IC, s) - c.start
    u, first, first_rate = _filter(u, x.first, x.first_rate, c.a1, c.b1, 0.0, 0.0)
    u, second, second_rate = _filter(u, x.second, x.second_rate, c.a2, c.b2, p.A5, p.A6)
    u, lead1 = lead_lag(u, x.lead1, p.T1, p.T2)
    u, lead2 = lead_lag(u, x.lead2, p.T3, p.T4)
    u, washout = washout_or_lag(u, x.washout, p.T5, p.T6)
    cut_off = ((p.VCU > 0) & (s.vt > p.VCU)) | (s.vt < p.VCL)
    vs = where(cut_off, 0.0, clip(p.KS * u, p.LSMIN, p.LSMAX))
    return vs, (first, first_rate, second, second_rate, lead1, lead2, washout)


def _is_proper(p: Parameters) -> bool:
    """Whether one stage of the filter can carry its numerator."""
    if p.A2 or p.A4:
        return True
    lags = np.count_nonzero([p.A1, p.A3])
    if p.A6:
        return bool(lags == 2)
    return bool(lags > 0 or not p.A5)


MODEL = Model(
    name="IEEEST",
    kind="stabiliser",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("T6",),
    rules=inputs.rules("IC", "IB")
    | {"the filter's numerator must not be of higher order than its denominators": _is_proper},
    limits=(Limit("LSMIN", "LSMAX", lambda p, x, s: s.vs),),
    buses=("IB",),
)
