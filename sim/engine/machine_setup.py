"""Starting the synchronous machines from the power flow, and checking that they start at rest."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..adjustments import Widening, widen
from ..case import Case
from ..errors import InputError
from ..models.base import Model, Signals
from ..powerflow import PowerFlow
from ..system import System
from .groups import Group, States
from .lanes import Complex, Real
from .machine_steps import OUTPUTS, Machines, Rotor, Swing
from .processor import LANES
from .roster import Roster, distance_from_rest, fastest_mode
from .tables import Table, copied, pack, share, single, unpack


class Rest(NamedTuple):
    """The machines at rest. Batches copy whichever of these tables they change."""

    H: Real  # (machines, 1), s
    rotors: Table
    swings: Table
    axes: Table
    emfs: Table
    signals: Table
    groups: Sequence[Group]
    widenings: Sequence[Sequence[Widening]]  # of each model's limits


class Fleet(Roster):
    """The synchronous machines of a case.

    Attributes
    ----------
    impedances : complex array (machines,)
        Source impedances, pu of each machine's base.
    """

    def __init__(self, case: Case, flow: PowerFlow, positions: Sequence[int]) -> None:
        super().__init__(case, flow, positions)
        self._places = {machine.name: i for i, machine in enumerate(case.machines)}
        self.impedances = np.array([machine.impedance for machine in self.machines], complex)
        for model in self.models:
            if model.reactance:
                rows, _, p = self.members[model.name]
                self.impedances.imag[rows] = getattr(p, model.reactance)[:, 0]

        rest = self._start(np.ones((len(positions), LANES)))
        for model, group, widenings in zip(self.models, rest.groups, rest.widenings, strict=True):
            s, output = unpack(Signals, rest.signals[group.devices]), OUTPUTS[model.kind]
            self._note_widenings(model, widenings)
            drift, decay = self._drift_and_decay(model, group, s)
            self._note_start(model, drift, decay, output, getattr(s, output)[:, 0])

    def tables(
        self, systems: Sequence[System], online: NDArray[np.float64]
    ) -> tuple[Machines, list[Group]]:
        """The machines at rest in each of LANES systems. `online` is (topologies, machines)."""
        gains = [system.gains for system in systems]
        rest = self._start(self._factors(gains)) if any(gains) else self._nominal
        inertia = rest.H * self._factors([system.inertias for system in systems])
        signals = copied(rest.signals)
        machines = Machines(
            bus=self.buses,
            online=online,
            rotors=rest.rotors,
            per_2H=pack(len(inertia), np.where(rest.H > 0, 0.5 / inertia, 0), Real),
            swings=States.resting_at(rest.swings),
            axes=copied(rest.axes),
            emfs=copied(rest.emfs),
            signals=signals,
            single_signals=single(signals),
        )
        return machines, [group.restarted() for group in rest.groups]

    @cached_property
    def _nominal(self) -> Rest:
        return self._start(np.ones((len(self.buses), LANES)))

    def _factors(self, by_lane: Sequence[Mapping[str, float]]) -> NDArray[np.float64]:
        """(machines, LANES). A factor on an inverter plant has nothing to act on."""
        factors = np.ones((len(self._places), len(by_lane)))
        for lane, by_name in enumerate(by_lane):
            for name, factor in by_name.items():
                if name not in self._places:
                    raise InputError(f"the case has no machine {name} in service")
                if not 0 < factor < np.inf:
                    raise InputError(f"machine {name}: a factor must be positive, not {factor}")
                factors[self._places[name], lane] = factor
        return factors[self.positions]

    def _start(self, gains: NDArray[np.float64]) -> Rest:
        count, impedance = len(self.buses), self.impedances[:, None]
        current = np.conj(self.power / self.voltage)
        H, D, delta, efd = np.zeros((4, count, 1))
        emf = np.zeros((count, 1), complex)

        def signals() -> Signals:
            to_rotor, zero = np.exp(-1j * delta), 0 * efd
            te = (emf * np.conj(current * to_rotor)).real
            return Signals(
                vt=abs(self.voltage),
                voltage=self.voltage * to_rotor,
                current=current * to_rotor,
                pe=self.power.real,
                te=te,
                speed=zero,
                frequency=zero,
                ifd=efd,
                pm=te,
                vs=zero,
                efd=efd,
            )

        groups = []
        widenings: list[list[Widening]] = []
        for model in self.models:
            rows, _, p = self.members[model.name]
            if model.gain:
                p = p._replace(**{model.gain: getattr(p, model.gain) * gains[rows]})
            if model.emf:
                terminal = self.voltage[rows], current[rows], impedance[rows]
                c, x, delta[rows], efd[rows] = model.initialise(p, *terminal)
                H[rows], D[rows], emf[rows] = p.H, p.D, model.emf(p, c, x)
                widenings.append([])
            else:
                s = Signals(*(signal[rows] for signal in signals()))
                c, x = model.initialise(p, s)
                p, c, limits = widen(model, p, c, x, s)
                widenings.append(limits)
            n = len(rows)
            table = pack if model.gain else share  # nothing else differs between systems
            groups.append(Group(rows, table(n, p), table(n, c), States.resting_at(pack(n, x))))

        return Rest(
            H=H,
            rotors=share(count, Rotor(D, 1 / impedance, self.bases[:, None], delta)),
            swings=pack(count, Swing(delta, 0.0)),
            axes=pack(count, np.exp(1j * delta), Complex),
            emfs=pack(count, emf, Complex),
            signals=pack(count, signals()),
            groups=groups,
            widenings=widenings,
        )

    def _drift_and_decay(self, model: Model, group: Group, s: Signals) -> tuple[Real, Real]:
        """For each instance, how far it is from rest, and its fastest mode (1/s)."""
        p, c = unpack(model.parameters, group.parameters), unpack(model.setup, group.setup)
        start = np.array(unpack(model.states, group.states.rows))  # (states, instances, LANES)

        def evaluate(x: Any) -> tuple[Any, Any]:
            states, signals = model.states(*x), s
            if model.emf:  # against a fixed terminal voltage, where a generator is fastest
                moved = model.emf(p, c, states) - model.emf(p, c, model.states(*start))
                signals = s._replace(
                    current=s.current + moved / self.impedances[group.devices, None]
                )
            output, motions = model.equations(p, c, states, signals)
            first_lane = [[part[:, 0] for part in motion] for motion in motions]
            return output, np.array(first_lane)  # (states, 2, instances)

        output, motions = evaluate(start)
        error = output - getattr(s, OUTPUTS[model.kind])
        nudges = 1e-6 * np.eye(len(start))[:, :, None, None]
        decays = []
        for sign in (1, -1):  # a state at one of its limits responds on one side only
            slopes = [(evaluate(start + sign * d)[1] - motions)[:, 1] / 1e-6 for d in nudges]
            decays.append(fastest_mode(np.transpose(slopes)))
        if model.fastest:
            decays.append(model.fastest(p, c, s)[:, 0])
        return distance_from_rest(error[:, 0], start[..., 0], motions), np.max(decays, axis=0)
