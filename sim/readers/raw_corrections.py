"""Impedance correction tables: a factor on a transformer's impedance, by its ratio or its angle."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from .fields import Row
from .omissions import Omissions
from .raw_sections import RawFile, continues_table

_Point = tuple[float, complex]  # a ratio in pu or an angle in degrees, and the factor there


class Corrections:
    """A RAW file's tables. Only those that a winding names are checked."""

    def __init__(self, raw: RawFile, omissions: Omissions) -> None:
        self._omissions = omissions
        self._complex = raw.revision >= 34  # whether a point has two fields for its factor
        self._lines: dict[int, list[Row]] = defaultdict(list)
        number = 0
        for row in raw.rows("impedance correction"):
            if row.fields[0].isdecimal() and not (self._complex and continues_table(row)):
                number = row.integer("I")
                row = Row(row.source, row.fields[1:], {})
            self._lines[number].append(row)

    def factor(self, winding: Row, ratio: float) -> complex:
        """Return the factor for a winding whose turns ratio is `ratio` pu; 1 if it has no table."""
        number = winding.integer("TAB", 0)
        if not number:
            return 1
        if number not in self._lines or self._omissions.ignores("ZTABLE"):
            self._omissions.add("ZTABLE", winding.source, f"impedance correction by table {number}")
            self._omissions.explain("ZTABLE", "the file lacks the table")
            return 1
        settings, factors = zip(*self._points(number), strict=True)
        by_angle = settings[0] <= 0 or settings[-1] > 2  # no table of ratios reaches so far
        return complex(
            np.interp(winding.number("ANG", 0) if by_angle else ratio, settings, factors)
        )

    def _points(self, number: int) -> list[_Point]:
        positions = {"T": 0, "F": 1, "Im(F)": 2} if self._complex else {"T": 0, "F": 1}
        points: list[_Point] = []
        for line in self._lines[number]:
            for start in range(0, len(line.fields), len(positions)):
                row = Row(line.source, line.fields[start : start + len(positions)], positions)
                if factor := row.pair("F", "Im(F)"):  # zeros pad or close a table
                    points.append((row.number("T", 0), factor))
        ascending = all(before[0] < after[0] for before, after in pairwise(points))
        if not points or not ascending or min(factor.real for _, factor in points) <= 0:
            problem = f"table {number} needs ratios or angles that ascend, with positive factors"
            raise self._lines[number][0].error("T", problem)
        return points
