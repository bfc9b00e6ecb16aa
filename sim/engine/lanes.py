"""Numbers that hold one value for each of several runs, so that equations step runs in parallel.

An equation is written once, with the operators and the primitives below. In Python it runs on
numpy arrays, which is how models are initialised and tested. Compiled, it runs on vectors of
``LANES`` values (see ``vectors``). Nothing here loads the compiler.
"""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, TypeVar

import numpy as np

Real: TypeAlias = Annotated[Any, "real"]
Complex: TypeAlias = Annotated[Any, "complex"]
Mask: TypeAlias = Annotated[Any, "mask"]
Function = TypeVar("Function", bound=Callable[..., Any])

# Functions that the compiler has yet to be told of, and whether it is to inline each.
UNDECLARED: list[tuple[Callable[..., Any], bool]] = []


def equation(function: Function) -> Function:
    """Let compiled code use `function`, inlined. It stays a plain Python function too."""
    UNDECLARED.append((function, True))
    return function


def routine(function: Function) -> Function:
    """Let compiled code call `function`: for loops over tables, too large to inline."""
    UNDECLARED.append((function, False))
    return function


def where(condition: Mask, a: Any, b: Any) -> Any:
    """`a` in the lanes where `condition` holds, and `b` in the others."""
    return np.where(condition, a, b)


def any_lane(condition: Mask) -> Any:
    """Whether `condition` holds in any lane."""
    return np.any(condition)


def minimum(a: Real, b: Real) -> Real:
    """The smaller, lane by lane."""
    return np.minimum(a, b)


def maximum(a: Real, b: Real) -> Real:
    """The larger, lane by lane."""
    return np.maximum(a, b)


def real(z: Complex) -> Real:
    """The real part."""
    return np.real(z)


def imag(z: Complex) -> Real:
    """The imaginary part."""
    return np.imag(z)


def rect(x: Real, y: Real) -> Complex:
    """x + jy."""
    return x + 1j * y


def conj(z: Complex) -> Complex:
    """The complex conjugate."""
    return np.conj(z)


def norm(z: Complex) -> Real:
    """|z|^2."""
    return np.real(z * np.conj(z))


def sqrt(x: Real) -> Real:
    """The square root."""
    return np.sqrt(x)


def nearest(x: Real) -> Real:
    """The nearest whole number."""
    return np.rint(x)


def binary_exponent(x: Real) -> Real:
    """floor(log2(x)), for x > 0."""
    return np.frexp(x)[1] - 1.0


def two_to(k: Real) -> Real:
    """2^k, for whole numbers from -1022 to 1023."""
    return np.exp2(k)


def slow_atan2(y: Real, x: Real) -> Real:
    """The angle of x + jy (rad), from the C library lane by lane: keep it off the usual path."""
    return np.arctan2(y, x)
