"""ESDC1A: IEEEX1 with a field voltage that cannot go below zero (IEEE type DC1A)."""

from dataclasses import replace

from ...engine.lanes import equation
from ..base import Result, Signals
from . import ieeex1
from .commutator import Setup


@equation
def equations(p: ieeex1.Parameters, c: Setup, x: ieeex1.States, s: Signals) -> Result:
    """Efd, with constant limits on VR."""
    return ieeex1.excite(p, c, x, s, p.TC, p.TB, supply=1.0, floor=0.0)


MODEL = replace(ieeex1.MODEL, name="ESDC1A", equations=equations)
