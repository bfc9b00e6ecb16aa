"""``clmcheck score``: one recording against a simulation of its event."""

import math
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tabulate import tabulate

from clmcheck.sim.errors import InputError

from ..events.options import Reading, add_reading_options
from ..events.score import EventScore, score_event
from ..events.wording import first_few
from ..parsing import FASTEST_RATE, SLOWEST_RATE, real_number, span_of
from ..report.drawing import Picture, draw
from ..report.folder import refuse_to_replace
from ..runs.outputs import output_named
from ..scoring.metric import Metric
from . import FAILED, USAGE_ERROR
from .arguments import number, registry_here

_PLOTTED = 3


def add_arguments(parser: ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("measured", type=Path, help="the recording: CSV or COMTRADE")
    parser.add_argument("simulated", type=Path, help="its simulation: CSV, .out or .outx")
    parser.add_argument("--span", default="3", help="seconds, from 0.1 s before the event (3)")
    parser.add_argument("--output", default="QL", help="or several, as PL+QL (QL)")
    parser.add_argument("--measure", default="swing", help="the measure (swing)")
    parser.add_argument("--threshold", type=number, help="mark errors above this, and exit with 1")
    parser.add_argument("--plot", type=Path, default="worst.png", help="of the worst (worst.png)")
    parser.add_argument("--duration", type=number, help="of a fault, in s (as simulated)")
    parser.add_argument("--rate", default="30", help="frames a second, as in the study (30)")
    add_reading_options(parser)


def run(given: Namespace) -> int:
    """Print the errors. The status is 1 if one is too large, or else 4 if one is unknown."""
    metric = _metric(given)
    if given.duration is not None and given.duration < 0:
        raise InputError("--duration must not be negative")
    refuse_to_replace(given.plot)
    rate = real_number("rate", given.rate, SLOWEST_RATE, FASTEST_RATE)
    files = given.measured, given.simulated
    found = score_event(*files, metric, Reading.of(given), duration=given.duration, rate=rate)
    threshold = math.inf if given.threshold is None else given.threshold
    over, undecided = found.over(threshold), found.undecided(threshold)
    marks = dict.fromkeys(over, "over the threshold") | dict.fromkeys(undecided, "undecided")
    errors = zip(found.channels, found.errors, strict=True)
    rows = [(name, error, marks.get(name, "")) for name, error in errors]
    print(tabulate(rows, ["channel", metric.id, ""], floatfmt=".4g"))
    if found.notes:
        print("", *found.notes, sep="\n")
    given.plot.write_bytes(draw(_picture(found, metric), given.plot))
    print(f"\nSummed error: {found.errors.sum():.4g}. The worst are plotted in {given.plot}.")
    if given.threshold is not None:
        print(f"{len(over)} of {len(rows)} are over the threshold of {given.threshold:g}.")
    if found.left_out:
        print(f"Left out: {first_few(list(found.left_out))}.")
    sys.stdout.flush()
    for name, cause in found.left_out.items():
        print(f"{name} was not scored: {cause}.", file=sys.stderr)
    for name in undecided:
        print(
            f"{name} is undecided: whether it is over the threshold depends on its lost frames, "
            "on its rounding, or on when between two frames the event came.",
            file=sys.stderr,
        )
    if over:
        return FAILED
    return USAGE_ERROR if found.left_out or undecided else 0


def _metric(given: Namespace) -> Metric:
    """A study's ``Selection`` would give the same, but takes long to import."""
    if any("," in value for value in (given.span, given.output, given.measure)):
        raise InputError("name exactly one span, one output and one measure")
    address, measure = registry_here().find(given.measure)
    return Metric(span_of(given.span), output_named(given.output).name, measure, address)


def _picture(found: EventScore, metric: Metric) -> Picture:
    """The worst channels, or for joined outputs each output of the very worst."""
    parts = output_named(metric.output).parts
    names = [f"{c}: {error:.4g}" for c, error in zip(found.channels, found.errors, strict=True)]
    title, unit = f"Largest errors by {metric.id}", parts[0].unit
    shown = names[:_PLOTTED], found.measured, found.simulated
    if len(parts) > 1:
        title, unit = f"Largest error by {metric.id}, {names[0]}", ""
        shown = (
            [f"{part.name} ({part.unit})" for part in parts],
            found.measured[0],
            found.simulated[0],
        )
    panels = {
        name: {"measured": x.tolist(), "simulated": y.tolist()}
        for name, x, y in zip(*shown, strict=False)
    }
    return Picture("traces", (title, found.times.tolist(), panels, unit))
