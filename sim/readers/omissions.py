"""The account of where a case departs from its files: what is left out, and what is adjusted."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..errors import UnsupportedError


class _Item(NamedTuple):
    source: str
    what: str
    megawatts: float


def names_in(ignore: str | Iterable[str]) -> list[str]:
    """Return the names to leave out, in capitals. One text may hold several, between commas."""
    text = ignore if isinstance(ignore, str) else ",".join(ignore)
    return [name.strip().upper() for name in text.split(",") if name.strip()]


class Omissions:
    """Collects what would be left out, so that one message can sum up all of it.

    Parameters
    ----------
    ignore : str or iterable of str
        The names that the user agreed to leave out, as ``names_in`` takes them.

    Attributes
    ----------
    remarks : list of str
        What was adjusted unasked, a sentence each.
    """

    def __init__(self, ignore: str | Iterable[str]) -> None:
        self._ignore = set(names_in(ignore))
        self._matched: set[str] = set()  # the names, ignored or not, that apply to this case
        self._ignored: list[str] = []
        self._refused: dict[str, list[_Item]] = defaultdict(list)
        self._reasons: dict[str, str] = {}
        self.remarks: list[str] = []

    def ignores(self, name: str) -> bool:
        """Tell whether the user asked to leave out `name`, which is in capitals."""
        return name in self._ignore

    def add(self, name: str, source: str, what: str, megawatts: float = 0) -> None:
        """Note something that is left out if `name` is ignored, and refused otherwise.

        `megawatts` is the power of the equipment concerned, where that is known.
        """
        self._matched.add(name)
        if self.ignores(name):
            self._ignored.append(f"{source}: {what} [{name}]")
        else:
            self._refused[name].append(_Item(source, what, abs(megawatts)))

    def explain(self, name: str, reason: str) -> None:
        """Say why `name` is refused, for something that most cases may hold."""
        self._reasons[name] = reason

    def settle(self) -> tuple[str, ...]:
        """Return a line for each thing ignored, or raise UnsupportedError if any is refused."""
        if self._refused:
            lines = [self._sum_up(name) for name in sorted(self._refused)]
            summary = "\n  ".join(["The case holds what the simulator does not support:", *lines])
            raise UnsupportedError(summary, sorted(self._matched))
        if unmatched := sorted(self._ignore - self._matched):
            self.remarks.append(
                f"Nothing is left out for {', '.join(unmatched)}, since nothing in service in the "
                "case has such a name"
            )
        return tuple(self._ignored)

    def _sum_up(self, name: str) -> str:
        items = self._refused[name]
        amount = "1 record" if len(items) == 1 else f"{len(items):,} records"
        if megawatts := sum(item.megawatts for item in items):
            amount += f", {megawatts:,.0f} MW"
        if name in self._reasons:
            amount += f", and {self._reasons[name]}"
        where = "at" if len(items) == 1 else "the first at"
        return f"{name}: {amount}; {where} {items[0].source}: {items[0].what}"
