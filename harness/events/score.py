"""Applying a metric to one event: a recording against a simulation of it."""

from dataclasses import dataclass

import numpy as np

from clmcheck.metrics.measure import Floats, MeasureError, Timing
from clmcheck.sim.clock import frame_count
from clmcheck.sim.errors import InputError
from clmcheck.sim.readers.text import FilePath

from ..parsing import RATE
from ..runs.outputs import output_named
from ..scoring.metric import Metric
from .options import Reading
from .pairing.comparison import compare
from .pairing.sampling import Traces


@dataclass(frozen=True)
class EventScore:
    """Each channel's error, largest first.

    Attributes
    ----------
    channels : list of str
    errors : ndarray, shape (channels,)
    least, most : ndarray, shape (channels,)
        The range of each error that the data's faults leave open. `least` has every benefit
        of the doubt about clocks, gaps and rounding, and `most` is the larger of the errors
        with the two ways to fill a gap.
    times : ndarray, shape (frames,)
        On the recording's clock, s.
    measured, simulated : ndarray, shape (channels, frames)
        The traces that were scored; (channels, outputs, frames) for joined outputs.
    left_out : dict of str to str
        Why each of the recording's other channels could not be scored.
    notes : list of str
        A sentence for each thing that was repaired or assumed.
    """

    channels: list[str]
    errors: Floats
    least: Floats
    most: Floats
    times: Floats
    measured: Floats
    simulated: Floats
    left_out: dict[str, str]
    notes: list[str]

    def over(self, threshold: float) -> list[str]:
        """Return the channels whose errors are above a threshold, however the frames fell."""
        return [c for c, e in zip(self.channels, self.least, strict=True) if e > threshold]

    def undecided(self, threshold: float) -> list[str]:
        """Return the channels whose errors are above it or not, as the data's faults are read."""
        pairs = zip(self.channels, self.least, self.most, strict=True)
        return [channel for channel, least, most in pairs if least <= threshold < most]


def score_event(
    measured: FilePath,
    simulated: FilePath,
    metric: Metric,
    reading: Reading | None = None,
    *,
    duration: float | None = None,
    rate: float = RATE,
) -> EventScore:
    """Score every channel that the recording has, at `rate` frames a second.

    A fault lasts `duration` s, or else as long as the simulation's voltage shows.
    """
    output = output_named(metric.output)
    frames = frame_count(metric.span, rate)
    both = compare(measured, simulated, output.quantities, frames, rate, reading or Reading())
    channels = [f"{output.name}:{place}" for place in both.places]

    def score(traces: Traces) -> tuple[Floats, Floats, Floats]:
        x, y = (output.traces(each.__getitem__) for each in (traces.measured, traces.simulated))
        start = round(traces.start - traces.times[0], 9)
        length = round(traces.end - traces.start, 9) if duration is None else duration
        timing = Timing(np.arange(frames) / rate, start, start + length)
        try:
            return metric.measure.errors(x, y[None], timing, [frames])[0, 0], x, y
        except MeasureError as error:
            where = "" if error.channel is None else f", in channel {channels[error.channel]}"
            raise InputError(f"measure {error.measure!r} {error.reason}{where}") from error

    errors, x, y = score(both.traces)
    bridged = score(both.bridged)[0]
    least = np.min([errors, bridged, *(score(traces)[0] for traces in both.others)], axis=0)
    most = np.maximum(errors, bridged)
    order = np.argsort(-errors, kind="stable")
    return EventScore(
        channels=[channels[i] for i in order],
        errors=errors[order],
        least=least[order],
        most=most[order],
        times=both.traces.times,
        measured=x[order],
        simulated=y[order],
        left_out={
            what if what.startswith("column ") else f"{output.name}:{what}": cause
            for what, cause in both.left_out.items()
        },
        notes=both.notes,
    )
