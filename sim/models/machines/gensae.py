"""GENSAE: GENSAL with exponential saturation on both axes, Se = S(1.0) |psi''|^x, through S(1.2).

    Ifd = E'q + (Xd - X'd) (kd Id + cd (E'q - psi_kd)) + Se psi''d
    T''qo dpsi''q/dt = (Xq - X''d) Iq - psi''q - ks Se psi''q

Here ks = (Xq - Xl) / (Xd - Xl). The other equations are GENSAL's.
"""

from dataclasses import replace
from typing import NamedTuple

from ...engine.lanes import Complex, Real, equation, real
from .. import repairs
from ..base import Result, Signals
from ..blocks import Exponential, exponential, fit_exponential
from . import gensal
from .gensal import Parameters, States


class Setup(NamedTuple):
    """GENSAL's, with the other curve and the q axis's share of it."""

    k: gensal.Windings
    ks: Real
    curve: Exponential


def initialise(
    p: Parameters, voltage: Complex, current: Complex, impedance: Complex
) -> tuple[Setup, States, Real, Real]:
    """As GENSAL's, but saturation also turns the rotor's angle."""
    c = Setup(gensal.windings(p), (p.Xq - p.Xl) / (p.Xd - p.Xl), fit_exponential(p.S10, p.S12))
    flux = voltage + impedance * current
    Se = exponential(c.curve, abs(flux))
    x, delta, unsaturated = gensal.rest(p, flux, current, c.ks * Se)
    return c, x, delta, unsaturated + Se * real(gensal.emf(p, c, x))


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Ifd, with saturation on both axes."""
    flux = gensal.emf(p, c, x)
    Se = exponential(c.curve, abs(flux))
    return gensal.respond(p, c, x, s, extra_d=Se * real(flux), extra_q=c.ks * Se * x.psi_q)


MODEL = replace(
    gensal.MODEL,
    name="GENSAE",
    setup=Setup,
    initialise=initialise,
    equations=equations,
    rules={"Xl must be below Xd and X'd": lambda p: p.Xl < min(p.Xd, p.Xd_p)},
    repairs=repairs.EXPONENTIAL_SATURATION,
)
