"""The composite's static part: a polynomial in r = v / v0, sensitive to frequency.

    P = P0 (P1c r^P1e + P2c r^P2e + 1 - P1c - P2c) (1 + Pfrq df), and Q likewise

At low voltage a term fades as constant power does, but from KNEE, if its exponent is below 1, and
as constant current does if it is below 2.
"""

from typing import NamedTuple

from ...engine.elementary import Quadratic, as_quadratic, quadratic, two_powers
from ...engine.lanes import Complex, Real, any_lane, equation, maximum, rect, where
from .static_load import current_factor, power_factor, reactive_ratio

KNEE = 0.6  # pu; PSS/E's trajectory shows that the polynomial holds this far down


class Parameters(NamedTuple):
    """The static part's constants, in the order of a DYR record."""

    PFs: Real = 1  # power factor; negative is leading
    P1e: Real = 2  # exponents and coefficients of P
    P1c: Real = 0.452
    P2e: Real = 1
    P2c: Real = 0.548
    Pfrq: Real = 0  # pu/pu
    Q1e: Real = 2  # those of Q
    Q1c: Real = -0.5
    Q2e: Real = 1
    Q2c: Real = 1.5
    Qfrq: Real = -1


class Polynomial(NamedTuple):
    """The static part, sized for one load."""

    p: Parameters
    P0: Real  # pu of the system base
    Q0: Real
    per_v0: Real
    P: Quadratic  # the polynomials in r, without their fading
    Q: Quadratic


@equation
def _unfaded(c1: Real, e1: Real, c2: Real, e2: Real) -> Quadratic:
    """c1 r^e1 + c2 r^e2 + 1 - c1 - c2."""
    a, b = as_quadratic(c1, e1), as_quadratic(c2, e2)
    return Quadratic(a.c0 + b.c0 + 1 - c1 - c2, a.c1 + b.c1, a.c2 + b.c2, a.inexact + b.inexact)


@equation
def initialise(p: Parameters, demand: Real, v0: Real) -> Polynomial:
    """The load that draws the real power `demand` at `v0`, both in pu."""
    P, Q = _unfaded(p.P1c, p.P1e, p.P2c, p.P2e), _unfaded(p.Q1c, p.Q1e, p.Q2c, p.Q2e)
    return Polynomial(p, demand, demand * reactive_ratio(p.PFs), 1 / v0, P, Q)


@equation
def _fading(exponent: Real, kP: Real, kI: Real) -> Real:
    return where(exponent < 1, kP, where(exponent < 2, kI, 1.0))


@equation
def _faded(c1: Real, e1: Real, c2: Real, e2: Real, r: Real, kP: Real, kI: Real) -> Real:
    """The same polynomial for any exponents, with the factors of constant power and current."""
    r1, r2 = two_powers(r, e1, e2)
    return c1 * (r1 * _fading(e1, kP, kI) - kP) + c2 * (r2 * _fading(e2, kP, kI) - kP) + kP


@equation
def admittance(c: Polynomial, v: Real, df: Real) -> Complex:
    """The chord admittance at the voltage `v` and frequency deviation `df`, all in pu."""
    p, r = c.p, v * c.per_v0
    P, Q = quadratic(c.P, r), quadratic(c.Q, r)
    general = maximum(KNEE - v, c.P.inexact + c.Q.inexact) > 0
    if any_lane(general):
        kP, kI = power_factor(v, KNEE), current_factor(v)
        P = where(general, _faded(p.P1c, p.P1e, p.P2c, p.P2e, r, kP, kI), P)
        Q = where(general, _faded(p.Q1c, p.Q1e, p.Q2c, p.Q2e, r, kP, kI), Q)
    return rect(c.P0 * P * (1 + p.Pfrq * df), -c.Q0 * Q * (1 + p.Qfrq * df)) / (v * v)
