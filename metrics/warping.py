"""Exact dynamic time warping, for many pairs of traces at once.

The table of least costs is

    D[i, j] = (x[i] - y[j])^2 + min(D[i - 1, j], D[i, j - 1], D[i - 1, j - 1])

and the distance between the first n frames is sqrt(D[n - 1, n - 1]), so one table serves all spans.

It is filled in strips of ROWS rows, with a pair of traces in each of the solver's lanes. Each row
of a strip runs one column behind the row above, which makes the cells of one step independent.
They are held in a tuple, which stays in registers. At step t of the strip that starts at row `top`,
slot s of the tuple holds

    row top + LAST - s, column t - LAST + s.

Every cell is filled, in float64. A path through 901 frames makes up to 1,801 additions, so float32
could be off by 5e-5. And a study's traces leave most cells below the final cost, so there is
little to prune.
"""

import math
from typing import Any

import numpy as np

from clmcheck.sim.engine.compiler import cached_kernel
from clmcheck.sim.engine.lanes import Real, equation, minimum, routine
from clmcheck.sim.engine.processor import HAS_WIDE_REGISTERS, LANES
from clmcheck.sim.engine.tables import Table, aligned, get_real, put

from .traces import Floats, Lengths

# A row keeps two values from step to step. These are the most rows that the registers hold.
ROWS = 8 if HAS_WIDE_REGISTERS else 6
LAST = ROWS - 1


@equation
def _pushed(slots: tuple[Real, ...], last: Real) -> tuple[Real, ...]:
    """Drop the first of `slots`, and append `last`."""
    return slots[1:] + (last,)  # noqa: RUF005  (numba cannot unpack here)


@routine
def _fill_table(x: Table, y: Table, edge: Table, lengths: Lengths, band: int, costs: Table) -> None:
    """Write D[n - 1, n - 1] for each of the `lengths` into `costs` (spans, 1, LANES).

    `x` holds row i at slot ``len(x) - 1 - i``. `y` and `edge`, the row above the strip, hold
    column j at slot ``ROWS + j``, between margins of infinity. All are (slots, 1, LANES).
    """
    infinite = get_real(y, 0)
    unreached = (infinite, infinite, infinite, infinite)
    unreached_rows = (unreached + unreached)[:ROWS]

    def advance(top: int, t: int, rows: Any, cells: Any, behind: Any, clip: bool) -> Any:
        """Take step t. `behind` is the lesser of each cell's left and diagonal neighbours."""
        # After this, each slot holds the cell above its own.
        cells = _pushed(cells, get_real(edge, ROWS + t))
        for slot in range(ROWS):  # each turn takes the first of a tuple, and appends its successor
            above, gap = cells[0], rows[slot] - get_real(y, t + 1 + slot)
            cell = gap * gap + minimum(above, behind[0])
            if clip and abs(t - top - 2 * (LAST - slot)) > band:
                cell = infinite
            cells, behind = _pushed(cells, cell), _pushed(behind, minimum(above, cell))
        put(edge, t + 1, cells[0])
        return cells, behind

    for slot in range(len(edge)):
        put(edge, slot, infinite)
    put(edge, LAST, 0.0)  # D[-1, -1]
    span = 0
    for top in range(0, lengths[-1], ROWS):
        t = max(top - band, 0)
        end = min(top + band + 2 * LAST + 1, lengths[-1] + LAST)
        rows = cells = unreached_rows
        for slot in range(ROWS):
            rows = _pushed(rows, get_real(x, len(x) - ROWS - top + slot))
        behind = _pushed(cells, get_real(edge, LAST + t))
        while t < end:
            # A span that ends in this strip has its last cell filled by step stop - 1.
            ends_here = lengths[span] <= top + ROWS
            stop = 2 * lengths[span] - 1 - top if ends_here else end
            # Only the first and last steps cross the band's edges. The rest get a loop of
            # their own, which has no branch and fits the registers.
            while t < min(stop, top + 2 * LAST - band):
                cells, behind = advance(top, t, rows, cells, behind, True)
                t += 1
            while t < min(stop, top + band + 1):
                cells, behind = advance(top, t, rows, cells, behind, False)
                t += 1
            while t < stop:
                cells, behind = advance(top, t, rows, cells, behind, True)
                t += 1
            if ends_here:
                put(costs, span, cells[top + ROWS - lengths[span]])
                span += 1
                if span == len(lengths):
                    return


@cached_kernel
def _warp_pairs(
    measured: Floats, simulated: Floats, lengths: Lengths, band: int, work: Floats, costs: Floats
) -> None:
    """Deal the pairs to the lanes in turn, filling `costs` (deals, spans, 1, LANES)."""
    systems, channels, _ = simulated.shape
    x, y, edge = work[0], work[1], work[2]
    for deal in range(len(costs)):
        equal = True
        for lane in range(LANES):
            system, channel = divmod(min(deal * LANES + lane, systems * channels - 1), channels)
            for frame in range(lengths[-1]):
                x[len(x) - 1 - frame, 0, lane] = measured[channel, frame]
                y[ROWS + frame, 0, lane] = simulated[system, channel, frame]
                equal &= measured[channel, frame] == simulated[system, channel, frame]
        if not equal:  # as they are at the top of an ideal ladder
            _fill_table(x, y, edge, lengths, band, costs[deal])


def warp(measured: Floats, simulated: Floats, lengths: Lengths, band: int) -> Floats:
    """Return the DTW distance of every pair of traces, over every span.

    Parameters
    ----------
    measured : ndarray, shape (channels, frames)
    simulated : ndarray, shape (systems, channels, frames)
    lengths : ndarray of int, shape (spans,)
        Frames in each span, ascending.
    band : int
        The most frames by which one trace may lead the other.

    Returns
    -------
    ndarray, shape (spans, systems, channels)
        Root of the least summed squared difference, in the traces' unit.
    """
    work = aligned(3, lengths[-1] + 2 * ROWS, 1, LANES)
    work.fill(np.inf)
    systems, channels, _ = simulated.shape
    # Each distinct length ends at a step of its own, which is what the kernel counts on.
    distinct, spans = np.unique(lengths, return_inverse=True)
    costs = np.zeros((math.ceil(systems * channels / LANES), len(distinct), 1, LANES))
    _warp_pairs(measured, simulated, distinct, band, work, costs)
    by_pair = costs.swapaxes(0, 1).reshape(len(distinct), -1)[spans, : systems * channels]
    return np.sqrt(by_pair).reshape(len(lengths), systems, channels)


def dtw(measured: Floats, simulated: Floats, lengths: Lengths) -> Floats:
    """Exact dynamic time warping: root of the least summed squared difference."""
    return warp(measured, simulated, lengths, band=int(lengths[-1]) + 2 * ROWS)


def banded_dtw(measured: Floats, simulated: Floats, lengths: Lengths) -> Floats:
    """Dynamic time warping by at most a tenth of the span."""
    # The band differs from span to span, so the spans cannot share a table.
    return np.concatenate([warp(measured, simulated, np.array([n]), n // 10) for n in lengths])


def _slopes(traces: Floats) -> Floats:
    """Return ((x[i] - x[i - 1]) + (x[i + 1] - x[i - 1]) / 2) / 2 at the inner frames."""
    steps = np.diff(traces)
    slopes = 0.75 * steps[..., :-1] + 0.25 * steps[..., 1:]
    slopes.flags.writeable = False  # as the traces are, or numba compiles the kernel again
    return slopes


def derivative_dtw(measured: Floats, simulated: Floats, lengths: Lengths) -> Floats:
    """Dynamic time warping of the traces' slopes."""
    errors = np.empty((len(lengths), *simulated.shape[:2]))
    inner = lengths > 2
    if inner.any():
        x, y = (_slopes(traces[..., : lengths[-1]]) for traces in (measured, simulated))
        errors[inner] = dtw(x, y, lengths[inner] - 2)
    for span in np.flatnonzero(~inner):  # with no inner frame, the only slope is end to end
        gaps = simulated[..., : lengths[span]] - measured[:, : lengths[span]]
        errors[span] = np.abs(gaps[..., -1] - gaps[..., 0])
    return errors
