"""The records of a PSS/E DYR file, read and written."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..case import Record
from ..errors import InputError
from .fields import Row, identifier, layout, split_line
from .text import FilePath, parse_number, place, read_lines, show

COMPOSITE = "CMLDBLU2"
COMPOSITE_CONSTANTS = 133

# The code in a load model's name for each scope, narrowest first: the order of its IT field.
SCOPES = {"BL": "bus", "OW": "owner", "ZN": "zone", "AR": "area", "AL": "all"}

_COMPOSITE_NAME = re.compile(rf"CMLD({'|'.join(SCOPES)})U([12])")
_USER_MODELS = ("USRMDL", "USRLOD")
_HEAD = layout("BUS MODEL ID")
_USER_HEAD = layout("BUS TYPE ID MODEL IC IT NI NC NS NV NRI")
_RECORD_IN_COMMENT = re.compile(r"""/\s*(\d+)[\s,]+['"]\s*(\w+)\s*['"][\s,]+['"]?\w[^/]*/""")


@dataclass(frozen=True)
class Entry:
    """The fields of one record, from its start to its slash."""

    fields: list[str]
    sources: list[str]  # where each field is

    @cached_property
    def head(self) -> Row:
        """The fields before the constants."""
        user = identifier(self.fields[_HEAD["MODEL"]]) in _USER_MODELS
        return Row(self.sources[0], self.fields, _USER_HEAD if user else _HEAD)

    @cached_property
    def model(self) -> str:
        """Its name in capitals; for a user's model, the name that follows USRMDL or USRLOD."""
        return identifier(self.head.field("MODEL"))

    def record(self, names: Sequence[str], skip: int = 0) -> Record:
        """Return the constants called ``names``, which follow the head and ``skip`` more fields."""
        head = self.head
        start = len(head.positions) + skip
        fields, sources = self.fields[start:], self.sources[start:]
        if len(fields) != len(names):
            cause = (
                f"field {names[len(fields)]} is the first missing"
                if len(fields) < len(names)
                else f"is the slash after field {names[-1]} missing?"
            )
            raise InputError(
                f"{head.source}: {self.model} takes {len(names)} values, "
                f"found {len(fields)}; {cause}"
            )
        row = Row(head.source, fields, {name: at for at, name in enumerate(names)})
        # Two fields are text: a branch's circuit, which the record holds apart, and a second
        # machine's id, which matters only with a bus that no model takes.
        values = [
            0.0 if name in ("CKT", "ID2") else parse_number(field)
            for name, field in zip(names, fields, strict=True)
        ]
        for name, value, source in zip(names, values, sources, strict=True):
            if math.isnan(value):
                raise Row(source, fields, row.positions).not_a_number(name)
        circuit = row.id("CKT") if "CKT" in names else ""
        return Record(self.model, tuple(values), head.source, circuit)


def read_entries(path: FilePath) -> Iterator[Entry]:
    """Yield the records of a DYR file, each of which may span lines."""
    fields: list[str] = []
    sources: list[str] = []
    for number, line in enumerate(read_lines(path), start=1):
        source = place(path, number)
        # A comma may open a continuation line as well as close the line before it.
        found, comment = split_line(line.strip().removeprefix(","), source)
        fields += found
        sources += [source] * len(found)
        if comment and fields:
            entry = Entry(fields, sources)
            if len(fields) < 2 or not entry.model[:1].isalpha():
                start = show(" ".join(fields[:4]))
                raise InputError(f"{sources[0]}, field MODEL: no model is named in {start}")
            _check_comment(entry, comment)
            yield entry
            fields, sources = [], []
    if fields:
        raise InputError(f"{sources[0]}: the record has no closing slash; is the file cut short?")


def _check_comment(entry: Entry, comment: str) -> None:
    """Refuse another record after the slash of `entry`, as joining two files can leave one.

    A copy of the same record there, kept for its old values, is a comment like any other.
    """
    hidden = _RECORD_IN_COMMENT.match(comment)
    if hidden and (hidden[1], hidden[2].upper()) != (entry.fields[0], identifier(entry.fields[1])):
        raise InputError(
            f"{entry.sources[-1]}: a {hidden[2]} record follows the slash, where it would be a "
            "comment; start it on a new line, or put // before it"
        )


def is_composite(entry: Entry) -> bool:
    """Tell whether a record is the composite load model, of any scope and version."""
    return "TYPE" in entry.head.positions and bool(_COMPOSITE_NAME.fullmatch(entry.model))


def read_composite(entry: Entry) -> tuple[str, Record]:
    """Return a composite record's scope, and its constants as those of CMLDBLU2."""
    head = entry.head
    [(code, version)] = _COMPOSITE_NAME.findall(entry.model)
    icons, constants = (2, COMPOSITE_CONSTANTS) if version == "2" else (0, COMPOSITE_CONSTANTS - 1)
    for name, expected in ("IT", list(SCOPES).index(code) + 1), ("NI", icons), ("NC", constants):
        if (found := head.integer(name)) != expected:
            raise head.error(name, f"{entry.model} needs {expected}, found {found}")
    values = entry.record(["J", *(f"J+{n}" for n in range(1, constants))], skip=icons).values
    if version == "1":
        values += (1.0,)  # U1 has no Frcel: all of its tripped electronic load reconnects
    return SCOPES[code], Record(COMPOSITE, values, head.source)


def composite_record(bus: int, load_id: str, values: Sequence[float]) -> str:
    """Write one load's composite model as a CMLDBLU2 record that reads back exactly.

    Parameters
    ----------
    bus, load_id : int, str
        The load.
    values : sequence of float, length 133
        The constants, in the record's order.

    Returns
    -------
    str
        Lines short enough for PSS/E, the last ending in a slash and a line break.
    """
    if len(values) != COMPOSITE_CONSTANTS:
        raise InputError(f"{COMPOSITE} takes {COMPOSITE_CONSTANTS} values, found {len(values)}")
    numbers = [repr(float(value)) for value in values]
    lines = [f"{bus} 'USRLOD' '{load_id}' '{COMPOSITE}' 12 1 2 {len(values)} 27 146 48 0 0"]
    lines += [" ".join(numbers[start : start + 5]) for start in range(0, len(numbers), 5)]
    return "\n  ".join(lines) + " /\n"
