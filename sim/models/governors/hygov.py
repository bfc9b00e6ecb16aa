"""HYGOV: a hydro turbine with an inelastic water column, and its governor.

e = (nref - speed - R c) / (1 + s Tf)
dc/dt = (de/dt + e / Tr) / r, within +-VELM, with c held in [GMIN, GMAX]
g = c / (1 + s Tg)          head = (q / g)^2          TW dq/dt = 1 - head
Pm = At head (q - qNL) - Dturb g speed
"""

from typing import NamedTuple

from ...engine.elementary import clip
from ...engine.lanes import Real, equation, maximum
from ..base import Limit, Model, Result, Signals
from ..blocks import lag

# The water column's time constant is TW g / 2, which vanishes as the gate shuts. So a shut gate
# leaks a little, and the time constant is held where the usual step is stable.
LEAST_OPENING = 0.01  # pu
QUICKEST_COLUMN = 0.025  # s


class Parameters(NamedTuple):
    """The DYR record: 12 CONs."""

    R: Real  # permanent droop, pu
    r: Real  # temporary droop, pu
    Tr: Real  # governor, s
    Tf: Real  # filter, s
    Tg: Real  # gate servo, s
    VELM: Real  # limit of the gate's speed, pu/s
    GMAX: Real  # limits of the gate, pu
    GMIN: Real
    TW: Real  # water column, s
    At: Real  # turbine gain, pu
    Dturb: Real  # turbine damping, pu
    qNL: Real  # flow at no load, pu


class Setup(NamedTuple):
    """The speed set-point, as a deviation in pu."""

    nref: Real


class States(NamedTuple):
    """All are per unit, and have these letters above."""

    error: Real  # e
    command: Real  # c
    gate: Real  # g
    flow: Real  # q


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """At rest the head is 1, so the gate equals the flow, Pm / At + qNL."""
    flow = s.pm / p.At + p.qNL
    return Setup(p.R * flow), States(error=0.0, command=flow, gate=flow, flow=flow)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Pm, from the speed."""
    command = clip(x.command, p.GMIN, p.GMAX)
    e, error = lag(c.nref - s.speed - p.R * command, x.error, p.Tf)
    _, de_dt = error
    rate = clip((de_dt + e / p.Tr) / p.r, -p.VELM, p.VELM)
    g, gate = lag(command, x.gate, p.Tg)
    opening = maximum(g, LEAST_OPENING)
    velocity, TW = x.flow / opening, maximum(p.TW, 2 * QUICKEST_COLUMN / opening)
    head = velocity * abs(velocity)
    pm = p.At * head * (x.flow - p.qNL) - p.Dturb * g * s.speed
    return pm, (error, (command, rate), gate, (x.flow, (1 - head) / TW))


MODEL = Model(
    name="HYGOV",
    kind="governor",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("r", "Tr", "Tf", "TW", "At"),
    limits=(Limit("GMIN", "GMAX", lambda p, x, s: x.gate),),
)
