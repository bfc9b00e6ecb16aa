"""PSS/E's free format: fields split by commas or blanks, quoted names and ``/`` comments."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ..errors import InputError
from .text import parse_number, show

_SMALLEST_POSITIVE = 1e-9

_TOKEN = re.compile(
    r"""
    (?: (   '.*?' (?=[\s,/]|$)       # a quote closes only before a separator: 'O'HARE'
                  (?!\s[^,'/]*'\s*,) # and not if the name goes on to a later one: 'JOES' MILL',
          | "[^"]*"
          | [^\s,/'"]+
          | (?=,)                    # a field left to its default
        )
      | (.+)                         # a comment, or a quote that never closes
    ) \s*,?\s*
    """,
    re.VERBOSE,
)


def split_line(line: str, source: str) -> tuple[list[str], str]:
    """Return a line's fields, still quoted, and its comment from the slash on.

    A line that starts with ``@!``, ``//`` or ``#`` has neither.
    """
    line = line.strip()
    if not line or line.startswith(("@!", "//", "#")):
        return [], ""
    tokens = _TOKEN.findall(line)
    rest = tokens.pop()[1] if tokens[-1][1] else ""
    if rest and not rest.startswith("/"):
        raise InputError(f"{source}: the quote at {show(rest)} is not closed")
    return [field for field, _ in tokens], rest


def identifier(field: str) -> str:
    """Return a field without quotes or padding, in capitals as PSS/E keeps identifiers."""
    return (field[1:-1] if is_quoted(field) else field).strip().upper()


def is_quoted(field: str) -> bool:
    """Tell whether a field is in single or double quotes."""
    return field.startswith(("'", '"'))


def layout(names: str) -> dict[str, int]:
    """Return the position of each of the blank-separated field names."""
    return {name: position for position, name in enumerate(names.split())}


@dataclass(slots=True)
class Row:
    """Fields addressed by name. One that is empty or omitted takes its default, if it has any."""

    source: str  # "file, line n", for messages
    fields: list[str]
    positions: Mapping[str, int]  # of each name among the fields

    def error(self, name: str, problem: str) -> InputError:
        """Return an error that points to a field."""
        return InputError(f"{self.source}, field {name}: {problem}")

    def not_a_number(self, name: str) -> InputError:
        """Return the error for a field that should hold a number, quoting what it does hold."""
        return self.error(name, f"expected a finite number, found {show(self.field(name))}")

    def field(self, name: str) -> str:
        """Return a field as written; it is empty if the line, or this revision, lacks it."""
        try:
            return self.fields[self.positions[name]]
        except LookupError:
            return ""

    def id(self, name: str) -> str:
        """Return an id without quotes and in capitals; a blank one is ``1``."""
        return identifier(self.field(name)) or "1"

    def number(self, name: str, default: float | None = None) -> float:
        """Return a finite number."""
        field = self.field(name)
        if not field and default is not None:
            return default
        value = parse_number(field)
        if math.isnan(value):
            raise self.not_a_number(name)
        return value

    def pair(self, real: str, imaginary: str) -> complex:
        """Return two fields, each 0 by default, as a complex number."""
        return complex(self.number(real, 0), self.number(imaginary, 0))

    def positive(self, name: str, default: float | None = None) -> float:
        """Return a number above zero."""
        value = self.number(name, default)
        if value < _SMALLEST_POSITIVE:
            raise self.error(name, f"expected a positive number, found {value:g}")
        return value

    def integer(self, name: str, default: int | None = None, among: Collection[int] = ()) -> int:
        """Return a whole number, which must be `among` those given, if any are."""
        value = self.number(name, default)
        if value % 1 or (among and value not in among):
            expected = " or ".join(map(str, among)) or "a whole number"
            raise self.error(name, f"expected {expected}, found {value:g}")
        return int(value)

    def in_service(self, name: str = "STAT") -> bool:
        """Tell whether a status, which must be 0 or 1, is 1."""
        return self.integer(name, 1, among=(0, 1)) == 1
