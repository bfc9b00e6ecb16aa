"""Reading an option's value, which may be text from a command line or an object from Python."""

import math
from collections.abc import Collection, Iterable, Mapping
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from clmcheck.sim.case import Case
from clmcheck.sim.errors import InputError
from clmcheck.sim.rts96 import rts96

#: The options that were given, by their names in ``options.OPTIONS``.
Options = Mapping[str, Any]
LONGEST_SPAN = 600  # s
RATE, SLOWEST_RATE, FASTEST_RATE = 30, 10, 1000  # frames/s: the default, and its limits


def _label(value: Any) -> str:
    """A text to sort by, which is the same in every process."""
    if isinstance(value, partial):
        return f"{_label(value.func)} {value.keywords}"
    if callable(value):
        return str(getattr(value, "name", None) or getattr(value, "__name__", type(value).__name__))
    return str(value)


def values_of(name: str, given: Any) -> list[Any]:
    """The values of a repeatable option, as a flat list."""
    if given is None:
        return []
    if isinstance(given, str):
        if not (parts := [part.strip() for part in given.split(",") if part.strip()]):
            raise InputError(f"the option {name} has no value")
        return parts
    if isinstance(given, set | frozenset):  # whose order differs from one process to the next
        given = sorted(given, key=_label)
    if isinstance(given, Iterable) and not callable(given):
        return [value for item in given for value in values_of(name, item)]
    return [given]


def choice(name: str, given: Any, choices: Collection[str]) -> str:
    """The one of `choices` that `given` is, in any letter case."""
    for candidate in choices:
        if candidate.lower() == str(given).strip().lower():
            return candidate
    raise InputError(f"unknown {name} {given!r}; choose from {', '.join(choices)}")


def whole_number(name: str, given: Any, least: int, most: int) -> int:
    """A whole number from `least` to `most`."""
    text = str(given).strip()
    if not (text.isdecimal() and len(text) < 30 and least <= int(text) <= most):
        raise InputError(f"{name} must be a whole number from {least} to {most}, not {given!r}")
    return int(text)


def real_number(name: str, given: Any, least: float, most: float) -> float:
    """A number from `least` to `most`, which may be written as a fraction."""
    try:
        value = float(Fraction(given) if "/" in str(given) else given)
    except (TypeError, ValueError, ZeroDivisionError, OverflowError):
        value = math.nan
    if not least <= value <= most:
        raise InputError(f"{name} must be a number from {least:g} to {most:g}, not {given!r}")
    return value


def span_of(given: Any) -> float:
    """A span in seconds, from a number or a text such as ``3s``."""
    try:
        span = float(str(given).lower().removesuffix("s"))
    except ValueError:
        span = math.nan
    if not 0 < span <= LONGEST_SPAN:
        raise InputError(
            f"unknown span {given!r}; choose from 3, 10, 30, all, or any positive number of"
            f" seconds up to {LONGEST_SPAN}"
        )
    return int(span) if span.is_integer() else span


def case_of(options: Options) -> Case:
    """RTS-96, or the case that the options name."""
    case, dyr, ignore = options.get("case"), options.get("dyr"), options.get("ignore")
    if isinstance(case, Case):
        return case
    if (case is None) != (dyr is None):
        raise InputError("the options case and dyr go together: a RAW file and its DYR file")
    if case is None or dyr is None:
        if ignore:
            raise InputError("the option ignore applies only with case and dyr")
        return rts96()
    from clmcheck.sim.readers.psse import read_case  # most studies need no reader

    return read_case(Path(case), Path(dyr), values_of("ignore", ignore))
