"""A RAW file's transformer records as branches, per unit of the system's base.

    two windings      I --- t1 : 1 --- Z --- 1 : t2 --- J
    three windings    I --- t1 : 1 --- Z1 --- star bus, and likewise from J and from K

The magnetising admittance sits at bus I. Taps and phase shifts keep their stored values.
"""

import cmath
import math
from collections.abc import Mapping

from ..case import Branch, Bus
from .fields import Row
from .raw_buses import BusTable, stored_voltage
from .raw_corrections import Corrections

LEAST_IMPEDANCE = 1e-6  # pu; stands in for zero, which has no admittance
_OPEN_WINDING = {2: "J", 3: "K", 4: "I"}  # by a three-winding transformer's STAT


def nonzero(impedance: complex) -> complex:
    """Return an impedance in pu, or ``LEAST_IMPEDANCE`` as a reactance if it is smaller."""
    return impedance if abs(impedance) >= LEAST_IMPEDANCE else 1j * LEAST_IMPEDANCE


class Transformer:
    """One transformer record, converted from the units that CW, CZ and CM declare."""

    def __init__(
        self, record: tuple[Row, ...], buses: BusTable, base_mva: float, corrections: Corrections
    ) -> None:
        self.row, self.impedances, *windings = record
        self.windings: Mapping[str, Row] = dict(zip("IJK", windings, strict=False))
        self.ends = buses.ends(self.row, "".join(self.windings))
        self.buses, self.base_mva = buses, base_mva
        self.corrections = corrections

    def two_winding(self) -> list[Branch]:
        """Return the branch from I to J, or none if it is out of service."""
        if not (self.row.in_service() and self.buses.live(*self.ends.values())):
            return []
        # Moving t2 to the from end leaves the ratio t1/t2 and the impedance Z t2^2.
        t2 = self._ratio("J")
        impedance = self._impedance("1-2") * self._factor("I") * t2**2
        return [self._branch("I", self.ends["J"], impedance, far_ratio=t2)]

    def star_bus(self, number: int) -> Bus:
        """Return the bus where three windings meet, which is in the first one's area."""
        voltage = stored_voltage(self.impedances, "VMSTAR", "ANSTAR")
        return Bus(number, voltage=voltage, internal=True, area=self.buses.area(self.ends["I"]))

    def three_winding(self, star: int) -> list[Branch]:
        """Return a branch to the bus `star` from each winding in service."""
        status = self.row.integer("STAT", 1, among=range(5))
        closed = [
            end
            for end, bus in self.ends.items()
            if end != _OPEN_WINDING.get(status) and self.buses.live(bus)
        ]
        if not closed:
            return []
        z12, z23, z31 = map(self._impedance, ("1-2", "2-3", "3-1"))
        factors = {end: self._factor(end) for end in "IJK"}
        if self.row.integer("ZCOD", 0):  # the tables correct the impedances between buses
            z12, z23, z31 = z12 * factors["I"], z23 * factors["J"], z31 * factors["K"]
            factors = dict.fromkeys("IJK", 1)
        legs = {"I": (z12 + z31 - z23) / 2, "J": (z12 + z23 - z31) / 2, "K": (z23 + z31 - z12) / 2}
        return [self._branch(end, star, legs[end] * factors[end]) for end in closed]

    def _factor(self, end: str) -> complex:
        return self.corrections.factor(self.windings[end], self._ratio(end))

    def _branch(self, end: str, to_bus: int, impedance: complex, far_ratio: float = 1) -> Branch:
        shift = math.radians(self.windings[end].number("ANG", 0))
        return Branch(
            from_bus=self.ends[end],
            to_bus=to_bus,
            circuit=self.row.id("CKT"),
            impedance=nonzero(impedance),
            tap=cmath.rect(self._ratio(end), shift) / far_ratio,
            shunt_from=self._magnetising() if end == "I" else 0,
            transformer=True,
        )

    def _bus_kv(self, end: str) -> float:
        return self.buses.rows[self.ends[end]].positive("BASKV")

    def _nominal(self, end: str) -> float:
        """Return a winding's rated voltage, per unit of its bus's base; NOMV = 0 means 1."""
        winding = self.windings[end]
        return winding.positive("NOMV") / self._bus_kv(end) if winding.number("NOMV", 0) else 1

    def _ratio(self, end: str) -> float:
        """Return a winding's turns ratio, per unit of its bus's base voltage."""
        winding, code = self.windings[end], self.row.integer("CW", 1, among=(1, 2, 3))
        if code == 2:  # kV
            ratio = winding.number("WINDV", self._bus_kv(end)) / self._bus_kv(end)
        else:  # pu of the bus's base (1) or of the winding's rating (3)
            ratio = winding.number("WINDV", 1) * (self._nominal(end) if code == 3 else 1)
        if not 0.1 <= ratio <= 10:
            raise winding.error("WINDV", f"with CW = {code} the ratio is {ratio:g} pu, far from 1")
        return ratio

    def _rating(self, pair: str) -> float:
        return self.impedances.positive(f"SBASE{pair}", self.base_mva)

    def _impedance(self, pair: str) -> complex:
        """Return the impedance between two windings, per unit of the system's MVA base.

        It lies between the ideal ratios, so it stays on the windings' voltage base.
        """
        row, code = self.impedances, self.row.integer("CZ", 1, among=(1, 2, 3))
        r, x = row.number(f"R{pair}", 0), row.number(f"X{pair}")
        if code == 1:
            return complex(r, x)
        if code == 3:  # load loss in W, and |Z|
            r /= 1e6 * self._rating(pair)
            x = _other_side(x, r, row, f"X{pair}")
        return complex(r, x) * self.base_mva / self._rating(pair)

    def _magnetising(self) -> complex:
        """Return the magnetising admittance at bus I, per unit of the system's bases."""
        given = self.row.pair("MAG1", "MAG2")
        if self.row.integer("CM", 1, among=(1, 2)) == 1 or not given:
            return given
        # No-load loss in W and exciting current in pu, both at winding 1's rated voltage.
        g = given.real / (1e6 * self._rating("1-2"))
        b = -_other_side(given.imag, g, self.row, "MAG2") if given.imag else 0
        return complex(g, b) * self._rating("1-2") / self.base_mva / self._nominal("I") ** 2


def _other_side(magnitude: float, real: float, row: Row, name: str) -> float:
    """Return sqrt(magnitude^2 - real^2), the reactive part of a quantity given with its loss."""
    if magnitude < abs(real):
        raise row.error(name, f"{magnitude:g} pu is less than the {real:g} pu that the loss gives")
    return math.sqrt((magnitude - real) * (magnitude + real))
