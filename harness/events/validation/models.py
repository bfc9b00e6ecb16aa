"""The model that a check or a fit starts from: a DYR file's record, or the default."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clmcheck.sim.errors import InputError
from clmcheck.sim.models.loads import constants
from clmcheck.sim.models.loads.constants import DEFAULTS, Sets
from clmcheck.sim.readers.dyr import Entry, is_composite, read_composite, read_entries
from clmcheck.sim.readers.text import FilePath

from ..wording import first_few

# PSS/E's other models of one load, such as IEELBL and ACMTBLU1.
_OTHER_LOAD = re.compile(r"(IEEL|CLOD|CIM[56W]|EXTL|ACMT)BL(U\d)?")


@dataclass(frozen=True, eq=False)
class Model:
    """One load's composite model.

    Attributes
    ----------
    values : array (133,)
        Its constants, in the order of a DYR record.
    origin
        Where they come from, to follow "The model is".
    bus, id
        The load that its record is for. The bus is None if nothing gives its number.
    """

    values: Sets
    origin: str
    bus: int | None
    id: str

    @property
    def constants(self) -> dict[str, float]:
        """The `values` by name."""
        return dict(zip(DEFAULTS, self.values.tolist(), strict=True))


class _Record(NamedTuple):
    scope: str
    number: int
    id: str
    values: tuple[float, ...]
    origin: str


def _records(path: FilePath, entries: Sequence[Entry]) -> list[_Record]:
    records = []
    for entry in filter(is_composite, entries):
        (scope, record), head = read_composite(entry), entry.head
        number = 0 if scope == "all" else head.integer("BUS")
        whose = "all loads" if scope == "all" else f"{scope} {number}"
        origin = f"the {entry.model} record for {whose} in {record.source}"
        if entry.model.endswith("U1"):
            origin += ", run as CMLDBLU2 with Frcel = 1"
        records.append(_Record(scope, number, head.id("ID"), record.values, origin))
    if not records:
        raise InputError(f"{path}: holds no composite load record, such as CMLDBLU2")
    return records


class Models:
    """Gives each load its model, from the records of `dyr` if there is one, with `changes` put in.

    Attributes
    ----------
    digests
        The SHA-256 of the DYR file, by its name.
    """

    def __init__(self, dyr: FilePath | None, changes: Mapping[str, float]) -> None:
        self._dyr = dyr
        self._changes = dict(zip(constants.spelled(changes), changes.values(), strict=True))
        self._records: list[_Record] = []
        self._other_loads: list[Entry] = []
        self.digests: dict[str, str] = {}
        if dyr is not None:
            entries = list(read_entries(dyr))
            self._records = _records(dyr, entries)
            self._other_loads = [entry for entry in entries if _OTHER_LOAD.fullmatch(entry.model)]
            self.digests[str(dyr)] = hashlib.sha256(Path(dyr).read_bytes()).hexdigest()

    def _record(self, load: str) -> _Record:
        """With no RAW file the load's zone, area and owner are not known, so nothing is guessed."""
        own = [r for r in self._records if r.scope == "bus" and str(r.number) == load]
        wider = [r for r in self._records if r.scope != "bus"]
        choices = (own or wider) if load.isdecimal() else self._records
        if not choices:
            buses = first_few(list(dict.fromkeys(str(r.number) for r in self._records)), 20)
            raise InputError(
                f"{self._dyr}: has no composite record for bus {load}, but for {buses}"
            )
        if own:
            self._refuse_other_loads(own)
        if len({record.values for record in choices}) > 1:
            advice = "" if load.isdecimal() else "say which bus it is with --bus, or "
            raise InputError(
                f"{self._dyr}: {len(choices)} different records could be the model of the load"
                f" {load!r}; {advice}give a file with its record alone"
            )
        return choices[0]

    def _refuse_other_loads(self, own: Sequence[_Record]) -> None:
        """One record must stand for all that a meter sees, which may be every load of its bus."""
        first, ids = own[0], {record.id for record in own}
        others = [record.id for record in own if record.values != first.values]
        for head in (entry.head for entry in self._other_loads):
            if head.integer("BUS") == first.number and head.id("ID") not in ids:
                others.append(head.id("ID"))
        if others:
            raise InputError(
                f"{self._dyr}: the loads at bus {first.number} have different models (ids"
                f" {first_few([first.id, *others])}), so no one record is the model of a meter"
                " that sees them all. If it sees only one, give a file with that record alone"
            )

    def of(self, load: str) -> Model:
        """The model of the load that recordings call `load`."""
        bus, name = int(load) if load.isdecimal() else None, "1"
        values, origin = np.array(list(DEFAULTS.values())), "the default composite load"
        if self._dyr is not None:
            record = self._record(load)
            values, origin = np.array(record.values), record.origin
            if record.scope != "all" and (record.scope, record.number) != ("bus", bus):
                origin += ", which is assumed to be this load's"
            if record.scope == "bus":
                bus, name = record.number, record.id
        values = constants.with_values(values, self._changes)
        if self._changes:
            origin += ", with " + ", ".join(f"{k} = {float(x):g}" for k, x in self._changes.items())
        if complaints := constants.complaints(values[None]):
            raise InputError(f"{origin}: {'; '.join(complaints[0])}")
        return Model(values, origin, bus, name)
