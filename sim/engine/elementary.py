"""Elementary functions on lanes, which the C library would compute one lane at a time."""

import math
from typing import NamedTuple

from .lanes import (
    Complex,
    Real,
    any_lane,
    binary_exponent,
    equation,
    imag,
    maximum,
    minimum,
    nearest,
    real,
    rect,
    routine,
    slow_atan2,
    two_to,
    where,
)

# Taylor coefficients in x^2, highest first. They reach rounding on |x| <= pi/4, or 0.1 for atan.
_COS = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(9)))
_SIN = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(9)))
_ATAN = tuple((-1) ** k / (2 * k + 1) for k in reversed(range(7)))
# Those of atanh(x) / x on |x| <= 0.172, and in x of exp(x) on |x| <= 0.347.
_ATANH = tuple(1 / (2 * k + 1) for k in reversed(range(10)))
_EXP = tuple(1 / math.factorial(k) for k in reversed(range(13)))
_LN2, _ROOT2 = math.log(2), math.sqrt(2)


@equation
def _polynomial(coefficients: tuple[float, ...], x: Real) -> Real:
    """Horner's rule on the even and the odd terms apart, since two short chains overlap."""
    square = x * x
    ahead, behind = coefficients[0] * square + coefficients[2], coefficients[1] * square
    behind = behind + coefficients[3]
    for k in range(4, len(coefficients)):
        ahead, behind = behind, ahead * square + coefficients[k]
    return ahead * x + behind


@equation
def clip(x: Real, low: Real, high: Real) -> Real:
    """`x` held between `low` and `high`."""
    return minimum(maximum(x, low), high)


@equation
def phasor(angle: Real) -> Complex:
    """exp(j angle), as the fourth power of a quarter of the angle (rad)."""
    x = 0.25 * (angle - math.tau * nearest(angle * (1 / math.tau)))
    quarter = rect(_polynomial(_COS, x * x), x * _polynomial(_SIN, x * x))
    half = quarter * quarter
    return half * half


@equation
def argument(z: Complex) -> Real:
    """The angle of `z` (rad); quick where it is small, as it is from one step to the next."""
    tangent = imag(z) / real(z)
    angle = tangent * _polynomial(_ATAN, tangent * tangent)
    large = abs(imag(z)) >= 0.1 * real(z)
    if any_lane(large):
        angle = where(large, slow_atan2(imag(z), real(z)), angle)
    return angle


@equation
def exp(x: Real) -> Real:
    """2^k exp(x - k ln 2); `x` is held within +-700, where the result is a normal number."""
    x = clip(x, -700.0, 700.0)
    k = nearest(x * (1 / _LN2))
    return two_to(k) * _polynomial(_EXP, x - k * _LN2)


@equation
def log(x: Real) -> Real:
    """k ln 2 + 2 atanh((m - 1) / (m + 1)), for a positive x = 2^k m with m near 1."""
    k = binary_exponent(x * _ROOT2)
    m = x * two_to(-k)
    ratio = (m - 1) / (m + 1)
    return k * _LN2 + 2 * ratio * _polynomial(_ATANH, ratio * ratio)


@routine
def any_power(base: Real, exponent: Real) -> Real:
    """base^exponent for base >= 0; a base below 1e-300 counts as that."""
    return exp(exponent * log(maximum(base, 1e-300)))


@routine
def two_powers(base: Real, first: Real, second: Real) -> tuple[Real, Real]:
    """``any_power`` for two exponents, from one logarithm."""
    logarithm = log(maximum(base, 1e-300))
    return exp(first * logarithm), exp(second * logarithm)


class Quadratic(NamedTuple):
    """c0 + c1 x + c2 x^2: the quick form of powers whose exponents are known beforehand."""

    c0: Real
    c1: Real
    c2: Real
    inexact: Real  # above 0 if an exponent is not 0, 1 or 2, so that this form will not do


@equation
def as_quadratic(factor: Real, exponent: Real) -> Quadratic:
    """factor x^exponent."""
    return Quadratic(
        c0=where(exponent == 0, factor, 0.0),
        c1=where(exponent == 1, factor, 0.0),
        c2=where(exponent == 2, factor, 0.0),
        inexact=abs(exponent * (exponent - 1) * (exponent - 2)),
    )


@equation
def quadratic(q: Quadratic, x: Real) -> Real:
    """The value of `q` at `x`."""
    return q.c0 + x * (q.c1 + x * q.c2)


@equation
def power(base: Real, exponent: Real) -> Real:
    """base^exponent for base >= 0; quick for the exponents 0, 1 and 2."""
    first = minimum(exponent, 1.0)
    second = exponent - first
    result = (1 - first + first * base) * (1 - second + second * base)
    general = abs(exponent * (exponent - 1) * (exponent - 2)) > 0
    if any_lane(general):
        result = where(general, any_power(base, exponent), result)
    return result
