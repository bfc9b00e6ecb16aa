"""GENROE: GENROU with exponential saturation, Se = S(1.0) |psi''|^x, through S(1.2)."""

from dataclasses import replace
from typing import NamedTuple

from ...engine.lanes import Complex, Real, equation
from .. import repairs
from ..base import Result, Signals
from ..blocks import Exponential, exponential, fit_exponential
from . import genrou
from .genrou import Parameters, States


class Setup(NamedTuple):
    """GENROU's, with the other curve."""

    k: genrou.Windings
    curve: Exponential


def initialise(
    p: Parameters, voltage: Complex, current: Complex, impedance: Complex
) -> tuple[Setup, States, Real, Real]:
    """As GENROU's, with the exponential curve."""
    c = Setup(genrou.windings(p), fit_exponential(p.S10, p.S12))
    flux = voltage + impedance * current
    return c, *genrou.rest(p, c.k, flux, current, exponential(c.curve, abs(flux)))


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Ifd, with the exponential curve at |psi''|."""
    return genrou.respond(p, c, x, s, exponential(c.curve, abs(genrou.emf(p, c, x))))


MODEL = replace(
    genrou.MODEL,
    name="GENROE",
    setup=Setup,
    initialise=initialise,
    equations=equations,
    repairs=repairs.EXPONENTIAL_SATURATION,
)
