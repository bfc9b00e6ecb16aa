"""The time loop of play-in: one composite load under an imposed voltage, a set to each lane."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import pmu
from ..models.loads import composite, feeder, motor
from ..models.loads.frequency import BUS_LAG, filter_frequency
from .compiler import cached_kernel
from .edges import Phasors
from .elementary import argument
from .lanes import Complex, Real, any_lane, conj, equation, minimum, norm, where
from .load_steps import Norton, begin_motors, end_motors
from .processor import LANES
from .tables import Indices, Table, get, get_complex, put, zeros

TOLERANCE = 1e-4  # pu, on the load bus's last correction, which is about ten times its error
EASY_ITERATIONS, MOST_ITERATIONS = 8, 400


class Drive(NamedTuple):
    """A recording, ready to be played."""

    h: NDArray[np.float64]  # (steps,), s; a switching is two steps of zero length
    voltage: NDArray[np.complex128]  # (steps,): at the end of each, pu
    window: pmu.Band  # from steps to frames
    shown: NDArray[np.complex128]  # (frames,): the voltage through that window
    rest: complex  # the voltage before the event
    demand: complex  # the power then, MW + j Mvar
    w0: float  # rad/s


class Scratch(NamedTuple):
    """Tables that each batch of lanes overwrites."""

    motors: Table
    states: Table
    companions: Table
    currents: Table  # a row for each step
    frames: Table


def scratch(drive: Drive) -> Scratch:
    """Working tables for `drive`."""
    return Scratch(
        motors=zeros(3, motor.Motor),
        states=zeros(3, motor.State),
        companions=zeros(3, motor.Companion),
        currents=zeros(len(drive.h), Complex),
        frames=zeros(len(drive.shown), Complex),
    )


class Supply(NamedTuple):
    """The feeder at the end of a step."""

    line: feeder.Reduced
    others: Complex  # the admittance of all at the load bus but the three-phase motors
    voltage: Complex  # at the load bus
    current: Complex  # at the system bus


@equation
def _settle(
    c: composite.Composite,
    x: composite.State,
    motors: Norton,
    last: Supply,
    system: complex,
    df: Real,
) -> Supply:
    """Iterate on the load bus's voltage, from a guess that takes the `last` step's circuit.

    Each lane stops when it has converged itself. One that never does has a current of NaN.
    """
    line, others = last.line, last.others
    injected = motors.source + (line.load - motors.admittance - others) * last.voltage
    voltage = line.transfer * system + line.impedance * injected
    moving = norm(voltage) >= 0
    for iteration in range(MOST_ITERATIONS):
        fresh = composite.admittance(c, x, voltage, df)
        if iteration >= EASY_ITERATIONS:
            fresh = 0.5 * (fresh + others)
        others, guess = where(moving, fresh, others), voltage
        line = feeder.reduce(c.feeder, x.tap.ratio, motors.admittance + others)
        voltage = line.transfer * system + line.impedance * motors.source
        moving = moving & (norm(voltage - guess) > TOLERANCE * TOLERANCE)
        if not any_lane(moving):
            break
    current = line.admittance * system - line.transfer * motors.source
    return Supply(line, others, voltage, where(moving, math.nan, current))


@equation
def _show(drive: Drive, currents: Table, frames: Table) -> None:
    """Write P + jQ to `frames`, as the PMU would show it. One NaN spoils a lane's every frame."""
    weights, columns, starts = drive.window
    zero = 0 * get_complex(currents, 0)
    for step in range(len(currents)):
        zero = zero + 0 * get_complex(currents, step)
    for frame in range(len(frames)):
        current = zero
        for j in range(starts[frame], starts[frame + 1]):
            current = current + weights[j] * get_complex(currents, columns[j])
        put(frames, frame, drive.shown[frame] * conj(current))


@cached_kernel
def play_sets(
    drive: Drive, sets: Table, rows: Indices, work: Scratch, powers: Phasors, limits: Table
) -> None:
    """Play `sets`, whose lanes in turn fill those `rows` of `powers` (sets, frames).

    `limits` gets each one's longest step, s.
    """
    for batch in range(len(sets)):
        p = get(sets, batch, composite.Parameters)
        zero = 0 * p.shares.FmA
        # On a base of 1 MVA, power per unit is in MW.
        start = composite.initialise(p, zero + drive.demand, zero + drive.rest, 1.0, drive.w0)
        limit = zero + math.inf
        for row in range(3):
            put(work.motors, row, start.motors[row])
            put(work.states, row, start.motor_states[row])
            limit = minimum(limit, motor.longest_step(start.motors[row]))
        put(limits, batch, limit)

        c, x, last, df = start.composite, start.state, start.voltage, zero
        others = composite.admittance(c, x, last, df)
        supply = Supply(feeder.reduce(c.feeder, x.tap.ratio, others), others, last, 0 * last)
        for k in range(len(drive.h)):
            h, system = drive.h[k], drive.voltage[k]
            motors = begin_motors(work.motors, work.states, work.companions, 0, h)
            supply = _settle(c, x, motors, supply, system, df)
            voltage, current = supply.voltage, supply.current
            put(work.currents, k, current)
            end_motors(work.motors, work.states, work.companions, 0, voltage, h)
            held = where(norm(voltage) > 1e-8, voltage, last)
            turn, last = argument(held * conj(last)) * (1 / drive.w0), held
            if h > 0:
                df = filter_frequency(df, turn, h, BUS_LAG)
            tap = feeder.end_step(c.feeder, x.tap, zero + system, current, h)
            x = composite.end_step(c, x, tap, abs(voltage), turn, h)

        _show(drive, work.currents, work.frames)
        for lane in range(min(LANES, len(rows) - batch * LANES)):
            power = powers[rows[batch * LANES + lane]]
            for frame in range(len(power)):
                power[frame] = complex(work.frames[frame, 0, lane], work.frames[frame, 1, lane])
