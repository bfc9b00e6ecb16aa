"""The recommendation as a page that a planner can hand over, with its evidence behind it."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .. import spelling
from ..report import searches, terminal
from ..report.drawing import Picture
from ..report.folder import RESULTS, TABLE
from ..report.markup import bullets, code, table, text
from ..report.publish import Lead
from ..runs.experiment import PLAY_IN
from ..runs.outputs import output_named
from ..runs.overlay import right_and_wrong
from ..scenarios.mismatches import MISMATCHES
from ..verdicts.findings import Exclusion
from ..verdicts.levels import LEVELS
from ..verdicts.levels.base import SAGS
from ..verdicts.result import Result, number
from .advice import Advice
from .finalists import Finalist

Blocks = Iterator[str]
_CONFIRMED = ("level", "span", "output", "measure", "verdict", "effect", "low", "high")


def _in_words(finalist: Finalist, bold: str) -> str:
    metric = finalist.metric
    measure, output = (f"{bold}{name}{bold}" for name in (text(metric.measure.name), metric.output))
    return f"{measure} on {output} over {metric.span:g} s"


def _estimate(result: Result) -> str:
    ends = f"{number(result.low, 2)} to {number(result.high, 2)}"
    return f"{LEVELS[result.level].effect} {number(result.effect, 2)} ({ends})"


def _judged(result: Result | None) -> str:
    if result is None:
        return "not tried"
    verdict = result.verdict if result.passed else f"**{result.verdict}**"
    return f"{number(result.effect, 2)}, {verdict}"


def answer(advice: Advice, bold: str = "**") -> Blocks:
    """One recommendation for each job. A terminal has no mark for `bold`."""
    rows = []
    for level, finalists in advice.finalists.items():
        if chosen := advice.choice(level):
            rows.append(
                [LEVELS[level].purpose, _in_words(chosen, bold), _estimate(chosen.confirmed)]
            )
        else:
            closest = [f"closest: {text(f.metric.id)}, {_estimate(f.confirmed)}" for f in finalists]
            rows.append([LEVELS[level].purpose, "nothing passed", next(iter(closest), "")])
    yield table(["job", "use", "how well it does (95% interval)"], rows)
    if advice.unfitted:
        yield f"No search was run, since {advice.unfitted}."
    levels = [LEVELS[level] for level in advice.finalists]
    yield bullets(f"The {bold}{level.effect}{bold} is {level.explanation}" for level in levels)


def _terms(advice: Advice) -> Blocks:
    experiment, metrics = advice.fresh.experiment, [f.metric for f in advice.chosen.values()]
    items = [f"**A wrong load** has {MISMATCHES[experiment.mismatch].mistake}."]
    if error := experiment.conditions.composite_error:
        items[0] += f" A right one is still off by up to {error:.0%} in each constant."
    for measure in {metric.measure.name: metric.measure for metric in metrics}.values():
        items.append(f"**{text(measure.name)}:** {text(f'{measure.summary} {measure.caveat}')}")
    for output in map(output_named, dict.fromkeys(metric.output for metric in metrics)):
        items.append(f"**{output.name}** is {output.meaning}. It needs {output.instruments}.")
    if experiment.drive == PLAY_IN:
        items.append("**The model is played in:** it is fed the recorded voltage, with no grid.")
    yield "## What that means"
    yield bullets(items)


def _limits(advice: Advice) -> Blocks:
    chosen = advice.chosen
    if not chosen:
        return
    rows = [["as recommended", *(_judged(finalist.confirmed) for finalist in chosen.values())]]
    for band in SAGS:
        within = [finalist.confirmed.by_sag.get(band) for finalist in chosen.values()]
        if any(within):
            cells = [number(figures[1], 2) if figures else "" for figures in within]
            rows.append([f"only loads whose lowest voltage is {band}", *cells])
    rows += [
        [e.change, *(_judged(e.results.get(level)) for level in chosen)] for e in advice.elsewhere
    ]
    yield "## Where it stops working"
    heads = [f"{LEVELS[x].effect}, to pass {LEVELS[x].side} {LEVELS[x].threshold}" for x in chosen]
    yield table(["", *heads], rows)
    if advice.elsewhere:
        count = max(result.scenarios for e in advice.elsewhere for result in e.results.values())
        yield f"Each row below the sags is a study of {count} scenarios with one thing changed."


def threshold(advice: Advice) -> Blocks:
    """The chosen threshold on a bus's error, with what it holds for."""
    chosen, experiment = advice.choice("bus"), advice.fresh.experiment
    if not (chosen and chosen.threshold):
        return
    limit = chosen.threshold
    yield (
        f"By {text(chosen.metric.id)}, call a bus's difference unacceptable above {limit.error:g}:"
        f" that flags {limit.false_alarms} of right loads and misses {limit.misses} of wrong ones."
        f" The threshold holds only on {text(experiment.grid)}, for the disturbance"
        f" {experiment.disturbance}, under the conditions {text(experiment.conditions)} at"
        f" {experiment.rate:g} frames/s, and where a wrong load has"
        f" {MISMATCHES[experiment.mismatch].mistake}. For a real recording, `clmcheck check` needs"
        " no threshold."
    )
    if rows := [
        [e.change, t.false_alarms, t.misses] for e in advice.elsewhere if (t := e.threshold)
    ]:
        yield table(["the same threshold with", "flags right loads", "misses wrong ones"], rows)


def _evidence(advice: Advice, command: str) -> Blocks:
    survey, fresh = advice.survey, advice.fresh
    yield "## How these were chosen"
    yield (
        f"{len(survey.settings.selection.metrics)} metrics were ranked on seed"
        f" {survey.experiment.seed}; [{TABLE}]({TABLE}) has them all. The best of each level were"
        f" then run on fresh scenarios, of seed {fresh.experiment.seed}, so that picking them does"
        " not flatter them. Of those that passed, one that also passes the level fit comes first,"
        " and the best there is taken wherever its interval overlaps the leader's."
    )
    rows = [
        [
            level,
            text(f.metric.id),
            number(f.ranked.effect) if f.ranked else "",
            _estimate(f.confirmed),
            f.confirmed.scenarios,
            f.confirmed.verdict,
        ]
        for level, finalists in advice.finalists.items()
        for f in finalists
    ]
    yield table(["level", "metric", "when ranked", "when confirmed", "scenarios", "verdict"], rows)
    if blocks := list(threshold(advice)):
        yield "## A threshold"
        yield from blocks
    yield from searches.section([f.confirmed for f in advice.finalists.get("fit", [])])
    settings = survey.describe()
    yield "## Settings"
    yield (
        f"{text(terminal.design(settings))}. {len(survey.findings.of(Exclusion))} of them were left"
        f" out. [{RESULTS}]({RESULTS}) has every setting and figure. To make this page again:"
    )
    yield code(command)
    if changes := [*settings["ignored"], *settings["remarks"]]:
        yield "The case was not run as it is written:"
        yield bullets(map(text, changes))


def _pictures(advice: Advice) -> dict[str, Picture]:
    found = searches.pictures([f.confirmed for f in advice.finalists.get("fit", [])])
    chosen = advice.choice("bus") or next(iter(advice.chosen.values()), None)
    if chosen:
        fresh, metric = advice.fresh, chosen.metric
        if shown := right_and_wrong(fresh.experiment, fresh.deck, metric.output, metric.span):
            found["signal"] = Picture("traces", shown)
    return {f"{name}.png": picture for name, picture in found.items()}


def _stored(advice: Advice) -> list[dict[str, Any]]:
    return [
        {name: getattr(f.confirmed, name) for name in (*_CONFIRMED, "rank_correlation")}
        | {"chosen": f is advice.choice(level), "threshold": f.threshold and asdict(f.threshold)}
        for level, finalists in advice.finalists.items()
        for f in finalists
    ]


def write(advice: Advice) -> Path:
    """Write the page, with the survey's results beside it. Returns its path."""
    survey, pictures = advice.survey, _pictures(advice)
    command = spelling.command(survey.settings, "clmcheck recommend", scheduler=None)
    experiment = survey.experiment
    scope = (
        f"This is simulated evidence from {text(experiment.grid)}, with the disturbance"
        f" {experiment.disturbance}, recorded at {experiment.rate:g} frames/s under the conditions"
        f" {text(experiment.conditions)}."
    )
    if experiment.ignored or experiment.remarks:
        scope += " Parts of the case were ignored or adjusted, as [the settings](#settings) list."
    signal = ["![A recording beside a right and a wrong model](figures/signal.png)"]
    blocks = [
        "# Which metric should I use?",
        scope,
        *answer(advice),
        *_terms(advice),
        *(signal if "signal.png" in pictures else []),
        *_limits(advice),
        *_evidence(advice, command),
    ]
    page, fields = "\n\n".join(blocks) + "\n", {"recommendation": _stored(advice)}
    return survey.publish(
        survey.findings, Lead(command, page=page, pictures=pictures, fields=fields)
    )
