"""Finding a case's equipment by the names that users give it."""

import difflib
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from .case import Case
from .errors import InputError
from .models import is_inverter

MOST_LISTED = 130  # names in a message; of more, only the nearest are given


def unknown(problem: str, name: object, valid: Iterable[object]) -> InputError:
    """An error that states the `problem` with `name`, and lists the `valid` names."""
    texts = [str(choice) for choice in valid]
    if len(texts) <= MOST_LISTED:
        return InputError(f"{problem}; it has {', '.join(texts) or 'none'}")
    nearest = difflib.get_close_matches(str(name), texts, n=12, cutoff=0)
    return InputError(f"{problem}; of its {len(texts)}, the nearest are {', '.join(nearest)}")


def one_or_more(names: Any) -> list[Any]:
    """A single name, several of them or None, as a list."""
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


class Catalogue:
    """One kind of equipment. A name may be given as text or a number, in any letter case."""

    def __init__(self, kind: str, names: Iterable[int | str]) -> None:
        self.kind, self.names = kind, tuple(names)
        self._positions = {_normalised(name): i for i, name in enumerate(self.names)}

    def __contains__(self, name: object) -> bool:
        return _normalised(name) in self._positions

    def position(self, name: object) -> int:
        """Where `name` is in the case's list of this kind."""
        if name not in self:
            raise unknown(f"the case has no {self.kind} {name} in service", name, self.names)
        return self._positions[_normalised(name)]


def _normalised(name: object) -> str:
    return str(name).strip().upper()


class Names:
    """A catalogue for each kind of equipment in `case`, made when it is first needed."""

    def __init__(self, case: Case) -> None:
        self.case = case

    @cached_property
    def buses(self) -> Catalogue:
        """By number."""
        return Catalogue("bus", (bus.number for bus in self.case.buses))

    @cached_property
    def branches(self) -> Catalogue:
        """As ``FROM-TO-CKT``."""
        return Catalogue("branch", (branch.name for branch in self.case.branches))

    @cached_property
    def machines(self) -> Catalogue:
        """As ``BUS:ID``."""
        return Catalogue("machine", (machine.name for machine in self.case.machines))

    @cached_property
    def rotors(self) -> Catalogue:
        """The machines that are not inverter plants."""
        names = (machine.name for machine in self.case.machines if not is_inverter(machine))
        return Catalogue("synchronous machine", names)

    @cached_property
    def loads(self) -> Catalogue:
        """As ``BUS:ID``."""
        return Catalogue("load", (load.name for load in self.case.loads))

    def branch_between(self, name: str) -> int:
        """The position of the branch ``FROM-TO-CKT``, whichever of its ends is named first."""
        turned = re.sub(r"(\d+)-(\d+)", r"\2-\1", name, count=1)
        only_turned = name not in self.branches and turned in self.branches
        return self.branches.position(turned if only_turned else name)

    def loads_named(self, name: object) -> list[int]:
        """The position of the load ``BUS:ID``, or those of all the loads at a bus."""
        if ":" in str(name):
            return [self.loads.position(name)]
        number = self.buses.names[self.buses.position(name)]
        return [i for i, load in enumerate(self.case.loads) if load.bus == number]
