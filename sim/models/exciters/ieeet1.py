"""IEEET1: IEEEX1 without its lead and lag, TC and TB (IEEE type 1 of 1968)."""

from dataclasses import replace
from typing import NamedTuple

from ...engine.lanes import Real, equation
from ..base import NO_LIMIT, Result, Signals
from . import ieeex1
from .commutator import Setup


class Parameters(NamedTuple):
    """The DYR record: 14 CONs."""

    TR: Real  # transducer, s
    KA: Real  # regulator gain, pu
    TA: Real  # s
    VRMAX: Real  # limits of VR, pu
    VRMIN: Real
    KE: Real  # exciter constant, pu
    TE: Real  # s
    KF: Real  # rate feedback, s
    TF: Real  # s
    SWITCH: Real  # not used
    E1: Real  # saturation: S(E1) = SE1 and S(E2) = SE2, pu
    SE1: Real
    E2: Real
    SE2: Real


@equation
def equations(p: Parameters, c: Setup, x: ieeex1.States, s: Signals) -> Result:
    """Efd, as IEEEX1's with the lead-lag bypassed."""
    bypass = 0 * p.TA  # a zero for every instance and run
    return ieeex1.excite(p, c, x, s, TC=bypass, TB=bypass, supply=1.0, floor=-NO_LIMIT)


MODEL = replace(ieeex1.MODEL, name="IEEET1", parameters=Parameters, equations=equations)
