"""The grid in a PSS/E RAW file, without its dynamic models."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..case import Branch, Bus, Case
from ..errors import InputError
from .fields import Row, identifier
from .omissions import Omissions
from .raw_branches import read_branches
from .raw_buses import BusTable, stored_voltage
from .raw_injections import Key, read_loads, read_machine
from .raw_sections import RawFile, split_raw
from .text import FilePath

_KINDS: dict[int, Literal["PQ", "PV", "slack"]] = {1: "PQ", 2: "PV", 3: "slack"}


@dataclass(frozen=True)
class RawCase:
    """A RAW file's case, and what a DYR file needs to find equipment in it.

    The two mappings cover equipment out of service too.
    """

    case: Case
    machine_rows: dict[Key, Row]
    load_groups: dict[Key, dict[str, int]]  # each load's "owner", "zone" and "area"


def read_raw(path: FilePath, omissions: Omissions) -> RawCase:
    """Read a RAW file of revision 29 to 36, noting in ``omissions`` what cannot be modelled."""
    raw = split_raw(path)
    table = BusTable(raw.rows("bus"))
    if 3 not in table.types.values():
        raise InputError(f"{path}: the bus data hold no swing bus (IDE = 3)")
    branches, stars = read_branches(raw, table, omissions)
    loads = _in_service(raw.rows("load"), table, "load")
    machines = _in_service(raw.rows("generator"), table, "machine")
    kept = _main_island(table, branches, {bus for bus, _ in (*loads, *machines)}, omissions)
    _note_unsupported_devices(raw, table, omissions)

    for (bus, name), row in list(machines.items()):
        if bus in kept and table.types[bus] == 1:
            what = f"machine {bus}:{name} is in service at a load bus (IDE = 1)"
            omissions.add("TYPE1GEN", row.source, what, row.number("PG", 0))
            del machines[bus, name]

    shunts = _shunts(raw, table)
    buses = [
        Bus(
            number=number,
            kind=_KINDS[table.types[number]],
            voltage=stored_voltage(row, "VM", "VA"),
            shunt=shunts[number],
            area=table.area(number),
        )
        for number, row in table.rows.items()
        if number in kept
    ]
    loads_kept = {key: row for key, row in loads.items() if key[0] in kept}
    case = Case(
        name=Path(path).name,
        base_mva=raw.base_mva,
        frequency=raw.frequency,
        buses=(*buses, *(star for star in stars if star.number in kept)),
        branches=tuple(branch for branch in branches if branch.from_bus in kept),
        loads=tuple(read_loads(loads_kept, raw.base_mva, omissions)),
        machines=tuple(
            read_machine(key, row, raw.base_mva, _regulated_bus(row, table, kept))
            for key, row in machines.items()
            if key[0] in kept
        ),
    )
    # Where an id is used twice, the record in service comes last and wins.
    machine_rows = {_key(row): row for row in raw.rows("generator")} | machines
    load_rows = {_key(row): row for row in raw.rows("load")} | loads
    return RawCase(
        case,
        machine_rows=machine_rows,
        load_groups={key: _groups(row, table) for key, row in load_rows.items()},
    )


def _key(row: Row) -> Key:
    return abs(row.integer("I")), row.id("ID")


def _in_service(rows: Sequence[Row], table: BusTable, what: str) -> dict[Key, Row]:
    """Return the records of loads or machines that are in service at a live bus."""
    found: dict[Key, Row] = {}
    for row in rows:
        if not (row.in_service() and table.live(table.find(row))):
            continue
        bus, name = _key(row)
        if (first := found.setdefault((bus, name), row)) is not row:
            raise row.error("ID", f"{what} {bus}:{name} is also at {first.source}")
    return found


def _groups(load: Row, table: BusTable) -> dict[str, int]:
    """Return a load's owner, zone and area, each of which is by default its bus's."""
    # A load that is out of service need not have its bus in the file.
    bus = table.rows.get(abs(load.integer("I")), load)
    return {
        name.lower(): (load if load.field(name) else bus).integer(name, 1)
        for name in ("OWNER", "ZONE", "AREA")
    }


def _main_island(
    table: BusTable, branches: Sequence[Branch], equipped: set[int], omissions: Omissions
) -> set[int]:
    """Return the buses of the largest island that has a swing bus."""
    ends = [bus for branch in branches for bus in (branch.from_bus, branch.to_bus)]
    numbers = dict.fromkeys([*filter(table.live, table.rows), *ends])  # the star buses come last
    index = {number: position for position, number in enumerate(numbers)}
    f = [index[branch.from_bus] for branch in branches]
    t = [index[branch.to_bus] for branch in branches]
    links = coo_array(([1] * len(branches), (f, t)), shape=(len(index), len(index)))
    members = defaultdict(list)
    for number, label in zip(numbers, connected_components(links, directed=False)[1], strict=True):
        members[label].append(number)
    islands = members.values()

    main = max((i for i in islands if any(table.types.get(bus) == 3 for bus in i)), key=len)
    for island in islands:
        # With no load or machine, an island is dead and cannot affect any result.
        if island is not main and equipped.intersection(island):
            what = f"a separate island of {len(island)} bus(es), from bus {island[0]}"
            omissions.add("ISLANDS", table.rows[island[0]].source, what)
    return set(main)


def _note_unsupported_devices(raw: RawFile, table: BusTable, omissions: Omissions) -> None:
    # The section, the name under which it is ignored, and the field that is 0 if a device is off.
    for section, name, status, default in (
        ("two-terminal DC", "HVDC", "MDC", 0),
        ("VSC DC", "HVDC", "MDC", 1),
        ("multi-terminal DC", "HVDC", "MDC", 0),
        ("FACTS", "FACTS", "MODE", 1),
        ("GNE", "GNE", "STAT", 1),
    ):
        for record in raw.records[section]:
            row = record[0]
            if record[-1].integer(status, default):
                omissions.add(name, row.source, f"{section} device {identifier(row.field('NAME'))}")
    for (bus, name), row in _in_service(raw.rows("induction machine"), table, "machine").items():
        omissions.add("INDUCTION", row.source, f"induction machine {bus}:{name}")


def _shunts(raw: RawFile, table: BusTable) -> dict[int, complex]:
    """Return each bus's admittance to ground, pu. A switched shunt is held at BINIT."""
    shunts: dict[int, complex] = defaultdict(complex)
    fixed = "bus" if raw.revision <= 30 else "fixed shunt"
    for section, susceptance in (fixed, "BL"), ("switched shunt", "BINIT"):
        for row in raw.rows(section):
            if row.in_service():
                shunts[table.find(row)] += row.pair("GL", susceptance) / raw.base_mva
    return shunts


def _regulated_bus(row: Row, table: BusTable, kept: set[int]) -> int:
    """Return a generator's IREG, or its own bus if that is 0 or is left out of the case."""
    remote = table.find(row, "IREG") if row.integer("IREG", 0) else 0
    return remote if remote in kept else table.find(row)
