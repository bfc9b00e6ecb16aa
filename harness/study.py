"""A study: many scenarios, scored by many metrics. The plugin and the command both call this."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from clmcheck.metrics.measure import Floats, Measure
from clmcheck.sim.errors import InputError

from . import spelling
from .errors import MeasureFault
from .parsing import choice, whole_number
from .report.folder import RESULTS, check_folder, set_aside
from .runs.outputs import output_named
from .runs.overlay import overlay, to_overlay
from .runs.responses_folder import Exported
from .runs.simulated import Simulated
from .runs.training import LabelledTraces, training
from .scenarios.labels import Labels
from .scenarios.scenario import Scenario
from .scorebook import Scorebook
from .scoring.isolation import calling
from .scoring.metric import Metric
from .scoring.registry import Registry
from .selection import Combination, Selection
from .settings import MOST_SCENARIOS, Settings, check_combinations
from .verdicts import comparison, counterexamples
from .verdicts.baseline import Baseline, Change
from .verdicts.findings import Exclusion, Findings
from .verdicts.levels import LEVELS
from .verdicts.levels.base import Level, Scored
from .verdicts.result import Result
from .work.deck import Deck
from .work.runner import Workshop

if TYPE_CHECKING:
    import pandas as pd

    from .report.publish import Lead

P = ParamSpec("P")
T = TypeVar("T")


def _in_one_sitting(
    method: Callable[Concatenate["Study", P], T],
) -> Callable[Concatenate["Study", P], T]:
    @wraps(method)
    def wrapped(study: "Study", /, *arguments: P.args, **keywords: P.kwargs) -> T:
        with study.sitting():
            return method(study, *arguments, **keywords)

    return wrapped


class Study:
    """The paper's experiment, run when its results are first asked for.

    Parameters
    ----------
    threads
        How many chunks of scenarios to work on at once; by default, one for each core.
    cache
        A folder that keeps built-in measures' errors for later studies.
    progress
        Whether to show progress on standard error.
    registry, workshop
        Where to find measures, and how to get the work done, in place of the three above. The
        plugin gives its own.
    **options
        Any of the plugin's options, without ``--clm-`` and with _ for -. `measure` also takes
        functions, `conditions` a ``Conditions`` and `case` a ``Case``.

    Examples
    --------
    >>> study = Study(span=3, output="Q", measure="correlation")
    >>> study.results()[["level", "effect", "verdict"]]  # doctest: +SKIP
    """

    def __init__(
        self,
        *,
        threads: int | None = None,
        cache: Path | str | None = None,
        progress: bool = False,
        registry: Registry | None = None,
        workshop: Workshop | None = None,
        **options: Any,
    ) -> None:
        self.settings = settings = Settings.of(options, registry or Registry([Path.cwd()]))
        self.experiment = settings.experiment
        self.workshop = workshop or Workshop.alone(
            threads, cache, progress, settings.options.get("scheduler"), settings.timeout
        )
        self.findings = Findings()
        self.deck = Deck(self.experiment, settings.scenarios)
        self._book = Scorebook(settings, self.deck, self.workshop)
        self._sittings = 0
        if isinstance(self.experiment, Exported):
            self.experiment.check_files(settings.scenarios)
        self.baseline = None
        if path := settings.options.get("baseline"):
            self.baseline = Baseline(Path(path), settings.describe(), settings.report / RESULTS)

    @cached_property
    def scenarios(self) -> list[Scenario]:
        """The benchmarks, each with its disturbance and its ladder."""
        return list(self.deck)

    @property
    def labels(self) -> Labels:
        """Which loads are right in each test system."""
        return self.deck.labels(range(self.deck.count))

    def describe(self) -> dict[str, Any]:
        """The settings, as ``results.json`` holds them."""
        return self.settings.describe() | self._drawn

    @cached_property
    def _drawn(self) -> dict[str, Any]:
        facts: dict[str, Any] = self._book.remember(
            "drawn",
            lambda: {"steps": len(self.deck[0].ladder), "scenario_digest": self.deck.digest()},
        )
        return facts

    def metric(self, span: float, output: str, measure: Any) -> Metric:
        """One metric, whether or not the options select it."""
        axes = {"span": span, "output": output, "measure": measure, "drive": self.experiment.drive}
        metrics = Selection.of(axes, self.settings.registry).metrics
        if len(metrics) != 1:
            raise InputError("name exactly one span, one output and one measure")
        return metrics[0]

    def selection(self) -> Selection:
        """What the options select now: a measure's file may have been edited since the start."""
        return Selection.of(self.settings.options, self.settings.registry)

    @contextmanager
    def sitting(self) -> Iterator[None]:
        """Within this block, your measures are taken not to change, and so are scored just once.

        Outside one, every call scores them afresh.
        """
        if not self._sittings:
            self._book.forget_changed()
        self._sittings += 1
        try:
            yield
        finally:
            self._sittings -= 1

    @_in_one_sitting
    def prepare(self, combinations: Iterable[Combination], shared: bool = False) -> None:
        """Do the work of many (level, metric) pairs together, simulating each scenario just once.

        With `shared`, other processes of the same pytest run are making the same call.
        """
        combinations = list(combinations)
        check_combinations(self.experiment, combinations)
        for work in dict.fromkeys(level.work for level in LEVELS.values()):
            metrics = [metric for level, metric in combinations if LEVELS[level].work is work]
            self._book.fill(work, metrics, shared)

    def _level_for(self, name: str, metric: Metric) -> Level:
        level = LEVELS[choice("level", name, LEVELS)]
        if not level.applies_to(output_named(metric.output)):
            raise InputError(f"output {metric.output} has no {level.name} level")
        check_combinations(self.experiment, [(level.name, metric)])
        return level

    @_in_one_sitting
    def scored(self, level: str, metric: Metric) -> Scored:
        """All that one level's verdict on `metric` rests on."""
        work = self._level_for(level, metric).work
        return self._book.scored(work, metric, range(self.deck.count))

    def table(self, metric: Metric) -> Floats:
        """The errors as (scenarios, steps, columns): their sum, then each load bus's.

        NaN marks a scenario that is left out and a bus without a PMU.
        """
        return self.scored("system", metric).table

    @_in_one_sitting
    def result(self, level: str, metric: Metric) -> Result:
        """One combination's result. If its measure misbehaves, the verdict is ``error``."""
        return self._book.result(self._level_for(level, metric), metric)

    @_in_one_sitting
    def _record(self, level: str, metric: Metric) -> Result:
        """A result, entered in the findings with all that bears on it."""
        self.findings.add(result := self.result(level, metric))
        self.findings.add(self._book.soundness(metric.measure, metric.joined))
        if result.verdict == "error":
            raise MeasureFault(result.reason)
        for scores in self._book.scores(LEVELS[level].work, metric):
            for index, cause, time in scores.failures:
                disturbance = str(self.deck[index].disturbance)
                self.findings.add(Exclusion(index, disturbance, cause, time))
        self.change(result, metric.measure)
        return result

    def system(self, metric: Metric) -> Result:
        """Hypothesis 1: the error summed over the system falls as its accuracy rises."""
        return self._record("system", metric)

    def bus(self, metric: Metric) -> Result:
        """Hypothesis 2: a bus whose load model is wrong has more error than one that is right."""
        return self._record("bus", metric)

    def fit(self, metric: Metric) -> Result:
        """Hypothesis 3: minimising the error finds a better model."""
        return self._record("fit", metric)

    @_in_one_sitting
    def problems(self, measure: Measure, output: str | None = None) -> list[str]:
        """What the property checks find wrong with a measure.

        A joint one is checked on `output`, or else on each output that the options select.
        """
        outputs = [output] if output else [m.output for m in self.settings.selection.metrics]
        problems = []
        for joined in dict.fromkeys(outputs) if measure.joint else [""]:
            self.findings.add(found := self._book.soundness(measure, joined))
            problems += found.problems
        return list(dict.fromkeys(problems))

    @_in_one_sitting
    def printed(self, measure: Measure) -> str:
        """The start of what a measure printed while it was checked and scored."""
        return self._book.page(measure).printed

    def counterexample(self, level: str, metric: Metric) -> counterexamples.Counterexample | None:
        """A small case in which the metric misleads, if a short search finds one."""
        if not isinstance(self.experiment, Simulated):
            return None
        with calling(metric.measure, self.workshop.timeout(metric.measure)) as caller:
            found = counterexamples.search(self.experiment, LEVELS[level], metric, caller)
        if found is None:
            return None
        case, example = found
        example = replace(example, replay=spelling.replay_of(self.settings, level, metric, case))
        self.findings.add(example)
        return example

    @cached_property
    def _digest_for_baseline(self) -> str:
        is_first = self.baseline is not None and self.baseline.is_of_first_release
        return self.deck.digest(self.deck.count) if is_first else self.deck.digest()

    def change(self, result: Result, measure: Measure | None = None) -> Change | None:
        """How a result, of `measure`, compares with the baseline, if there is one."""
        if self.baseline is None:
            return None
        # Not checked with the other settings: Hypothesis may not draw while pytest starts up.
        self.baseline.require_same("scenario_digest", "scenario digest", self._digest_for_baseline)
        self.findings.add(
            found := self.baseline.compare(result, self._book.seed_for(result.id), measure)
        )
        return found

    @_in_one_sitting
    def run(self) -> list[Result]:
        """Judge every selected combination.

        A measure that misbehaves gets the verdict ``error`` and a warning, so that the others are
        still judged. If there is no other, it raises ``MeasureFault``.
        """
        combinations, faults = self.selection().combinations, []
        self.prepare(combinations)
        for level, metric in combinations:
            try:
                self._record(level, metric)
            except MeasureFault as fault:
                faults.append(fault)
        if faults and len(faults) == len(combinations):
            raise faults[0]
        for message in dict.fromkeys(map(str, faults)):
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        return [self.result(level, metric) for level, metric in combinations]

    def results(self) -> "pd.DataFrame":
        """A row for each selected combination, with the single figures of ``Result``."""
        import pandas as pd

        return pd.DataFrame([result.single_figures() for result in self.run()])

    def errors(self, metric: Metric, level: str = "system") -> "pd.DataFrame":
        """A row for each test system, or for each of its buses, or for each search, by `level`."""
        import pandas as pd

        scored = self.scored(level, metric)
        return pd.DataFrame(LEVELS[level.lower()].rows(scored, self.experiment.load_buses))

    @_in_one_sitting
    def comparisons(self, *measures: Any) -> list[comparison.Comparison]:
        """The rows of ``compare``, as objects."""
        options = {**self.settings.options, "measure": measures} if measures else None
        selection = Selection.of(options, self.settings.registry) if options else self.selection()
        if len(selection.measures) < 2:
            raise InputError("a comparison takes two different measures, or more")
        self.prepare(selection.combinations)
        results = [self.result(level, metric) for level, metric in selection.combinations]
        unsound = {
            m.id for m in selection.metrics if self._book.soundness(m.measure, m.joined).failed
        }
        return comparison.compare(results, unsound, self._book.seed_for("compare"))

    def compare(self, *measures: Any) -> "pd.DataFrame":
        """Compare measures with the first, paired by scenario, in each selected combination.

        `measures` are names, functions or lists of those; by default, the study's own. The table
        has a row for each measure in each combination, with the fields of ``Comparison``.
        """
        import pandas as pd

        return pd.DataFrame(self.comparisons(*measures))

    def training(self, scenarios: int) -> Iterator[LabelledTraces]:
        """Labelled traces of each selected output, over the longest span, to train a measure on.

        They come from scenarios that no study's verdict uses, at any seed.
        """
        count = whole_number("scenarios", scenarios, 1, MOST_SCENARIOS)
        metrics = self.settings.selection.metrics
        outputs = list(dict.fromkeys(metric.output for metric in metrics))
        seconds = max(metric.span for metric in metrics)
        return training(self.experiment, count, seconds, outputs, self.scenarios)

    def report(self) -> Path:
        """Judge and check everything selected, and write the report. Returns its path."""
        check_folder(self.settings.report)
        set_aside(self.settings.report)
        self.findings.clear()
        self.run()
        return self.publish(self.findings)

    def overlay(self, selected: Iterable[tuple[float, str]]) -> list[Any] | None:
        """The traces that a report on the `selected` spans (s) and outputs shows as an example."""
        shown = to_overlay(selected)
        traces: list[Any] | None = self._book.remember(
            shown, lambda: overlay(self.experiment, self.deck, *shown)
        )
        return traces

    def publish(self, findings: Findings, lead: "Lead | None" = None) -> Path:
        """Write the report of `findings`, after a `lead` of the caller's. Returns its path."""
        from .report import publish

        judged = [(r.span, r.output) for r in findings.of(Result) if r.verdict != "error"]
        example = self.overlay(judged) if judged and not (lead and lead.page) else None
        command = spelling.command(self.settings, "pytest -n auto", scheduler=None)
        lead = lead or publish.Lead(command)
        return publish.publish(self.settings.report, findings, self.describe(), example, lead)
