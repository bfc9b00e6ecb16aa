"""A digest of a case's figures, by which a baseline knows its grid."""

import math
from dataclasses import fields, is_dataclass
from typing import Any

from clmcheck.sim.case import Case

from ..scenarios.scenario import digest

# How many fields each record of a case has in the digests that results.json format 1 holds.
_FIRST_FIELDS = {"Bus": 5, "Branch": 8, "Record": 3, "Load": 6, "Machine": 10, "Case": 8}
_LABELS = ("name", "source", "remarks", "area")  # these change no run


def _counted(record: Any) -> list[Any]:
    """A record's values. A later field counts only where used, so a stored digest stays right."""
    first = _FIRST_FIELDS.get(type(record).__name__, math.inf)
    values = [(field, getattr(record, field.name)) for field in fields(record)]
    return [
        value
        for place, (field, value) in enumerate(values)
        if field.name not in _LABELS and (place < first or value != field.default)
    ]


def _figures(value: Any) -> Any:
    if isinstance(value, int | float | complex):
        return f"{value + 0j:.12g}"
    if isinstance(value, tuple):
        return list(map(_figures, value))
    return list(map(_figures, _counted(value))) if is_dataclass(value) else value


def grid_digest(case: Case) -> str:
    """It owes nothing to the files' names, or to the type or last digits of a number."""
    return digest(_figures(case))
