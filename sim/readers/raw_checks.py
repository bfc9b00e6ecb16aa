"""Refusing RAW records that could be read, but only as something that their writer did not mean.

Fields are known only by their position. So a wrong REV, a record in the wrong section, or one comma
too many puts valid numbers into the wrong fields.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

from ..errors import InputError
from .fields import Row, is_quoted

# In these sections, a record of the section before would otherwise pass as one of their own.
_MOST_FIELDS = {"fixed shunt": 6, "switching device": 21, "area": 8}
_ALIGNED = ("bus", "load", "fixed shunt", "generator", "branch", "transformer", "switched shunt")


def revision_of_bus(first: Row | None) -> int:
    """Return 30 or 33, by the first bus record of a file that does not name its revision.

    Revision 30 has a shunt's G and B, then area and zone, where later ones have area, zone, owner
    and voltage. So its fifth and sixth fields are seldom both whole and positive.
    """
    if first is None or len(first.fields) not in (10, 11):
        return 33
    is_count = [field.isdecimal() and field != "0" for field in first.fields]
    return 30 if is_count[7] and not (is_count[4] and is_count[5]) else 33


def check_record(section: str, row: Row, revision: int, *, is_first: bool) -> None:
    """Refuse the first line of a record that has another revision's layout or another section's."""
    if section in _MOST_FIELDS and any(row.fields[_MOST_FIELDS[section] :]):
        raise InputError(
            f"{row.source}: this record is too long for the {section} data; does it belong above "
            "the line of 0 that ends the section before?"
        )
    if mismatch := _other_revision(section, row, revision, is_first):
        field, evidence = mismatch
        advice = f"so this is no record of revision {revision}; correct REV in the header"
        raise row.error(field, f"{evidence}, {advice}")


def _other_revision(section: str, row: Row, revision: int, first: bool) -> tuple[str, str] | None:
    """Return the field that shows a record to be of another revision, and how it does."""
    if section == "bus" and first:
        if any(map(is_quoted, row.fields[2:])):
            problem = "it comes late, as in revision 23 and older, which are not read"
            raise row.error("NAME", problem)
        if revision > 30 and revision_of_bus(row) == 30:
            return "AREA", "the fields are those of revision 30"
        if revision <= 30 and row.number("ZONE", 1) % 1:
            return "ZONE", "a voltage stands here"
    elif section == "branch" and re.fullmatch(r"[\d.]+", row.field("NAME")):
        return "NAME", "a rating stands here"
    elif section == "switched shunt":
        names = {0, *(row.positions.get(name) for name in ("ID", "RMIDNT", "NAME"))}
        if any(is_quoted(field) for at, field in enumerate(row.fields) if at not in names):
            return "RMIDNT", "this name stands in another field"
    return None


def check_alignment(section: str, records: Sequence[tuple[Row, ...]]) -> None:
    """Refuse a line that is like the others of its section, but for one field gained or lost.

    That is what 0,046 or 1,200.0 or a deleted value leaves. A line that only ends sooner or later
    than the others is sound.
    """
    if section not in _ALIGNED:
        return
    for lines in zip_longest(*records):  # every record's first line, then every second one
        by_length = defaultdict(list)
        for row in filter(None, lines):
            by_length[len(row.fields)].append(row)
        for length, rows in by_length.items():
            usual = max(by_length.get(length - 1, []), by_length.get(length + 1, []), key=len)
            if len(usual) > len(rows):
                _compare(rows, usual[0])


def _compare(rows: Sequence[Row], usual: Row) -> None:
    expected = _pattern(usual)
    for row in rows:
        found = _pattern(row)
        head = _shared_start(found, expected)
        tail = _shared_start(found[::-1], expected[::-1])
        differs_inside = head < min(len(found), len(expected), len(row.positions))
        if differs_inside and head + tail >= len(expected) - 1:
            raise InputError(
                f"{row.source}: this line has {len(found)} fields, and {usual.source} has "
                f"{len(expected)}, so some would be read one place off; is there a comma inside a "
                "number, or is a value missing?"
            )


def _shared_start(one: str, other: str) -> int:
    """Return how many letters two texts have in common before they first differ."""
    count = 0
    while count < min(len(one), len(other)) and one[count] == other[count]:
        count += 1
    return count


def _pattern(row: Row) -> str:
    """Return a letter for each field: q if quoted, d if it has a decimal point, and else i."""
    return "".join("q" if is_quoted(f) else "d" if "." in f else "i" for f in row.fields)
