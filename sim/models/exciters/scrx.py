"""SCRX: a static exciter, which is SEXS's regulator with a supply and a field-discharge resistor.

Efd = E, times Vt if the bridge is fed from the bus
Efd = -(rc / rfd) Ifd while Ifd < 0, if the bridge cannot carry negative current
"""

from dataclasses import replace
from typing import Any, NamedTuple

from ...engine.lanes import Real, equation, where
from ..base import Result, Signals
from . import sexs


class Parameters(NamedTuple):
    """The DYR record: 8 CONs."""

    TA_TB: Real  # TA / TB
    TB: Real  # s
    K: Real  # gain, pu
    TE: Real  # s
    EMIN: Real  # limits of E, pu
    EMAX: Real
    CSWITCH: Real  # 0: fed from the bus; 1: from a firm supply
    rc_rfd: Real  # discharge over field resistance; 0 allows negative current


@equation
def _supply(p: Parameters, s: Signals) -> Real:
    return where(p.CSWITCH == 0, s.vt, 1.0)


def initialise(p: Any, s: Signals) -> tuple[sexs.Setup, sexs.States]:
    """SEXS at rest, at the E that gives Efd from the bridge's supply."""
    return sexs.initialise(p, s._replace(efd=s.efd / _supply(p, s)))


@equation
def equations(p: Any, c: sexs.Setup, x: sexs.States, s: Signals) -> Result:
    """Efd, from Vt and Vs, or from the resistor while Ifd is negative."""
    E, motions = sexs.equations(p, c, x, s)
    return where((p.rc_rfd > 0) & (s.ifd < 0), -p.rc_rfd * s.ifd, E * _supply(p, s)), motions


MODEL = replace(
    sexs.MODEL,
    name="SCRX",
    parameters=Parameters,
    initialise=initialise,
    equations=equations,
    reads_ifd=True,
)
