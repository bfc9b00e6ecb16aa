"""GAST: a gas turbine and its governor, with a limit on exhaust temperature.

valve = min(P0 - speed / R, AT + KT (AT - exhaust)) / (1 + s T1), held in [VMIN, VMAX]
fuel = valve / (1 + s T2)          exhaust = fuel / (1 + s T3)          Pm = fuel - Dturb speed
"""

from typing import NamedTuple

from ...engine.lanes import Real, equation, minimum
from ..base import Limit, Model, Result, Signals
from ..blocks import lag, limited_lag
from .tgov1 import Setup


class Parameters(NamedTuple):
    """The DYR record: 9 CONs."""

    R: Real  # droop, pu
    T1: Real  # valve, s
    T2: Real  # fuel system, s
    T3: Real  # exhaust temperature, s
    AT: Real  # load limit at ambient temperature, pu
    KT: Real  # gain of that limit, pu
    VMAX: Real  # limits of the valve, pu
    VMIN: Real
    Dturb: Real  # turbine damping, pu


class States(NamedTuple):
    """Per unit of the machine's base."""

    valve: Real
    fuel: Real
    exhaust: Real  # its temperature, as the load that would hold it there


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """At rest every state, and P0, equals Pm."""
    return Setup(s.pm), States(valve=s.pm, fuel=s.pm, exhaust=s.pm)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Pm, under whichever of the governor and the temperature limit asks for less."""
    demand = minimum(c.P0 - s.speed / p.R, p.AT + p.KT * (p.AT - x.exhaust))
    opening, valve = limited_lag(demand, x.valve, p.T1, p.VMIN, p.VMAX)
    flow, fuel = lag(opening, x.fuel, p.T2)
    _, exhaust = lag(flow, x.exhaust, p.T3)
    return flow - p.Dturb * s.speed, (valve, fuel, exhaust)


MODEL = Model(
    name="GAST",
    kind="governor",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("R", "T3"),
    limits=(
        Limit("VMIN", "VMAX", lambda p, x, s: x.valve),
        Limit(None, "AT", lambda p, x, s: x.exhaust),
    ),
)
