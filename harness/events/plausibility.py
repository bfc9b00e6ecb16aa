"""What any load's recording looks like, whatever its model. Each check raises `Unusable`."""

import numpy as np

from clmcheck.sim.readers.channel_table import Series

from .reading.damage import Mask, level
from .reading.meters import Unusable
from .reading.waveforms import Phasors

_CLEAR_SAG = 0.1  # of the voltage
_LARGEST_LOAD = 5000  # MW


def check_start(before: Series, after: Series) -> None:
    """Refuse a voltage, in pu before and after its step, whose step is a fault's clearing."""
    if before.mean() < 0.8 or level(after) > 1.15 * before.mean():
        raise Unusable("the voltage is already low when the recording begins")


def check_in_step(since: Series, voltage: Series, power: Phasors) -> None:
    """Refuse powers that are stamped earlier or later than the voltage, as transducers' are.

    Any load answers a sag at once. The arrays hold the measured frames; `since` counts from the
    last before the event, in s.
    """
    last = int(np.searchsorted(since, 1e-6)) - 1
    earlier = max(int(np.searchsorted(since, -0.25)) - 1, 0)
    sag = 1 - voltage / voltage[earlier]
    answer = np.abs(power / power[earlier] - 1)
    edge = (since > 0) & (since < max(since[last + 1], 0.03) + 1e-6)
    depth = sag[edge].max()
    if depth < _CLEAR_SAG:
        return
    noise = 5 * np.median(np.abs(np.diff(answer[: last + 1])))
    moved = np.abs((power[edge] - power[last]) / power[last]).max()
    if answer[last] > depth + noise or moved < min(depth / 10, answer.max() / 20):
        raise Unusable(
            "its P and Q do not step when its voltage does, so their clocks or their filters differ"
        )


def load_power(power: Phasors, voltage: Series, before: Mask, notes: list[str]) -> Phasors:
    """Return a load's power, in MW even if the file's was in watts, or say why it is no load's."""
    P, Q = power.real[~np.isnan(voltage)], power.imag[~np.isnan(voltage)]
    for word, values in (("voltage", voltage[~np.isnan(voltage)]), ("P", P), ("Q", Q)):
        if np.ptp(values) == 0:
            raise Unusable(f"its {word} is dead: it reads {values[0]:.6g} throughout")
    start = power[before].mean()
    if start.real <= 0:
        raise Unusable("its P is not positive before the event, as that of the other loads is")
    # A load with almost no Q has a Q that moves about as much as its P, unlike one in a wrong unit.
    reactive = np.abs(Q).max() / np.abs(P).max()
    is_still = np.abs(np.diff(Q)).sum() < np.abs(np.diff(P)).sum() / 100
    if (reactive < 1 / 300 and is_still) or reactive > 30 or start.real < 0.3 * abs(start):
        raise Unusable(
            f"its P starts at {start.real:.4g} MW and its Q at {start.imag:.4g} Mvar, as no "
            "load's do; check their units and columns, as in --columns 'P[MW]=...,Q[kvar]=...'"
        )
    if start.real <= _LARGEST_LOAD:
        return power
    factor, unit = (1e-3, "kW") if start.real < 1e6 else (1e-6, "watts")
    notes.append(
        f"No load takes {start.real:.4g} MW, so its powers were taken to be in {unit}. "
        "Only their size depends on that."
    )
    return factor * power
