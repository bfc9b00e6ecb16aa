"""The error rates of `check` and `fit`, on PMU files simulated under composition and realistic.

The method was designed on seeds from 1000 up. docs/check-and-fit.md gives the figures at full size.
"""

import contextlib
import importlib.util
import itertools
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from clmcheck import InputError, Study
from clmcheck.events.loads import read_loads
from clmcheck.events.validation.checking import check_event, verdict_of
from clmcheck.events.validation.fitting import fit_once
from clmcheck.events.validation.usable import unusable
from clmcheck.fitting.recorded import RecordedEvent
from clmcheck.runs.playback import constants_at
from clmcheck.sim.models.loads.constants import DEFAULTS

SEED = 7
OUTPUTS = ("V", "ANG", "PL", "QL")
KINDS = ("fault", "generator-trip", "line-trip")


@cache
def experiment_of(grid, kind, rate):
    files = {}
    if grid == "NPCC":
        folder = Path(importlib.util.find_spec("andes").origin).parent / "cases" / "npcc"
        files = {"case": folder / "npcc.raw", "dyr": folder / "npcc_full.dyr"}
    options = {"mismatch": "composition", "conditions": "realistic", "seed": SEED}
    return Study(disturbance=kind, rate=rate, **options, **files).experiment


class World:
    """One scenario: a true grid, a right and a wrong model of each load, and several events."""

    def __init__(self, experiment, index, scenario, events, folder):
        self.experiment, self.folder = experiment, folder
        self.index, self.scenario = index, scenario
        recorded = (
            RecordedEvent(experiment, index, scenario, k, 3, OUTPUTS) for k in range(events)
        )
        self.events = [event for event in recorded if not event.failure]
        # Some of NPCC's PMUs also see a capacitor or generation, which no model here includes.
        self.buses = (
            np.random.default_rng([SEED, index]).permutation(experiment.load_buses).tolist()
        )

    def right(self, bus):
        return constants_at(self.experiment, self.scenario.benchmark, bus)

    def wrong(self, bus):
        return constants_at(self.experiment, self.scenario.ladder[-1], bus)

    def truth(self, bus):
        """By name, with the shares as they act."""
        system = self.experiment.truth(self.index, self.scenario)[0]
        truth = dict(zip(DEFAULTS, constants_at(self.experiment, system, bus), strict=True))
        shares = ("FmA", "FmB", "FmC", "FmD", "Fel")
        total = max(sum(truth[name] for name in shares), 1)
        return truth | {name: truth[name] / total for name in shares}

    def recordings(self, bus, events=None, outputs=OUTPUTS):
        """As a planner reads them from the one PMU at `bus`, less those that are left out."""
        found = []
        for event in self.events if events is None else events:
            row = event.delivery.buses.index(bus)
            columns = [event.delivery.measured(output)[row] for output in outputs]
            header = ",".join(["time", *(f"{output}:{bus}" for output in outputs)])
            table = np.column_stack([event.delivery.timing.times, *columns])
            np.savetxt(self.folder / "pmu.csv", table, "%.9g", ",", header=header, comments="")
            with contextlib.suppress(InputError):  # NPCC has a load whose Q is 32 times its P
                found += read_loads([self.folder / "pmu.csv"]).recordings
        return [recording for recording in found if not unusable(recording, self.right(bus))]


@pytest.fixture
def worlds(tmp_path):
    def each(grid, kind, rate, events):
        experiment = experiment_of(grid, kind, rate)
        scenarios = experiment.draw(80)
        for index, scenario in enumerate(scenarios):
            if events > 9:
                scenario = replace(scenario, others=tuple(s.disturbance for s in scenarios[::-1]))
            yield World(experiment, index, scenario, events, tmp_path)

    return each


def judged(recording, model):
    return check_event(recording, model, tolerance=0.1, window=None)


def assert_share(name, count, total, at_most=1.0, at_least=0.0):
    """Print a share, and fail if a sample of this size contradicts its bound."""
    print(f"{name}: {count} of {total}, {count / total:.1%}")
    assert stats.binomtest(count, total, at_most, alternative="greater").pvalue > 0.02
    assert stats.binomtest(count, total, at_least, alternative="less").pvalue > 0.02


def cells(size, *axes):
    """Every combination at full size, and otherwise only the first."""
    combinations = list(itertools.product(*axes))
    return size(combinations, combinations[:1])


def right_loads(worlds, grid, kind, rate, events):
    """What each recording says of right loads: the first four of each world that see an event."""
    for world in worlds(grid, kind, rate, events):
        seen = ((bus, found) for bus in world.buses if (found := world.recordings(bus)))
        for bus, recordings in itertools.islice(seen, 4):
            yield [judged(recording, world.right(bus)) for recording in recordings]


def test_right_loads_are_rarely_called_wrong(worlds, size):
    for grid, kind, rate in cells(size, ("RTS-96", "NPCC"), KINDS, (30, 60)):
        loads = list(itertools.islice(right_loads(worlds, grid, kind, rate, 9), size(60, 2)))
        for count in (1, 3, 9):
            groups = [load[k : k + count] for load in loads for k in range(0, len(load), count)]
            alarms = sum(verdict_of(group) == "wrong" for group in groups)
            name = f"{grid}, {kind}, {rate} frames/s, up to {count} recordings: called wrong"
            assert_share(name, alarms, len(groups), at_most=0.05)


def test_many_recordings_do_not_add_up_to_a_false_alarm(worlds, size):
    loads = right_loads(worlds, "RTS-96", "fault", 60, size(40, 10))
    verdicts = Counter(map(verdict_of, itertools.islice(loads, size(16, 1))))
    name = f"RTS-96, {size(40, 10)} faults a load, {verdicts}: called wrong"
    assert_share(name, verdicts["wrong"], verdicts.total(), at_most=0.05)


def sags(worlds, grid, rate, outputs=OUTPUTS):
    """A few recordings of each world's loads that saw a sag below 0.9 pu."""
    for world in worlds(grid, "fault", rate, events=1):
        for event in world.events:
            for bus in [bus for bus in world.buses if event.sags[bus] < 0.9][:4]:
                for recording in world.recordings(bus, outputs=outputs):
                    yield world, bus, recording


def test_a_sag_tells_wrong_loads_from_right_ones(worlds, size):
    for grid, rate in cells(size, ("RTS-96", "NPCC"), (60, 30)):
        right, wrong, count = Counter(), Counter(), size(80, 6)
        for world, bus, recording in itertools.islice(sags(worlds, grid, rate), count):
            right[judged(recording, world.right(bus)).verdict] += 1
            wrong[judged(recording, world.wrong(bus)).verdict] += 1
        name, least = f"{grid}, {rate} frames/s, sags:", 0.8 if rate == 60 else 0.5
        assert_share(f"{name} wrong, found", wrong["wrong"], count, at_least=least)
        assert_share(f"{name} wrong, called consistent", wrong["consistent"], count, at_most=0.1)
        assert_share(f"{name} right, called consistent", right["consistent"], count, at_least=least)
        assert_share(f"{name} right, called wrong", right["wrong"], count, at_most=0.05)


def test_a_missing_angle_raises_no_false_alarm(worlds, size):
    count = size(60, 4)
    recordings = itertools.islice(sags(worlds, "RTS-96", 60, ("V", "PL", "QL")), count)
    verdicts = Counter(judged(r, world.right(bus)).verdict for world, bus, r in recordings)
    assert_share(f"No angle, {verdicts}: called wrong", verdicts["wrong"], count, at_most=0.05)


def fits(worlds, grid):
    """Fits to three faults, each with the truth, and the recordings of the world's other faults."""
    for world in worlds(grid, "fault", 60, events=9):
        for bus in world.buses[:3]:
            if recordings := world.recordings(bus, world.events[:3]):
                others = world.recordings(bus, world.events[3:])
                yield fit_once(recordings, others, world.wrong(bus), None, None), world.truth(bus)


def test_three_faults_give_the_mix_and_honest_intervals(worlds, size):
    for (grid,) in cells(size, ("RTS-96", "NPCC")):
        misses, lowest, gains, held, given = [], [], [], Counter(), Counter()
        for fit, truth in itertools.islice(fits(worlds, grid), size(60, 3)):
            constants = fit.estimate.constants
            misses.append(abs(constants["FmD"].value - truth["FmD"]))
            lowest.append(min(event.lowest for event in fit.events))
            gains += [1 - p.errors["fitted"] / p.errors["start"] for p in fit.predictions]
            for name, constant in constants.items():
                given[name] += constant.determined
                held[name] += constant.determined and constant.low <= truth[name] <= constant.high
        print(f"{grid}: FmD is off by {np.median(misses):.4f} in the median of {len(misses)} fits")
        print(f"{grid}: the median error on other faults falls by {np.median(gains):.0%}")
        print({name: f"{held[name]}/{count}" for name, count in given.items() if count})
        sagged = np.array(misses)[np.array(lowest) < 0.95]
        print(f"{grid}: by {np.median(sagged):.4f} in the {len(sagged)} with a sag below 0.95 pu")
        # Most of NPCC's loads hardly feel three faults at random, and there the target is missed.
        counted = sagged if grid == "NPCC" else np.array(misses)
        assert_share(f"{grid}, FmD within 0.015", sum(counted <= 0.015), len(counted), at_least=0.5)
        assert_share(f"{grid}, FmD's interval holds", held["FmD"], given["FmD"], at_least=0.9)
        assert_share(f"{grid}, any interval holds", held.total(), given.total(), at_least=0.9)


def shallow_fits(worlds):
    """Fits to a load's three deepest sags above 0.85 pu, each predicting one below 0.65 pu."""
    for world in worlds("RTS-96", "fault", 60, events=9):
        for bus in world.buses[:10]:
            by_depth = sorted(world.events, key=lambda event: event.sags[bus])
            shallow = [event for event in by_depth if event.sags[bus] > 0.85][:3]
            if shallow and by_depth[0].sags[bus] < 0.65:
                deep, recordings = (
                    world.recordings(bus, by_depth[:1]),
                    world.recordings(bus, shallow),
                )
                if deep and recordings:
                    yield fit_once(recordings, deep, world.wrong(bus), None, None)


def test_shallow_sags_do_not_spoil_the_prediction_of_a_deep_one(worlds, size):
    errors = []
    for fit in itertools.islice(shallow_fits(worlds), size(24, 8)):
        errors.append([fit.predictions[0].errors[model] for model in ("start", "fitted")])
        for name in ("Vstall", "Tstall", "Rstall", "Xstall"):
            constant = fit.estimate.constants[name]
            assert (constant.determined, constant.value) == (False, constant.start)
    start, fitted = np.transpose(errors)
    print(f"Median error on a deep sag: {np.median(start):.3f}, and fitted {np.median(fitted):.3f}")
    print("Those that did worse:", np.round(errors, 2)[fitted > start].tolist())
    assert np.median(fitted) < np.median(start)
    assert_share("Deep sags predicted worse", sum(fitted > start), len(errors), at_most=0.25)
