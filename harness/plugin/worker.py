"""The role of a process that collects and runs tests: an xdist worker, or pytest on its own."""

import inspect
import json
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from clmcheck.metrics.measure import Measure
from clmcheck.sim.errors import InputError

from ..errors import MeasureFault
from ..scoring.metric import Metric
from ..scoring.registry import is_twin
from ..selection import Combination, Selection, levels_of
from ..study import Study
from ..verdicts.result import Result
from ..work.cache import is_lasting, write_atomically
from ..work.progress import Finished
from . import hypotheses
from .gate import Gate
from .run import FIXTURES, is_requested
from .timeouts import Timeouts

PLAN = "plan.json"
BAD_INPUT = pytest.StashKey[bool]()
EXCUSE = pytest.StashKey[str]()  # why a combination that need not pass did not


def _uses_clmcheck(item: pytest.Item) -> bool:
    fixtures = FIXTURES.intersection(getattr(item, "fixturenames", ()))
    return bool(fixtures or item.get_closest_marker("clm"))


def _is_built_in(item: pytest.Item) -> bool:
    return getattr(getattr(item, "function", None), "__module__", "") == hypotheses.__name__


def _metric(item: pytest.Item) -> Metric | None:
    value = item.callspec.params.get("clm_metric") if hasattr(item, "callspec") else None
    return value if isinstance(value, Metric) else None


def _measure(item: pytest.Item) -> Measure | None:
    if metric := _metric(item):
        return metric.measure
    value = item.callspec.params.get("clm_measure") if hasattr(item, "callspec") else None
    return value if isinstance(value, Measure) else None


def _combinations(item: pytest.Item, usual: Sequence[str]) -> list[Combination]:
    """What a test is about: its metric at its marker's levels, or else at the `usual` ones."""
    if (metric := _metric(item)) is None:
        return []
    marked = [m.kwargs["level"] for m in item.iter_markers("clm") if m.kwargs.get("level")]
    levels = levels_of({"level": marked[0]}) if marked else tuple(usual)
    return Selection(levels, (metric,)).combinations


def _hypothesis(item: pytest.Item) -> Combination | None:
    """The combination that a hypothesis test judges."""
    return next(iter(_combinations(item, ())), None) if _is_built_in(item) else None


def _refuse_namesakes(metrics: Sequence[Metric]) -> None:
    """Results go by a measure's name, so two tests may not give one name to different measures."""
    named: dict[str, Measure] = {}
    for measure in (metric.measure for metric in metrics):
        if not is_twin(named.setdefault(measure.name, measure), measure):
            raise InputError(f"two of the measures are named {measure.name!r}; rename one")


@contextmanager
def leave_marks(scratch: Path, name: str, total: int) -> Iterator[Finished]:
    """The watcher that tells the controller of each finished chunk, by a file in `scratch`."""
    yield lambda first, count: (scratch / f"{first}-{count}.{name}").touch()


class Worker:
    """Adds the hypothesis tests, scores what they need, and weighs their verdicts."""

    def __init__(self, study: Study, scratch: Path, timeouts: Timeouts) -> None:
        self.study, self.scratch, self.timeouts = study, scratch, timeouts
        self.gate = Gate(study, [], [])
        self.trouble: Exception | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: object) -> list[pytest.Item] | None:
        """Collect no hypothesis that has nothing to judge: it would show as a skipped test."""
        if inspect.isfunction(obj) and obj.__module__ == hypotheses.__name__:
            selected = {level for level, _ in self.study.settings.selection.combinations}
            if any(mark.kwargs["level"] not in selected for mark in getattr(obj, "pytestmark", [])):
                return []
        return None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None]:
        """Add the hypotheses, and mark every test that uses clmcheck, before -k and -m select."""
        if is_requested(config) and not any(map(_is_built_in, items)):
            path = Path(hypotheses.__file__)
            module = pytest.Module.from_parent(session, path=path, nodeid="clmcheck")
            module.obj = hypotheses  # imported by its path, it could clash with a user's names
            items += session.genitems(module)
        for item in filter(_uses_clmcheck, items):
            if not item.get_closest_marker("clm"):
                item.add_marker("clm")
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        checked = []
        for item in session.items:
            if measure := _measure(item):
                self.timeouts.note(item, measure)
                if _is_built_in(item) and not _metric(item):
                    checked.append(measure.name)
        self.gate = Gate(self.study, list(filter(None, map(_hypothesis, session.items))), checked)
        if any(map(_uses_clmcheck, session.items)) and not session.config.option.collectonly:
            plan = [(level, m.span, m.output, m.measure.name) for level, m in self.gate.selected]
            try:
                self.scratch.mkdir(mode=0o700, exist_ok=True)
                write_atomically(self.scratch / PLAN, json.dumps(plan).encode())
            except OSError as error:
                self.trouble = error

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        """Do the simulations first. Here every worker helps, even one that is dealt no test."""
        levels = self.study.settings.selection.levels
        needed = [each for item in session.items for each in _combinations(item, levels)]
        will_run = not session.testsfailed or session.config.option.continue_on_collection_errors
        if needed and will_run and not session.config.option.collectonly and not self.trouble:
            try:
                _refuse_namesakes([metric for _, metric in needed])
                self.study.prepare(needed, shared=True)
            except Exception as error:  # raised from here, it would be an internal error
                self.trouble = error
        elif any(map(_uses_clmcheck, session.items)):
            _ = self.study.deck[0]  # drawn outside any test's @given
        outcome = yield
        if getattr(session.config, "workerinput", {}).get("workerid") == "gw0":
            self._spare_the_controller()
        return outcome

    def _spare_the_controller(self) -> None:
        """Leave in the cache what the report needs, since only a worker has loaded the solver."""
        study, selected = self.study, self.gate.selected
        is_kept = study.workshop.cache.lasting and is_lasting(study.experiment)
        if is_kept and selected and not self.trouble:
            study.describe()
            study.overlay((metric.span, metric.output) for _, metric in selected)

    @pytest.hookimpl(wrapper=True, trylast=True)  # inside pytest's capture and timeout
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, object, object]:
        self.study.findings.clear()
        if not _uses_clmcheck(item):
            return (yield)
        combination, outcome, objection = _hypothesis(item), None, None
        try:
            if self.trouble and _metric(item):
                raise self.trouble
            if measure := _measure(item):
                sys.stdout.write(self.study.printed(measure))  # where pytest captures it
            outcome = yield
        except AssertionError:
            # A verdict that is not a pass is for the gate to weigh. Anything else stands.
            if not combination or not self.study.findings.of(Result):
                raise
        except (MeasureFault, InputError, OSError) as error:
            if isinstance(error, OSError) and error is not self.trouble:
                raise
            item.stash[BAD_INPUT] = isinstance(error, InputError) and _is_built_in(item)
            objection = str(error)
        if combination and not objection:
            objection = self._weigh(item, combination)
        if objection:
            pytest.fail(objection, pytrace=False)
        return outcome

    def _weigh(self, item: pytest.Item, combination: Combination) -> str | None:
        """The gate's objection. Without one, a verdict short of a pass is an expected failure."""
        with self.study.sitting():
            objection, result = self.gate.objection(*combination), self.study.result(*combination)
        if objection or result.passed:
            return objection
        item.stash[EXCUSE] = f"{result.verdict}: {result.reason}"
        return str(result) if item.config.option.runxfail else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, Any]:
        """Findings ride on the test's report as text, which carries them across xdist."""
        if call.when != "call" or not _uses_clmcheck(item):
            return (yield)
        for result in self.study.findings.of(Result):
            names = ("level", "id", "verdict", "effect", "low", "high", "p_value")
            item.user_properties += [(f"clm_{name}", getattr(result, name)) for name in names]
        report = yield
        if report.passed and EXCUSE in item.stash:
            # What pytest.xfail would give, without the cost of a traceback that is never shown.
            report.outcome, report.wasxfail = "skipped", item.stash[EXCUSE]
        report.clm_bad_input = report.failed and (
            isinstance(self.trouble, InputError) or item.stash.get(BAD_INPUT, False)
        )
        report.clm_findings = self.study.findings.dumps()
        return report
