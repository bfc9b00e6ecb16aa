"""A fault of the metering is never evidence against a right model, and is named."""

from pathlib import Path

import numpy as np
import pytest
from scipy import signal

import clmcheck
from clmcheck.events.audit.answers import of_check
from clmcheck.sim import Fault, Simulator, System, rts96

SHALLOW = Path(__file__).parents[2] / "examples" / "recordings" / "sag-3.csv"
TRUTH = {"FmA": 0.10, "FmB": 0.15, "FmD": 0.35, "HB": 0.7}  # as examples/recordings/make.py has it
TIMES, V, ANGLE, P, Q = np.loadtxt(SHALLOW, delimiter=",", skiprows=1).T
S, RATIO = P + 1j * Q, V / V[0]


@pytest.fixture
def check(tmp_path):
    """Check a model against the example, with some of its signals replaced."""

    def check(constants=TRUTH, times=TIMES, voltage=V, angle=ANGLE, power=S):
        table = np.column_stack([times, voltage, angle, power.real, power.imag])
        header = "time,V:1,ANG:1,PL:1,QL:1"
        np.savetxt(tmp_path / "pmu.csv", table, "%.9g", ",", header=header, comments="")
        return clmcheck.check(tmp_path / "pmu.csv", constants=constants, workers=1).loads["1"]

    return check


MISTAKES = {
    "its Q has the wrong sign": {"power": S.conj()},
    "30 degrees off its voltage": {"power": S * np.exp(1j * np.pi / 6)},
    "17 ms later than its voltage": {"power": np.append(S[0], S[:-1])},
    "its angle has the wrong sign": {"angle": -ANGLE},
    "a capacitor or generation": {"power": S - 0.8 * P[0] * RATIO - 0.5j * P[0] * RATIO**2},
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_in_metering_is_named_and_blames_no_model(check, mistake):
    load = check(**MISTAKES[mistake])
    assert load.verdict == "undecided"
    assert mistake in " ".join(of_check(load, 0.1))


def test_a_load_that_exports_is_told_from_a_reversed_current(check):
    assert check(power=-S).verdict == "consistent"
    assert check({}, power=-S).verdict == "wrong"
    exporting = check(power=S - 2 * P[0] * RATIO)
    assert exporting.verdict == "undecided"
    assert "seems to export" in exporting.left_out[0].cause


def compressed(values, deadband):
    """As a historian gives back straight lines between the points that it has kept."""
    kept = [0]
    for end in range(2, len(values)):
        line = np.linspace(values[kept[-1]], values[end], end - kept[-1] + 1)
        if abs(line - values[kept[-1] : end + 1]).max() > deadband:
            kept.append(end - 1)
    kept.append(len(values) - 1)
    return np.interp(np.arange(len(values)), kept, values[kept])


def test_a_historians_compression_counts_as_noise(check):
    power = compressed(P, 0.01 * P[0]) + 1j * compressed(Q, 0.01 * P[0])
    load = check(voltage=compressed(V, 0.005), angle=compressed(ANGLE, 0.3), power=power)
    assert load.events[0].misfit < 1
    assert 0.005 < load.events[0].played.recording.resolution < 0.03


def test_a_slow_filter_blames_no_model(check, sag):
    taps = signal.firwin(191, 4, fs=600)
    times = sag.times[::20]
    voltage, current = (
        np.convolve(np.pad(phasor, 95, "edge"), taps, "valid")[::20]
        for phasor in (sag.voltage, np.conj(sag.power / sag.voltage))
    )
    load = check({}, times, abs(voltage), np.angle(voltage, deg=True), voltage * current.conj())
    assert load.verdict == "undecided"
    assert "slow filter" in load.events[0].doubt


def test_a_long_recordings_wander_does_not_add_up(check):
    fault = Fault(215, at=0.505, duration=0.1, impedance=0.001j)
    run = Simulator(rts96()).run(System((103,)), fault, seconds=30, rate=60, window=2 / 60)
    voltage, angle, real, reactive = (run[f"{q}:103"][0] for q in ("V", "ANG", "PL", "QL"))
    noise = np.random.default_rng(0).normal(size=(4, len(voltage)))
    wander = 1e-3 * real[0] * np.cumsum(noise[0] + 1j * noise[1]) / np.sqrt(60)
    voltage, angle = voltage + 1e-4 * noise[2], angle + 0.02 * noise[3]
    assert (
        check({}, run.times, voltage, angle, real + 1j * reactive + wander).verdict == "consistent"
    )
