"""Starting the loads from the power flow, and dealing each system's composites into slots."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..case import Case, Load
from ..errors import InputError
from ..models.loads import composite, feeder, motor, static_load
from ..models.loads import constants as record
from ..powerflow import PowerFlow
from ..system import System
from .lanes import Complex, Real
from .load_steps import Loads, Norton
from .processor import LANES
from .schedule import SHORTEST_STEP
from .tables import Indices, Table, pack, share, unpack, zeros

Choice = list[tuple[int, int]]  # a system's composites: each one's load, and its row in `Started`

_TOO_LIGHT = "a motor is too light for the time step"


class Variant(NamedTuple):
    """A load of the case, as one system varies it."""

    position: int
    values: tuple[tuple[str, float], ...]
    factors: tuple[tuple[str, float], ...]


class Started(NamedTuple):
    """Composite loads at rest. Each array is (loads, rows of a table for one load, places)."""

    composites: NDArray[np.float64]
    states: NDArray[np.float64]
    motors: NDArray[np.float64]
    motor_states: NDArray[np.float64]
    voltages: NDArray[np.float64]


def _own(load: Load) -> record.Sets:
    return np.array(load.composite.values if load.composite else [*record.DEFAULTS.values()], float)


def constants(
    load: Load, factors: Mapping[str, float], values: Mapping[str, float] | None = None
) -> dict[str, float]:
    """The 133 constants of `load` as a composite, with `values` put in and then `factors`."""
    varied = record.with_values(_own(load), values or {})
    varied *= record.with_values(np.ones(len(varied)), factors)
    return dict(zip(record.DEFAULTS, varied.tolist(), strict=True))


def _numbers(given: Mapping[str, float]) -> tuple[tuple[str, float], ...]:
    try:
        return tuple(zip(given, map(float, given.values()), strict=True))
    except (TypeError, ValueError):
        raise InputError(f"a load's constants must be numbers, not {dict(given)}") from None


def _longest_steps(started: Started) -> Real:
    """For each load, the longest step (s) that its motors allow."""
    motors = unpack(motor.Motor, started.motors.transpose(0, 2, 1))  # the motors stand as lanes
    return motor.longest_step(motors).min(axis=1)


def _cause(start: composite.Start, row: int, demand: complex, voltage: complex) -> str:
    """Why the load in `row` of `start` did not start."""
    if demand.real <= 0:
        return "it draws no real power"
    if np.isnan(start.voltage[row, 0]):
        return (
            f"it cannot start: its bus is at {abs(voltage):.3f} pu, and that voltage is too low for"
            f" its transformer to bring the low side above {feeder.LOWEST_START} pu"
        )
    for name, state in zip(record.MOTORS, start.motor_states, strict=True):
        if np.isnan(state.slip[row, 0]):
            return f"it cannot start: motor {name} cannot carry its load"
    return "it cannot start: its constants give no steady state"


def _deal(rows: NDArray[np.float64], choice: Indices) -> Table:
    """The table in which slot i of lane k holds the rows of load ``choice[i, k]``."""
    table = zeros(len(choice) * rows.shape[1], rows.shape[2])
    table[:] = rows[choice].transpose(0, 2, 3, 1).reshape(table.shape)
    return table


class LoadBook:
    """The loads of a case.

    Attributes
    ----------
    sites : dict
        For each bus that can have composite loads, their positions in ``case.loads``.
    refusals : dict
        For the position of each load that is always static, the reason.
    longest_step : float
        `step` (s), or less if the lightest motor's slip would not stay stable.
    """

    def __init__(self, case: Case, flow: PowerFlow, mix: str, step: float) -> None:
        if mix not in static_load.MIXES:
            raise InputError(f"unknown static load {mix!r}; choose {', '.join(static_load.MIXES)}")
        self.case, self.flow, self.mix = case, flow, static_load.MIXES[mix]
        self.buses = np.array([case.index[load.bus] for load in case.loads], np.int64)
        self._sets = np.reshape([_own(load) for load in case.loads], (-1, len(record.DEFAULTS)))
        self.nominal, self.refusals = self._start(np.arange(len(case.loads)), self._sets)
        # With this margin, a system can still cut a motor's inertia to a third.
        steps = 0.57 * _longest_steps(self.nominal)
        self.sites: dict[int, list[int]] = {}
        self.longest_step, problems = step, record.complaints(self._sets)
        for position, load in enumerate(case.loads):
            if position not in self.refusals:
                self.sites.setdefault(load.bus, []).append(position)
                self.longest_step = min(self.longest_step, float(steps[position]))
                if steps[position] < SHORTEST_STEP:
                    problems.setdefault(position, [_TOO_LIGHT])
            elif load.composite and flow.demand[position].real > 0:
                problems.setdefault(position, [self.refusals[position]])
        self._refuse(sorted(problems.items()), from_file=True)
        self._varied = lru_cache(maxsize=2)(self._vary)  # the same systems often meet many events

    def _name(self, position: int) -> str:
        return f"load {self.case.loads[position].name}"

    def _refuse(self, problems: Sequence[tuple[int, list[str]]], *, from_file: bool) -> None:
        lines = []
        for position, rules in problems:
            given = self.case.loads[position].composite
            source = f" ({given.source})" if given and from_file else ""
            lines += [f"{self._name(position)}{source}: {rule}" for rule in rules]
        if lines:
            raise InputError("\n  ".join(["unusable composite load data:", *dict.fromkeys(lines)]))

    @np.errstate(all="ignore")
    def _start(self, positions: Indices, sets: record.Sets) -> tuple[Started, dict[int, str]]:
        """The loads at `positions` at rest with `sets`, and by row why any of them cannot start."""
        n, demand = len(sets), self.flow.demand[positions]
        voltage = self.flow.voltage[self.buses[positions]]
        start = composite.initialise(
            unpack(composite.Parameters, record.by_part(record.in_effect(sets))),
            demand[:, None],
            voltage[:, None],
            self.case.base_mva,
            math.tau * self.case.frequency,
        )
        started = Started(
            composites=share(n, start.composite)[:, None],
            states=share(n, start.state)[:, None],
            motors=np.stack([share(n, m) for m in start.motors], axis=1),
            motor_states=np.stack([share(n, x) for x in start.motor_states], axis=1),
            voltages=share(n, start.voltage, Complex)[:, None],
        )
        sound = np.logical_and.reduce([np.isfinite(part).all(axis=(1, 2)) for part in started])
        refused = np.flatnonzero(~sound | (demand.real <= 0)).tolist()
        return started, {row: _cause(start, row, demand[row], voltage[row]) for row in refused}

    def _site(self, bus: int) -> list[int]:
        """The positions of the loads at `bus` that can be composite."""
        if bus not in self.sites:
            causes = [
                f"{self._name(position)} stays static, as {cause}"
                for position, cause in self.refusals.items()
                if self.case.loads[position].bus == bus
            ]
            cause = "; ".join(causes) or "the case has no load in service there"
            raise InputError(f"bus {bus} has no load that can be composite: {cause}")
        return self.sites[bus]

    def _vary(self, variants: Sequence[Variant]) -> tuple[Started, dict[int, str]]:
        """The `variants` at rest, and by row why any cannot run. Bad values are refused."""
        positions = np.array([variant.position for variant in variants])
        sets, factors = self._sets[positions], np.ones((len(variants), len(record.DEFAULTS)))
        for row, variant in enumerate(variants):
            for table, given in (sets, dict(variant.values)), (factors, dict(variant.factors)):
                table[row, record.columns(tuple(given))] = list(given.values())
        broken = [(positions[row], rules) for row, rules in record.complaints(sets).items()]
        self._refuse(broken, from_file=False)

        sets = record.in_effect(sets * factors)
        started, causes = self._start(positions, sets)
        steps = _longest_steps(started)
        for row in np.flatnonzero(steps < self.longest_step).tolist():
            causes[row] = f"{_TOO_LIGHT}, which must be below {steps[row]:.2g} s"
        causes |= {row: "; ".join(rules) for row, rules in record.complaints(sets).items()}
        return started, {row: f"{self._name(positions[row])}: {why}" for row, why in causes.items()}

    def prepare(self, systems: Sequence[System]) -> tuple[Started, list[Choice], list[str | None]]:
        """All the composites needed and, for each system, which it has and why it cannot start.

        A system that can start has None for a cause. One that cannot is dealt the case's own
        constants, so that its lane computes something harmless.
        """
        first = len(self.buses)  # variants follow the case's own loads
        rows: dict[Variant, int] = {}
        lanes: list[Choice] = []
        for system in systems:
            lanes.append([])
            for bus in system.composites:
                values = _numbers(system.constants.get(bus, {}))
                factors = _numbers(system.factors.get(bus, {}))
                for position in self._site(bus):
                    row = position
                    if values or factors:
                        row = first + rows.setdefault(Variant(position, values, factors), len(rows))
                    lanes[-1].append((position, row))
        causes: list[str | None] = [None] * len(systems)
        if not rows:
            return self.nominal, lanes, causes
        varied, refused = self._varied(tuple(rows))
        for k, lane in enumerate(lanes):
            causes[k] = next(
                (refused[row - first] for _, row in lane if row - first in refused), None
            )
            if causes[k]:
                lanes[k] = [(position, position) for position, _ in lane]
        return Started(*map(np.concatenate, zip(self.nominal, varied, strict=True))), lanes, causes

    def tables(
        self, systems: Sequence[System], started: Started, lanes: Sequence[Choice]
    ) -> tuple[Loads, Table]:
        """The loads at rest in each of LANES systems, and their load buses' voltages."""
        slots = max(map(len, lanes))
        present = np.arange(slots)[:, None] < [len(lane) for lane in lanes]
        longest = max(lanes, key=len)
        dealt = np.array([lane + longest[len(lane) :] for lane in lanes], np.int64)
        load, choice = dealt.reshape(LANES, slots, 2).transpose(2, 1, 0)

        is_static = np.ones((len(self.buses), LANES))
        is_static[load[present], np.nonzero(present)[1]] = 0
        static_buses, row = np.unique(self.buses, return_inverse=True)
        demand = np.zeros((len(static_buses), LANES), complex)
        np.add.at(demand, row, self.flow.demand[:, None] * is_static)
        shifts = np.zeros((len(self.case.buses), LANES), complex)
        for lane, system in enumerate(systems):
            for bus, shift in system.current_shifts.items():
                if bus not in self.case.index:
                    raise InputError(f"the case has no bus {bus} in service")
                shifts[self.case.index[bus], lane] = shift
        power, current = self.mix
        v0 = abs(self.flow.voltage[static_buses, None])
        static = static_load.initialise(demand, v0, power, current + shifts[static_buses])

        voltages = _deal(started.voltages, choice)
        voltages[:] = np.where(present[:, None], voltages, [[1], [0]])
        return Loads(
            static_buses=static_buses,
            static=pack(len(static_buses), static),
            static_stamps=zeros(len(static_buses), Complex),
            buses=np.ascontiguousarray(self.buses[load]),
            present=pack(slots, present, Real),
            composites=_deal(started.composites, choice),
            states=_deal(started.states, choice),
            motors=_deal(started.motors, choice),
            motor_states=_deal(started.motor_states, choice),
            companions=zeros(3 * slots, motor.Companion),
            nortons=zeros(slots, Norton),
            stamps=zeros(slots, feeder.Reduced),
            injections=zeros(slots, Complex),
        ), voltages
