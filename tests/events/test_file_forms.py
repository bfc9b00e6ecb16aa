"""Stamps, ways of saving and file formats, none of which may change a load."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from clmcheck.events.loads import read_loads
from clmcheck.events.options import Reading
from clmcheck.events.reading.recording import read_recording
from clmcheck.sim.errors import InputError

STAMP = pd.Timestamp("2024-05-06 23:59:58")


def stamps(t, form):
    return (STAMP + pd.to_timedelta(t, "s")).round("ms").strftime(form)


CLOCKS = {
    "ISO": lambda t: {"Timestamp": stamps(t, "%Y-%m-%dT%H:%M:%S.%f-07:00")},
    "no fraction when 0": lambda t: {
        "Time": stamps(t, "%Y-%m-%d %H:%M:%S.%f").str.removesuffix(".000000")
    },
    "month first": lambda t: {"Date/Time": stamps(t, "%m/%d/%Y %I:%M:%S.%f %p")},
    "day first": lambda t: {"Time (UTC)": stamps(t, "%d/%m/%Y %H:%M:%S.%f")},
    "PI": lambda t: {"TimeStamp": stamps(t, "%d-%b-%y %H:%M:%S.%f")},
    "two columns": lambda t: {"Date": stamps(t, "%d.%m.%Y"), "Time": stamps(t, "%H:%M:%S,%f")},
    "no date": lambda t: {"Time": stamps(t, "%H:%M:%S.%f")},
    "spreadsheet": lambda t: {"Time": stamps(t, "%M:%S.%f").str[:7]},
    "whole seconds": lambda t: {"SOC": 1714989600 + np.floor(t + 1e-9)},
    "milliseconds apart": lambda t: {"Time": stamps(t, "%X"), "ms": stamps(t, "%f").str[:3]},
    "epoch": lambda t: {"epoch": np.round(1714989600 + t, 3)},
    "nanoseconds": lambda t: {"": 1714989600 * 10**9 + np.rint(t * 1e9).astype(int)},
    "ticks": lambda t: {"Timestamp": 638505864000000000 + np.rint(t * 1e7).astype(int)},
    "ms": lambda t: {"time_ms": np.rint(t * 1e3)},
    "cycles": lambda t: {"t (cycles)": t * 60},
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_every_kind_of_stamp_gives_the_same_frames(read, assert_is_true, plain, clock):
    (load,) = read(CLOCKS[clock](plain.pop("Time").to_numpy()) | dict(plain)).recordings
    assert_is_true(load)


SAVED = {
    "summary rows": lambda t: "Signal,V,P,Q\nMin,44,9,1\nMax,79,200,70\n\n" + t.to_csv(index=False),
    "a row of units": lambda t: "Time,V,P,Q\ns,kV,kW,kvar\n" + t.to_csv(index=False, header=False),
    "JSIS": lambda t: (
        "Time,ELM.a,ELM.b,ELM.c\nT,VPM,P,Q\nsec,kV,kW,kVAR\nTime,Bus voltage,Feeder P,Feeder Q\n"
        + t.to_csv(index=False, header=False)
    ),
    "decimal commas": lambda t: t.to_csv(index=False, sep=";", decimal=","),
    "thousands": lambda t: t.to_csv(index=False, float_format="{:,.9f}".format),
    "accounting": lambda t: re.sub(r",-([\d.]+)", r",(\1)", t.to_csv(index=False)),
    "a row for each value": lambda t: (
        t.melt("Time", var_name="Tag").assign(Quality="Good").to_csv(index=False)
    ),
    "a time for each column": lambda t: t.iloc[:, [0, 1, 0, 2, 0, 3]].to_csv(index=False),
    "a trigger": lambda t: t.assign(
        STAT=0x0801 * (t.Time > 4), **{"Fault flag": t.Time > 4}
    ).to_csv(),
    "an index and a footer": lambda t: t.to_csv() + "End of report\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_other_ways_to_save_it(read, assert_is_true, plain, form):
    assert_is_true(read(SAVED[form](plain)).recordings[0])


def test_a_time_of_day_chooses_among_events(read, plain):
    both = pd.concat([plain, plain.assign(Time=plain.Time + 271 / 60)])
    both["Time"] = stamps(both.Time.to_numpy(), "%Y-%m-%d %H:%M:%S.%f")
    assert "other events, at 5.5" in " ".join(read(both).recordings[0].notes)
    assert read(both, at="00:00:03").recordings[0].start == pytest.approx(5.5)


def test_one_event_reads_the_same_from_three_formats(tmp_path, sag):
    paths = [
        sag.our_csv(tmp_path / "ours.csv", rate=120),
        sag.pmu_export(tmp_path / "pmu.csv", rate=120),
        sag.comtrade(tmp_path / "ascii.cfg", rate=4800),
        sag.comtrade(tmp_path / "binary.CFG", 3333.3, binary=True, names="abcdef").with_suffix(
            ".dat"
        ),
    ]
    ours, *others = read_loads(paths, Reading(bus=103, nominal_kv=138)).recordings
    assert [load.window for load in others] == [None, 2 / 60, 2 / 60]
    for load, tolerance in zip(others, (1e-5, 0.03, 0.03), strict=True):
        frames = np.rint(load.times * 120).astype(int)
        assert (load.load, load.start) == ("103", pytest.approx(ours.start, abs=0.009))
        for name in ("voltage", "power"):
            expected = getattr(ours, name)[frames]
            error = np.abs(getattr(load, name) - expected) / np.abs(expected - expected[0]).max()
            # A waveform's filter leaks the double frequency while a step passes through it.
            assert error.max() < 3 * tolerance
            assert np.median(error) < tolerance / 100


def test_the_nominal_frequency_is_the_file_s_own(read, sag, tmp_path):
    european = replace(sag, frequency=50)
    paths = european.pmu_export(tmp_path / "a.csv", rate=50), european.comtrade(tmp_path / "a.cfg")
    assert [load.nominal_frequency for load in read_loads(paths).recordings] == [50, 50]
    table = pd.read_csv(sag.our_csv(tmp_path / "b.csv")).assign(**{"F:103": 49.98})
    assert read(table).recordings[0].nominal_frequency == 50


def test_comtrade_in_one_file_cut_short_or_too_large(sag, tmp_path):
    path = sag.comtrade(tmp_path / "sag.cfg", rate=960)
    configuration, data = path.read_text(), path.with_suffix(".dat").read_text()
    (whole,) = read_loads([path]).recordings
    combined = tmp_path / "sag.cff"
    combined.write_text(
        f"--- file type: CFG ---\n{configuration}--- file type: DAT ASCII ---\n{data}"
    )
    np.testing.assert_array_equal(read_loads([combined]).recordings[0].power, whole.power)

    path.with_suffix(".dat").write_text("".join(data.splitlines(keepends=True)[:1921]))
    (short,) = read_loads([path]).recordings
    np.testing.assert_array_equal(short.power, whole.power[:237])
    assert "end 2400 samples before" in " ".join(short.notes)

    path.write_text(configuration.replace("960,4321", "960,4321000000"))
    with pytest.raises(InputError, match="over the limit"):
        read_loads([path])


def test_a_copy_of_a_file_adds_nothing(tmp_path, sag):
    found = read_loads([sag.our_csv(tmp_path / name) for name in ("a.csv", "b.csv")])
    assert len(found.recordings) == 1
    assert "a copy of" in found.left_out[0].cause


def test_the_office_building_as_it_is(reference_data):
    paths = sorted((reference_data / "recordings/lbnl").glob("*.csv"))
    found = read_loads(paths)
    assert (len(found.recordings), found.left_out) == (15, ())
    for path, load in zip(paths, found.recordings, strict=True):
        table = pd.read_csv(path)
        total = table.filter(regex="^Active").sum(axis=1) + 1j * table.filter(regex="^Reac").sum(
            axis=1
        )
        np.testing.assert_allclose(load.power[load.before], total[load.before] / 1e6, rtol=0.01)
        assert (load.load, load.rate, load.lost.any()) == ("load", 120, False)
        assert np.ptp(load.voltage[load.before]) < 0.01 < 1 - load.voltage[~load.before][:4].min()


def test_a_real_comtrade_record(reference_data):
    path = reference_data / "recordings/comtrade/keating_1999.CFG"
    recording = read_recording(path, Reading())
    table = np.loadtxt(
        path.with_suffix(".DAT").read_text().split()[:2048], delimiter=",", usecols=range(2, 10)
    )
    rows = [line.split(",") for line in path.read_text().splitlines()[2:10]]
    waves = table * [float(row[5]) for row in rows] + [float(row[6]) for row in rows]
    mean_power = (waves[:, :3] * waves[:, 4:7]).sum(axis=1).mean()
    assert recording.channels["PL:load"].mean() == pytest.approx(mean_power / 1e6, rel=0.03)
    assert recording.channels["V:load"].mean() == pytest.approx(waves[:, 4:7].std(), rel=0.03)
