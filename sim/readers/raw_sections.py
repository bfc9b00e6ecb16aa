"""Cutting a RAW file into its header, its sections and their records."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from ..errors import InputError
from .fields import Row, is_quoted, layout, split_line
from .raw_checks import check_alignment, check_record, revision_of_bus
from .raw_layout import REQUIRED_SECTIONS, layouts_of, sections_of
from .text import FilePath, place, read_lines


@dataclass(frozen=True)
class RawFile:
    """A RAW file cut into records, each a tuple of its lines."""

    revision: int
    base_mva: float
    frequency: float  # Hz
    records: dict[str, list[tuple[Row, ...]]]  # by section

    def rows(self, section: str) -> list[Row]:
        """Return the first line of each record in a section."""
        return [record[0] for record in self.records[section]]


def split_raw(path: FilePath) -> RawFile:
    """Read a RAW file's header and sort its lines into records and sections."""
    return _Splitter(path).split()


class _Splitter:
    """Walks once through a file's lines."""

    def __init__(self, path: FilePath) -> None:
        self.path = path
        self.lines = enumerate(read_lines(path), start=1)
        self.rows = self._rows()
        self.source, self.comment = str(path), ""  # of the line last read
        self.closing = ""  # the comment that closed the last section
        self.layouts: dict[str, dict[str, int]] = {}

    def split(self) -> RawFile:
        header = self._next_row(layout("IC SBASE REV XFRRAT NXFRAT BASFRQ"), "header")
        if header.integer("IC", 0) != 0:
            raise header.error("IC", "the file holds changes to another case, not a whole case")
        # A header without REV often names the version in its comment.
        named = re.search(r"PSS\S{0,4}E[- ]v?(\d\d)\b", self.comment, re.IGNORECASE)
        self._pass_titles()
        first = self._next_start()
        likely = int(named[1]) if named else revision_of_bus(first)
        revision = header.integer("REV", likely, among=range(29, 37))
        self.layouts = layouts_of(revision)
        records = self._sections(revision, first)
        frequency = header.positive("BASFRQ") if header.number("BASFRQ", 0) else 60.0
        return RawFile(revision, header.positive("SBASE", 100.0), frequency, records)

    def _sections(self, revision: int, row: Row | None) -> dict[str, list[tuple[Row, ...]]]:
        """Return each section's records, from the line `row` to the end of the data."""
        records: dict[str, list[tuple[Row, ...]]] = defaultdict(list)
        for section in sections_of(revision):
            if self._is_absent(section, revision, row):
                continue
            found = records[section]
            while row and not _ends(section, row):
                row.positions = self.layouts.get(section, {})
                check_record(section, row, revision, is_first=not found)
                found.append((row, *self._later_lines(section, row)))
                row = self._next_start()
            if row is None and (found or section in REQUIRED_SECTIONS):
                raise self._cut_short(f"{section} data")
            check_alignment(section, found)
            if row is None or row.fields[0].upper() == "Q":
                break
            self.closing = self.comment.upper()
            self._check_closing(section, found)
            row = self._next_start()
        return records

    def _pass_titles(self) -> None:
        """Pass over the two lines of free text, which may be blank."""
        for number, line in islice(self.lines, 2):
            if _is_bus_record(line):
                raise InputError(
                    f"{place(self.path, number)}: this is a bus record, so a title line seems to "
                    "be missing; two must follow the header, even if they are blank"
                )

    def _rows(self) -> Iterator[Row]:
        for number, line in self.lines:
            source = place(self.path, number)
            fields, comment = split_line(line, source)
            if fields:
                self.source, self.comment = source, comment
                yield Row(source, fields, {})

    def _next_start(self) -> Row | None:
        """Return the next line that can start a record. A spreadsheet's blank line is commas."""
        return next((row for row in self.rows if any(row.fields)), None)

    def _next_row(self, positions: dict[str, int], what: str) -> Row:
        row = next(self.rows, None)
        if row is None:
            raise self._cut_short(what)
        row.positions = positions
        return row

    def _cut_short(self, what: str) -> InputError:
        return InputError(f"{self.source}: the file ends inside the {what}; is it cut short?")

    def _is_absent(self, section: str, revision: int, row: Row | None) -> bool:
        """Tell whether a section new in revision 34 is missing, as some writers leave it."""
        if section == "system-wide":
            starts_bus = row is not None and row.fields[0].isdigit() and row.fields[0] != "0"
            return revision < 34 or starts_bus
        if section == "switching device":
            return revision < 34 or "BEGIN TRANSFORMER" in self.closing
        return False

    def _check_closing(self, section: str, records: list[tuple[Row, ...]]) -> None:
        """Refuse equipment that a missing section has moved into one that is passed over."""
        passed_over = section not in self.layouts or section == "impedance correction"
        closed = self.closing.partition("BEGIN")[0]
        if records and passed_over and re.search(r"SHUNT|\bDC\b|FACTS", closed):
            raise InputError(
                f"{self.source}: the {section} data should end here, but the comment names "
                "another section; a line of 0 that ends a section is missing or extra"
            )

    def _later_lines(self, section: str, first: Row) -> list[Row]:
        """Read on to the end of the record that `first` starts, and return the lines of use."""
        kinds: list[str] = []
        unused = 0
        if section == "transformer":
            kinds = ["impedances"] + ["winding"] * (3 if first.integer("K", 0) else 2)
        elif section in ("two-terminal DC", "VSC DC"):
            unused = 2
        elif section == "multi-terminal DC":
            unused = sum(first.integer(count) for count in ("NCONV", "NDCBS", "NDCLN"))
        elif section == "GNE":
            # After the terminals come three counts of values, which are written ten to a line.
            kinds = ["GNE status"]
            start = len(first.positions) + max(first.integer("NTERM", 1), 0)
            counts = Row(first.source, first.fields[start:], layout("NREAL NINTG NCHAR"))
            unused = sum(math.ceil(counts.integer(name, 0) / 10) for name in counts.positions)
        rows = [self._next_row(self.layouts[kind], f"{section} data") for kind in kinds]
        for _ in range(unused):
            self._next_row({}, f"{section} data")
        return rows


def _is_bus_record(line: str) -> bool:
    with suppress(InputError):
        fields, _ = split_line(line, "")
        row = Row("", fields, layout("I NAME BASKV IDE"))
        if is_quoted(row.field("NAME")) or len(fields) >= 9:
            return row.integer("I") > 0 and row.number("BASKV") >= 0 and 0 < row.integer("IDE") < 5
    return False


def continues_table(row: Row) -> bool:
    """Tell whether a line goes on with a correction table: it has whole points and no number."""
    return len(row.fields) in range(3, 19, 3)


def _ends(section: str, row: Row) -> bool:
    """Tell whether a line closes a section, or with Q the whole file."""
    # A correction table's later lines may start with a tap or an angle of 0.
    continues = section == "impedance correction" and continues_table(row)
    return row.fields[0].upper() == "Q" or (row.fields[0] == "0" and not continues)
