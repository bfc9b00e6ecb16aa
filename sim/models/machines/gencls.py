"""GENCLS: a constant voltage behind the source impedance. H = 0 makes it an infinite bus."""

from typing import NamedTuple

import numpy as np

from ...engine.lanes import Complex, Real, equation, rect
from ..base import Model, Result, Signals


class Parameters(NamedTuple):
    """The DYR record: 2 CONs."""

    H: Real  # inertia, s
    D: Real  # damping, pu


class Setup(NamedTuple):
    """GENCLS has no set-point, but every model has a table for them."""

    rate: Real  # zero: the voltage does not move


class States(NamedTuple):
    """The magnitude of the internal voltage, pu."""

    E: Real


def initialise(
    p: Parameters, voltage: Complex, current: Complex, impedance: Complex
) -> tuple[Setup, States, Real, Real]:
    """At rest E = V + Z I, and the rotor lies along it."""
    E = voltage + impedance * current
    return Setup(0.0), States(abs(E)), np.angle(E), abs(E)


@equation
def emf(p: Parameters, c: Setup, x: States) -> Complex:
    """E lies on the q axis."""
    return rect(x.E, 0.0)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """E stands in for the field current, and never moves."""
    return x.E, ((x.E, c.rate),)


MODEL = Model(
    name="GENCLS",
    kind="generator",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    rules={"H must not be negative": lambda p: p.H >= 0},
    emf=emf,
)
