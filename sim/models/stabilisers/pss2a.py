"""PSS2A: the IEEE stabiliser that builds the integral of accelerating power from two inputs.

    first  = W(TW1) W(TW2) / (1 + s T6) * input 1, where W(T) = s T / (1 + s T)
    second = W(TW3) W(TW4) KS2 / (1 + s T7) * input 2
    tracked = ((1 + s T8) / (1 + s T9)^M)^N * (first + KS3 second)
    Vs = KS1 (1 + s T1) / (1 + s T2) * (1 + s T3) / (1 + s T4) * (tracked - second)

Vs lies within [VSTMIN, VSTMAX]. A washout with T = 0 is bypassed, and so is the ramp-tracking
filter if M N = 0.
"""

from typing import NamedTuple

from ...engine.elementary import clip
from ...engine.lanes import Real, equation, where
from ..base import Limit, Model, Motion, Result, Signals, zero_states
from ..blocks import lag, lead_lag
from . import inputs

STAGES = 8  # of the ramp-tracking filter, as in PSS/E


class Parameters(NamedTuple):
    """The DYR record: 6 ICONs, then 17 CONs."""

    IC1: Real  # the first input's code (see ``inputs.py``), and its remote bus
    IB1: Real
    IC2: Real  # the second's
    IB2: Real
    M: Real  # orders of the ramp-tracking filter
    N: Real
    TW1: Real  # the first input's washouts and transducer, s
    TW2: Real
    T6: Real
    TW3: Real  # the second's, s
    TW4: Real
    T7: Real
    KS2: Real  # its gains, pu
    KS3: Real
    T8: Real  # the ramp-tracking filter's lead and lag, s
    T9: Real
    KS1: Real  # gain, pu
    T1: Real  # leads and lags, s
    T2: Real
    T3: Real
    T4: Real
    VSTMAX: Real  # limits of Vs, pu
    VSTMIN: Real


class Setup(NamedTuple):
    """The inputs at rest, pu, from which their changes are measured."""

    first: Real
    second: Real


class States(NamedTuple):
    """Changes from rest, pu."""

    washout1: Real  # inside the first input's washouts and transducer
    washout2: Real
    first: Real
    washout3: Real  # the second's
    washout4: Real
    second: Real
    stage1: Real  # of the ramp-tracking filter
    stage2: Real
    stage3: Real
    stage4: Real
    stage5: Real
    stage6: Real
    stage7: Real
    stage8: Real
    lead1: Real  # inside the two lead-lags
    lead2: Real


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """Only changes in the inputs count, so every state starts at zero."""
    return Setup(inputs.measure(p.IC1, s), inputs.measure(p.IC2, s)), zero_states(States)


@equation
def _washout(u: Real, x: Real, T: Real) -> tuple[Real, Motion]:
    """s T / (1 + s T), or 1 if T = 0."""
    slow, motion = lag(u, x, T)
    return where(T > 0, u - slow, u), motion


@equation
def _stage(p: Parameters, number: int, u: Real, x: Real) -> tuple[Real, Motion]:
    """One of the filter's M N lags, of which the first N carry a lead."""
    return lead_lag(u, x, where(number <= p.N, p.T8, 0.0), where(number <= p.M * p.N, p.T9, 0.0))


@equation
def _track(p: Parameters, u: Real, x: States) -> tuple[Real, tuple[Motion, ...]]:
    u, m1 = _stage(p, 1, u, x.stage1)
    u, m2 = _stage(p, 2, u, x.stage2)
    u, m3 = _stage(p, 3, u, x.stage3)
    u, m4 = _stage(p, 4, u, x.stage4)
    u, m5 = _stage(p, 5, u, x.stage5)
    u, m6 = _stage(p, 6, u, x.stage6)
    u, m7 = _stage(p, 7, u, x.stage7)
    u, m8 = _stage(p, 8, u, x.stage8)
    return u, (m1, m2, m3, m4, m5, m6, m7, m8)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Vs, from the inputs that IC1 and IC2 name."""
    u1, washout1 = _washout(inputs.measure(p.IC1, s) - c.first, x.washout1, p.TW1)
    u1, washout2 = _washout(u1, x.washout2, p.TW2)
    u1, first = lag(u1, x.first, p.T6)
    u2, washout3 = _washout(inputs.measure(p.IC2, s) - c.second, x.washout3, p.TW3)
    u2, washout4 = _washout(u2, x.washout4, p.TW4)
    u2, second = lag(p.KS2 * u2, x.second, p.T7)
    tracked, stages = _track(p, u1 + p.KS3 * u2, x)
    u, lead1 = lead_lag(p.KS1 * (tracked - u2), x.lead1, p.T1, p.T2)
    u, lead2 = lead_lag(u, x.lead2, p.T3, p.T4)
    sensors = washout1, washout2, first, washout3, washout4, second
    return clip(u, p.VSTMIN, p.VSTMAX), (*sensors, *stages, lead1, lead2)


def _fits(p: Parameters) -> bool:
    orders = range(STAGES + 1)
    return bool(p.M in orders and p.N in orders and p.M * p.N <= STAGES)


MODEL = Model(
    name="PSS2A",
    kind="stabiliser",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    rules=inputs.rules("IC1", "IB1")
    | inputs.rules("IC2", "IB2")
    | {f"M and N must be whole numbers, with M N at most {STAGES}": _fits},
    limits=(Limit("VSTMIN", "VSTMAX", lambda p, x, s: s.vs),),
    buses=("IB1", "IB2"),
)
