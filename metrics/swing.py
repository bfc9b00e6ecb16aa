"""`swing`, the measure designed here to survive noise and errors of timing and gain.

docs/measures.md says what each step is for.
"""

import math

import numpy as np
import scipy  # loads scipy.fft only when it is first used

from .lockstep import flat_tolerance
from .traces import BLUR, Floats, Timing, noise

BAND = 1.5  # Hz; electromechanical swings lie below it, and most noise above
FAULT_WEIGHT = 0.5  # the fault's few frames are large, and would drown the recovery


def _energy(values: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i", values, values))


def swing(measured: Floats, simulated: Floats, timing: Timing) -> Floats:
    """Squared difference of the slow swings, over their size plus the recording's noise.

    Each trace loses the frames within one frame, or two cycles, of a switching, and then its mean.
    What is left becomes K orthonormal coefficients: its level before the event, its level during
    it (times FAULT_WEIGHT), and its cosine series after it up to BAND. With those as a and b,

        swing = |a - b|^2 / (|a|^2 + |b|^2 + K sigma^2),   from 0 to 2,

    where sigma is the noise of `measured`, estimated from its third differences.
    """
    times = timing.times
    frame = (times[-1] - times[0]) / (len(times) - 1) if len(times) > 1 else 1.0
    near = max(0.99 * frame, BLUR)
    before, after = times < timing.start - near, times > timing.end + near
    during = (times > timing.start + near) & (times < timing.end - near)
    kept = before | during | after
    if not kept.any():
        return np.zeros(simulated.shape[:-1])
    tail = slice(len(times) - after.sum(), None)
    terms = int(2 * BAND * after.sum() * frame + 1e-9) + 1

    def coefficients(traces: Floats) -> Floats:
        traces = traces - traces[..., :1]
        traces -= traces.compress(kept, axis=-1).mean(axis=-1, keepdims=True)
        parts = [
            traces.compress(part, axis=-1).sum(axis=-1, keepdims=True)
            * (weight / math.sqrt(part.sum()))
            for part, weight in ((before, 1.0), (during, FAULT_WEIGHT))
            if part.any()
        ]
        if after.any():
            parts.append(scipy.fft.dct(traces[..., tail], norm="ortho")[..., :terms])
        return np.concatenate(parts, axis=-1)

    a, b = coefficients(measured), coefficients(simulated)
    sigma = np.maximum(noise(measured[..., tail]), flat_tolerance(measured))
    return np.asarray(_energy(a - b) / (_energy(a) + _energy(b) + a.shape[-1] * sigma**2))
