"""ESDC2A: ESDC1A with its regulator fed from the terminals (IEEE type DC2A).

VR is held in [Vt VRMIN, Vt VRMAX], and Efd cannot go below zero.
"""

from dataclasses import replace

from ...engine.lanes import equation
from ..base import Result, Signals
from . import exdc2, ieeex1
from .commutator import Setup


@equation
def equations(p: ieeex1.Parameters, c: Setup, x: ieeex1.States, s: Signals) -> Result:
    """Efd, with limits on VR that follow Vt."""
    return ieeex1.excite(p, c, x, s, p.TC, p.TB, supply=s.vt, floor=0.0)


MODEL = replace(exdc2.MODEL, name="ESDC2A", equations=equations)
