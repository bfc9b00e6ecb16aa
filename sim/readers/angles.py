"""Undoing the wrapping of angles, which simulators and PMUs keep within one turn."""

from collections.abc import Mapping

import numpy as np

from .channel_table import Series

_COLLAPSED = 0.1  # pu; below this voltage a bus's angle says little


def unwrapped(angle: Series, voltage: Series | None = None) -> Series:
    """Return an angle in degrees, shape (rows,), without the turns that wrapping put into it.

    A faulted bus's angle may be anything, so each row follows the last row that had `voltage`,
    which is in pu. Rows of NaN stay so.
    """
    known = ~np.isnan(angle)
    if not known.any() or not _may_be_wrapped(angle[known]):
        return angle
    if np.abs(np.diff(angle[known])).max(initial=0) <= 180:
        return angle
    sound = known.copy() if voltage is None else known & (voltage >= _COLLAPSED)
    sound[known.argmax()] = True
    guide = np.unwrap(angle[sound], period=360)[np.cumsum(sound) - 1]
    return np.asarray(angle + 360 * np.round((guide - angle) / 360))


def unwrap_angles(channels: Mapping[str, Series]) -> None:
    """Remove, in place, the whole turns that wrapping put into the bus angles."""
    angles = {name: values for name, values in channels.items() if name.startswith("ANG:")}
    wrapped = {name: values for name, values in angles.items() if _may_be_wrapped(values)}
    for name, angle in wrapped.items():
        angle[:] = unwrapped(angle, channels.get(name.replace("ANG", "V")))

    # Buses that start on both sides of the cut, at 179 and -179 degrees, are 2 degrees apart.
    starts = np.sort([angle[0] for angle in wrapped.values()])
    gaps = np.diff(starts)
    if len(wrapped) == len(angles) and gaps.max(initial=0) > 180:
        for angle in wrapped.values():
            if angle[0] <= starts[gaps.argmax()]:
                angle += 360


def _may_be_wrapped(angle: Series) -> bool:
    """Tell whether an angle stays within -180 to 180 degrees, or within 0 to 360."""
    slack = 0.01  # pi printed as 3.1416 is a little over 180 degrees
    return any(bool(np.abs(angle - middle).max() <= 180 + slack) for middle in (0, 180))
