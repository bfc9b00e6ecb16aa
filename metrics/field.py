"""Measures from power-system model validation and its neighbouring fields.

Each takes `measured` and `simulated` of shape (..., frames), written x and y below, and returns
errors of shape (...). `simulated` may have more leading axes.

Those that divide by a trace's size treat a flat trace as `correlation` does: 0 if the other trace
is flat too, else 1. A floor under the divisor would instead let one idle branch outweigh all the
other channels.
"""

import math

import numpy as np
import scipy  # loads scipy.fft only when it is first used
from numpy.typing import NDArray

from . import lockstep
from .traces import BLUR, Floats, Timing, on_last_axis

# Shin's scale: a ratio of 20 dB, or a phase of one turn, scores tanh(ln(3) / 2) = 1/2.
_HALF_SCORE = math.log(3) / 2


def _rms(traces: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...i,...i", traces, traces) / traces.shape[-1]))


def _relative(error: Floats, size: Floats, measured: Floats) -> Floats:
    """Return error / size. Where the size is nil, return 0 if the error is too, else 1."""
    nil = lockstep.flat_tolerance(measured)
    return np.where(size > nil, error / np.maximum(size, nil), error > 2 * nil)


def _change(traces: Floats, timing: Timing | None) -> Floats:
    """Subtract the mean of the frames before the event, or the first frame if none is known."""
    # Frames close to the event's modelled start are left out: the real one may have come earlier.
    before = np.searchsorted(timing.times, timing.start - BLUR) if timing else 0
    return np.asarray(traces - traces[..., : max(int(before), 1)].mean(axis=-1, keepdims=True))


def rmse(measured: Floats, simulated: Floats) -> Floats:
    """Root of the mean squared difference."""
    return _rms(simulated - measured)


def nrmse(measured: Floats, simulated: Floats) -> Floats:
    """RMSE over the range of the measured trace."""
    return _relative(rmse(measured, simulated), np.ptp(measured, axis=-1), measured)


def largest(measured: Floats, simulated: Floats) -> Floats:
    """Largest absolute difference."""
    return np.asarray(np.abs(simulated - measured).max(axis=-1))


def theil(measured: Floats, simulated: Floats, timing: Timing | None = None) -> Floats:
    """Theil's U2 on the change from the pre-event value."""
    x, y = _change(measured, timing), _change(simulated, timing)
    return _relative(rmse(x, y), _rms(x), measured)  # U2 = rms(y - x) / rms(x)


def sprague_geers(measured: Floats, simulated: Floats, timing: Timing | None = None) -> Floats:
    """Sprague and Geers's combined error on the change from the pre-event value."""
    x, y = _change(measured, timing), _change(simulated, timing)
    x_size, y_size = _rms(x), _rms(y)
    x_flat, y_flat = (
        x_size <= lockstep.flat_tolerance(measured),
        y_size <= lockstep.flat_tolerance(simulated),
    )
    magnitude = y_size / np.where(x_flat, 1.0, x_size) - 1
    # P = angle / pi, and 1 - cos = 2 sin^2(angle / 2), which keeps small angles accurate.
    half_sine = np.sqrt(on_last_axis(lockstep.cosine, x, y) / 2)
    phase = 2 * np.arcsin(np.minimum(half_sine, 1.0)) / np.pi
    return np.asarray(np.where(x_flat | y_flat, x_flat != y_flat, np.hypot(magnitude, phase)))


def _spectrum(traces: Floats) -> tuple[NDArray[np.complex128], Floats]:
    """Return the one-sided DFT, and the magnitude up to which a bin counts as empty."""
    # Without its level, a flat trace leaves no rounding in the other bins.
    bins = scipy.fft.rfft(traces - traces[..., :1])
    bins[..., 0] += traces.shape[-1] * traces[..., 0]
    return np.asarray(bins, dtype=np.complex128), lockstep.flat_tolerance(traces)[..., None]


def _shin(gaps: Floats, frames: int) -> Floats:
    """Return the mean of tanh(c |gap|) over all bins, given the gaps of the one-sided DFT."""
    scores = np.tanh(_HALF_SCORE * np.abs(gaps))
    mirrored = scores[..., 1 : (frames + 1) // 2]
    return np.asarray((scores.sum(axis=-1) + mirrored.sum(axis=-1)) / frames)


def shin_magnitude(measured: Floats, simulated: Floats) -> Floats:
    """One minus Shin's similarity of the spectra's magnitudes."""
    (X, x_empty), (Y, y_empty) = _spectrum(measured), _spectrum(simulated)
    floor = np.maximum(x_empty, y_empty)
    ratio = np.maximum(np.abs(X), floor) / np.maximum(np.abs(Y), floor)
    return _shin(np.log10(ratio), measured.shape[-1])  # 20 log10 |X / Y| / 20 dB


def shin_phase(measured: Floats, simulated: Floats) -> Floats:
    """One minus Shin's similarity of the spectra's phases."""
    (X, x_empty), (Y, y_empty) = _spectrum(measured), _spectrum(simulated)
    # arg(X / Y), in real arithmetic: a fused complex product is not exactly real when X = Y.
    angle = np.arctan2(X.imag * Y.real - X.real * Y.imag, X.real * Y.real + X.imag * Y.imag)
    has_phase = (np.abs(X) > x_empty) & (np.abs(Y) > y_empty)
    return _shin(np.where(has_phase, angle, 0.0) / math.tau, measured.shape[-1])


def sbd(measured: Floats, simulated: Floats) -> Floats:
    """Shape-based distance: one minus the best correlation over all shifts."""
    frames = measured.shape[-1]
    x, y = (traces - traces.mean(axis=-1, keepdims=True) for traces in (measured, simulated))
    x_size, y_size = _rms(x), _rms(y)
    flat = (x_size <= lockstep.flat_tolerance(measured)) | (
        y_size <= lockstep.flat_tolerance(simulated)
    )
    padded = scipy.fft.next_fast_len(2 * frames, real=True)
    products = scipy.fft.irfft(scipy.fft.rfft(x, padded) * scipy.fft.rfft(y, padded).conj(), padded)
    shifted = 1 - products[..., 1:].max(axis=-1) / np.where(flat, np.inf, frames * x_size * y_size)
    # No shift is usually the best one, and there 1 - r would cancel: `correlation` does not.
    return np.asarray(np.minimum(shifted, on_last_axis(lockstep.correlation, measured, simulated)))
