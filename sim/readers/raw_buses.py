"""The buses of a RAW file, as the other sections refer to them."""

import cmath
import math
from collections.abc import Iterable, Sequence

from .fields import Row


class BusTable:
    """The bus records in ``rows``, and their IDE in ``types``, each by bus number."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows: dict[int, Row] = {}
        for row in rows:
            number = row.integer("I")
            if number <= 0:
                raise row.error("I", f"a bus number must be positive, found {number}")
            if (first := self.rows.setdefault(number, row)) is not row:
                raise row.error("I", f"bus {number} is also at {first.source}")
        self.types = {n: row.integer("IDE", 1, among=(1, 2, 3, 4)) for n, row in self.rows.items()}

    def find(self, row: Row, name: str = "I") -> int:
        """Return the bus that a field names. A minus sign only marks a branch's metered end."""
        number = abs(row.integer(name))
        if number not in self.rows:
            raise row.error(name, f"bus {number} is not in the bus data")
        return number

    def ends(self, row: Row, names: str) -> dict[str, int]:
        """Return the bus in each of a branch's fields, whose `names` are "IJ" or "IJK"."""
        ends = {name: self.find(row, name) for name in names}
        if len(set(ends.values())) < len(ends):
            raise row.error(names[-1], "the branch has two ends at one bus")
        return ends

    def area(self, number: int) -> int:
        """Return a bus's area."""
        return self.rows[number].integer("AREA", 1)

    def live(self, *numbers: int) -> bool:
        """Tell whether none of these buses is isolated (IDE = 4)."""
        return all(self.types[number] != 4 for number in numbers)


def stored_voltage(row: Row, magnitude: str, angle: str) -> complex:
    """Return the phasor, in pu, that two fields hold in pu and degrees."""
    return cmath.rect(abs(row.number(magnitude, 1)) or 1, math.radians(row.number(angle, 0)))


def first_internal_bus(numbers: Iterable[int]) -> int:
    """Return the number for a bus that the reader adds: past `numbers`, and past any of PSS/E's."""
    return max([1_000_000, *numbers]) + 1
