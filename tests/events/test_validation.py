"""The parts of `check` and `fit`, each against an independent reference."""

from types import SimpleNamespace

import numpy as np
import pytest

from clmcheck.events.loads import LoadRecording
from clmcheck.events.validation.checking import CHANCE, verdict_of
from clmcheck.events.validation.fitting import fit_static
from clmcheck.events.validation.noise import Noise, levels
from clmcheck.events.validation.player import Player
from clmcheck.events.validation.sight import Sight


def test_whitening_is_that_of_the_full_covariance():
    rng, frames = np.random.default_rng(0), 12
    white, walk = rng.uniform(0.5, 2, (2, frames)), rng.uniform(0.1, 1, (2, frames - 1))
    patterns, differences = rng.normal(size=(3, 2, frames)), rng.normal(size=(1, 2, frames))
    sums = np.kron(np.eye(2), np.tril(np.ones((frames, frames - 1)), -1))
    unknown_levels = 1e7 * np.kron(np.eye(2), np.ones((frames, frames)))
    flat = patterns.reshape(3, -1)
    covariance = np.diag(white.ravel()) + sums @ np.diag(walk.ravel()) @ sums.T + flat.T @ flat
    expected = differences.ravel() @ np.linalg.solve(
        covariance + unknown_levels, differences.ravel()
    )
    whitened = Noise(white, walk, patterns).whiten(differences)
    assert (whitened**2).sum() == pytest.approx(expected, rel=1e-5)


def test_noise_and_wander_are_told_apart():
    rng, times = np.random.default_rng(0), np.arange(6000) / 60
    walk = np.cumsum(rng.normal(0, 0.01 / np.sqrt(60), (2, 6000)), axis=1)
    white, wander = levels(times, walk + rng.normal(0, 0.002, (2, 6000)), times >= 0)
    np.testing.assert_allclose(white, 0.002, rtol=0.15)
    np.testing.assert_allclose(wander, 0.01, rtol=0.2)


def event(misfit, chance=1.0, power=1.0, is_deep=False, doubt=""):
    return SimpleNamespace(
        misfit=misfit, chance=chance, is_deep=is_deep, doubt=doubt, sight=Sight(power, {}, {})
    )


@pytest.mark.parametrize(
    ("events", "verdict"),
    [
        ([], "undecided"),
        ([event(0.2)], "consistent"),
        ([event(0.2, power=0.3)] * 50, "undecided"),
        ([event(0.9)], "undecided"),
        ([event(1.1, CHANCE)], "wrong"),
        ([event(1.1, CHANCE), *[event(0.2)] * 4], "undecided"),
        ([event(1.1, CHANCE), *[event(0.2)] * 40], "consistent"),
        ([*[event(1.1, CHANCE)] * 30, *[event(0.2)] * 10], "wrong"),
        ([event(20, CHANCE, is_deep=True), *[event(0.2)] * 200], "wrong"),
        ([event(9, CHANCE / 81), event(9, doubt="its Q has the wrong sign")], "undecided"),
        ([*[event(9, CHANCE / 81)] * 2, event(9, doubt="its Q has the wrong sign")], "wrong"),
    ],
)
def test_recordings_add_up_to_one_verdict(events, verdict):
    assert verdict_of(events) == verdict


def test_the_static_rival_recovers_a_static_load():
    times = np.arange(180) / 60
    voltage = 1 - 0.2 * np.exp(-(((times - 1.5) / 0.3) ** 2))
    P, Q = 0.3 + 0.5 * voltage + 0.2 * voltage**2, -0.5 + 1.5 * voltage**2
    recording = LoadRecording(
        load="1",
        source="",
        digest="",
        times=times,
        lost=times < 0,
        voltage=voltage,
        angle=None,
        frequency=None,
        power=50 * P + 20j * Q,
        start=0.4,
        nominal_frequency=60,
        window=0,
        unbalance=None,
        notes=(),
    )
    player = Player(recording, 0)
    assert player.prediction_error(player.play.static(*fit_static([player]))[0]) < 0.01
    assert player.prediction_error(np.full(len(times), player.power)) == 1
