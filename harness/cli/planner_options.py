"""What ``clmcheck check`` and ``clmcheck fit`` share."""

import sys
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from clmcheck.sim.errors import InputError

from ..events.loads import LeftOut
from ..events.options import Reading, add_reading_options
from ..events.wording import printable

_MOST_LINES = 10


def add_shared_arguments(parser: ArgumentParser, report: str) -> None:
    """Add the arguments of both commands; `report` is the default folder."""
    add = parser.add_argument
    add("recordings", nargs="+", metavar="RECORDING", help="CSV, COMTRADE, .out or .outx")
    add("--dyr", metavar="FILE", help="holds the load's CMLD record (the default composite load)")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="change a constant")
    add("--report", default=report, metavar="FOLDER", help=f"for the audit record ({report})")
    add("--window", type=float, metavar="CYCLES", help="of the PMU's filter (the usual are tried)")
    add("--workers", type=int, metavar="N", help="processes (one for each core)")
    add_reading_options(parser)


def _constants(settings: Iterable[str]) -> dict[str, float]:
    constants: dict[str, float] = {}
    for setting in (part for text in settings for part in text.split(",")):
        name, _, value = (part.strip() for part in setting.partition("="))
        if name in constants:
            raise InputError(f"--set gives {name} twice")
        try:
            constants[name] = float(value)
        except ValueError:
            raise InputError(f"--set takes NAME=VALUE, as in FmD=0.3, not {setting!r}") from None
    return constants


def shared_options(given: Namespace) -> dict[str, Any]:
    """Those arguments, as the keywords of ``clmcheck.check`` and ``clmcheck.fit``."""
    options = {name: getattr(given, name) for name in ("dyr", "report", "window", "workers")}
    return options | {"constants": _constants(given.set)} | asdict(Reading.of(given))


def print_answer(sentences: Sequence[str]) -> None:
    """Print one load's answer, with its first sentence on a line of its own."""
    first, *rest = map(printable, sentences)
    print(first)
    print(textwrap.indent(textwrap.fill(" ".join(rest), 96), "  "))


def print_left_out(left_out: Sequence[LeftOut]) -> None:
    """Name on standard error the recordings that could not be used."""
    sys.stdout.flush()
    for each in left_out[:_MOST_LINES]:
        print(f"{each}.", file=sys.stderr)
    if len(left_out) > _MOST_LINES:
        print(f"The report names all {len(left_out)} that are left out.", file=sys.stderr)
