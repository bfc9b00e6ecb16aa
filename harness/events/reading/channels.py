"""The channels that one meter gives, in our units, or why it gives none."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from clmcheck.sim.readers.angles import unwrapped
from clmcheck.sim.readers.channel_table import Series

from ..wording import first_few
from .damage import level
from .meters import Meter, Sequences, Unusable

UNBALANCE = "UNBALANCE"  # a channel of the negative-sequence voltage, in the unit of V


@dataclass
class Channels:
    """What one place has, by quantity. `Recording` says what each attribute holds."""

    values: dict[str, Series] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    unsure: set[str] = field(default_factory=set)
    notes: list[tuple[str, str]] = field(default_factory=list)  # a quantity, and a sentence

    @contextmanager
    def making(self, *quantities: str) -> Iterator[None]:
        """Keep the cause if these quantities turn out to be unusable."""
        try:
            yield
        except Unusable as error:
            self.problems |= dict.fromkeys(quantities, str(error))


def channels_of(meter: Meter, nominal_frequency: float) -> Channels:
    """Return V, ANG, F and the powers, as far as a meter's columns give them."""
    made, voltage = Channels(), None
    with made.making("V", *{column.role.channel for column in meter.of("V")}):
        voltage = _add_voltage(made, meter)
    with made.making("F"):
        if frequency := meter.frequency(nominal_frequency):
            made.values["F"], is_guessed = frequency
            if is_guessed:
                made.unsure.add("F")
    with made.making("PL", "QL"):
        _add_power_of_phasors(made, meter, voltage)
    sources = {"V": "V", "PL": "I", "QL": "I"}
    for quantity in ("P", "Q", "PL", "QL"):
        if quantity not in made.values and quantity not in made.problems:
            sources[quantity] = quantity
            with made.making(quantity):
                if (total := meter.total(quantity)) is not None:
                    made.values[quantity] = total

    if not any(column.role.is_exact for column in meter.columns):
        words = {"V": "voltage", "I": "current", "PL": "P", "QL": "Q"}
        for quantity in ("V", "PL", "QL"):
            labels = list(dict.fromkeys(column.label for column in meter.of(sources[quantity])))
            made.notes.append(
                (quantity, f"The {words[sources[quantity]]} is from {first_few(labels)}.")
            )
    made.notes += meter.notes
    return made


def _add_voltage(made: Channels, meter: Meter) -> Sequences | None:
    voltage = meter.sequences("V")
    if voltage is None:
        if (angle := meter.part("V", "", "angle")) is not None:
            made.values["ANG"] = unwrapped(angle)
        return None
    to_pu = meter.volts(voltage)[0]
    if to_pu is None:
        made.unsure.add("V")
    made.values["V"] = voltage.magnitude * (to_pu or 1)
    if voltage.negative is not None:
        made.values[UNBALANCE] = voltage.negative * (to_pu or 1)
    if voltage.angle is not None:
        made.values["ANG"] = unwrapped(voltage.angle, voltage.magnitude / level(voltage.magnitude))
    return voltage


def _add_power_of_phasors(made: Channels, meter: Meter, voltage: Sequences | None) -> None:
    has_angles = any(column.role.part != "magnitude" for column in meter.of("I"))
    if has_angles and voltage and voltage.angle is not None:
        current = meter.sequences("I")
        if current and current.angle is not None:
            power = meter.power(voltage, current)
            made.values |= {"PL": power.real, "QL": power.imag}
            return
    if meter.of("I") and not (meter.of("PL") or meter.of("QL")):
        raise Unusable(
            made.problems.get("V")
            or "its power takes the magnitudes and angles of both its voltage and its current"
        )
