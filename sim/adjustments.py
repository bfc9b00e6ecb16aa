"""Controls that start outside their limits: widening those limits, and saying where.

A power flow is solved without the dynamic data, so it often asks a little more of an exciter or a
turbine than its limits allow. Such a limit is moved to the starting value, and no further.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .engine.lanes import Real
from .errors import InputError
from .models.base import Model

NEGLIGIBLE = 1e-7  # pu; a smaller widening is rounding
SUSPECT_EXCESS = 0.5  # of the limit; a start further beyond it points to wrong data
MOST_SUSPECT_SHARE = 0.05  # of all generation
NAMED_IN_REFUSAL = 5


@dataclass(frozen=True)
class Adjustment:
    """One control that does not run quite as its record says.

    Attributes
    ----------
    device
        The machine, as ``bus:id``.
    model
        The control's model.
    mw
        What the machine generates, MW.
    sentence
        What was changed, naming the model and the machine.
    suspect
        Whether it starts more than half again beyond a limit, which points to wrong data.
    """

    device: str
    model: str
    mw: float
    sentence: str
    suspect: bool


class Widening(NamedTuple):
    """One limit of one model, as arrays (instances, 1), or (instances, lanes) if gains differ."""

    name: str
    given: Real
    widened: Real
    scale: Real  # what an excess is measured against: the limit, or its partner if it is zero


def widen(model: Model, p: Any, c: Any, x: Any, s: Any) -> tuple[Any, Any, list[Widening]]:
    """The parameters `p` and setup `c` with every limit made to hold the state of rest `x`.

    `s` is the signals at rest. Every limit is among the widenings returned, moved or not.
    """

    def given(name: str) -> Real:
        return getattr(c if name in c._fields else p, name)

    def widening(name: str, partner: str | None, widened: Real) -> Widening:
        scale = np.where(given(name) == 0, given(partner or name), given(name))
        return Widening(name, given(name), widened, scale)

    widenings = []
    for low, high, start in model.limits:
        value = start(p, x, s)  # NaN where the limit is not in use, which fmin and fmax pass over
        if low:
            widenings.append(widening(low, high, np.fmin(given(low), value)))
        if high:
            widenings.append(widening(high, low, np.fmax(given(high), value)))
    in_setup = {w.name: w.widened for w in widenings if w.name in c._fields}
    in_parameters = {w.name: w.widened for w in widenings if w.name not in c._fields}
    return p._replace(**in_parameters), c._replace(**in_setup), widenings


def describe(
    model: Model, p: Any, widenings: Sequence[Widening], devices: Sequence[str], mw: Real
) -> Iterator[Adjustment]:
    """Yield what was widened or repaired in the instances of `model`, as in the first lane.

    `devices` names each instance's machine, and `mw` (instances,) is what that generates.
    """
    moved = defaultdict(list)
    suspects: set[int] = set()
    for name, given, widened, scale in widenings:
        excess = abs(widened - given)[:, 0]
        for row in np.flatnonzero(excess > NEGLIGIBLE).tolist():
            moved[row].append(f"{name} from {given[row, 0]:.4g} to {widened[row, 0]:.4g}")
        suspects.update(np.flatnonzero(excess > SUSPECT_EXCESS * abs(scale[:, 0])).tolist())

    def adjustment(row: int, news: str, suspect: bool) -> Adjustment:
        sentence = f"{model.name} of machine {devices[row]} ({mw[row]:,.1f} MW){news}"
        return Adjustment(devices[row], model.name, float(mw[row]), sentence, suspect)

    for row, changes in moved.items():
        news = f" starts outside its limits, so they are widened: {', '.join(changes)}."
        if row in suspects:
            news += " That is more than half again, which points to wrong data, such as its MBASE."
        yield adjustment(row, news, suspect=row in suspects)
    for repair, applies in model.repairs.items():
        for row in np.flatnonzero(applies(p)).tolist():
            yield adjustment(row, f": {repair}.", suspect=False)


def refuse_wrong_data(adjustments: Sequence[Adjustment], generation: float) -> None:
    """Raise InputError if suspect units carry too much of `generation`, MW."""
    suspects = [a for a in adjustments if a.suspect]
    units = {a.device: abs(a.mw) for a in suspects}
    mw = sum(units.values())
    if mw > MOST_SUSPECT_SHARE * generation:
        heading = (
            f"units whose controls start far outside their limits carry {mw:,.0f} MW, which is"
            f" {mw / generation:.1%} of generation; at most {MOST_SUSPECT_SHARE:.0%} is accepted."
            f" Correct their data, or ignore those machines. Of {len(units)}, the largest are:"
        )
        raise InputError("\n  ".join([heading, *(a.sentence for a in suspects[:NAMED_IN_REFUSAL])]))
