"""The solver as a whole, mostly on RTS-96."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clmcheck.sim.disturbances import Fault, LineTrip, MachineTrip
from clmcheck.sim.engine import roster, schedule
from clmcheck.sim.engine.processor import LANES
from clmcheck.sim.errors import SimulationError
from clmcheck.sim.models.loads.static_load import MIXES
from clmcheck.sim.network import branch_admittances, branch_ends
from clmcheck.sim.responses import BRANCH_OUTPUTS, BUS_OUTPUTS
from clmcheck.sim.rts96 import rts96
from clmcheck.sim.simulator import Simulator
from clmcheck.sim.system import System

BUSES = sorted(load.bus for load in rts96().loads)
MACHINES = [machine.name for machine in rts96().machines]
EVENTS = [Fault(215), MachineTrip("118:1"), LineTrip(rts96().branches[22].name)]

factor = st.floats(0.5, 1.5)
constants = st.sampled_from(["FmA", "FmB", "FmD", "Fel", "HA", "HC", "Xfdr", "Vstall", "Tstall"])
systems = st.builds(
    System,
    composites=st.sets(st.sampled_from(BUSES)).map(tuple),
    factors=st.dictionaries(st.sampled_from(BUSES), st.dictionaries(constants, factor)),
    current_shifts=st.dictionaries(st.sampled_from(BUSES), st.complex_numbers(max_magnitude=0.3)),
    inertias=st.dictionaries(st.sampled_from(MACHINES), factor),
    gains=st.dictionaries(st.sampled_from(MACHINES), factor),
)


def everything(responses, run=0):
    """All that one run recorded, as (channels, frames)."""
    outputs = [responses.output(name) for name in BUS_OUTPUTS + BRANCH_OUTPUTS]
    return np.concatenate([x[run] for x in (*outputs, responses.rotor_angles, responses.speeds)])


def phasors(responses):
    return responses.output("V") * np.exp(1j * np.radians(responses.output("ANG")))


@pytest.mark.parametrize("mix", MIXES)
@settings(max_examples=10)
@given(batch=st.lists(systems, min_size=LANES, max_size=LANES))
def test_any_system_stays_flat_for_30_seconds(mix, batch):
    simulator = Simulator(rts96(), static_load=mix)
    run = simulator.run(batch, seconds=30)
    assert (run.failure, run.times[-1]) == (None, 30)
    assert abs(phasors(run) - simulator.flow.voltage[:, None]).max() < 1e-8
    assert abs(run.speeds - 1).max() < 1e-8


@settings(max_examples=25)
@given(
    batch=st.lists(systems, min_size=2, max_size=LANES + 3),
    event=st.sampled_from(EVENTS),
    data=st.data(),
)
def test_a_run_is_the_same_in_any_batch(rts, batch, event, data):
    run = data.draw(st.integers(0, len(batch) - 1))
    together = rts.run(batch, event, seconds=2)
    alone = everything(rts.run([batch[run]], event, seconds=2))
    np.testing.assert_array_equal(everything(together, run)[:, : together.frames[run]], alone)


def test_a_run_is_the_same_beside_one_that_fails(rts, placements):
    light = System(inertias=dict.fromkeys(MACHINES, 0.25))
    overflowing = System(tuple(BUSES), inertias={"101:1": 1e-300})
    alone = rts.run(placements[:1], Fault(215), seconds=2)
    for other in light, overflowing:
        together = rts.run([other, placements[0]], Fault(215), seconds=2)
        assert [failure is None for failure in together.failures] == [False, True]
        np.testing.assert_array_equal(everything(together, 1), everything(alone))
        sound = together.times < together.failure.time - 1e-9
        assert together.frames == (sound.sum(), 61)
        assert (np.isfinite(everything(together, 0)) == sound).all()
        np.testing.assert_array_equal(everything(together.only(0)), everything(together)[:, sound])
        np.testing.assert_array_equal(everything(together.only(-1)), everything(alone))


@pytest.mark.parametrize("seconds", [0.1, 0.15, 0.7, 3])
def test_a_short_run_is_the_start_of_a_long_one(rts, placements, seconds):
    short, long = (everything(rts.run(placements[:1], Fault(103), seconds=s)) for s in (seconds, 5))
    np.testing.assert_array_equal(short, long[:, : int(seconds * 30) + 1])


def test_every_variation_of_a_system_has_an_effect(rts):
    varied = [
        System(),
        System((103,), factors={103: {"FmD": 1.5}}),
        System((103,), current_shifts={109: 0.2j}),
        System((103,), inertias={"101:1": 1.2}),
        System((103,), gains={"101:1": 1.2}),
    ]
    V = rts.run([System((103,)), *varied], Fault(103), seconds=1).output("V")
    assert abs(V[1:] - V[0]).max(axis=(1, 2)).min() > 1e-6


def test_no_fault_of_rts96_fails(rts, placements):
    for bus in rts.case.buses:
        assert rts.run(placements[:LANES], Fault(bus.number), seconds=2).failure is None


def test_loads_pushed_past_the_nose_of_their_curve_still_converge(placements):
    simulator, heavy = Simulator(rts96(), static_load="power"), {"FmD": 2.25, "Vstall": 0.8}
    batch = [replace(x, factors=dict.fromkeys(x.composites, heavy)) for x in placements[:LANES]]
    for bus in simulator.case.buses:
        assert simulator.run(batch, Fault(bus.number), seconds=0.3).failure is None


def test_shorter_steps_converge(placements):
    def voltages(step):
        simulator = Simulator(rts96(), step=step)
        faults = map(Fault, (103, 110, 215, 219, 306))
        return np.vstack([simulator.run(placements, f, seconds=2).output("V") for f in faults])

    fine = voltages(1 / 960)
    # The median, because a compressor on the edge of stalling can go either way at any step.
    coarse, default = (
        np.median(abs(voltages(h) - fine).max(axis=(1, 2))) for h in (1 / 30, 1 / 120)
    )
    assert default < min(1e-3, coarse / 2)


def test_loss_of_synchronism_is_reported_with_its_time(rts):
    run = rts.run([System()], Fault(215, duration=1), seconds=5)
    assert run.failure.cause == "loss of synchronism"
    assert run.times[-1] < run.failure.time <= run.times[-1] + 1 / 30 + 1e-9
    assert np.isfinite(everything(run)).all()
    assert 140 < np.ptp(run.rotor_angles[0, :, -1] - run.rotor_angles[0, :, 0]) <= 180
    with pytest.raises(SimulationError, match=r"loss of synchronism at 0\.\d{3} s"):
        run.raise_for_failure()


def test_a_network_with_no_solution_is_reported_with_its_time(radial):
    # The fault's capacitor is in resonance with the source.
    run = Simulator(radial()).run([System()], Fault(2, at=0.5, impedance=-0.1j), seconds=1)
    assert str(run.failure) == "no convergence at 0.500 s"
    assert run.output("V")[0, 1] == pytest.approx([1] * 15)


@pytest.mark.parametrize("event", EVENTS, ids=str)
def test_power_balances_at_every_bus_without_a_machine(rts, placements, event):
    case, run = rts.case, rts.run(placements[:2], event, seconds=2)
    V, (f, t) = phasors(run), branch_ends(case)
    yff, yft, ytf, ytt = (y[:, None] for y in branch_admittances(case))
    closed = np.ones((len(f), len(run.times)))
    if isinstance(event, LineTrip):
        closed[22, run.times > event.at] = 0
    sent = closed * V[:, f] * np.conj(yff * V[:, f] + yft * V[:, t])
    np.testing.assert_allclose(run.output("P") + 1j * run.output("Q"), 100 * sent, atol=1e-7)

    drawn = (run.output("PL") + 1j * run.output("QL")) / 100
    drawn += np.conj([[bus.shunt] for bus in case.buses]) * abs(V) ** 2
    np.add.at(drawn, (slice(None), f), sent)
    np.add.at(drawn, (slice(None), t), closed * V[:, t] * np.conj(ytf * V[:, f] + ytt * V[:, t]))
    passive = np.setdiff1d(range(len(case.buses)), rts.fleet.buses)  # bus 215 has machines
    assert abs(drawn[:, passive]).max() < 2e-4  # the iteration's tolerance, times a load


@pytest.mark.parametrize("frequency", [50, 60])
def test_a_classical_machine_swings_at_its_natural_frequency(radial, frequency):
    # This case has no loads.
    case = radial(models={"GENCLS": (4, 0)}, power=0.5, frequency=frequency)
    built = Simulator(case)
    run = built.run([System()], Fault(2, duration=0.01, impedance=1j), seconds=10, rate=200)
    assert built.load_buses == ()
    assert not run.output("PL").any()

    V, S = built.flow.voltage, built.flow.generation
    E = V + np.array([0.05j, 0.3j]) * np.conj(S / V)
    synchronising = (E[1] * np.conj(E[0])).real / 0.4
    speed = run.speeds[0, 1, 40:] - 1
    rises = run.times[40:-1][(speed[:-1] < 0) & (speed[1:] >= 0)]
    natural = np.sqrt(2 * np.pi * frequency * synchronising / 8)
    assert 2 * np.pi / np.diff(rises).mean() == pytest.approx(natural, rel=1e-3)
    assert run.output("F")[0, 1, 0] == frequency


def test_bus_frequency_settles_at_the_speed_of_the_machines(rts):
    run = rts.run([System()], MachineTrip("118:1"), seconds=30)
    assert run.speeds[0, 0, -1] < 0.999
    assert run.output("F")[0, :, -1] == pytest.approx(60 * run.speeds[0, 0, -1], abs=1e-4)


@pytest.mark.parametrize("jumps", [False, True])
def test_bus_frequency_sees_a_jump_in_angle_only_if_asked(radial, jumps):
    built = Simulator(radial(), frequency_jumps=jumps)
    run = built.run([System()], Fault(2, duration=9, impedance=1), seconds=0.3)
    lag, jump = 4 / 120, np.angle(1 / (1 + 0.1j))
    expected = jumps * jump / (2 * np.pi * lag) * np.exp(-(run.times[4:] - 0.1) / lag)
    assert run.output("F")[0, 1, 4:] - 60 == pytest.approx(expected, rel=1e-3, abs=1e-9)


@given(
    rate=st.sampled_from([1, 25, 30, 47.3, 1000]),
    at=st.floats(0, 1),
    duration=st.floats(1e-6, 1),
    ceiling=st.floats(1e-3, 1),
)
def test_steps_land_on_every_frame_and_switching(rate, at, duration, ceiling):
    frames = int(3 * rate) + 1
    steps = schedule.plan(frames, rate, (at, at + duration), 1 / 120, ceiling, restamp=8)
    assert steps.time[steps.frame >= 0] == pytest.approx(np.arange(frames) / rate, abs=1e-8)
    switched = steps.time[np.searchsorted(steps.topology, [1, 2])]
    assert switched == pytest.approx([at, at + duration], abs=1e-8)
    assert 0 <= steps.h.min() <= steps.h.max() <= 1.001 * min(ceiling, 1 / 120)
    assert steps.weights.sum(axis=1) == pytest.approx(steps.h)


def test_uneven_steps_integrate_a_parabola_exactly():
    h, h1, h2 = 0.3, 0.2, 0.5
    weights = schedule.adams_bashforth(*np.array([[h], [h1], [h2]]))[0]
    t = np.array([0, -h1, -h1 - h2])
    assert weights @ (1 + t + t**2) == pytest.approx(h + h**2 / 2 + h**3 / 3)


SECOND_PROCESS = """
from numba.core import event
from clmcheck.sim import Simulator, System, rts96

with event.install_recorder("numba:run_pass") as compilations:
    Simulator(rts96()).run([System((101, 203))], seconds=1).channels()
print(len(compilations.buffer))
"""


def test_a_second_process_compiles_nothing(rts):
    rts.run([System()], seconds=0.1).channels()
    assert subprocess.check_output([sys.executable, "-c", SECOND_PROCESS], text=True) == "0\n"


@pytest.mark.parametrize("degrees", [91, 100, 120, 150, 180])
def test_the_longest_step_is_just_inside_the_region_of_stability(degrees):
    mode = 200 * np.exp(1j * np.radians(degrees))
    jacobian = [[mode.real, mode.imag], [-mode.imag, mode.real]]
    z = mode * roster.STABLE / roster.fastest_mode(np.array([jacobian]))[0]

    def growth(z):
        return abs(np.roots([12, -12 - 23 * z, 16 * z, -5 * z])).max()

    assert growth(z) < 1 < growth(1.1 * z)
