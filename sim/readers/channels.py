"""Reading one run that a simulator or a PMU exported, and writing one as our own CSV."""

import csv
import shutil
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .angles import unwrap_angles
from .channel_binary import is_psse_binary, read_psse_binary
from .channel_csv import read_csv
from .channel_names import Heading, names_its_bus, parse_heading
from .channel_table import Series, Table
from .run import Run
from .text import FilePath


def read_run(path: FilePath, *, base_mva: float = 100.0, frequency: float = 60.0) -> Run:
    """Read a run from our own CSV, PSS/E's .out or .outx, or a dyntools or PowerWorld export.

    Parameters
    ----------
    path : path
    base_mva : float
        The base of powers that the file gives in pu.
    frequency : float
        The nominal frequency in Hz, for frequencies that the file gives in pu.

    Raises
    ------
    InputError
        For no header, a repeated column, a row of the wrong length, or a time that is not a
        number or goes backwards. A bad cell in a channel is reported when that is sampled.
    """
    table = read_table(path, _is_header)
    if not _is_header(table.titles):
        raise InputError(_no_header(table))
    if table.ragged:
        raise InputError(next(iter(table.ragged.values())))
    headings = {n: h for n, title in enumerate(table.titles) if (h := parse_heading(title))}
    columns = dict(zip(headings, table.numbers(list(headings)), strict=True))
    channels: dict[str, Series] = {}
    problems: dict[str, str] = {}
    for name, positions in _by_channel(table, headings).items():
        converted = []
        for position in positions:
            heading, values = headings[position], columns[position]
            scale = heading.scale(base_mva, frequency)
            if scale is None:
                problems[name] = f"{path}, {table.label(position)}: unknown unit {heading.unit!r}"
            elif problem := _problem(table, position, values):
                problems[name] = problem
            converted.append(_per_unit_frequency(heading, values) * (scale or np.nan))
        channels[name] = np.sum(converted, axis=0) if len(positions) > 1 else converted[0]

    times = channels.pop("time")
    if "time" in problems:
        raise InputError(problems["time"])
    if (backwards := np.flatnonzero(np.diff(times) < 0)).size:
        row = int(backwards[0]) + 1
        raise InputError(
            f"{table.where(row)}: time goes backwards, "
            f"from {times[row - 1]:.9g} s to {times[row]:.9g} s"
        )
    unwrap_angles({name: values for name, values in channels.items() if name not in problems})
    return Run(str(path), times, channels, problems)


def find_run(path: Path) -> Path:
    """Return `path`, or if it does not exist, the PSS/E channel file of the same name."""
    candidates = (path, path.with_suffix(".outx"), path.with_suffix(".out"))
    return next((candidate for candidate in candidates if candidate.is_file()), path)


def read_table(path: FilePath, rank: Callable[[list[str]], int]) -> Table:
    """Read a PSS/E channel file, or else a CSV file whose header is the row of highest `rank`."""
    return read_psse_binary(path) if is_psse_binary(path) else read_csv(path, rank)


def write_run(path: FilePath, times: ArrayLike, channels: Mapping[str, ArrayLike]) -> None:
    """Write our own CSV: exact times, and values to 12 significant digits.

    The file appears whole or not at all, so a full disk leaves an earlier one as it was.

    Parameters
    ----------
    path : path
    times : array_like, shape (frames,)
        Seconds.
    channels : mapping of str to array_like, each shape (frames,)
        By our channel names, in the units of `Run.sample`.
    """
    table = np.array([times, *channels.values()], dtype=np.float64).T
    row_format = "%r" + ",%.12g" * len(channels) + "\n"
    with _replacing(Path(path)) as file:
        csv.writer(file, lineterminator="\n").writerow(["time", *channels])
        file.writelines(row_format % tuple(row.tolist()) for row in table)


def is_run_of(path: FilePath, names: Iterable[str]) -> bool:
    """Tell whether a file has the header that `write_run` gives to exactly these channels."""
    header = ["time", *names]
    if not Path(path).is_file():
        return False
    with Path(path).open(encoding="utf-8", errors="replace", newline="") as file:
        line = file.readline(2 * len(",".join(header)) + 10)
    return next(csv.reader([line]), []) == header


@contextmanager
def _replacing(path: Path) -> Iterator[TextIO]:
    """Open a draft that takes the place of `path` once it is complete."""
    if path.exists() and not path.is_file():  # a pipe or /dev/stdout cannot be replaced
        with path.open("w", encoding="utf-8", newline="") as file:
            yield file
        return
    target = path.resolve()  # a link stays a link
    draft = target.with_name(f".clmcheck-{uuid.uuid4().hex}")
    try:
        with draft.open("x", encoding="utf-8", newline="") as file:
            yield file
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def _is_header(titles: list[str]) -> bool:
    """Tell whether the titles name the time and at least one channel."""
    names = {heading.name for heading in map(parse_heading, titles) if heading}
    return "time" in names and len(names) > 1


def _no_header(table: Table) -> str:
    if named := next(filter(names_its_bus, table.titles), None):
        return (
            f"{table.source}: buses are named, not numbered, as in {named!r}; "
            "export them by number, as in 'Bus 101 V pu'"
        )
    return (
        f"{table.source}: found no header row with a time column and a channel, such as "
        "'time,V:101', 'Time(s), VOLT 101 [NAME 230.00]' or 'Time,Bus 101 V pu'"
    )


def _problem(table: Table, position: int, values: Series) -> str:
    """Return the message about a column's first cell that is not a whole, finite number."""
    if (bad := np.isnan(values)).any():
        return table.bad_cell(position, int(bad.argmax()))
    if position == len(table.titles) - 1 and table.ends_short:
        return (
            f"{table.where(len(values) - 1)}, {table.label(position)}: the last number looks "
            "cut short; if it is whole, end the file with a line break"
        )
    return ""


def _by_channel(table: Table, headings: Mapping[int, Heading]) -> dict[str, list[int]]:
    """Return the columns that add up to each channel: one, or one for each load at a bus."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for position, heading in headings.items():
        if (first := found[heading.name].setdefault(heading.part, position)) != position:
            raise InputError(
                f"{table.source}: duplicate columns; {table.label(first)} and "
                f"{table.label(position)} both hold {heading.name}"
            )
    return {
        name: [parts[""]] if "" in parts else [*parts.values()] for name, parts in found.items()
    }


def _per_unit_frequency(heading: Heading, values: Series) -> Series:
    """Return a column's values, with a frequency in pu near 1 even if given as a deviation."""
    per_unit = (heading.quantity, heading.unit) == ("F", "PU")
    return values + 1 if per_unit and abs(values[0]) < 0.5 else values
