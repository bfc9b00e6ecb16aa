from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from clmcheck import FIELD, Conditions, InputError, MeasureFault, Study, measure
from clmcheck.recommend import page, recommend
from clmcheck.recommend.thresholds import rates
from clmcheck.runs.traces import ScenarioTraces
from clmcheck.sim.rts96 import rts96
from clmcheck.verdicts.findings import Exclusion


def recording(seconds=3, **options):
    study = Study(scenarios=1, **options)
    return ScenarioTraces(study.experiment, 0, study.scenarios[0], seconds)


def test_the_figures_agree_with_scipy_on_the_raw_errors():
    study = Study(span=1, output="V", measure="euclidean", scenarios=6)
    system, bus = study.results().itertuples()
    metric = study.metric(1, "v", "Euclidean")
    runs, buses = study.errors(metric), study.errors(metric, "bus")
    reference = stats.pearsonr(runs.accuracy, runs.error)
    assert (system.effect, system.p_value) == pytest.approx(tuple(reference), rel=1e-9)
    assert system.rank_correlation == pytest.approx(stats.spearmanr(runs.accuracy, runs.error)[0])
    assert buses.groupby(["scenario", "step"]).error.sum().to_numpy() == pytest.approx(runs.error)
    wrong, right = buses.error[buses.wrong], buses.error[~buses.wrong]
    assert bus.p_value == pytest.approx(stats.ttest_ind(wrong, right).pvalue, rel=1e-6)
    aucs = [
        stats.mannwhitneyu(run.error[run.wrong], run.error[~run.wrong]).statistic
        / (run.wrong.sum() * (~run.wrong).sum())
        for _, run in buses[buses.step > 0].groupby(["scenario", "step"])
    ]
    assert bus.effect == pytest.approx(np.mean(aucs))


@pytest.mark.parametrize("conditions", ["ideal", "harsh"])
def test_a_result_does_not_depend_on_what_else_is_selected(conditions):
    shared = {"scenarios": 5, "conditions": conditions}
    survey = Study(span="1,2.5", output="all", measure="dtw,swing", **shared).run()
    for output, name in [("Q", "dtw"), ("QL", "swing"), ("ANG", "dtw")]:
        for alone in Study(span=1, output=output, measure=name, threads=1, **shared).run():
            (twin,) = [r for r in survey if (r.level, r.id) == (alone.level, alone.id)]
            assert str(vars(alone)) == str(vars(twin))


@pytest.mark.parametrize("conditions", ["ideal", "field", "harsh"])
@pytest.mark.parametrize("disturbance", ["fault", "generator-trip", "line-trip"])
@pytest.mark.parametrize("mismatch", ["placement", "parameters"])
def test_mismatches_disturbances_and_conditions_combine(mismatch, disturbance, conditions):
    design = {"mismatch": mismatch, "disturbance": disturbance, "conditions": conditions}
    study = Study(span=1, output="PL", measure="swing", scenarios=3, **design)
    system, bus = study.run()
    assert (system.scenarios, bus.scenarios) == (3, 3)
    assert np.isfinite([system.effect, bus.effect]).all()
    assert bool(bus.sensitivity) == (mismatch == "parameters")
    top = study.table(study.metric(1, "PL", "swing"))[:, 0, 0]
    assert (top == 0).all() if conditions == "ideal" else (top > 0).all()


def test_noise_has_the_stated_size_on_each_phasor():
    noisy = Conditions(magnitude_noise=1e-3, angle_noise=0.1, frequency_noise=2e-3)
    found = recording(10, conditions=noisy)

    def both(name):
        measured, simulated = found.traces(name)
        return measured, simulated[0]

    assert np.std(np.divide(*both("V"))) == pytest.approx(1e-3, rel=0.03)
    assert np.std(np.subtract(*both("ANG"))) == pytest.approx(0.1, rel=0.03)
    assert np.std(np.subtract(*both("F"))) == pytest.approx(2e-3, rel=0.03)
    (P, true_P), (Q, true_Q) = both("PL"), both("QL")
    ratio = (P + 1j * Q) / (true_P + 1j * true_Q)
    assert np.std(abs(ratio)) == pytest.approx(2**0.5 * 1e-3, rel=0.03)
    assert np.std(np.angle(ratio, deg=True)) == pytest.approx(2**0.5 * 0.1, rel=0.03)


def test_a_gain_error_is_fixed_and_bounded():
    measured, simulated = recording(conditions=Conditions(gain_error=0.005)).traces("V")
    gains = measured / simulated[0]
    assert np.ptp(gains, axis=1).max() < 1e-12
    assert 0.004 < abs(gains - 1).max() <= 0.005


def test_a_lost_frame_repeats_the_last_one_in_both_traces():
    measured, simulated = recording(10, conditions=Conditions(lost_frames=0.01)).traces("F")
    assert (measured == simulated[0]).all()
    assert (np.diff(measured[:, 10:]) == 0).mean() == pytest.approx(0.01, abs=0.003)


def test_harsh_conditions_record_half_the_buses_and_their_branches():
    found = recording(conditions="harsh")
    assert len(found.delivery.buses) == 26
    assert {int(name.split("-")[0]) for name in found.delivery.branches} <= set(
        found.delivery.buses
    )


def test_the_true_benchmark_stays_within_the_stated_bounds():
    study = Study(scenarios=1, conditions=FIELD)
    system, event = study.experiment.truth(0, study.scenarios[0])
    composite = [f for factors in system.factors.values() for f in factors.values()]
    assert 0.09 < max(abs(f - 1) for f in composite) <= 0.1
    assert (
        0.04 < max(abs(f - 1) for f in [*system.inertias.values(), *system.gains.values()]) <= 0.05
    )
    assert 0 < abs(event.at - 0.1) <= 1 / 60
    with pytest.raises(InputError, match="coverage must be from 0 to 1"):
        replace(FIELD, coverage=2)


def test_a_failed_run_takes_its_scenario_out_of_the_spans_that_reach_it():
    def lighter(machine):
        generator, *controls = machine.models
        values = (*generator.values[:4], generator.values[4] / 8, *generator.values[5:])
        return replace(machine, models=(replace(generator, values=values), *controls))

    case = replace(rts96(), machines=tuple(map(lighter, rts96().machines)))
    study = Study(case=case, span="0.15,2", output="QL", measure="correlation", scenarios=30)
    short, long, _, bus = study.run()
    excluded = study.findings.of(Exclusion)
    assert {e.cause for e in excluded} == {"loss of synchronism"}
    assert (short.scenarios, long.scenarios) == (30, 30 - len(excluded))
    assert bus.low > 0.9
    assert not bus.passed


def writes(measured, simulated):
    measured -= simulated


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (lambda x, y: 1 / 0, "ZeroDivisionError"),
        (lambda x, y: np.nan, "nan"),
        (lambda x, y: x - y, "shape"),
        (writes, "write into its arguments"),
    ],
)
def test_a_bad_measure_is_named_and_harms_no_other(function, complaint):
    options = {"span": 1, "output": "V", "scenarios": 2, "level": "system"}
    study = Study(measure=[measure(function, name="bad"), "dtw"], **options)
    bad, good = study.settings.selection.metrics
    study.prepare([("system", bad), ("system", good)])
    with pytest.raises(MeasureFault, match=f"'bad'.*{complaint}.*scenario 0.*channel V:101"):
        study.system(bad)
    assert study.system(good).sums == Study(measure="dtw", **options).run()[0].sums


def test_a_recommendation_is_confirmed_on_fresh_scenarios(tmp_path):
    options = {"span": 1, "output": "QL", "measure": "swing", "scenarios": 20}
    found = recommend(conditions="field", report=tmp_path, **options)
    chosen = found.choice("bus")
    assert chosen.confirmed.id == "1s-QL-swing"
    assert not {s.benchmark.composites for s in found.survey.scenarios} & {
        s.benchmark.composites for s in found.fresh.scenarios
    }
    metric = found.survey.metric(1, "QL", "swing")
    on_survey = rates(found.survey, metric, chosen.threshold.error)
    assert on_survey.false_alarms.value == pytest.approx(0.05, abs=0.002)
    buses = found.fresh.errors(metric, "bus")
    missed = (buses.error[buses.wrong] <= chosen.threshold.error).mean()
    assert chosen.threshold.misses.value == pytest.approx(missed)
    text = page.write(found).read_text()
    assert f"unacceptable above {chosen.threshold.error:g}" in text
    assert "for the disturbance fault, under the conditions field" in text
    assert found.choice("fit").confirmed.id == "1s-QL-swing"
    assert [e.change for e in found.elsewhere] == ["generator trips", "line trips", "15 frames/s"]


def test_the_cache_notices_buses_that_moved_to_another_area(tmp_path):
    def faults_and_errors(area_of):
        buses = tuple(replace(bus, area=area_of(bus.number)) for bus in rts96().buses)
        options = {"span": 0.5, "output": "V", "measure": "euclidean", "scenarios": 2}
        study = Study(case=replace(rts96(), buses=buses), fault_area=1, cache=tmp_path, **options)
        return study.describe()["scenario_digest"], study.run()[0].sums

    first, moved = (faults_and_errors(lambda bus, k=k: 1 + (bus // 100 != k)) for k in (1, 2))
    assert first[0] != moved[0]
    assert first[1] != moved[1]
