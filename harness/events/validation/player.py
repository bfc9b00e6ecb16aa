"""One recording made ready to be played into models, with the standard that it can hold them to."""

import math
from functools import cached_property

import numpy as np
import scipy  # loads scipy.ndimage only when it is first used
from numpy.typing import NDArray

from clmcheck.metrics.traces import Timing
from clmcheck.metrics.transient import transient
from clmcheck.sim.models.loads.constants import Sets
from clmcheck.sim.play_in import LEVEL, PlayIn

from ..loads import LoadRecording
from .noise import Floats, Noise, levels

Phasors = NDArray[np.complex128]

SCORED_RATE = 60  # frames/s; faster frames share their filter's window, and so their noise
PLAYED_RATE = 1000  # frames/s; a faster recording is thinned
DRAWS = 24  # of the voltage between frames, and of an angle that was not recorded
RELAYS_ACT = 0.8  # pu; below it, a load's relays and stalls make play-in less exact
MANY_RELAYS = 0.7  # pu; below it, so many act that a search can lose its way
HEART = 0.3  # s from the event's start, or its end, in which a load answers it

# The allowances that keep false alarms rare. docs/check-and-fit.md gives the rates that result.
WHITE_MARGIN, WANDER_MARGIN = 3.0, 1.2
DRAWN_MARGIN, DRAWN_ALONE = 1.2, 0.4  # on the draws' patterns, and on each frame by itself
STEP_ERROR, DEEP_STEP_ERROR = 0.012, 0.1  # of each change in power; more for each pu of depth
RESPONSE_ERROR, GAIN_ERROR = 0.02, 0.005  # of the whole response, and of the power itself
COARSE_WHITE, COARSE_WANDER = 0.3, 1.0  # the least of each, over the recording's resolution
SKEW = 1e-3  # s between the voltage and the power
SHAKING_MARGIN = 12.0  # on how the voltage's noise shakes a model, which the load never felt
TAIL = 3.0  # s after the event's start, from which that always applies, as its bias adds up
SETTLED = 1.5  # s after the event, from which a sudden step is the load's own doing


def parts(power: Phasors) -> Floats:
    """P and Q (..., 2, frames) of complex power (..., frames)."""
    return np.stack([power.real, power.imag], axis=-2)


def _instrument_errors(times: Floats, traces: Floats) -> Floats:
    """Patterns (5, 2, frames) in which instruments may distort a model's `traces` (2, frames).

    Made from the recording, they would hold its noise, which adds up to a misfit over many frames.
    """
    power = traces[0] + 1j * traces[1]
    response, gain = RESPONSE_ERROR * (power - power[0]), GAIN_ERROR * power
    skew = SKEW * np.gradient(power, times)
    return parts(np.array([response, 1j * response, gain, 1j * gain, skew]))


class Player:
    """A recording, and what any composite load would have drawn under its voltage.

    Parameters
    ----------
    recording
        One load through one event.
    cycles
        The base of the recorder's triangular filter, in cycles.

    Attributes
    ----------
    power : complex
        P + jQ before the event, MW and Mvar. Every model starts there.
    times : array (frames,)
        Of the frames that are compared: those received, at no more than about 60 a second.
    measured : array (2, frames)
        P and Q in those frames, per unit of the apparent power before the event.
    level, lowest : float
        The voltage before the event in pu, and the lowest as a share of that.
    """

    def __init__(self, recording: LoadRecording, cycles: float) -> None:
        self.recording, self.cycles = recording, cycles
        steady = recording.before & (
            recording.times >= recording.times[recording.before][-1] - LEVEL
        )
        self.power = complex(recording.power[steady].mean())
        self.level = float(recording.voltage[steady].mean())
        self.lowest = float(np.nanmin(recording.voltage)) / self.level

        self._played = slice(None, None, math.ceil(recording.rate / PLAYED_RATE))
        self.played_times = recording.times[self._played]
        self.recorded = recording.power[self._played]
        self.play = self._play_in(recording.angle, recording.frequency)

        stride = max(round(recording.rate / self._played.step / SCORED_RATE), 1)
        received = ~recording.lost[self._played][::stride]
        self._scored = stride * np.flatnonzero(received)
        self._held = np.cumsum(received) - 1  # for each even frame, the last that was received
        self.times = self.played_times[self._scored]
        self.measured = self.compared(self.recorded)
        end = max(t for t in (recording.start, *self.play.switchings) if t < recording.start + 1)
        self._timing = Timing(self.played_times[::stride], recording.start, end)

    def _play_in(self, angle: Floats | None, frequency: Floats | None) -> PlayIn:
        return PlayIn(
            self.played_times,
            self.recording.voltage[self._played],
            self.power,
            angle=None if angle is None else angle[self._played],
            frequency=None if frequency is None else frequency[self._played],
            window=self.cycles / self.recording.nominal_frequency,
            nominal=self.recording.nominal_frequency,
        )

    def compared(self, power: Phasors) -> Floats:
        """The frames (..., 2, frames) of `power`, in MW and Mvar, in the form of `measured`."""
        return parts(power[..., self._scored] / abs(self.power))

    def traces(self, sets: Sets) -> Floats:
        """What composite loads draw (sets, 2, frames), like `measured`; NaN if one cannot start."""
        return self.compared(self.play.composite(base=sets))

    def errors(self, traces: Floats) -> Floats:
        """The measure ``transient`` of each of `traces`, summed over P and Q."""
        errors = transient(self.measured[:, self._held], traces[..., self._held], self._timing)
        return np.asarray(errors.sum(axis=-1))

    def prediction_error(self, power: Phasors) -> float:
        """The RMS of |recorded - `power`| over that of |recorded - before the event|."""
        received = np.isfinite(self.recorded)
        recorded = self.recorded[received]
        missed = np.nan_to_num(np.linalg.norm(recorded - power[received]), nan=np.inf)
        return float(missed / np.linalg.norm(recorded - self.power))

    def levels(self, traces: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """The white noise and the wander (2, 1) in the recording less a model's `traces`."""
        is_calm = (self.times <= self._timing.start) | (self.times > self._timing.end + HEART)
        return levels(self.times, self.measured - traces, is_calm)

    @cached_property
    def _made_up_angles(self) -> list[PlayIn]:
        """The same magnitude with no angle, and then with angles such as grids give it."""
        recording, rng = self.recording, np.random.default_rng(0)
        age = np.maximum(recording.times - recording.start, 0)
        change = np.nan_to_num(recording.voltage - recording.voltage[0])
        depth = abs(change).max()
        # Degrees: a jump with the magnitude, one of its own, and rotors' swings. A recorded
        # frequency narrows these too little to count, since its own filter is not known.
        swing = 2 + 40 * depth
        angles = [0 * age]
        for _ in range(DRAWS):
            hertz = np.exp(rng.uniform(np.log(0.1), np.log(3), (4, 1)))
            waves = (1 - np.cos(math.tau * hertz * age)) * np.exp(-age * hertz / 2) / hertz
            jumps = 30 * rng.normal() * change + (0.5 + 5 * depth) * rng.normal() * (age > 0)
            angles.append(jumps + swing / 2 * rng.normal(size=4) @ waves)
        return [self._play_in(angle, None) for angle in angles]

    def _doubts(self, model: Sets) -> Floats:
        """Patterns (patterns, 2, frames) in which the `model` may be off, for want of a voltage."""
        draws = self.play.deviations(base=model, draws=DRAWS)
        if self.recording.angle is None:
            powers = np.vstack([play.composite(base=model) for play in self._made_up_angles])
            draws = np.vstack([draws, powers[1:] - powers[0]])
        return np.nan_to_num(self.compared(draws)) / math.sqrt(DRAWS)

    def _own_errors(self, differences: Floats, white: Floats) -> tuple[Floats, Floats]:
        """Variances that excuse a lone bad frame, and a late step such as a motor's start."""
        middle = scipy.ndimage.median_filter(differences, (1, 3), mode="mirror")
        spikes = np.where(abs(differences - middle) > 5 * white, differences - middle, 0)
        steps = np.diff(middle)
        is_own = (abs(steps) > 5 * white) & (self.times[1:] > self._timing.end + SETTLED)
        return spikes**2, np.where(is_own, steps, 0) ** 2

    def noise(
        self, model: Sets, *, rough: bool = False, foreign: float = 0.0, shaking: float = 0.0
    ) -> Noise:
        """The noise between the recording and a `model` (133,) that is nearly right.

        A `rough` one saves drawing other voltages, and allows more at each switching instead.
        `foreign` is the variance (pu^2) in each frame of what no composite load can follow.
        `shaking` is a margin on how much the voltage's noise shakes the model.
        """
        traces = self.traces(model)[0]
        white, wander = self.levels(traces)
        white = np.maximum(white, COARSE_WHITE * self.recording.resolution)
        wander = np.maximum(wander, COARSE_WANDER * self.recording.resolution)
        spikes, steps = self._own_errors(self.measured - traces, white)
        doubts = np.zeros((1, *self.measured.shape)) if rough else self._doubts(model)

        power, periods = self.measured[0] + 1j * self.measured[1], np.diff(self.times)
        slope = np.gradient(power, self.times)
        share = STEP_ERROR + DEEP_STEP_ERROR * max(RELAYS_ACT - self.lowest, 0)
        share *= 2 if rough else 1
        hurried = (share * scipy.ndimage.maximum_filter1d(abs(slope), 3) / SCORED_RATE) ** 2
        instruments = _instrument_errors(self.times, traces)

        each_frame = (WHITE_MARGIN * white) ** 2 + DRAWN_ALONE**2 * (doubts**2).sum(axis=0)
        # A change over a few frames holds the shaking, and not the lasting effect of a relay.
        shaken = ((doubts[..., 3:] - doubts[..., :-3]) ** 2).sum(axis=0) / 2
        margin = np.where(self.times > self.recording.start + TAIL, SHAKING_MARGIN, shaking)
        each_frame += margin**2 * np.median(shaken, axis=1, keepdims=True)
        walk = ((WANDER_MARGIN * wander) ** 2 + hurried[1:] * SCORED_RATE) * periods
        return Noise(
            white=each_frame + hurried + spikes + foreign,
            walk=walk + steps,
            patterns=np.concatenate([DRAWN_MARGIN * doubts, instruments]),
        )
