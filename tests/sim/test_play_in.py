"""Play-in: against the grid's own runs, and on recordings as they come."""

import contextlib

import numpy as np
import pytest

from clmcheck.sim import pmu
from clmcheck.sim.disturbances import Fault, MachineTrip
from clmcheck.sim.errors import InputError
from clmcheck.sim.models.loads.constants import DEFAULTS
from clmcheck.sim.play_in import PlayIn
from clmcheck.sim.system import System

WINDOW = 2 / 60
MIX = {"FmA": 0.2, "FmD": 0.3, "Fel": 0.25, "Tstall": 0.04, "HB": 0.8}
FAULT = Fault(110, at=0.1071, duration=0.0952, impedance=0.01j)


class Run:
    """Two seconds at every load bus of RTS-96, in finer frames than any test takes."""

    def __init__(self, rts, event, system=None):
        system = system or System(constants=dict.fromkeys(rts.load_buses, MIX))
        run = rts.run([system], event, seconds=2.05, rate=1920)
        buses = rts.load_buses
        V, angle, P, Q = (run.output(name, buses)[0] for name in ("V", "ANG", "PL", "QL"))
        self.times, self.V = run.times, V * np.exp(1j * np.radians(angle))
        self.current, self.lowest = np.conj((P + 1j * Q) / self.V), V.min(axis=1)

    def frames(self, load, rate, window=WINDOW):
        times = np.arange(2 * rate + 1) / rate
        weights = pmu.weights(self.times, times, window)
        V = weights @ self.V[load]
        return times, V, V * np.conj(weights @ self.current[load])


@pytest.fixture(scope="module")
def fault(rts):
    return Run(rts, FAULT)


@pytest.fixture
def sag(fault):
    """The frames of a load that sees about 0.8 pu."""
    return fault.frames(np.argmin(abs(fault.lowest - 0.8)), 60)


def prepare(times, V, S, window=WINDOW, **options):
    return PlayIn(times, abs(V), S, np.angle(V, deg=True), window=window, **options)


def noisy(V, seed=0):
    magnitude, angle = np.random.default_rng(seed).normal(size=(2, len(V)))
    return V * (1 + 1e-4 * magnitude) * np.exp(1j * np.radians(0.02) * angle)


def error(played, S):
    return np.linalg.norm(played - S) / np.linalg.norm(S - S[0])


@pytest.mark.parametrize(
    ("rate", "most", "late"), [(30, 0.08, 0.003), (60, 0.03, 0.001), (120, 0.03, 0.001)]
)
def test_a_load_played_its_own_noisy_sag_draws_what_it_drew(fault, rate, most, late):
    errors, delays = [], []
    for load in np.flatnonzero(fault.lowest < 0.9):
        times, V, S = fault.frames(load, rate)
        play = prepare(times, noisy(V, load), S)
        errors.append(error(play.composite(MIX)[0], S))
        delays.append(np.subtract(play.switchings[:2], FAULT.switchings))
    assert len(errors) > 10
    assert np.median(errors) < most
    assert np.median(np.abs(delays)) < late


def test_a_simulators_own_steps_are_played_almost_exactly(rts):
    run, errors = Run(rts, Fault(110)), []
    for load in np.flatnonzero(run.lowest < 0.9):
        times, V, S = run.frames(load, 960, window=0)
        errors.append(error(prepare(times, V, S, window=0).composite(MIX)[0], S))
    assert np.median(errors) < 0.005


def test_a_trip_is_one_switching(rts):
    largest = max(rts.case.machines, key=lambda machine: machine.power.real)
    run = Run(rts, MachineTrip(largest.name, at=0.1234))
    times, V, S = run.frames(np.argmax(abs(run.V[:, 240] - run.V[:, 0])), 60)
    play = prepare(times, V, S)
    assert play.switchings == pytest.approx([0.1234], abs=0.001)
    assert error(play.composite(MIX)[0], S) < 0.03


def test_smooth_swings_are_no_switchings_however_quiet_the_rest_of_the_recording():
    times = np.arange(30 * 60) / 60
    age = np.maximum(times - 1.2, 0)
    magnitude = 1 - 0.02 * (
        pmu.step_response(times - 1.1, WINDOW) - pmu.step_response(times - 1.2, WINDOW)
    )
    angle = 100 * np.exp(-age / 2) * np.sin(np.pi * 1.5 * age) ** 4 * (1 - np.exp(-age)) ** 4
    play = PlayIn(times, magnitude, 100 + 20j, angle, window=WINDOW)
    assert play.switchings == pytest.approx((1.1, 1.2), abs=0.002)


def test_the_static_load_is_the_grids(rts):
    run = Run(rts, FAULT, System())
    times, V, S = run.frames(np.argmin(run.lowest), 60)
    paper, impedance = prepare(times, V, S).static(current=[1, 0])
    assert error(paper, S) < 0.01
    assert impedance == pytest.approx(S[0] * abs(V / V[0]) ** 2, abs=0.01 * abs(S[0]))


def test_the_uncertainty_is_as_large_as_the_error(fault):
    ratios = []
    for load in np.flatnonzero(fault.lowest < 0.9)[::2]:
        times, V, S = fault.frames(load, 30)
        play = prepare(times, noisy(V, load), S)
        doubt = play.uncertainty(MIX)
        ratios.append(np.linalg.norm(play.composite(MIX)[0] - S) / np.linalg.norm(doubt))
    assert 0.5 < np.median(ratios) < 2


def test_no_set_affects_another(sag):
    play = prepare(*sag)
    values = {"FmD": np.linspace(0, 0.9, 11), "lfa": np.full(11, 0.75), "HA": np.full(11, 0.1)}
    values["lfa"][2], values["HA"][4], values["HA"][6], values["FmD"][8] = 9, 0.004, -1, np.nan
    values["FmD"][0] = 30  # a percentage
    together = play.composite(values)
    assert np.flatnonzero(np.isnan(together).any(axis=1)).tolist() == [0, 2, 6, 8]
    assert np.isnan(together[[0, 2, 6, 8]]).all()
    for k, row in enumerate(together):
        np.testing.assert_array_equal(play.composite({n: x[k] for n, x in values.items()})[0], row)
    whole = list((DEFAULTS | {"FmD": 0.9}).values())
    np.testing.assert_array_equal(play.composite(base=whole)[0], together[-1])


def test_the_recorded_power_after_the_event_is_never_read(sag):
    times, V, S = sag
    spoiled = np.where(times < 0.09, S, 0)
    np.testing.assert_array_equal(prepare(times, V, spoiled).composite(), prepare(*sag).composite())


def test_clocks_and_an_off_nominal_grid_change_nothing(sag):
    times, V, S = sag
    clean = prepare(*sag).composite(MIX)[0]
    turned = V * np.exp(1j * (3.1 + 2 * np.pi * 0.04 * times))
    late = prepare(1.7e9 + np.round(times, 4), turned, S)
    assert error(late.composite(MIX)[0], clean) < 0.01
    assert late.switchings[0] - 1.7e9 == pytest.approx(FAULT.at, abs=0.001)


@pytest.mark.parametrize("lost", [[0], [6], [7], [9, 10], [12], [30, 31, 32, 33], [120]])
def test_lost_frames_are_bridged_whether_marked_or_missing(sag, lost):
    times, V, S = sag
    kept = np.delete(np.arange(len(times)), lost)
    V = np.where(np.isin(np.arange(len(times)), lost), np.nan, V)
    for played in (
        prepare(times, V, S).composite(MIX)[0, kept],
        prepare(times[kept], V[kept], S[kept]).composite(MIX)[0],
    ):
        # Frames 6, 7 and 12 hold a switching, whose time is then less sure.
        assert error(played, S[kept]) < (0.12 if {6, 7, 12} & set(lost) else 0.03)


def test_an_event_that_first_shows_in_the_angle_is_not_taken_for_the_level_before_it():
    times = np.arange(181) / 60
    age = np.maximum(times - 0.2, 0)
    V = (1 - 0.002 * np.maximum(age - 0.4, 0)) * np.exp(-0.03j * (1 - np.cos(6 * age)))
    play = prepare(times, noisy(V), 100 + 20j)
    assert times[play.before][-1] < 0.27
    assert play.composite()[0, :10] == pytest.approx(100 + 20j, abs=0.15)


@pytest.mark.parametrize(("rate", "duration"), [(30, 0.1), (60, 0.03), (60, 0.6), (240, 0.05)])
def test_a_square_sag_in_a_stiff_grid_is_timed(rate, duration):
    times, edges = np.arange(rate + 1) / rate, np.array([0.2044, 0.2044 + duration])
    V = 1 - 0.2 * np.subtract(*(pmu.step_response(times - t, WINDOW) for t in edges))
    assert prepare(times, noisy(V), 100).switchings == pytest.approx(edges, abs=5e-4)


def test_any_frames_give_a_result_or_a_refusal():
    rng, results = np.random.default_rng(0), 0
    for _ in range(40):
        frames = rng.integers(8, 60)
        times = np.cumsum(rng.choice([1, 1, 1, 1, 2, 7, 0.3], frames)) / rng.choice([2, 30, 500])
        V = abs(1 + np.cumsum(rng.normal(0, 0.2, frames) * (rng.random(frames) < 0.15)))
        V[rng.random(frames) < 0.1] = np.nan
        with contextlib.suppress(InputError):
            play = PlayIn(times, V, 100, rng.normal(0, 1, frames), window=rng.choice([0, WINDOW]))
            results += 1
            assert np.isfinite(play.static()).all()
            assert play.composite().shape == (1, frames)
    assert results > 30


def test_frequency_stands_in_for_the_angle():
    times = np.arange(181) / 60
    slip = -0.2 * np.clip(times - 1, 0, 1)
    angle = -0.2 * 360 * (np.clip(times - 1, 0, 1) ** 2 / 2 + np.maximum(times - 2, 0))
    by_angle = PlayIn(times, np.ones(181), 100 + 20j, angle).composite()[0]
    by_frequency = PlayIn(times, np.ones(181), 100 + 20j, frequency=60 + slip).composite()[0]
    assert by_angle[-1].real < 99.8  # motors and air conditioners slow down
    assert error(by_frequency, by_angle) < 0.01


@pytest.mark.parametrize("rate", [10, 25, 60, 240])
def test_noise_alone_holds_no_switching_and_moves_the_load_less_than_itself(rate):
    times = np.arange(3 * rate) / rate
    for seed in range(10):
        play = prepare(times, noisy(np.ones(len(times)), seed), 100 + 20j)
        assert play.switchings == ()
        assert np.std(play.composite()) < 100 * 5e-4
    assert PlayIn(times, np.ones(len(times)), 100 + 20j).composite() == pytest.approx(100 + 20j)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"times": np.zeros(20)}, "times must rise"),
        ({"times": np.arange(20) * 1e7}, "with times in seconds"),
        ({"times": np.arange(5)}, "needs 8 frames"),
        ({"voltage": np.ones(19)}, r"20 times, but the voltage has shape \(19,\)"),
        ({"voltage": np.full(20, 230)}, "magnitude in pu"),
        ({"voltage": np.ones(20) + 0.1j}, "voltage must be real numbers"),
        ({"voltage": np.full(20, np.nan)}, "0 arrived"),
        ({"frequency": np.full(20, 50)}, "near the nominal 60"),
        ({"power": np.nan}, "power before the event is not known"),
        ({"window": 2}, "window from 0 to 1 s"),
    ],
)
def test_bad_recordings_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        PlayIn(**{"times": np.arange(20) / 60, "voltage": np.ones(20), "power": 1} | change)
