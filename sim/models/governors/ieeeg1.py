"""IEEEG1: a steam turbine of up to four stages, and its governor.

    d valve/dt = (P0 - K (1 + s T2) / (1 + s T1) * speed - valve) / T3, within [UC, UO]
    steam passes through the lags T4, T5, T6 and T7 in turn
    Pm = K1, K3, K5 and K7 times the outputs of those four lags, over their sum

The valve is held in [PMIN, PMAX]. K2, K4, K6 and K8 drive the second machine of a cross-compound
unit, so they do nothing where there is none.
"""

from typing import NamedTuple

from ...engine.elementary import clip
from ...engine.lanes import Real, equation
from ..base import Limit, Model, Result, Signals
from ..blocks import lag, lead_lag
from .tgov1 import Setup


class Parameters(NamedTuple):
    """The DYR record: a second machine, then 20 CONs."""

    JBUS: Real  # the bus and the id of a second machine
    ID2: Real
    K: Real  # 1 / droop, pu
    T1: Real  # the governor's lag and lead, s
    T2: Real
    T3: Real  # valve, s
    UO: Real  # its top speeds of opening and closing, pu/s
    UC: Real
    PMAX: Real  # limits of the valve, pu
    PMIN: Real
    T4: Real  # steam chest, s
    K1: Real  # the shares of power after it, pu
    K2: Real
    T5: Real  # reheater, s
    K3: Real
    K4: Real
    T6: Real  # second reheater or crossover, s
    K5: Real
    K6: Real
    T7: Real  # crossover, s
    K7: Real
    K8: Real


class States(NamedTuple):
    """Per unit of the machine's base."""

    lead: Real  # inside the governor's lead-lag
    valve: Real
    stage4: Real  # the steam after T4, and so on
    stage5: Real
    stage6: Real
    stage7: Real


@equation
def _shares(p: Parameters) -> Real:
    return p.K1 + p.K3 + p.K5 + p.K7


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """At rest the valve and every stage carry Pm."""
    flow = s.pm
    x = States(lead=0.0, valve=flow, stage4=flow, stage5=flow, stage6=flow, stage7=flow)
    return Setup(flow), x


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Pm, from the speed."""
    valve = clip(x.valve, p.PMIN, p.PMAX)
    speed, lead = lead_lag(s.speed, x.lead, p.T2, p.T1)
    rate = clip((c.P0 - p.K * speed - valve) / p.T3, p.UC, p.UO)
    flow4, stage4 = lag(valve, x.stage4, p.T4)
    flow5, stage5 = lag(flow4, x.stage5, p.T5)
    flow6, stage6 = lag(flow5, x.stage6, p.T6)
    flow7, stage7 = lag(flow6, x.stage7, p.T7)
    pm = (p.K1 * flow4 + p.K3 * flow5 + p.K5 * flow6 + p.K7 * flow7) / _shares(p)
    return pm, (lead, (valve, rate), stage4, stage5, stage6, stage7)


MODEL = Model(
    name="IEEEG1",
    kind="governor",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("T3",),
    rules={
        "a cross-compound unit is not supported (JBUS must be 0)": lambda p: p.JBUS == 0,
        "K1 + K3 + K5 + K7 must be positive": lambda p: _shares(p) > 0,
        "UC must not be above zero, nor UO below it": lambda p: p.UC <= 0 <= p.UO,
    },
    repairs={"K1, K3, K5 and K7 are scaled to sum to 1": lambda p: abs(_shares(p) - 1) > 0.005},
    limits=(Limit("PMIN", "PMAX", lambda p, x, s: x.valve),),
)
