"""The balance of power at every bus, solved by Newton's method in polar form."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array, diags_array
from scipy.sparse.linalg import splu

from ..case import Case
from ..errors import InputError
from ..network import Phasors, admittance_matrix, branch_ends
from .groups import Groups, Reals

TOLERANCE = 1e-9  # pu; the iteration goes on past this, until rounding stops it
_ITERATIONS = 30
_LONGEST_STEP = 0.4  # pu or radians


@dataclass(frozen=True)
class PowerFlow:
    """A solved power flow, per unit of the case's base.

    Attributes
    ----------
    voltage : ndarray of complex, shape (buses,)
    generation : ndarray of complex, shape (machines,)
        P + jQ generated.
    demand : ndarray of complex, shape (loads,)
        P + jQ drawn at the solved voltage.
    """

    voltage: Phasors
    generation: Phasors
    demand: Phasors


@dataclass
class State:
    """The unknowns, which Newton's method updates in place."""

    magnitude: Reals  # (buses,) pu
    angle: Reals  # (buses,) rad
    change: Reals  # (groups,) reactive output above the stored one, pu
    limit: NDArray[np.int_]  # (groups,) +1 at the upper limit, -1 at the lower, 0 regulating

    @property
    def voltage(self) -> Phasors:
        """Each bus's phasor, pu."""
        return np.asarray(self.magnitude * np.exp(1j * self.angle), dtype=np.complex128)


class Equations:
    """The power flow's equations for one case; `as_stored` is passed to its ``Groups``."""

    def __init__(self, case: Case, *, as_stored: bool = False) -> None:
        self.case = case
        self.ybus = admittance_matrix(case).tocoo()
        self.groups = Groups(case, as_stored=as_stored)
        self.stored = np.array([bus.voltage for bus in case.buses], dtype=np.complex128)
        self.slack = np.array([bus.kind == "slack" for bus in case.buses], dtype=bool)
        if not self.slack.any() or self.slack.sum() != self.groups.slack.sum():
            raise InputError(f"{case.name}: the power flow needs a slack bus, each with a machine")
        self.free_angles = np.flatnonzero(~self.slack)
        self.machine_bus = np.array([case.index[m.bus] for m in case.machines], dtype=np.intp)
        self.scheduled = np.array([m.power for m in case.machines], dtype=np.complex128)
        self.load_bus = np.array([case.index[load.bus] for load in case.loads], dtype=np.intp)
        self.power = np.array([load.power for load in case.loads], dtype=np.complex128)
        self.current = np.array([load.current for load in case.loads], dtype=np.complex128)
        self.admittance = np.array([load.admittance for load in case.loads], dtype=np.complex128)
        # Rounding leaves more than the tolerance at the ends of a branch of tiny impedance.
        self.tolerance = np.clip(1e-14 * abs(self.ybus).sum(axis=1), TOLERANCE, 1e-6)

    def starts(self) -> Iterator[Phasors]:
        """Yield the stored voltages, then unit voltages at the angles of a DC power flow."""
        stored = self.stored
        yield stored

        # Each branch carries (angle_from - angle_to - shift) / |z|.
        f, t = branch_ends(self.case)
        rows, shape = np.arange(len(f)), (len(f), len(stored))
        ones = np.ones(len(f))
        incidence = csr_array((ones, (rows, f)), shape) - csr_array((ones, (rows, t)), shape)
        b = 1 / np.abs([branch.impedance for branch in self.case.branches])
        shift = np.angle([branch.tap for branch in self.case.branches])
        susceptance = incidence.T @ diags_array(b) @ incidence
        injection = self._at_buses(self.machine_bus, self.scheduled).real
        injection -= self._at_buses(self.load_bus, self._demand(np.ones(len(stored)))).real
        injection -= injection.mean()  # stands in for the losses, which are spread out
        angle = np.where(self.slack, np.angle(stored), 0)
        injection += incidence.T @ (b * shift) - susceptance @ angle
        free = self.free_angles
        try:
            angle[free] = splu(susceptance[free][:, free].tocsc()).solve(injection[free])
        except RuntimeError:  # singular, so part of the grid has no slack bus
            return
        yield np.exp(1j * angle)

    def balance(self, state: State) -> None:
        """Move `state` to a solution, with its groups' limits as they are, or raise InputError."""
        regulating = np.flatnonzero(state.limit == 0)
        held = self.groups.bus[regulating]
        state.magnitude[held] = self.groups.v_set[regulating]
        free_magnitudes = np.setdiff1d(np.arange(len(self.slack)), held)
        angles, magnitudes = len(self.free_angles), len(free_magnitudes)

        closest = np.full(len(self.slack), np.inf)  # each bus's mismatch at the best iteration
        for _ in range(_ITERATIONS):
            mismatch = self._mismatch(state)
            mismatch.real[self.slack] = 0
            size = np.nan_to_num(np.abs(mismatch), nan=np.inf, posinf=np.inf)
            # Newton's method gains far more than tenfold in a step, until rounding stops it.
            stalled = size.max() >= closest.max() / 10
            if stalled and (size < self.tolerance).all() and (state.magnitude > 0).all():
                return
            if size.max() <= closest.max():
                closest = size
            if np.isinf(size.max()):
                break
            residual = np.concatenate([mismatch.real[self.free_angles], mismatch.imag])
            try:
                step = splu(self._jacobian(state, free_magnitudes, regulating)).solve(-residual)
            except RuntimeError:  # singular
                break
            step /= max(1, np.abs(step[: angles + magnitudes]).max(initial=0) / _LONGEST_STEP)
            state.angle[self.free_angles] += step[:angles]
            state.magnitude[free_magnitudes] += step[angles : angles + magnitudes]
            state.change[regulating] += step[angles + magnitudes :]
        raise InputError(
            f"{self.case.name}: the power flow does not converge; at its closest, the worst "
            f"mismatch is {closest.max() * self.case.base_mva:.3g} MVA at bus "
            f"{self.case.buses[closest.argmax()].number}"
        )

    def _mismatch(self, state: State) -> Phasors:
        """Return V conj(Ybus V) + demand - generation, pu, as (buses,)."""
        voltage = state.voltage
        mismatch = voltage * self._current(voltage).conj()
        mismatch += self._at_buses(self.load_bus, self._demand(state.magnitude))
        mismatch -= self._at_buses(self.machine_bus, self._generation(state))
        return mismatch

    def _jacobian(
        self, state: State, free_magnitudes: NDArray[np.intp], regulating: NDArray[np.intp]
    ) -> "csc_array[np.float64]":
        """Return d(P, Q mismatch) / d(angles, magnitudes, changes in group output).

        With I = Ybus V and U = V / |V|, each entry Y_ik of Ybus and each bus i contribute

            dS_i/d(angle_k) = -j V_i conj(Y_ik V_k)     and, where k = i,  j V_i conj(I_i)
            dS_i/d|V_k|     =    V_i conj(Y_ik U_k)     and  U_i conj(I_i) + d(demand_i)/d|V_i|
        """
        V, U, Y, groups = state.voltage, np.exp(1j * state.angle), self.ybus, self.groups
        current, n = self._current(V), len(V)
        load_slope = self.current + 2 * self.admittance * state.magnitude[self.load_bus]
        own = U * current.conj() + self._at_buses(self.load_bus, load_slope)
        i, k = np.append(Y.row, np.arange(n)), np.append(Y.col, np.arange(n))
        by_angle = 1j * np.append(-V[Y.row] * (Y.data * V[Y.col]).conj(), V * current.conj())
        by_magnitude = np.append(V[Y.row] * (Y.data * U[Y.col]).conj(), own)
        _, q_slope = groups.outputs(state.change)
        # Rows are every P, then every Q. Columns are every angle, magnitude and group.
        blocks = [
            (by_angle.real, i, k),
            (by_magnitude.real, i, n + k),
            (by_angle.imag, n + i, k),
            (by_magnitude.imag, n + i, n + k),
            (-q_slope, n + self.machine_bus[groups.members], 2 * n + groups.group),
        ]
        entries, rows, columns = map(np.concatenate, zip(*blocks, strict=True))
        whole = csc_array((entries, (rows, columns)), shape=(2 * n, 2 * n + len(groups.bus)))
        balances = np.append(self.free_angles, n + np.arange(n))
        unknowns = np.concatenate([self.free_angles, n + free_magnitudes, 2 * n + regulating])
        return whole[:, unknowns][balances]

    def _current(self, voltage: Phasors) -> Phasors:
        return np.asarray(self.ybus @ voltage, dtype=np.complex128)

    def _at_buses(self, buses: NDArray[np.intp], values: Phasors) -> Phasors:
        """Return the sum at every bus of the `values` of devices at those `buses`."""
        total = np.zeros(len(self.slack), dtype=np.complex128)
        np.add.at(total, buses, values)
        return total

    def _demand(self, magnitude: Reals) -> Phasors:
        v = magnitude[self.load_bus]
        return self.power + self.current * v + self.admittance * v**2

    def _generation(self, state: State) -> Phasors:
        generation = self.scheduled.copy()
        generation.imag[self.groups.members] = self.groups.outputs(state.change)[0]
        return generation

    def result(self, state: State) -> PowerFlow:
        """Return the power flow of a balanced `state`."""
        generation, members = self._generation(state), self.groups.members
        # A slack bus's machines make up its real power in proportion to their ratings.
        shortfall = np.where(self.slack, self._mismatch(state).real, 0)
        generation.real[members] += self.groups.share * shortfall[self.machine_bus[members]]
        return PowerFlow(state.voltage, generation, self._demand(state.magnitude))
