"""`transient`, the measure designed here to find a load whose mix is wrong, and to fit it.

docs/measures.md says what each step is for.
"""

import numpy as np
import scipy  # loads scipy.fft only when it is first used

from .lockstep import flat_tolerance
from .traces import BLUR, Floats, Timing, noise

FADE = 0.5  # s after the event at which a frame counts half; by then wander rivals the response
SLOWEST, FASTEST = 0.5, 4.0  # Hz; wander lies below the first, noise and edges above the second
STEADY = 0.1  # the gain left at 0 Hz, so that a lasting mistake such as a stall still counts
NOISES = 15  # a response of fewer standard deviations of the noise counts as that large


def transient(measured: Floats, simulated: Floats, timing: Timing) -> Floats:
    """RMS difference of the first swings from 0.5 to 4 Hz, over their size plus the noise.

    Each trace loses its level before the event, and fades as 1 / (1 + age / FADE) after it. Its
    cosine series is then weighted by a band-pass filter. With the results as a and b,

        transient = |a - b| / sqrt(|a|^2 + |b|^2 + NOISES^2 |n|^2),   from 0 to 1.41,

    where |n| is the size that the white noise of `measured` has after the same steps.
    """
    times, frames = timing.times, len(timing.times)
    if frames < 2:
        return np.zeros(simulated.shape[:-1])
    before = max(np.count_nonzero(times < timing.start - BLUR), 1)
    fade = 1 / (1 + np.maximum(times - timing.end, 0) / FADE)
    hertz = np.arange(frames) * (frames - 1) / (2 * frames * (times[-1] - times[0]))
    high_pass = (hertz**2 + (STEADY * SLOWEST) ** 2) / (hertz**2 + SLOWEST**2)
    gains = np.sqrt(high_pass / (1 + (hertz / FASTEST) ** 4))

    def weighted(traces: Floats) -> Floats:
        change = traces - traces[..., :before].mean(axis=-1, keepdims=True)
        return np.asarray(scipy.fft.dct(change * fade, norm="ortho") * gains)

    a, b = weighted(measured), weighted(simulated)
    sigma = np.maximum(noise(measured), flat_tolerance(measured))
    floor = (NOISES * sigma) ** 2 * (gains @ gains) * np.mean(fade**2)
    return np.asarray(
        np.sqrt(np.vecdot(a - b, a - b) / (np.vecdot(a, a) + np.vecdot(b, b) + floor))
    )
