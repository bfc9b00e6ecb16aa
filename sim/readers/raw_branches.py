"""Lines, switching devices and transformers of a RAW file, as one list of branches."""

from collections.abc import Iterator

from ..case import Branch, Bus
from .fields import Row
from .omissions import Omissions
from .raw_buses import BusTable, first_internal_bus
from .raw_corrections import Corrections
from .raw_sections import RawFile
from .raw_transformers import Transformer, nonzero


def read_branches(
    raw: RawFile, buses: BusTable, omissions: Omissions
) -> tuple[list[Branch], list[Bus]]:
    """Return the branches in service, in the file's order, and the star buses that they add."""
    found = list(_lines(raw, buses))
    stars: list[Bus] = []
    first_star = first_internal_bus(buses.rows)
    corrections = Corrections(raw, omissions)
    for record in raw.records["transformer"]:
        if record[0].integer("STAT", 1) == 0:
            continue
        transformer = Transformer(record, buses, raw.base_mva, corrections)
        if len(transformer.ends) == 2:
            branches = transformer.two_winding()
        else:
            star = transformer.star_bus(first_star + len(stars))
            branches = transformer.three_winding(star.number)
            if branches:
                stars.append(star)
        found += [(branch, transformer.row) for branch in branches]

    rows: dict[str, Row] = {}
    for branch, row in found:
        if (first := rows.setdefault(branch.name, row)) is not row:
            raise row.error(
                "CKT",
                f"branch {branch.name} is also at {first.source}; give a parallel circuit an id "
                "of its own, or delete a copy",
            )
    return [branch for branch, _ in found], stars


def _lines(raw: RawFile, buses: BusTable) -> Iterator[tuple[Branch, Row]]:
    for section, statuses in ("branch", (0, 1)), ("switching device", (0, 1, 2)):
        for row in raw.rows(section):  # a switch of status 2 is stuck closed
            if row.integer("STAT", 1, among=statuses) == 0:
                continue
            i, j = buses.ends(row, "IJ").values()
            if buses.live(i, j):
                half_charging = 0.5j * row.number("B", 0)
                branch = Branch(
                    from_bus=i,
                    to_bus=j,
                    circuit=row.id("CKT"),
                    impedance=nonzero(complex(row.number("R", 0), row.number("X"))),
                    shunt_from=half_charging + row.pair("GI", "BI"),
                    shunt_to=half_charging + row.pair("GJ", "BJ"),
                )
                yield branch, row
