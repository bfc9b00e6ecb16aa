"""Everything that a study has found out, in a form that crosses from worker to controller."""

import json
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ..scoring.soundness import Soundness
from .baseline import Change
from .counterexamples import Counterexample
from .result import Result

T = TypeVar("T")


@dataclass(frozen=True)
class Exclusion:
    """A scenario that is left out of the spans that reach `time` (s)."""

    scenario: int
    disturbance: str
    cause: str
    time: float


# Each kind of finding, and the fields that identify one.
_KINDS: dict[type, tuple[str, ...]] = {
    Result: ("level", "id"),
    Change: ("level", "id"),
    Counterexample: ("level", "id"),
    Exclusion: ("scenario",),
    Soundness: ("measure", "joined"),
}


@dataclass
class Findings:
    """A set of findings; a later one replaces an earlier one about the same thing."""

    _items: dict[tuple[Any, ...], Any] = field(default_factory=dict)

    def add(self, finding: Any) -> None:
        """Enter a finding of any of the kinds above."""
        kind = type(finding)
        self._items[kind, *(getattr(finding, name) for name in _KINDS[kind])] = finding

    def of(self, kind: type[T]) -> list[T]:
        """The findings of one kind."""
        return [finding for finding in self._items.values() if type(finding) is kind]

    def clear(self) -> None:
        """Forget every finding."""
        self._items.clear()

    def dumps(self) -> str:
        """The findings as JSON, for ``absorb``."""
        return json.dumps([[type(item).__name__, vars(item)] for item in self._items.values()])

    def absorb(self, text: str) -> None:
        """Add the findings of another set's ``dumps``."""
        kinds = {kind.__name__: kind for kind in _KINDS}
        for name, fields in json.loads(text):
            self.add(kinds[name](**fields))
