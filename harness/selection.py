"""Which metrics a study tests, and at which levels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from clmcheck.metrics.builtin import PAPER
from clmcheck.metrics.measure import Measure, measure
from clmcheck.sim.errors import InputError

from .parsing import Options, choice, span_of, values_of
from .runs.experiment import GRID, PLAY_IN
from .runs.outputs import LOAD_OUTPUTS, OUTPUTS, PAPER_OUTPUTS, Output, output_named
from .scoring.metric import Metric
from .scoring.registry import Registry, is_builtin, is_twin
from .verdicts.levels import LEVELS, USUAL_LEVELS

PAPER_SPANS = (3, 10, 30)
AXES = ("level", "span", "output", "measure")
Combination = tuple[str, Metric]  # a level's name, and a metric


def _is_all(value: Any) -> bool:
    return isinstance(value, str) and value.lower() == "all"


def _axis(options: Options, name: str, default: Iterable[Any], every: Iterable[Any]) -> list[Any]:
    values = values_of(name, options.get(name)) or list(default)
    return [each for value in values for each in (every if _is_all(value) else [value])]


def is_named(options: Options, name: str) -> bool:
    """Whether the options name particular values of an axis."""
    values = values_of(name, options.get(name))
    return bool(values) and not any(map(_is_all, values))


def levels_of(options: Options) -> tuple[str, ...]:
    """The names of the levels that the options select."""
    named = {
        choice("level", v, LEVELS) for v in _axis(options, "level", USUAL_LEVELS, USUAL_LEVELS)
    }
    return tuple(level for level in LEVELS if level in named)


def _outputs(options: Options, levels: Sequence[str]) -> list[Output]:
    """The outputs that the options select, the single ones first and in their usual order."""
    default, every = PAPER_OUTPUTS, tuple(OUTPUTS)
    is_played = str(options.get("drive", GRID)).strip().lower() == PLAY_IN
    if is_played:
        default, every = LOAD_OUTPUTS[:2], LOAD_OUTPUTS  # type: ignore[assignment]
    outputs = {
        o.name: o for o in (output_named(str(v)) for v in _axis(options, "output", default, every))
    }
    for output in outputs.values():
        parts = {part.name for part in output.parts}
        if is_played and (parts == {"V"} or parts - {"V", *LOAD_OUTPUTS}):
            raise InputError(
                f"the drive play-in has no output {output.name}: it feeds the recorded voltage into"
                f" one load alone, and so predicts only {', '.join(LOAD_OUTPUTS)}"
            )

    def is_judged(output: Output) -> bool:
        return any(LEVELS[level].applies_to(output) for level in levels)

    if is_named(options, "output") and (idle := [o for o in outputs.values() if not is_judged(o)]):
        usable = ", ".join(name for name in every if is_judged(OUTPUTS[name]))
        raise InputError(f"output {idle[0].name} has no {levels[0]} level; choose from {usable}")
    return sorted(filter(is_judged, outputs.values()), key=lambda output: output.rank)


def _named_apart(found: Sequence[tuple[str | None, Measure]]) -> list[tuple[str | None, Measure]]:
    """Addresses and measures, each once and under a name that no other has: results go by it."""
    distinct: list[tuple[str | None, Measure]] = []
    for address, each in found:
        if not any(each.name == other.name and is_twin(each, other) for _, other in distinct):
            distinct.append((address, each))
    named = []
    for address, each in distinct:
        namesakes = [other for _, other in distinct if other.name == each.name]
        if len(namesakes) > 1 and any(map(is_builtin, namesakes)):
            raise InputError(f"two of the measures are named {each.name!r}; rename one")
        if len(namesakes) > 1:
            number = [other is each for other in namesakes].index(True) + 1
            each = measure(each, name=address or f"{each.name}#{number}")
        named.append((address, each))
    return named


@dataclass(frozen=True)
class Selection:
    """The metrics to test, and the names of the levels to test them at."""

    levels: tuple[str, ...]
    metrics: tuple[Metric, ...]

    @classmethod
    def of(cls, options: Options, registry: Registry) -> "Selection":
        """What the options select, with their measures as `registry` finds them now."""
        levels = levels_of(options)
        spans = sorted(set(map(span_of, _axis(options, "span", PAPER_SPANS, PAPER_SPANS))))
        outputs = _outputs(options, levels)
        wanted = _axis(options, "measure", PAPER, registry.names())
        measures = _named_apart([registry.find(each) for each in wanted])
        metrics = [
            Metric(span, output.name, found, address)
            for span in spans
            for output in outputs
            for address, found in measures
        ]
        return cls(levels, tuple(metrics))

    @property
    def measures(self) -> dict[str, Measure]:
        """The metrics' measures, by name."""
        return {metric.measure.name: metric.measure for metric in self.metrics}

    @property
    def combinations(self) -> list[Combination]:
        """Each metric at each level that applies to its output."""
        return [
            (level, metric)
            for level in self.levels
            for metric in self.metrics
            if LEVELS[level].applies_to(output_named(metric.output))
        ]
