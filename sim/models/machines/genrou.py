"""GENROU: a round-rotor generator with quadratic saturation, and X''q = X''d.

    psi''d = kd E'q + (1 - kd) psi_kd          psi''q = kq E'd + (1 - kq) psi_kq
    Ifd = E'q + (Xd - X'd) (kd Id + cd (E'q - psi_kd)) + Se psi''d
    T'do  dE'q/dt    = Efd - Ifd
    T'qo  dE'd/dt    = -E'd - (Xq - X'q) (cq (E'd - psi_kq) - kq Iq) - ks Se psi''q
    T''do dpsi_kd/dt = E'q - psi_kd - (X'd - Xl) Id
    T''qo dpsi_kq/dt = E'd - psi_kq + (X'q - Xl) Iq

Se is the saturation at |psi''|. Everything is per unit of the machine's base.
"""

from typing import Any, NamedTuple

import numpy as np

from ...engine.lanes import Complex, Real, equation, imag, maximum, real, rect
from .. import repairs
from ..base import Model, Result, Signals
from ..blocks import Saturation, fit_saturation, saturation


class Parameters(NamedTuple):
    """The DYR record: 14 CONs."""

    Tdo_p: Real  # open-circuit time constants, s; _p is transient and _pp subtransient
    Tdo_pp: Real
    Tqo_p: Real
    Tqo_pp: Real
    H: Real  # inertia, s
    D: Real  # damping, pu
    Xd: Real  # reactances, pu
    Xq: Real
    Xd_p: Real
    Xq_p: Real
    Xd_pp: Real
    Xl: Real
    S10: Real  # saturation at 1.0 and 1.2 pu
    S12: Real


class Windings(NamedTuple):
    """The coefficients of the equations above, which ``windings`` works out."""

    kd: Real
    kq: Real
    cd: Real
    cq: Real
    ks: Real


class Setup(NamedTuple):
    """Constants derived from the record."""

    k: Windings
    curve: Saturation


class States(NamedTuple):
    """E'q, E'd and the fluxes of the two damper windings, pu."""

    Eq_p: Real
    Ed_p: Real
    psi_kd: Real
    psi_kq: Real


def windings(p: Parameters) -> Windings:
    """Each is a ratio of reactances; cd and cq are in 1/pu."""
    return Windings(
        kd=(p.Xd_pp - p.Xl) / (p.Xd_p - p.Xl),
        kq=(p.Xd_pp - p.Xl) / (p.Xq_p - p.Xl),
        cd=(p.Xd_p - p.Xd_pp) / (p.Xd_p - p.Xl) ** 2,
        cq=(p.Xq_p - p.Xd_pp) / (p.Xq_p - p.Xl) ** 2,
        ks=(p.Xq - p.Xl) / (p.Xd - p.Xl),
    )


def rest(
    p: Parameters, k: Windings, flux: Complex, current: Complex, Se: Real
) -> tuple[States, Real, Real]:
    """The states, rotor angle (rad) and Efd that hold `flux`, a phasor in the network's frame."""
    # At rest (1 + ks Se) psi''q = (Xq - X'') Iq, so this phasor lies on the q axis.
    delta = np.angle(flux * (1 + k.ks * Se) + 1j * (p.Xq - p.Xd_pp) * current)
    flux, current = flux * np.exp(-1j * delta), current * np.exp(-1j * delta)
    psi_d, psi_q, Id, Iq = flux.real, -flux.imag, -current.imag, current.real
    x = States(
        Eq_p=psi_d + (p.Xd_p - p.Xd_pp) * Id,
        Ed_p=psi_q - (p.Xq_p - p.Xd_pp) * Iq,
        psi_kd=psi_d - (p.Xd_pp - p.Xl) * Id,
        psi_kq=psi_q + (p.Xd_pp - p.Xl) * Iq,
    )
    return x, delta, psi_d * (1 + Se) + (p.Xd - p.Xd_pp) * Id


def initialise(
    p: Parameters, voltage: Complex, current: Complex, impedance: Complex
) -> tuple[Setup, States, Real, Real]:
    """At rest psi'' = V + Z I, and the saturation is that at its magnitude."""
    c = Setup(windings(p), fit_saturation(1.0, p.S10, 1.2, p.S12))
    flux = voltage + impedance * current
    return c, *rest(p, c.k, flux, current, saturation(c.curve, abs(flux)) / abs(flux))


@equation
def emf(p: Parameters, c: Any, x: States) -> Complex:
    """psi''d - j psi''q, from the states."""
    psi_d = x.psi_kd + c.k.kd * (x.Eq_p - x.psi_kd)
    psi_q = x.psi_kq + c.k.kq * (x.Ed_p - x.psi_kq)
    return rect(psi_d, -psi_q)


@equation
def respond(p: Parameters, c: Any, x: States, s: Signals, Se: Real) -> Result:
    """The equations above, at the saturation `Se`."""
    flux, k = emf(p, c, x), c.k
    psi_d, psi_q, Id, Iq = real(flux), -imag(flux), -imag(s.current), real(s.current)
    ifd = x.Eq_p + (p.Xd - p.Xd_p) * (k.kd * Id + k.cd * (x.Eq_p - x.psi_kd)) + Se * psi_d
    ikq = x.Ed_p + (p.Xq - p.Xq_p) * (k.cq * (x.Ed_p - x.psi_kq) - k.kq * Iq) + k.ks * Se * psi_q
    return ifd, (
        (x.Eq_p, (s.efd - ifd) / p.Tdo_p),
        (x.Ed_p, -ikq / p.Tqo_p),
        (x.psi_kd, (x.Eq_p - x.psi_kd - (p.Xd_p - p.Xl) * Id) / p.Tdo_pp),
        (x.psi_kq, (x.Ed_p - x.psi_kq + (p.Xq_p - p.Xl) * Iq) / p.Tqo_pp),
    )


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Ifd, with the quadratic curve at |psi''|."""
    psi = maximum(abs(emf(p, c, x)), 1e-6)
    return respond(p, c, x, s, saturation(c.curve, psi) / psi)


MODEL = Model(
    name="GENROU",
    kind="generator",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("Tdo_p", "Tdo_pp", "Tqo_p", "Tqo_pp", "H", "Xd_pp"),
    rules={"Xl must be below Xd, X'd and X'q": lambda p: p.Xl < min(p.Xd, p.Xd_p, p.Xq_p)},
    emf=emf,
    reactance="Xd_pp",
    repairs=repairs.QUADRATIC_SATURATION,
)
