"""From a file to columns of measured values in order of time, with NaN for what was not."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from clmcheck.sim.errors import InputError
from clmcheck.sim.pmu import P_CLASS_CYCLES
from clmcheck.sim.readers.channel_table import Series, Table
from clmcheck.sim.readers.channels import read_table
from clmcheck.sim.readers.comtrade import Comtrade, is_comtrade, read_comtrade
from clmcheck.sim.readers.text import FilePath

from ..options import Reading
from ..wording import first_few
from . import damage
from .clock import Say, ordered_rows
from .columns import Roles, ask_for_columns, rank_as_header, roles_of
from .meters import Column
from .stamps import DAY, read_stamps
from .tags import by_tag
from .waveforms import is_waveform, phasors_of, waveform_frequency

RATES_AT_50_HZ = (25, 50, 100, 200)  # frames/s
_SAMPLED_CELLS = 200  # of those that are no number, to see whether they are misspelt ones


@dataclass(frozen=True)
class Rows:
    """A file's columns of values, each of shape (rows,), and what is known about them."""

    table: Table
    roles: Roles
    times: Series  # s
    origin: float  # as `Stamps` has it
    columns: list[Column]
    frequency: float  # nominal, Hz
    window: float | None  # of the phasors' filter, s
    is_exact: bool  # a simulator's rows, in which nothing is lost


def read_rows(path: FilePath, reading: Reading, is_simulation: bool, say: Say) -> Rows:
    """Read a file of any supported kind. `say` takes a sentence about each repair."""
    table = read_comtrade(path) if is_comtrade(path) else by_tag(read_table(path, rank_as_header))
    roles = roles_of(table, reading.columns)
    signals = {n: role for n, role in roles.items() if role.quantity not in ("time", "status")}
    if not signals or all(role.quantity != "time" for role in roles.values()):
        lacking = "time" if signals else "voltage, current, power or frequency"
        raise InputError(f"{path}: no heading names a {lacking}; {ask_for_columns(table, roles)}")
    is_exact = is_simulation or any(role.form == "simulator" for role in signals.values())
    values = table.numbers(list(signals))
    columns = [
        Column(role, table.label(position), column, _misspelt(table, position, column))
        for (position, role), column in zip(signals.items(), values, strict=True)
    ]
    if table.ends_short and len(table.titles) - 1 in signals:
        say("Its last number looks cut short, and was passed over.")
        values[-1, -1] = np.nan
    frequency = reading.frequency or _own_frequency(table, columns)
    stamps = read_stamps(table, roles, frequency or 60)
    origin = stamps.origin
    if stamps.note:
        say(stamps.note)
    if isinstance(table, Comtrade):
        midnight = table.start.replace(hour=0, minute=0, second=0, microsecond=0)
        origin = (table.start - midnight).total_seconds() % DAY
        if table.missing:
            say(f"Its data end {table.missing} samples before its configuration says they do.")

    _blank_bad_status(table, roles, columns, say)
    times, values = ordered_rows(table, stamps.seconds, values, is_exact, say)
    columns = [replace(column, values=row) for column, row in zip(columns, values, strict=True)]
    voltages = [c for c in columns if (c.role.quantity, c.role.part) == ("V", "magnitude")]
    waveform = next((c.values for c in voltages[:6] if is_waveform(times, c.values)), None)
    if waveform is not None:
        own = 50 if waveform_frequency(times, waveform) < 55 else 60
        if frequency and abs(frequency - own) > 5:
            raise InputError(f"{path}: its waveforms are of {own} Hz, not of {frequency:g} Hz")
        skews = [table.skews[n] if isinstance(table, Comtrade) else 0 for n in signals]
        times, columns = _as_phasors(table.source, times, columns, skews, own)
        say(f"Phasors were made from its waveforms, over {P_CLASS_CYCLES} cycles of {own} Hz.")
        return Rows(table, roles, times, origin, columns, own, P_CLASS_CYCLES / own, False)
    if not is_exact:
        _blank_fillers(columns, say)
    rate = (len(times) - 1) / (np.ptp(times) or 1)
    is_export = not any(role.is_exact for role in signals.values())
    if not frequency and is_export and any(abs(rate / own - 1) < 0.04 for own in RATES_AT_50_HZ):
        frequency = 50
        say("Its rate is that of a PMU on a 50 Hz grid, so 50 Hz is taken as nominal.")
    window = 0.0 if is_exact else None
    return Rows(table, roles, times, origin, columns, frequency or 60, window, is_exact)


def digest_of(table: Table) -> str:
    """Return the SHA-256 of a table's file; for COMTRADE, of the .cfg followed by the .dat."""
    digest = hashlib.sha256()
    for file in table.files if isinstance(table, Comtrade) else [Path(table.source)]:
        digest.update(file.read_bytes())
    return digest.hexdigest()


def _own_frequency(table: Table, columns: list[Column]) -> float | None:
    if isinstance(table, Comtrade) and 45 < table.frequency < 65:
        return table.frequency
    for column in columns:
        if column.role.quantity == "F" and 45 < (typical := damage.level(column.values)) < 65:
            return 50 if typical < 55 else 60
    return None


def _misspelt(table: Table, position: int, values: Series) -> str:
    """Return the message about numbers that cannot be read, if there is more than a stray one.

    Taking them for lost frames would drop just the values that are written differently, such as
    all those above a thousand.
    """
    rows = np.flatnonzero(np.isnan(values))[:_SAMPLED_CELLS].tolist()
    cells = table.texts(position, rows)
    odd = [
        row
        for row, cell in zip(rows, cells, strict=True)
        if re.match(r"\W*\d", cell) and "#" not in cell
    ]
    return (
        table.bad_cell(position, odd[0]).removeprefix(f"{table.source}, ") if len(odd) > 2 else ""
    )


def _blank_bad_status(table: Table, roles: Roles, columns: list[Column], say: Say) -> None:
    for position, role in roles.items():
        if role.quantity != "status":
            continue
        is_bad = damage.bad_status(table.texts(position))
        is_bad[list(table.ragged)] = False
        if is_bad.any():
            say(f"Frames that {table.label(position)} marks were taken as lost: {is_bad.sum()}.")
            words = set(role.place.split())
            own = [c for c in columns if words and words <= set(c.role.place.split())]
            for column in own if own or role.place.isdecimal() else columns:
                column.values[is_bad] = np.nan


def _blank_fillers(columns: list[Column], say: Say) -> None:
    """Blank the zeros and placeholders; where one is a voltage, all that its meter gave with it."""
    found = {"exactly zero": set[str](), "a placeholder, such as -9999,": set[str]()}
    without_voltage = []
    for column in columns:
        masks = (
            damage.filled_with_zeros(column.values, column.role),
            damage.placeholders(column.values),
        )
        for labels, mask in zip(found.values(), masks, strict=True):
            if mask.any() and not mask.all():
                labels.add(column.label)
                if column.role.channel == "V" and mask.mean() < 0.5:
                    without_voltage.append((column.role.place, mask))
            column.values[mask] = np.nan
    for place, mask in without_voltage:
        for column in columns:
            if column.role.place == place:
                column.values[mask] = np.nan
    for what, labels in found.items():
        if labels:
            say(f"Frames that read {what} were taken as lost, in {first_few(sorted(labels))}.")


def _as_phasors(
    source: str, times: Series, columns: list[Column], skews: list[float], frequency: float
) -> tuple[Series, list[Column]]:
    """Return frame times, and a magnitude and an angle in place of each waveform."""
    if (times[-1] - times[0]) * frequency < P_CLASS_CYCLES + 1:
        raise InputError(f"{source}: its waveforms last only {times[-1] - times[0]:.3g} s")
    kept = [n for n, c in enumerate(columns) if c.role.quantity in ("V", "I")]
    kept = [n for n in kept if columns[n].role.part == "magnitude" and columns[n].role.phase]
    kept = kept or [n for n, c in enumerate(columns) if c.role.quantity in ("V", "I")]
    frames, phasors = phasors_of(times, np.array([columns[n].values for n in kept]), frequency)
    made = []
    for n, phasor in zip(kept, phasors, strict=True):
        angle = np.degrees(np.angle(phasor * np.exp(-2j * np.pi * frequency * skews[n])))
        role = replace(columns[n].role, part="angle", unit="DEG")
        made.append(replace(columns[n], values=np.abs(phasor)))
        made.append(replace(columns[n], role=role, values=angle))
    return frames, made
