"""EXDC2: IEEEX1 with its regulator fed from the terminals (IEEE type DC2 of 1981).

VR is held in [Vt VRMIN, Vt VRMAX]. The shaft drives the exciter, so its output is Efd (1 + speed).
"""

from dataclasses import replace

from ...engine.lanes import equation
from ..base import NO_LIMIT, Limit, Result, Signals
from . import ieeex1
from .commutator import Setup


@equation
def equations(p: ieeex1.Parameters, c: Setup, x: ieeex1.States, s: Signals) -> Result:
    """Efd, from Vt, Vs and the speed."""
    efd, motions = ieeex1.excite(p, c, x, s, p.TC, p.TB, supply=s.vt, floor=-NO_LIMIT)
    return efd * (1 + s.speed), motions


MODEL = replace(
    ieeex1.MODEL,
    name="EXDC2",
    equations=equations,
    limits=(Limit("VRMIN", "VRMAX", lambda p, x, s: x.vr / s.vt),),
)
