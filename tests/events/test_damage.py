"""However a recording is damaged, no right bus is flagged, and the wrong one is or is named."""

import os
from collections import Counter

import numpy as np
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from clmcheck.events.score import score_event
from clmcheck.metrics.builtin import BUILTIN
from clmcheck.scoring.metric import Metric
from clmcheck.sim.errors import InputError
from clmcheck.sim.readers.channels import write_run

BUSES, WRONG, THRESHOLD = (103, 109, 110, 208), "QL:208", 0.137
NAMES = [f"{quantity}:{bus}" for bus in BUSES for quantity in ("V", "QL")]
METRIC = Metric(3, "QL", BUILTIN["swing"], "swing")
EXAMPLES = 3000 if os.environ.get("CLMCHECK_FULL") else 60

# Half of all gaps are around the fault, where they do most harm.
gaps = st.tuples(
    st.sampled_from(["rows", "zero", "blank"]),
    st.sampled_from([None, *BUSES]),
    st.floats(0.9, 1.25) | st.floats(0, 4.4),
    st.integers(1, 5),
)
damages = st.fixed_dictionaries(
    {
        "rate": st.sampled_from([30, 60, 120, 50, 25, 20, 15, 10]),
        "phase": st.integers(0, 59),
        "offset": st.sampled_from([0, 1 / 30, -1 / 30, 1.7e9]) | st.floats(-5, 5),
        "gaps": st.lists(gaps, max_size=4),
        "scattered": st.sampled_from([0, 0.01, 0.1]),
        "dead": st.none() | st.tuples(st.sampled_from(NAMES), st.sampled_from([0, np.nan, None])),
        "noise": st.sampled_from([0, 1e-4]),
        "seed": st.integers(0, 1000),
    }
)


def damaged(times, truth, rate, phase, offset, gaps, scattered, dead, noise, seed):
    random, step = np.random.default_rng(seed), 600 // rate
    rows = slice(phase % step, None, step)
    times = times[rows]
    channels = {n: truth[n][rows] * (1 + noise * random.standard_normal(len(times))) for n in NAMES}
    if dead:
        channels[dead[0]][:] = channels[dead[0]][0] if dead[1] is None else dead[1]
    kept = random.random(len(times)) >= scattered
    for kind, bus, start, count in gaps:
        frames = np.searchsorted(times, start) + np.arange(count)
        frames = frames[frames < len(times)]
        if kind == "rows":
            kept[frames] = False
            continue
        for name in NAMES if bus is None else (f"V:{bus}", f"QL:{bus}"):
            channels[name][frames] = 0 if kind == "zero" else np.nan
    return times[kept] + offset, {name: values[kept] for name, values in channels.items()}


def test_damage_never_blames_a_right_model_nor_hides_a_wrong_one(fault, tmp_path):
    times, truth, model = fault
    write_run(tmp_path / "model.csv", times[::20], {name: model[name][::20] for name in NAMES})
    outcomes = Counter()

    @settings(max_examples=EXAMPLES, phases=[Phase.generate])  # shrinking would take minutes
    @given(damages)
    def check(damage):
        write_run(tmp_path / "truth.csv", *damaged(times, truth, **damage))
        try:
            found = score_event(tmp_path / "truth.csv", tmp_path / "model.csv", METRIC)
        except InputError:
            outcomes["refused"] += 1
            return
        flagged = found.over(THRESHOLD)
        is_named = WRONG in found.left_out or WRONG in found.undecided(THRESHOLD)
        assert flagged == ([] if is_named else [WRONG])
        outcomes["flagged" if flagged else "named"] += 1
        outcomes["a right bus undecided"] += bool(set(found.undecided(THRESHOLD)) - {WRONG})

    check()
    print(outcomes)
    assert outcomes["flagged"] > 0.6 * EXAMPLES
