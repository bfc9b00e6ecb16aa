"""STAB2A: ASEA's stabiliser, which measures electrical power.

    Vs = -(K2 s T2 / (1 + s T2))^3 * (K4 + K3 / (1 + s T3)) * (K5 / (1 + s T5))^2 * Pe

Vs lies within +-HLIM.
"""

from typing import NamedTuple

from ...engine.elementary import clip
from ...engine.lanes import Real, equation
from ..base import Model, Result, Signals, zero_states
from ..blocks import lag, washout


class Parameters(NamedTuple):
    """The DYR record: 8 CONs."""

    K2: Real  # the washouts' gain, pu
    T2: Real  # s
    K3: Real  # gain of the lagging path, pu
    T3: Real  # s
    K4: Real  # gain of the direct path, pu
    K5: Real  # the output filters' gain, pu
    T5: Real  # s
    HLIM: Real  # limit of Vs, pu


class Setup(NamedTuple):
    """The electrical power at rest, pu."""

    P0: Real


class States(NamedTuple):
    """Changes from rest, pu."""

    washout1: Real
    washout2: Real
    washout3: Real
    lagged: Real  # the path through K3
    filter1: Real
    filter2: Real


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """Only changes in Pe count, so every state starts at zero."""
    return Setup(s.pe), zero_states(States)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Vs, from Pe."""
    u, washout1 = washout(c.P0 - s.pe, x.washout1, p.K2 * p.T2, p.T2)
    u, washout2 = washout(u, x.washout2, p.K2 * p.T2, p.T2)
    u, washout3 = washout(u, x.washout3, p.K2 * p.T2, p.T2)
    slow, lagged = lag(p.K3 * u, x.lagged, p.T3)
    u, filter1 = lag(p.K5 * (p.K4 * u + slow), x.filter1, p.T5)
    u, filter2 = lag(p.K5 * u, x.filter2, p.T5)
    return clip(u, -p.HLIM, p.HLIM), (washout1, washout2, washout3, lagged, filter1, filter2)


MODEL = Model(
    name="STAB2A",
    kind="stabiliser",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("T2",),
    rules={"HLIM must not be negative": lambda p: p.HLIM >= 0},
)
