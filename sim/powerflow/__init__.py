"""The steady state that a simulation starts from.

``groups`` shares reactive power among machines, ``equations`` balances every bus by Newton's
method, and ``limits`` finds which machines rest at a reactive limit. This module chooses where the
search starts.
"""

from contextlib import suppress

import numpy as np

from ..case import Case
from ..errors import InputError
from .equations import Equations, PowerFlow
from .limits import settle_limits

__all__ = ["AS_STORED", "PowerFlow", "solve_power_flow"]

AS_STORED = 5e-4  # pu; a solution this near to the stored voltages is the stored one
_PLAUSIBLE_VOLTAGE = 0.8  # pu; a solution below it may be on the lower half of the nose curve


def solve_power_flow(case: Case) -> PowerFlow:
    """Solve a case's power flow to rounding error, with taps and shunts held.

    A solved case opens at its stored solution, even one that was solved without reactive limits.
    In any other, the limits apply everywhere but at a slack bus. The search starts at the stored
    voltages, and again from a DC power flow if those lead nowhere or to a depressed solution.

    Raises
    ------
    InputError
        If there is no slack machine, or no solution is found; the worst bus is named.
    """
    # Hopeless data overflow on the way to being reported as not converging.
    with np.errstate(all="ignore"):
        stored = _stored_solution(case)
        if stored and _is_plausible(stored):
            return stored
        solutions, failures = [stored] if stored else [], []
        equations = Equations(case)
        for start in equations.starts():
            try:
                solutions.append(settle_limits(equations, start))
            except InputError as failure:
                failures.append(failure)
            if any(map(_is_plausible, solutions)):
                break
    if not solutions:
        raise failures[-1]
    return max(solutions, key=_lowest_voltage)


def _lowest_voltage(flow: PowerFlow) -> float:
    return float(np.abs(flow.voltage).min())


def _is_plausible(flow: PowerFlow) -> bool:
    return _lowest_voltage(flow) > _PLAUSIBLE_VOLTAGE


def _stored_solution(case: Case) -> PowerFlow | None:
    """Return the solution that the case holds, if it holds one."""
    equations = Equations(case, as_stored=True)
    stored = equations.stored
    if (stored == 1).all():  # a flat start
        return None
    with suppress(InputError):
        flow = settle_limits(equations, stored, hold=True)
        real = [not bus.internal for bus in case.buses]  # few writers store a star bus's voltage
        if np.abs(np.abs(flow.voltage) - np.abs(stored))[real].max() < AS_STORED:
            return flow
    return None
