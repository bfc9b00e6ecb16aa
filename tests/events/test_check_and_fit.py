"""`clmcheck check` and `clmcheck fit`, as a planner runs them. Their rates are in calibration."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import clmcheck
from clmcheck.cli import main
from clmcheck.events.audit.answers import of_check
from clmcheck.events.loads import read_loads
from clmcheck.sim import PlayIn
from clmcheck.sim.models.loads.constants import DEFAULTS, with_values
from clmcheck.sim.readers.dyr import composite_record, read_composite, read_entries

EXAMPLES = Path(__file__).parents[2] / "examples" / "recordings"
DEEP, MIDDLING, SHALLOW = (EXAMPLES / f"sag-{n}.csv" for n in (1, 2, 3))
TRUTH = {"FmA": 0.10, "FmB": 0.15, "FmD": 0.35, "HB": 0.7}  # as examples/recordings/make.py has it
RIGHT = [f"--set={name}={value}" for name, value in TRUTH.items()]


def run(*words):
    return main([*map(str, words), "--workers=1"])


def loads_in(folder):
    found = json.loads((folder / "loads.json").read_text())
    assert found["format"] == 1
    return {load["load"]: load for load in found["loads"]}


def edited(path, source, edit):
    """A copy of an example, with its table (frames, columns) changed by `edit`."""
    table = edit(np.loadtxt(source, delimiter=",", skiprows=1))
    header = source.read_text().splitlines()[0]
    np.savetxt(path, table, "%.6f", ",", header=header, comments="")
    return path


def record(bus, **values):
    return composite_record(bus, "1", with_values(list(DEFAULTS.values()), values))


def verdict(path, **options):
    (load,) = clmcheck.check(path, workers=1, **options).loads.values()
    return load.verdict


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """The folder of the command's fit to the three examples, on all cores."""
    folder = tmp_path_factory.mktemp("fit")
    assert main(["fit", *map(str, (DEEP, MIDDLING, SHALLOW)), f"--report={folder}"]) == 0
    return folder


def test_the_examples_are_what_their_script_makes(tmp_path):
    script = {"__name__": "make"}
    exec((EXAMPLES / "make.py").read_text(), script)
    script["main"](tmp_path)
    assert script["TRUTH"] == TRUTH
    for path in DEEP, MIDDLING, SHALLOW:
        made, kept = (
            np.loadtxt(p, delimiter=",", skiprows=1) for p in (tmp_path / path.name, path)
        )
        np.testing.assert_allclose(made, kept, rtol=2e-3, atol=0.05)


def test_check_tells_a_wrong_model_from_the_right_one_and_keeps_a_record(tmp_path, capsys):
    assert run("check", SHALLOW, "--report", tmp_path) == 1
    assert loads_in(tmp_path)["103"]["verdict"] == "wrong"
    assert run("check", SHALLOW, *RIGHT, "--report", tmp_path) == 0
    assert "The load at bus 103: the model is consistent" in capsys.readouterr().out

    load, report = loads_in(tmp_path)["103"], (tmp_path / "report.md").read_text()
    assert "stalling" in load["says_nothing_about"]
    assert "says nothing about stalling" in report.split("\n## ")[0]
    assert hashlib.sha256(SHALLOW.read_bytes()).hexdigest() in report
    assert f"clmcheck {clmcheck.__version__}" in report
    assert main(shlex.split(report.split("```")[1])[1:]) == 0
    assert (tmp_path / "report.md").read_text() == report


def test_a_deep_sag_bears_on_stalling():
    (load,) = clmcheck.check(DEEP, constants=TRUTH, workers=1).loads.values()
    assert load.verdict == "consistent"
    assert load.sight.shows("stalling")
    assert verdict(DEEP, constants=TRUTH | {"Vstall": 0.2}) == "wrong"


def test_a_model_at_the_edge_of_the_tolerance_is_not_wrong():
    assert verdict(MIDDLING, constants={n: x / 1.09 for n, x in TRUTH.items()}) == "consistent"


def test_a_glitch_and_a_load_step_do_not_make_a_model_wrong(tmp_path):
    def spoil(table):
        table[70, 3] *= 1.3
        table[138:, 3:] += 4
        return table

    assert verdict(edited(tmp_path / "a.csv", SHALLOW, spoil), constants=TRUTH) == "consistent"


def lose_the_sag(table):
    table[31:37, 1:] = np.nan
    return table


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda table: table[:28], "no event was found"),
        (lambda table: table[:42], "too short"),
        (lambda table: table[::6], "frames/s are too few"),
        (lose_the_sag, "are lost"),
    ],
)
def test_a_recording_that_can_show_nothing_is_undecided(tmp_path, capsys, edit, cause):
    path = edited(tmp_path / "a.csv", MIDDLING, edit)
    assert run("check", path, "--report", tmp_path) == 5
    assert loads_in(tmp_path)["103"]["verdict"] == "undecided"
    assert cause in capsys.readouterr().out
    assert run("fit", path, "--report", tmp_path) == 4
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "loads.json").exists()


def test_each_load_gets_its_own_record(tmp_path):
    table = np.loadtxt(SHALLOW, delimiter=",", skiprows=1)
    header = "time," + ",".join(f"{q}:{bus}" for bus in (7, 8) for q in ("V", "ANG", "PL", "QL"))
    both = np.hstack([table, table[:, 1:] * [1, 1, 0.5, 0.5]])
    np.savetxt(tmp_path / "two.csv", both, "%.6f", ",", header=header, comments="")
    dyr = tmp_path / "case.dyr"
    dyr.write_text("1 'GENCLS' 1 3 0 /\n" + record(8) + record(7, **TRUTH))
    loads = clmcheck.check(tmp_path / "two.csv", dyr=dyr).loads
    assert {name: load.verdict for name, load in loads.items()} == {"7": "consistent", "8": "wrong"}
    assert list(clmcheck.check(tmp_path / "two.csv", dyr=dyr, bus=7).loads) == ["7"]
    with pytest.raises(clmcheck.InputError, match="no composite record for bus 103"):
        clmcheck.check(SHALLOW, dyr=dyr)
    dyr.write_text(record(7, **TRUTH))
    answer = clmcheck.check(tmp_path / "two.csv", dyr=dyr)
    assert list(answer.loads) == ["7"]
    assert "no composite record for bus 8" in answer.left_out[0].cause


@pytest.mark.parametrize(
    "other", [record(103).replace("'1'", "'2'"), "103 'IEELBL' 2" + " 0" * 14 + " /"]
)
def test_one_record_does_not_stand_for_two_loads(tmp_path, other):
    (tmp_path / "case.dyr").write_text(record(103, **TRUTH) + other)
    with pytest.raises(clmcheck.InputError, match=r"different models \(ids 1, 2\)"):
        clmcheck.check(SHALLOW, dyr=tmp_path / "case.dyr")


def test_the_answer_says_that_a_zone_was_assumed(tmp_path):
    by_zone = record(5, **TRUTH).replace("CMLDBLU2' 12 1", "CMLDZNU2' 12 3")
    (tmp_path / "case.dyr").write_text(by_zone)
    load = clmcheck.check(SHALLOW, dyr=tmp_path / "case.dyr").loads["103"]
    assert re.search("for zone 5 .* assumed to be this load's", of_check(load, 0.1)[1])


def test_an_event_saved_twice_counts_once(tmp_path):
    again = edited(tmp_path / "again.csv", SHALLOW, lambda table: table)
    answer = clmcheck.check([SHALLOW, again], constants=TRUTH, workers=1)
    assert len(answer.loads["103"].events) == 1
    assert "the same frames" in answer.left_out[0].cause


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["check", "--set=FmD"], "NAME=VALUE"),
        (["check", "--set=FmX=1"], "no constant named FmX"),
        (["check", "--set=FmD=35"], "FmD must be from 0 to 1"),
        (["check", "--set=FmD=nan"], "finite"),
        (["check", "--set=FmD=0.1", "--set=fmd=0.2"], "twice"),
        (["check", "--tolerance=10"], "such as 0.1"),
        (["check", "--dyr=missing.dyr"], "no such file"),
        (["fit", "--free=Kp2"], "Kp2 cannot be fitted"),
        (["fit", "--folds=1"], "2 folds or more"),
    ],
)
def test_a_wrong_option_is_named(tmp_path, capsys, words, message):
    assert run(words[0], SHALLOW, *words[1:], "--report", tmp_path) == 4
    assert message in capsys.readouterr().err


def test_no_file_of_the_users_is_replaced(tmp_path, fitted, capsys):
    (tmp_path / "fitted.dyr").write_text("mine")
    assert run("fit", SHALLOW, "--report", tmp_path) == 4
    assert (tmp_path / "fitted.dyr").read_text() == "mine"
    assert run("fit", SHALLOW, "--dyr", fitted / "fitted.dyr", "--report", fitted) == 4
    assert "its own start" in capsys.readouterr().err


def test_a_files_name_stays_text(tmp_path):
    path = tmp_path / "<b>$a|[x](y) *z*.csv"
    path.write_bytes(SHALLOW.read_bytes())
    clmcheck.check(path, constants=TRUTH, report=tmp_path, workers=1)
    prose, command, _ = (tmp_path / "report.md").read_text().split("```")
    assert "<b>" not in prose
    assert "[x](y)" not in prose
    assert str(path) in shlex.split(command)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_in_another_encoding_gets_its_report(tmp_path):
    path = tmp_path / os.fsdecode("Süd\n.csv".encode("latin-1"))
    path.write_bytes(SHALLOW.read_bytes())
    assert run("check", path, *RIGHT, "--report", tmp_path) == 0


def test_fit_finds_the_mix_and_predicts_what_it_held_out(fitted):
    load = loads_in(fitted)["103"]
    for name, constant in load["constants"].items():
        assert constant["low"] <= TRUTH.get(name, DEFAULTS[name]) <= constant["high"], name
    assert load["constants"]["FmD"]["value"] == pytest.approx(TRUTH["FmD"], abs=0.02)
    assert load["verdict"] == "wrong"
    assert [Path(p["recording"]) for p in load["predictions"]] == [DEEP, MIDDLING, SHALLOW]
    assert all(p["fitted"] < min(p["start"], p["static"]) / 2 for p in load["predictions"])
    figures = re.findall(r"\]\((figures/.*)\)", (fitted / "report.md").read_text())
    assert sorted(fitted / name for name in figures) == sorted(fitted.glob("figures/*"))


def test_the_fitted_record_reads_back_to_the_same_response(fitted):
    (entry,) = read_entries(fitted / "fitted.dyr")
    assert (entry.model, entry.head.integer("BUS")) == ("CMLDBLU2", 103)
    (r,) = read_loads([MIDDLING]).recordings
    before = r.power[r.before].mean()
    play = PlayIn(r.times, r.voltage, before, r.angle, window=2 / 60)
    modelled = play.composite(base=read_composite(entry)[1].values)[0]
    error = np.sqrt(np.nansum(abs(r.power - modelled) ** 2) / np.nansum(abs(r.power - before) ** 2))
    assert error == pytest.approx(loads_in(fitted)["103"]["recordings"][1]["fitted"], rel=1e-3)
    assert verdict(MIDDLING, dyr=fitted / "fitted.dyr") == "consistent"


def test_what_a_shallow_sag_cannot_see_stays_at_its_start(tmp_path):
    answer = clmcheck.fit(SHALLOW, predict=[DEEP, SHALLOW], report=tmp_path, workers=1)
    load = answer.loads["103"]
    for name in "Vstall", "Tstall", "Rstall", "Xstall":
        constant = load.constants[name]
        assert (constant.determined, constant.value) == (False, DEFAULTS[name])
    assert (load.constants["Vstall"].low, load.constants["Vstall"].high) == (0.4, 0.65)
    assert "stalls the air conditioners" in answer.report.read_text()
    assert load.errors["fitted"] < load.errors["start"]
    assert ["cannot be predicted" in each.cause for each in answer.left_out] == [True]


def test_a_stall_that_the_start_misses_moves_its_threshold():
    start = TRUTH | {"Vstall": 0.3}
    fit = clmcheck.fit(DEEP, constants=start, free="vstall", workers=1).loads["103"]
    assert list(fit.constants) == ["Vstall"]
    assert fit.constants["Vstall"].determined
    assert 0.3 < fit.constants["Vstall"].low < DEFAULTS["Vstall"] < fit.constants["Vstall"].high
    assert fit.fit.events[0].errors["fitted"] < 0.05


def test_a_fit_that_predicts_no_better_says_so_first(tmp_path, capsys):
    def another_load(table):
        table[:, 3:] = table[0, 3:] + 0.5 * (table[:, 3:] - table[0, 3:])
        return table

    other = edited(tmp_path / "other.csv", SHALLOW, another_load)
    words = other, "--predict", MIDDLING, *RIGHT, "--free=FmA,FmB,FmD", "--report", tmp_path
    assert run("fit", *words) == 0
    assert "no better" in capsys.readouterr().out.splitlines()[0]
    assert "no better" in (tmp_path / "report.md").read_text().split("**")[1]


def test_three_formats_of_one_event_agree(tmp_path, sag):
    paths = [
        sag.our_csv(tmp_path / "ours.csv"),
        sag.pmu_export(tmp_path / "pmu.csv"),
        sag.comtrade(tmp_path / "dfr.cfg"),
    ]
    assert [verdict(path) for path in paths] == ["consistent"] * 3
    start = {"FmB": 0.1, "FmD": 0.35}
    fits = [clmcheck.fit(path, constants=start, bus=103, workers=1).loads["103"] for path in paths]
    assert [fit.start.verdict for fit in fits] == ["wrong"] * 3
    for name in "FmA", "FmB", "FmC", "FmD", "Fel":
        shares = [fit.constants[name] for fit in fits]
        assert all(a.low <= b.value <= a.high for a in shares for b in shares), name


def test_a_real_building_is_no_default_load_and_its_fit_beats_both_rivals(reference_data):
    paths = sorted((reference_data / "recordings" / "lbnl").glob("*.csv"))
    load = clmcheck.fit(paths[1::5], predict=paths[2::3]).loads["load"]
    assert load.start.verdict == "wrong"
    assert load.errors["fitted"] < min(load.errors["start"], load.errors["static"])


def test_the_commands_start_without_the_study():
    heavy = {"hypothesis", "pytest", "pandas", "matplotlib", "scipy.stats", "clmcheck.study"}
    code = f"import sys, clmcheck.cli.check, clmcheck.cli.fit; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
