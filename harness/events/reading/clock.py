"""From rows with stamps to evenly spaced frames, in which a lost frame is NaN."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from clmcheck.sim.errors import InputError
from clmcheck.sim.readers.channel_table import Series, Table
from clmcheck.sim.readers.run import Run

Say = Callable[[str], None]

LOWEST_RATE = 5  # frames/s; a fault fits between slower frames
HIGHEST_RATE = 960  # frames/s to which uneven rows are resampled
MOST_VALUES = 50_000_000  # frames times channels
_SAME_TIME = 1e-7  # s
_MOST_AT_SWITCHING = 4  # rows
_MOST_BAD_ROWS = 0.1  # as a share; more is a misread file, and not a damaged one


def rate_of(times: Series) -> float:
    """Return the frames a second of evenly spaced times."""
    return round(float((len(times) - 1) / (times[-1] - times[0])), 6)


def ordered_rows(
    table: Table, times: Series, values: Series, is_exact: bool, say: Say
) -> tuple[Series, Series]:
    """Return the times (rows,) and values (columns, rows) of the usable rows, in order of time.

    Afterwards two rows share a time only at a simulator's switching. `is_exact` says that the rows
    are a simulator's, and `say` takes a sentence about each repair.
    """
    is_blank = ~np.nan_to_num(values).any(axis=0)
    is_bad = np.isnan(times) | (is_blank & (times == 0))
    if bad := np.flatnonzero(is_bad).tolist():
        if len(bad) > max(3, _MOST_BAD_ROWS * len(times)) or len(times) - len(bad) < 2:
            raise InputError(table.ragged.get(bad[0], f"{table.where(bad[0])}: has no valid time"))
        where = table.where(bad[0]).rpartition(", ")[2]
        say(f"Rows that are not whole or have no time were passed over: {len(bad)}, from {where}.")
    rows = np.flatnonzero(~is_bad)

    steps = np.diff(times[rows])
    if (steps <= 0).all():
        say("Its rows run backwards in time, and were turned round.")
        rows = rows[::-1]
    elif (steps < -_SAME_TIME).any():
        back = int(np.argmax(steps < -_SAME_TIME))
        earlier, later = rows[back], int(rows[back + 1])
        rows = rows[np.argsort(times[rows], kind="stable")]
        _, _, conflicts = _merged(times[rows], values[:, rows])
        if conflicts.any() or _frame_numbers(np.unique(times[rows])) is None:
            raise InputError(
                f"{table.where(later)}: time goes backwards, "
                f"from {times[earlier]:.9g} s to {times[later]:.9g} s"
            )
        say("Some rows were out of order, and were sorted by time.")
    times, values = times[rows], values[:, rows]

    starts, _, conflicts = _merged(times, values)
    sizes = np.diff(starts, append=len(times))[conflicts]
    are_few = len(sizes) <= max(2, 0.1 * len(starts)) and sizes.max(initial=0) <= _MOST_AT_SWITCHING
    # A simulator that is run one step at a time writes every time twice.
    if are_few or (is_exact and np.median(sizes) <= 2):
        return times, values
    return _spread(table, rows, times, starts, say), values


def _merged(times: Series, values: Series) -> tuple[NDArray[np.intp], Series, NDArray[np.bool_]]:
    """Return for each distinct time its first row, its first values, and whether others differ."""
    starts = np.flatnonzero(np.diff(times, prepend=-np.inf) > _SAME_TIME)
    if len(starts) == len(times):
        return starts, values, np.zeros(len(starts), dtype=bool)
    low, high = np.fmin.reduceat(values, starts, axis=1), np.fmax.reduceat(values, starts, axis=1)
    first = values[:, starts]
    return starts, np.where(np.isnan(first), low, first), np.asarray((high > low).any(axis=0))


def _spread(
    table: Table, rows: NDArray[np.intp], times: Series, starts: NDArray[np.intp], say: Say
) -> Series:
    """Return even times for rows whose stamps are rounded so far that several share one."""
    stamps, sizes = times[starts], np.diff(starts, append=len(times))
    resolution = round(float(np.median(np.diff(stamps))), 4)
    refusal = f"{table.source}: rows with different values share their stamps"
    if resolution not in (1, 0.1, 0.01, 0.001) or len(stamps) < 3:
        raise InputError(
            f"{refusal}, up to {sizes.max()} each; export one row for each frame, with its "
            "time to the millisecond"
        )
    # The first and last stamps may have only some of their rows.
    inner = sizes[1:-1]
    usual = int(np.sort(inner)[len(inner) // 2])
    is_whole = usual > 1 and (inner == usual).mean() > 0.6
    rate = round(usual / resolution if is_whole else inner.sum() / (stamps[-1] - stamps[1]))
    lead = times - np.arange(len(times)) / max(rate, 1)
    # Rounding a tie up here and down there makes some stamps fuller, too; a loss never does.
    is_short = is_whole and inner.min() < usual >= inner.max()
    if is_short or np.ptp(lead) > resolution * 1.001:
        odd = 1 + int(np.abs(inner - rate * resolution).argmax())
        raise InputError(
            f"{refusal}, which are rounded to {resolution:g} s, and frames are missing or repeated "
            f"near {table.where(int(rows[starts[odd]])).rpartition(', ')[2]}. Which ones cannot be "
            "told; export the times to the millisecond"
        )
    say(f"Its stamps are rounded to {resolution:g} s; its rows were spaced at {rate} frames/s.")
    return np.asarray(lead.max() + np.arange(len(times)) / rate)


def _frame_numbers(times: Series) -> tuple[NDArray[np.intp], float] | None:
    """Return the frame that each distinct time is and the rate, or None if they are uneven."""
    steps = np.diff(times)
    step = float(np.median(steps))
    # Rounded stamps, such as 33, 33 and 34 ms apart, have their true step as their mean.
    step = float(steps[steps < 1.6 * step].mean())
    if np.ptp(times) / step > MOST_VALUES:
        return None
    numbers = np.concatenate([[0], np.cumsum(np.rint(steps / step))]).astype(np.intp)
    if (np.diff(numbers) < 1).any():
        return None
    elapsed = times - times[0]
    rounding = max(
        (unit for unit in (0.01, 0.001) if np.ptp((elapsed / unit + 0.5) % 1) < 0.01), default=0
    )
    slack = min(max(1.01 * rounding, 0.1 * step), 0.7 * step)
    fitted = 1 / float(np.polyfit(numbers, elapsed, 1)[0])
    for rate in (max(round(fitted), 1e-9), fitted):
        if np.ptp(elapsed - numbers / rate) <= slack:
            return numbers, float(rate)
    return None


def even_frames(
    source: str, times: Series, values: Series, is_exact: bool, say: Say
) -> tuple[Series, Series]:
    """Return evenly spaced times (frames,) and the values (channels, frames) at them.

    A simulator may step as it likes, so rows that are `is_exact` never leave a frame lost.
    """
    starts, merged, conflicts = _merged(times, values)
    distinct = times[starts]
    if len(distinct) < 2:
        raise InputError(f"{source}: holds only one instant")
    step = float(np.median(np.diff(distinct)))
    if step > 1.001 / LOWEST_RATE:
        raise InputError(
            f"{source}: its rows are {step:.3g} s apart, and an event takes {LOWEST_RATE} frames/s "
            "or more to see. If its times are not in seconds, give their unit, as in "
            "--columns 'time[ms]=1'"
        )
    if len(distinct) < len(times) and not is_exact:
        say(f"Of rows that share a time, the first was kept: {len(times) - len(distinct)} dropped.")

    even = _frame_numbers(distinct)
    if even and is_exact and even[0][-1] >= len(distinct):
        even = None
    rate = even[1] if even else float(np.clip(round(1 / step), 30, HIGHEST_RATE))
    if (np.ptp(distinct) * rate + 1) * max(len(values), 10) > MOST_VALUES:
        raise InputError(
            f"{source}: {len(values)} channels over {np.ptp(distinct):.6g} s at {rate:g} frames/s "
            f"is over the limit of {MOST_VALUES:,} values; cut it to the minutes around one event"
        )
    if even:
        numbers = even[0]
        frames = np.full((len(values), numbers[-1] + 1), np.nan)
        frames[:, numbers] = merged
        return distinct[0] + np.arange(numbers[-1] + 1) / rate, frames

    # A frame falls on the first switching, as it does in the study.
    anchor = distinct[conflicts.argmax()]
    first = np.ceil((distinct[0] - anchor) * rate - 1e-6)
    grid = anchor + np.arange(first, np.floor((distinct[-1] - anchor) * rate + 1e-6) + 1) / rate
    if len(grid) < 2:
        raise InputError(f"{source}: spans only {np.ptp(distinct):.3g} s")
    grid = np.clip(grid, distinct[0], distinct[-1])
    names = [str(number) for number in range(len(values))]
    frames = Run(source, times, dict(zip(names, values, strict=True)), {}).sample(names, grid)
    if not is_exact:
        say(f"Its rows are unevenly spaced, and were interpolated to {rate:g} frames/s.")
        frames[:, _in_gaps(distinct, grid)] = np.nan
    return grid, frames


def _in_gaps(times: Series, grid: Series) -> NDArray[np.bool_]:
    """Tell for each frame whether it lies in a step much longer than those around it."""
    steps = np.diff(times)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(steps, 4, mode="reflect"), 9)
    is_gap = steps > 1.75 * np.median(around, axis=1)
    step = np.clip(np.searchsorted(times, grid) - 1, 0, len(steps) - 1)
    inside = np.minimum(grid - times[step], times[step + 1] - grid) > _SAME_TIME
    return np.asarray(is_gap[step] & inside)
