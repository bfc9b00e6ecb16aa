"""GENSAL: a salient-pole generator, with quadratic saturation of E'q, and X''q = X''d.

    psi''d = kd E'q + (1 - kd) psi_kd
    Ifd = E'q (1 + S(E'q)) + (Xd - X'd) (kd Id + cd (E'q - psi_kd))
    T'do  dE'q/dt    = Efd - Ifd
    T''do dpsi_kd/dt = E'q - psi_kd - (X'd - Xl) Id
    T''qo dpsi''q/dt = (Xq - X''d) Iq - psi''q

Everything is per unit of the machine's base.
"""

from typing import Any, NamedTuple

import numpy as np

from ...engine.lanes import Complex, Real, equation, imag, real, rect
from .. import repairs
from ..base import Model, Result, Signals
from ..blocks import Saturation, fit_saturation, saturation


class Parameters(NamedTuple):
    """The DYR record: 12 CONs."""

    Tdo_p: Real  # open-circuit time constants, s; _p is transient and _pp subtransient
    Tdo_pp: Real
    Tqo_pp: Real
    H: Real  # inertia, s
    D: Real  # damping, pu
    Xd: Real  # reactances, pu
    Xq: Real
    Xd_p: Real
    Xd_pp: Real
    Xl: Real
    S10: Real  # saturation at 1.0 and 1.2 pu
    S12: Real


class Windings(NamedTuple):
    """The coefficients of the equations above, which ``windings`` works out."""

    kd: Real
    cd: Real


class Setup(NamedTuple):
    """Constants derived from the record."""

    k: Windings
    curve: Saturation


class States(NamedTuple):
    """E'q, the flux of the d axis's damper winding, and psi''q, pu."""

    Eq_p: Real
    psi_kd: Real
    psi_q: Real


def windings(p: Parameters) -> Windings:
    """Each is a ratio of reactances; cd is in 1/pu."""
    return Windings(
        kd=(p.Xd_pp - p.Xl) / (p.Xd_p - p.Xl), cd=(p.Xd_p - p.Xd_pp) / (p.Xd_p - p.Xl) ** 2
    )


def rest(p: Parameters, flux: Complex, current: Complex, Sq: Real) -> tuple[States, Real, Real]:
    """The states, rotor angle (rad) and unsaturated Efd that hold `flux`, in the network's frame.

    `Sq` is the saturation of the q axis.
    """
    delta = np.angle(flux * (1 + Sq) + 1j * (p.Xq - p.Xd_pp) * current)
    flux, Id = flux * np.exp(-1j * delta), -(current * np.exp(-1j * delta)).imag
    Eq_p = flux.real + (p.Xd_p - p.Xd_pp) * Id
    x = States(Eq_p, psi_kd=Eq_p - (p.Xd_p - p.Xl) * Id, psi_q=-flux.imag)
    return x, delta, Eq_p + (p.Xd - p.Xd_p) * Id


def initialise(
    p: Parameters, voltage: Complex, current: Complex, impedance: Complex
) -> tuple[Setup, States, Real, Real]:
    """At rest psi'' = V + Z I, and saturation adds S(E'q) E'q to Efd."""
    c = Setup(windings(p), fit_saturation(1.0, p.S10, 1.2, p.S12))
    x, delta, unsaturated = rest(p, voltage + impedance * current, current, Sq=0.0)
    return c, x, delta, unsaturated + saturation(c.curve, x.Eq_p)


@equation
def emf(p: Parameters, c: Any, x: States) -> Complex:
    """psi''d - j psi''q, from the states."""
    return rect(x.psi_kd + c.k.kd * (x.Eq_p - x.psi_kd), -x.psi_q)


@equation
def respond(p: Parameters, c: Any, x: States, s: Signals, extra_d: Real, extra_q: Real) -> Result:
    """The equations above, where saturation takes the extra currents given on each axis."""
    Id, Iq = -imag(s.current), real(s.current)
    reaction = (p.Xd - p.Xd_p) * (c.k.kd * Id + c.k.cd * (x.Eq_p - x.psi_kd))
    ifd = x.Eq_p + extra_d + reaction
    return ifd, (
        (x.Eq_p, (s.efd - ifd) / p.Tdo_p),
        (x.psi_kd, (x.Eq_p - x.psi_kd - (p.Xd_p - p.Xl) * Id) / p.Tdo_pp),
        (x.psi_q, ((p.Xq - p.Xd_pp) * Iq - x.psi_q - extra_q) / p.Tqo_pp),
    )


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Ifd, with saturation on the d axis alone."""
    return respond(p, c, x, s, extra_d=saturation(c.curve, x.Eq_p), extra_q=0.0)


MODEL = Model(
    name="GENSAL",
    kind="generator",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("Tdo_p", "Tdo_pp", "Tqo_pp", "H", "Xd_pp"),
    rules={"Xl must be below X'd": lambda p: p.Xl < p.Xd_p},
    emf=emf,
    reactance="Xd_pp",
    repairs=repairs.QUADRATIC_SATURATION,
)
