"""TGOV1: a steam turbine and its governor.

valve = (P0 - speed / R) / (1 + s T1), held in [VMIN, VMAX]
Pm = (1 + s T2) / (1 + s T3) * valve - Dt speed
"""

from typing import NamedTuple

from ...engine.lanes import Real, equation
from ..base import Limit, Model, Result, Signals
from ..blocks import lead_lag, limited_lag


class Parameters(NamedTuple):
    """The DYR record: 7 CONs."""

    R: Real  # droop, pu
    T1: Real  # valve, s
    VMAX: Real  # limits of the valve, pu
    VMIN: Real
    T2: Real  # T2 / T3 is the high-pressure share, s
    T3: Real  # reheater, s
    Dt: Real  # turbine damping, pu


class Setup(NamedTuple):
    """The power at rated speed, pu of the machine's base."""

    P0: Real


class States(NamedTuple):
    """Per unit of the machine's base."""

    valve: Real
    reheater: Real  # inside the turbine's lead-lag


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """At rest the valve, the reheater and P0 all equal Pm."""
    return Setup(s.pm), States(valve=s.pm, reheater=s.pm)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Pm, from the speed."""
    steam, valve = limited_lag(c.P0 - s.speed / p.R, x.valve, p.T1, p.VMIN, p.VMAX)
    turbine, reheater = lead_lag(steam, x.reheater, p.T2, p.T3)
    return turbine - p.Dt * s.speed, (valve, reheater)


MODEL = Model(
    name="TGOV1",
    kind="governor",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("R",),
    limits=(Limit("VMIN", "VMAX", lambda p, x, s: x.valve),),
)
