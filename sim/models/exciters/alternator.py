"""The alternator and rectifier of the AC exciters, which differ only in their regulators.

    VFE = (KE + S(VE)) VE + KD Ifd
    TE dVE/dt = VR - VFE, with VE >= 0          Efd = VE FEX(KC Ifd / VE)

VFE stands for the alternator's own field current, and VR is the regulator's output. All are per
unit. Here `p` is any exciter's parameters with TE, KC, KD, KE, E1, SE1, E2 and SE2.
"""

from typing import Any, NamedTuple

from ...engine.lanes import Real, equation, maximum, sqrt
from ..base import Motion, Signals
from ..blocks import Saturation, fit_saturation, saturation
from .rectifier import rectified, source_for


class Setup(NamedTuple):
    """The voltage set-point (pu), and the alternator's saturation."""

    Vref: Real
    curve: Saturation


@equation
def field_current(p: Any, curve: Saturation, ve: Real, s: Signals) -> Real:
    """VFE, at the voltage `ve` behind the rectifier."""
    ve = maximum(ve, 0.0)
    return p.KE * ve + saturation(curve, ve) + p.KD * s.ifd


def start(p: Any, s: Signals) -> tuple[Saturation, Real, Real]:
    """The saturation curve, and VE and VFE at rest."""
    curve = fit_saturation(p.E1, p.SE1, p.E2, p.SE2)
    ve = source_for(s.efd, p.KC * s.ifd)
    return curve, ve, field_current(p, curve, ve, s)


@equation
def drive(p: Any, ve: Real, excess: Real, s: Signals) -> tuple[Real, Motion]:
    """Efd, and the motion of VE under `excess` = VR - VFE."""
    ve = maximum(ve, 0.0)
    return rectified(ve, p.KC * s.ifd), (ve, excess / p.TE)


def stiffness(p: Any, curve: Saturation, vfe: Real) -> Real:
    """(dVFE/dVE) / TE, in 1/s, where KE VE + B (VE - A)^2 has reached `vfe`."""
    return sqrt(p.KE**2 + 4 * curve.B * maximum(vfe - p.KE * curve.A, 0.0)) / p.TE
