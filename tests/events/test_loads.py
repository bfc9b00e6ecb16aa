"""Finding a load's event and its lost frames, and refusing what no load would record."""

import numpy as np
import pandas as pd
import pytest

from clmcheck.sim.errors import InputError


def test_lost_frames_are_marked(read, truth, plain):
    plain.iloc[70, 1:] = 0
    plain.iloc[80, 3] = np.nan
    plain.iloc[91:93, 1:] = plain.iloc[90, 1:]
    (load,) = read(plain.drop([100, 101])).recordings
    assert np.flatnonzero(load.lost).tolist() == [70, 80, 91, 92, 100, 101]
    np.testing.assert_allclose(load.power, np.where(load.lost, np.nan, truth[3]), atol=1e-4)


@pytest.mark.parametrize("decimals", [0, 1, 2, 3])
def test_rounded_noise_is_not_taken_for_frozen_frames(read, plain, decimals):
    random = np.random.default_rng(decimals)
    noisy = (plain * random.normal(1, 1e-4, plain.shape) / [1, 1, 1e3, 1e3]).round(decimals)
    noisy.columns = ["Time", "kV", "MW", "Mvar"]
    (load,) = read(noisy.assign(Time=plain.Time, kV=plain.iloc[:, 1].round(3))).recordings
    assert not load.lost[load.times > 1.5].any()


def test_a_second_is_enough_and_a_long_recording_is_cut(read, plain):
    assert read(plain[54:114]).recordings[0].start == pytest.approx(59 / 60)
    calm = plain.iloc[[0] * 6000].assign(Time=np.arange(-6000, 0) / 60)
    (load,) = read(pd.concat([calm, plain])).recordings
    assert load.times[0] == pytest.approx(59 / 60 - 2)


@pytest.mark.parametrize("noise", [0, 1e-4, 5e-3])
def test_noise_is_no_event(read, plain, noise):
    table = plain.iloc[[0] * 600] * np.random.default_rng(0).normal(1, noise, (600, 4))
    found = read(table.assign(Time=np.arange(600) / 60))
    assert (found.recordings, found.left_out[0].is_quiet) == ((), True)
    assert "no event was found in its 9.98 s" in str(found.left_out[0])


REFUSED = {
    "begins in the event": lambda t: t[62:],
    "already low": lambda t: pd.concat([t.iloc[[64] * 9], t[65:]]).assign(Time=np.arange(215) / 60),
    "check their units": lambda t: t.rename(columns={"Reactive Power (kvar)": "Mvar"}),
    "found no load with its voltage": lambda t: t.iloc[:, :3],
    "over the limit": lambda t: t.assign(Time=t.Time + 1e7 * (t.index > 200)),
    "do not give the seconds": lambda t: t.assign(Time="5/6/2024 10:00"),
    "do not step when its voltage does": lambda t: t.assign(**t.iloc[:, 2:].shift(4).bfill()),
    "so their clocks or their filters differ": lambda t: t.assign(
        **t.iloc[:, 2:].shift(-4).ffill()
    ),
    "have different times": lambda t: pd.concat(
        [t.iloc[:, [0, 1, 0, 2]], t.iloc[:, [0, 3]] + 0.1], axis=1
    ),
    "duplicate columns": lambda t: t.assign(**{"Voltage [kV]": 2 * t["Voltage (kV)"]}),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_cannot_be_used_is_refused_with_the_cause(read, plain, words):
    with pytest.raises(InputError, match=words):
        read(REFUSED[words](plain))


def test_a_load_with_almost_no_q_is_no_wrong_unit(read):
    times, rng = np.arange(120) / 60, np.random.default_rng(0)
    voltage = np.where(times > 0.5, 0.995, 1)
    P, Q = 100 * voltage + rng.normal(0, 0.01, 120), rng.normal(0, 0.03, 120)
    (load,) = read({"time": times, "V": voltage, "MW": P, "Mvar": Q}).recordings
    np.testing.assert_allclose(load.power, P + 1j * Q)


def test_an_angle_that_never_moves_is_not_used(read, plain):
    (load,) = read(plain.assign(**{"Voltage angle (deg)": 0})).recordings
    assert load.angle is None
    assert "reference of the file's angles" in " ".join(load.notes)
