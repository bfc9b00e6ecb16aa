"""The scores, checks and results that a study has worked out so far, and how it gets more."""

import zlib
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from clmcheck.metrics.measure import Measure, MeasureError

from . import spelling
from .errors import MeasureFault
from .scoring.isolation import Caller, calling
from .scoring.jobs import Job, Scores, Work
from .scoring.metric import Metric
from .scoring.parcel import fingerprint
from .scoring.registry import is_builtin
from .scoring.soundness import Soundness
from .settings import Settings
from .verdicts.levels.base import Level, Scored
from .verdicts.result import Result
from .verdicts.rules import judge
from .work.cache import Cache, is_lasting
from .work.deck import Deck
from .work.runner import Runner, Workshop


@dataclass
class Page:
    """What is known of one measure. `lost` says how it crashed or hung, if it did."""

    measure: Measure
    fingerprint: bytes | None
    lost: str | None = None
    printed: str = ""
    soundness: dict[str, Soundness] = field(default_factory=dict)  # by ``Metric.joined``
    scores: dict[tuple[Work, str], list[Scores]] = field(default_factory=dict)  # and metric id
    results: dict[tuple[str, str], Result] = field(default_factory=dict)  # by level and metric id


class Scorebook:
    """Scores each metric once, for as long as its measure is known to be the same."""

    def __init__(self, settings: Settings, deck: Deck, workshop: Workshop) -> None:
        self._settings, self._experiment = settings, settings.experiment
        self._deck, self._workshop = deck, workshop
        self._pages: dict[tuple[str, int], Page] = {}

    def page(self, measure: Measure) -> Page:
        """What is known of `measure`, which may be nothing yet."""
        key = measure.name, id(measure.function)
        if key not in self._pages:
            watched = self._workshop.keeps_scores and not is_builtin(measure)
            self._pages[key] = Page(measure, fingerprint(measure) if watched else None)
        return self._pages[key]

    def forget_changed(self) -> None:
        """Drop what is known of each user's measure that may have changed."""

        def is_same(page: Page) -> bool:
            if is_builtin(page.measure):
                return True
            return self._workshop.keeps_scores and fingerprint(page.measure) == page.fingerprint

        self._pages = {key: page for key, page in self._pages.items() if is_same(page)}

    def soundness(self, measure: Measure, joined: str) -> Soundness:
        """The measure's property checks, on the `joined` outputs if it is a joint one."""
        page, rate = self.page(measure), self._experiment.rate
        if joined not in page.soundness and is_builtin(measure):
            fields = self._workshop.cache.remember(
                (measure.name, joined, rate), lambda: vars(Soundness.of(measure, joined, rate))
            )
            page.soundness[joined] = Soundness(**fields)
        if joined not in page.soundness:
            with calling(measure, self._workshop.timeout(measure)) as caller:
                self._check(page, joined, caller)
        return page.soundness[joined]

    def _check(self, page: Page, joined: str, caller: Caller) -> None:
        try:
            page.soundness[joined] = caller.apply(Soundness.of, joined, self._experiment.rate)
        except MeasureError as error:
            page.lost = f"{error}, in its property checks"
            page.soundness[joined] = Soundness(page.measure.name, joined, {"returns": page.lost})
        page.printed = caller.take_printed()

    def seed_for(self, purpose: str) -> int:
        """The seed of a bootstrap, which owes nothing to what else is selected."""
        return zlib.crc32(f"{self._experiment.seed}/{purpose}".encode())

    def remember(self, key: object, compute: Callable[[], Any], *measures: Measure) -> Any:
        """`compute`, through the cache unless it depends on a user's `measures` or runs."""
        cache = self._workshop.cache if is_lasting(self._experiment, *measures) else Cache()
        return cache.remember((self._experiment.identity, self._settings.scenarios, key), compute)

    def result(self, level: Level, metric: Metric) -> Result:
        """One combination's result, with the verdict ``error`` if its measure misbehaved."""
        results = self.page(metric.measure).results
        if (level.name, metric.id) not in results:
            results[level.name, metric.id] = self._judge(level, metric)
        return results[level.name, metric.id]

    def _judge(self, level: Level, metric: Metric) -> Result:
        measure, replay = metric.measure, spelling.replay(self._settings, level.name, metric)
        blank = Result(level.name, metric.span, metric.output, measure.name, replay=replay)
        try:
            self.scores(level.work, metric)
        except MeasureFault as fault:
            return replace(blank, reason=str(fault))
        blocks = (self.scored(level.work, metric, block) for block in self._deck.blocks)
        figures = self.remember(
            (level.name, metric.id),
            lambda: level.evidence(blocks, self.seed_for(metric.id)),
            measure,
        )
        if measure.caveat:
            figures["notes"] = [measure.caveat, *figures.get("notes", [])]
        failed = self.soundness(measure, metric.joined).failed
        return judge(replace(blank, **figures), self._settings.rule, figures["left_out"], failed)

    def scores(self, work: Work, metric: Metric) -> list[Scores]:
        """A metric's scores, chunk by chunk. Raises MeasureFault if its measure misbehaved."""
        self.fill(work, [metric])
        page = self.page(metric.measure)
        if page.lost:
            raise MeasureFault(page.lost)
        for scores in page.scores[work, metric.id]:
            if metric.id in scores.faults:
                raise MeasureFault(scores.faults[metric.id])
        return page.scores[work, metric.id]

    def scored(self, work: Work, metric: Metric, numbers: range) -> Scored:
        """A metric's scores on the scenarios of those `numbers`, which are whole chunks."""
        size, span = self._deck.chunk_size, str(metric.span)
        chunks = self.scores(work, metric)[numbers.start // size : -(-numbers.stop // size)]
        return Scored(
            table=np.concatenate([chunk.tables[metric.id] for chunk in chunks]),
            labels=self._deck.labels(numbers),
            sags=np.concatenate([c.sags[span] for c in chunks]) if chunks[0].sags else None,
            stories=[story for chunk in chunks for story in chunk.stories.get(metric.id, [])],
        )

    def fill(self, work: Work, metrics: Iterable[Metric], shared: bool = False) -> None:
        """Do `work` for all of `metrics` in one pass over the scenarios.

        With `shared`, the run's other processes are making the same call, and take a share.
        """
        due: dict[int, dict[str, Metric]] = {}
        for metric in sorted(metrics, key=lambda m: (m.span, m.output)):
            page = self.page(metric.measure)
            if (work, metric.id) not in page.scores and not page.lost:
                due.setdefault(id(page), {})[metric.id] = metric
        with ExitStack() as callers:
            jobs = [self._job(tuple(group.values()), callers) for group in due.values()]
            jobs = [job for job in jobs if not job.caller.lost]
            if not jobs:
                return
            workshop = self._workshop
            if not shared:  # what others left there may be of a measure that has changed
                workshop = replace(workshop, cache=replace(workshop.cache, scratch=None))
            scores = Runner(work, jobs, self._experiment, workshop).run(self._deck)
        for job, by_chunk in zip(jobs, scores, strict=True):
            page = self.page(job.caller.measure)
            page.scores |= {(work, metric.id): by_chunk for metric in job.metrics}
            page.printed = by_chunk[0].printed or page.printed
            self._workshop.echo(page.printed)

    def _job(self, metrics: tuple[Metric, ...], callers: ExitStack) -> Job:
        measure = metrics[0].measure
        caller = callers.enter_context(calling(measure, self._workshop.timeout(measure)))
        page = self.page(measure)
        # The checks come first, so that a measure which hangs is waited for only once.
        for joined in dict.fromkeys(metric.joined for metric in metrics):
            if joined not in page.soundness and not is_builtin(measure):
                self._check(page, joined, caller)
        return Job(metrics, caller)
