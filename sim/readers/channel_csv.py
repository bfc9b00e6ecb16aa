"""Tables of channels as text, as programs export them and as spreadsheets save them again."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from .channel_table import Series, Table
from .text import LARGEST_NUMBER, FilePath, parse_number, place, read_lines

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 50  # among which the header is sought
_ROWS_COMPARED = 20  # with the last, to see whether its last number is cut short
_CELLS_AT_ONCE = 100_000
_LONGEST_UNIT = 8  # characters
_BRACKETED = re.compile(r"\[[^\[\]]*\]")
_STARTS_AS_NUMBER = re.compile(r"[-+]?[.,]?\d")
_WORDS = re.compile(r"[A-DF-Za-df-z]{2}|\s[VPQIF]")  # as in "103 MW" or "103 V", but not "1E3"
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:[, ']\d{3})+\.\d+")
_ACCOUNTING = re.compile(r"\((.*)\)|(.*)-")  # a spreadsheet's ways to write a negative number


class _Merit(NamedTuple):
    """How well some lines would serve as the header. Earlier fields count first."""

    rank: int  # by the caller, who knows what headings to expect
    spans_the_table: bool
    has_headings: bool
    columns: int
    lateness: int  # a lower row is nearer to the values, and so more likely than a title


class _Header(NamedTuple):
    merit: _Merit
    last_line: int  # 0 if the file has no header
    delimiter: str
    titles: list[str]


def read_csv(path: FilePath, rank: Callable[[list[str]], int]) -> Table:
    """Read a table whose cells are separated by commas, semicolons, tabs or bars.

    The header is the row whose cells `rank` puts highest. Rows of units or types under it are
    added to its headings, in brackets. A file with no header gets empty headings.
    """
    lines = read_lines(path)
    rows = {number: line for number, line in enumerate(lines, start=1) if line.strip(' \t,;|"')}
    if not rows:
        raise InputError(f"{path}: found no header row, since the file is empty")
    header = _find_header(path, dict(islice(rows.items(), _TITLE_ROWS + 4)), rank)
    rows = {number: line for number, line in rows.items() if number > header.last_line}
    if not rows:
        raise InputError(f"{place(path, header.last_line)}: no rows of values follow the header")
    return _Csv(str(path), header.titles, rows, header.delimiter, unfinished=len(lines) in rows)


def _split(line: str, delimiter: str, source: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error as error:
        raise InputError(f"{source}: {error}") from None
    return [cell.strip() for cell in cells]


def _find_header(path: FilePath, rows: dict[int, str], rank: Callable[[list[str]], int]) -> _Header:
    """Return the likeliest header among a file's first `rows`, which are given by line number."""
    candidates = [
        header
        for delimiter in _DELIMITERS
        if any(delimiter in line for line in rows.values())
        for header in _headers(path, rows, delimiter, rank)
    ]
    if not candidates:
        raise InputError(
            f"{path}: found no header row; commas, semicolons or tabs must separate the cells"
        )
    return max(candidates, key=lambda header: header.merit)


def _headers(
    path: FilePath, rows: dict[int, str], delimiter: str, rank: Callable[[list[str]], int]
) -> Iterator[_Header]:
    """Yield what the header could be under one delimiter: none at all, or any row with words."""
    numbers, table = list(rows), []
    for number, line in rows.items():
        line = line.removeprefix("#")  # as numpy.savetxt marks a header
        # dyntools does not quote a bus name that holds a comma.
        line = _BRACKETED.sub(lambda name: name[0].replace(",", " "), line)
        table.append(_split(line.rstrip(delimiter + " "), delimiter, place(path, number)))
    width = max(len(cells) for cells in table[-3:])
    merit = _Merit(0, spans_the_table=width > 1, has_headings=False, columns=width, lateness=0)
    yield _Header(merit, 0, delimiter, [""] * width)

    for row, cells in enumerate(table[:_TITLE_ROWS]):
        if all(_is_value(cell) or not cell for cell in cells[1:20]):
            continue
        titles, below = _with_subheadings(cells, table[row + 1 : row + 4])
        fits = len(titles) >= width > 1 and not any(map(_is_value, titles))
        merit = _Merit(
            rank(titles),
            spans_the_table=fits,
            has_headings=fits,
            columns=len(titles),
            lateness=row - below,
        )
        yield _Header(merit, numbers[row + below], delimiter, titles)


def _is_value(cell: str) -> bool:
    """Tell a number, a date or a time from a heading."""
    return bool(_STARTS_AS_NUMBER.match(cell)) and not _WORDS.search(cell)


def _with_subheadings(titles: list[str], below: list[list[str]]) -> tuple[list[str], int]:
    """Return headings with the rows of words under them added, and how many rows those are."""
    count = 0
    for cells in below:
        if len(cells) > len(titles) or any(map(_STARTS_AS_NUMBER.match, cells)):
            break
        # After the first, a row of long cells holds descriptions, whose words would mislead.
        is_wanted = count == 0 or max(map(len, cells), default=0) <= _LONGEST_UNIT
        if is_wanted and len(cells) > 1:
            extras = [cell.strip("()[]-") for cell in cells] + [""] * (len(titles) - len(cells))
            titles = [
                f"{title} [{extra}]" if extra else title
                for title, extra in zip(titles, extras, strict=True)
            ]
        count += 1
    return titles, count


def _formatted_number(cell: str) -> float:
    """Return a number as a spreadsheet may show it, or NaN if the cell holds none."""
    cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-").strip()
    if match := _ACCOUNTING.fullmatch(cell):
        cell = f"-{match[1] or match[2]}"
    return parse_number(re.sub("[, ']", "", cell) if _THOUSANDS.fullmatch(cell) else cell)


class _Csv(Table):
    """The rows under a header, parsed when their columns are asked for."""

    def __init__(
        self, source: str, titles: list[str], rows: dict[int, str], delimiter: str, unfinished: bool
    ) -> None:
        super().__init__(source, titles, np.empty((0, 0)))
        self._line_numbers, self._lines = list(rows), list(rows.values())
        self._delimiter = delimiter
        self._unfinished = unfinished  # the last row has no line break

    def __len__(self) -> int:
        return len(self._lines)

    def where(self, row: int) -> str:
        return place(self.source, self._line_numbers[row])

    def _cells(self, row: int) -> list[str]:
        line = self._lines[row]
        if '"' in line:
            return _split(line, self._delimiter, self.where(row))
        return line.split(self._delimiter)

    @cached_property
    def ragged(self) -> dict[int, str]:
        width, found = len(self.titles), {}
        for row, line in enumerate(self._lines):
            if line.count(self._delimiter) == width - 1 and '"' not in line:
                continue
            cells = self._cells(row)
            if len(cells) < width or "".join(cells[width:]).strip():
                found[row] = f"{self.where(row)}: {len(cells)} cells under {width} headings"
                if len(cells) < width:
                    found[row] += "; is the row cut short?"
        return found

    def texts(self, position: int, rows: Sequence[int] | None = None) -> list[str]:
        rows = range(len(self._lines)) if rows is None else rows
        return ["" if row in self.ragged else self._cells(row)[position].strip() for row in rows]

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """Whether no number has a point, so that a comma can only be the decimal mark."""
        edge = f'[{self._delimiter}"\n]'
        text = "\n".join(["", *self._lines, ""])
        if re.search(rf"{edge} *[-+]?\d*\.\d+(?:[eEdD][-+]?\d+)? *{edge}", text):
            return False
        # Between commas, a quoted 1,234 may well be a thousand and more.
        return self._delimiter != "," or bool(re.search(r'"[-+]?(0,\d+|\d+,\d{4,})"', text))

    def numbers(self, positions: Sequence[int]) -> Series:
        values = np.empty((len(positions), len(self._lines)))
        step = max(1, _CELLS_AT_ONCE // len(self.titles))
        for first in range(0, len(self._lines), step):
            rows = range(first, min(first + step, len(self._lines)))
            values[:, first : first + step] = self._block(positions, rows)
        values[~(np.abs(values) <= LARGEST_NUMBER)] = np.nan
        return values

    def _block(self, positions: Sequence[int], rows: range) -> Series:
        lines = self._lines[rows.start : rows.stop]
        if self.ragged.keys().isdisjoint(rows) and not any('"' in line for line in lines):
            # NumPy is several times faster, but stops at the first bad cell.
            with suppress(ValueError):
                return np.loadtxt(
                    lines, delimiter=self._delimiter, usecols=positions, comments=None, ndmin=2
                ).T
        blank = [""] * len(self.titles)
        table = [blank if row in self.ragged else self._cells(row) for row in rows]
        columns = [self._parse([cells[position] for cells in table]) for position in positions]
        return np.array(columns).reshape(len(positions), len(rows))

    def _parse(self, cells: list[str]) -> list[float]:
        if any("," in cell for cell in cells) and self._has_decimal_commas:
            cells = [cell.translate({ord(","): ".", ord("."): ","}) for cell in cells]
        with suppress(ValueError):
            return [float(cell or "nan") for cell in cells]
        return [_formatted_number(cell) for cell in cells]

    @cached_property
    def ends_short(self) -> bool:
        """The last cell lacks two or more of the digits that each of those above it has."""
        rows = range(len(self._lines))[-_ROWS_COMPARED - 1 :]
        *above, last = (len(cell.lstrip("-")) for cell in self.texts(len(self.titles) - 1, rows))
        return self._unfinished and len(above) == _ROWS_COMPARED and last <= min(above) - 2
