"""Constants that cannot act as the record gives them, for a model's ``repairs``.

The equations run without them, and the user is told which machines are concerned.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from .blocks import fit_exponential, fit_saturation

Repairs: TypeAlias = dict[str, Callable[[Any], Any]]

_NO_SATURATION = "its saturation does not rise from one point to the other, so none is used"

QUADRATIC_SATURATION: Repairs = {
    _NO_SATURATION: lambda p: (p.S10 * p.S12 != 0) & (fit_saturation(1, p.S10, 1.2, p.S12).B == 0)
}
EXPONENTIAL_SATURATION: Repairs = {
    _NO_SATURATION: lambda p: (p.S10 * p.S12 != 0) & (fit_exponential(p.S10, p.S12).S1 == 0)
}
EXCITER_SATURATION: Repairs = {
    _NO_SATURATION: lambda p: (
        (p.E1 * p.SE1 * p.E2 * p.SE2 != 0) & (fit_saturation(p.E1, p.SE1, p.E2, p.SE2).B == 0)
    )
}


def rate_feedback(lag: str) -> Repairs:
    """For an exciter's s KF / (1 + s TF), where `lag` is the name of its TF."""
    sentence = f"its rate feedback is off in spite of KF, since {lag} = 0"
    return {sentence: lambda p: (p.KF != 0) & (getattr(p, lag) == 0)}
