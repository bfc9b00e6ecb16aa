"""The DC commutator exciter, which six models drive with regulators that differ a little.

    TE dEfd/dt = VR - (KE + S(Efd)) Efd

VR is the regulator's output, and all are per unit. KE = 0 asks for the KE that starts VR at
VRMAX / 10, and VRMAX = 0 for the limits that just reach Efd = E2. Here `p` is any exciter's
parameters with KA, VRMAX, VRMIN, KE, TE, E1, SE1, E2 and SE2.
"""

from typing import Any, NamedTuple

import numpy as np

from ...engine.lanes import Real, equation
from ..base import Motion, Signals
from ..blocks import Saturation, fit_saturation, saturation


class Setup(NamedTuple):
    """The voltage set-point, and the constants in force where the record leaves any at zero."""

    Vref: Real
    KE: Real
    VRMAX: Real
    VRMIN: Real
    curve: Saturation


def start(p: Any, s: Signals) -> tuple[Setup, Real]:
    """The set-point and the constants in force, and VR at rest."""
    curve = fit_saturation(p.E1, p.SE1, p.E2, p.SE2)
    ceiling = (p.SE2 + np.maximum(p.KE, 0)) * p.E2
    VRMAX = np.where(p.VRMAX == 0, ceiling, p.VRMAX)
    VRMIN = np.where(p.VRMAX == 0, -ceiling, p.VRMIN)
    KE = np.where(p.KE == 0, (VRMAX / 10 - saturation(curve, s.efd)) / s.efd, p.KE)
    vr = KE * s.efd + saturation(curve, s.efd)
    return Setup(Vref=s.vt + vr / p.KA, KE=KE, VRMAX=VRMAX, VRMIN=VRMIN, curve=curve), vr


@equation
def drive(p: Any, c: Setup, efd: Real, vr: Real) -> Motion:
    """The motion of Efd under the regulator's output `vr`."""
    return efd, (vr - c.KE * efd - saturation(c.curve, efd)) / p.TE
