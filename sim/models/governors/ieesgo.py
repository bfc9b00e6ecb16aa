"""IEESGO: the IEEE standard governor of 1973, with a turbine of three stages.

valve = P0 - K1 (1 + s T2) / ((1 + s T1) (1 + s T3)) * speed, within [PMIN, PMAX]
high = valve / (1 + s T4)      middle = K2 high / (1 + s T5)      low = K3 middle / (1 + s T6)
Pm = (1 - K2) high + (1 - K3) middle + low
"""

from typing import NamedTuple

from ...engine.elementary import clip
from ...engine.lanes import Real, equation, maximum, minimum
from ..base import Limit, Model, Result, Signals
from ..blocks import lag, lead_lag
from .tgov1 import Setup


class Parameters(NamedTuple):
    """The DYR record: 11 CONs."""

    T1: Real  # the governor's lag, lead and lag, s
    T2: Real
    T3: Real
    T4: Real  # steam chest, s
    T5: Real  # reheater, s
    T6: Real  # crossover, s
    K1: Real  # 1 / droop, pu
    K2: Real  # the share of power after the reheater, pu
    K3: Real  # the share of that after the crossover, pu
    PMAX: Real  # limits of the valve, pu
    PMIN: Real


class States(NamedTuple):
    """Per unit of the machine's base."""

    sensed: Real  # the speed after the shorter lag
    lead: Real  # inside the governor's lead-lag
    high: Real  # the steam in the turbine's three stages
    middle: Real
    low: Real


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """At rest the valve passes Pm, and each stage its share of that."""
    middle = p.K2 * s.pm
    return Setup(s.pm), States(sensed=0.0, lead=0.0, high=s.pm, middle=middle, low=p.K3 * middle)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Pm, from the speed."""
    # The lead goes with the longer lag, so that it is kept if the other is zero.
    speed, sensed = lag(s.speed, x.sensed, minimum(p.T1, p.T3))
    speed, lead = lead_lag(speed, x.lead, p.T2, maximum(p.T1, p.T3))
    high, chest = lag(clip(c.P0 - p.K1 * speed, p.PMIN, p.PMAX), x.high, p.T4)
    middle, reheater = lag(p.K2 * high, x.middle, p.T5)
    low, crossover = lag(p.K3 * middle, x.low, p.T6)
    pm = (1 - p.K2) * high + (1 - p.K3) * middle + low
    return pm, (sensed, lead, chest, reheater, crossover)


MODEL = Model(
    name="IEESGO",
    kind="governor",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    limits=(Limit("PMIN", "PMAX", lambda p, x, s: s.pm),),
)
