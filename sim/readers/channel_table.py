"""Columns under headings, as every kind of channel file holds them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .text import show

Series = NDArray[np.float64]


class Table:
    """Columns of numbers under headings.

    Attributes
    ----------
    source : str
        The file, as messages name it.
    titles : list of str
        Each column's heading, with any unit in brackets.
    """

    def __init__(self, source: str, titles: Sequence[str], values: Series) -> None:
        self.source = source
        self.titles = list(titles)
        self._values = values  # (columns, rows)

    def __len__(self) -> int:
        return int(self._values.shape[1])

    def numbers(self, positions: Sequence[int]) -> Series:
        """Return some columns, shape (positions, rows), with NaN where a cell is no number."""
        values = self._values[list(positions)]
        return np.where(np.isfinite(values), values, np.nan)

    def texts(self, position: int, rows: Sequence[int] | None = None) -> list[str]:
        """Return the cells of a column as they are written, in all rows or in some."""
        column = self._values[position]
        return [repr(value) for value in (column if rows is None else column[rows]).tolist()]

    def where(self, row: int) -> str:
        """Return the words with which a message points to a row, counted from 0."""
        return f"{self.source}, record {row + 1}"

    def label(self, position: int) -> str:
        """Return the words with which a message points to a column, counted from 0."""
        title = "".join(c if c.isprintable() else "?" for c in self.titles[position][:80])
        return f"column {position + 1} ({title})"

    def bad_cell(self, position: int, row: int) -> str:
        """Return the message about a cell that is not a number."""
        found = show(self.texts(position, [row])[0])
        return f"{self.where(row)}, {self.label(position)}: expected a finite number, found {found}"

    @property
    def ragged(self) -> dict[int, str]:
        """The message about each row that has too few or too many cells. Those read as blank."""
        return {}

    @property
    def ends_short(self) -> bool:
        """Whether the file seems to be cut inside its very last number."""
        return False
