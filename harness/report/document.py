"""``report.md``: the answer first, then the evidence, then how to make it again."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from clmcheck.metrics.builtin import PAPER
from clmcheck.metrics.distortions import table_two
from clmcheck.metrics.measure import INVARIANCES

from ..runs.outputs import output_named
from ..scoring.soundness import Soundness
from ..verdicts.baseline import Change
from ..verdicts.findings import Exclusion, Findings
from ..verdicts.levels import LEVELS
from ..verdicts.levels.base import SAGS
from ..verdicts.levels.system import BANDS
from ..verdicts.result import Result, number
from . import searches
from .folder import TABLE
from .grid import by_level, distinct, tables
from .markup import bullets, code, table, text
from .pictures import counterexamples
from .terminal import caveats, design, milder_faults, tally

Blocks = Iterator[str]
LISTED = 8  # metrics named in the answer, for each level
RULES = {
    "strict": "A pass needs the paper's rule, a 95% interval wholly beyond the threshold, and the"
    " guards. A fail has an interval wholly short. The rest are inconclusive.",
    "paper": "Verdicts follow the paper's rule alone, which a worthless metric can meet.",
}


def _interval(value: float, low: float, high: float) -> str:
    return number(value) + ("" if math.isnan(low) else f" ({number(low)} to {number(high)})")


def _estimate(result: Result) -> str:
    return _interval(result.effect, result.low, result.high)


def _cell(result: Result) -> str:
    if result.verdict == "error":
        return "error"
    cell = f"{number(result.effect, 2)} {result.verdict}"
    return f"**{cell}**" if result.passed else cell


def _sight(value: float, low: float, high: float) -> str:
    word = "**sees**" if low > 0.05 else "faintly" if low > 0 else "no sign"
    return f"{word} {number(value, 2)}"


def _within(band: Sequence[float] | None) -> str:
    return "none" if band is None else f"{number(band[1], 2)} ({band[0]:.0%})"


def _band(r: float) -> str:
    return f"{number(r)} **wrong sign**" if r > 0 else number(r)


def _p(value: float) -> str:
    return "undefined" if math.isnan(value) else "&lt; 1e-300" if value < 1e-300 else f"{value:.1e}"


@dataclass(frozen=True)
class Document:
    """What a report says. Each method below gives one section, as blocks of Markdown."""

    results: Sequence[Result]
    holm: Mapping[tuple[str, str], float]
    findings: Findings
    settings: Mapping[str, Any]
    versions: Mapping[str, str]
    figures: Collection[str]
    command: str
    preface: str  # Markdown that follows the answer

    def render(self) -> str:
        """The whole of ``report.md``."""
        sections = [
            self.answer(),
            iter([self.preface] if self.preface else []),
            self.baseline(),
            self.verdicts(),
            self.counterexamples(),
            searches.section(self.results),
            self.sags(),
            self.ladder(),
            self.parameters(),
            self.measures(),
            self.details(),
            self.left_out(),
            self.provenance(),
        ]
        return "\n\n".join(block for section in sections for block in section) + "\n"

    def _figure(self, name: str, description: str) -> Blocks:
        if f"{name}.png" in self.figures:
            yield f"![{description}](figures/{name}.png)"

    def answer(self) -> Blocks:
        """What passes for each job, and what the evidence is."""
        yield "# Which metrics can be relied on?"
        unsound = {s.measure for s in self.findings.of(Soundness) if s.problems}
        for level, group in by_level(self.results).items():
            ranked = sorted(group, key=lambda result: result.merit, reverse=True)
            passing = [r for r in ranked if r.passed]
            if not passing:
                closest = f" The closest is {text(ranked[0].id)}: {ranked[0].figures}."
                if math.isnan(ranked[0].effect):
                    closest = ""
                yield f"**{LEVELS[level].purpose}: none** ({tally(group)}).{closest}"
                continue
            best = f" The best {LISTED}:" if len(passing) > LISTED else ""
            count = f"{len(passing)} of {len(group)}"
            yield f"**{LEVELS[level].purpose}: {count}** ({tally(group)}).{best}"
            rows = [
                [
                    f"{r.span:g} s",
                    r.output,
                    text(r.measure),
                    _estimate(r),
                    output_named(r.output).instruments,
                ]
                for r in passing[:LISTED]
            ]
            yield table(
                ["span", "output", "measure", f"{LEVELS[level].effect} (95% interval)", "needs"],
                rows,
            )
        if unsound:
            names = text(", ".join(sorted(unsound)))
            yield f"**Not to be relied on, having failed property checks:** {names}."
        if worse := [change for change in self.findings.of(Change) if change.worse]:
            yield f"**Worse than the baseline, or missing from it:** {len(worse)}."
        if self.settings["ignored"] or self.settings["remarks"]:
            yield (
                f"**The case was not run as it is written:** {len(self.settings['ignored'])} of its"
                f" parts were ignored and {len(self.settings['remarks'])} adjusted."
                " [They are listed below.](#left-out-and-adjusted)"
            )
        scope = f"The evidence is simulated: {text(design(self.settings))}."
        if self.settings["conditions"] == "ideal":
            scope += " With no noise, and right models exactly right, it flatters every metric."
        yield scope

    def baseline(self) -> Blocks:
        """Each change from the baseline, if there is one."""
        changes = {(c.level, c.id): c for c in self.findings.of(Change)}
        if listed := [changes[r.level, r.id] for r in self.results if (r.level, r.id) in changes]:
            yield "## Against the baseline"
            yield table(
                ["level", "metric", "before", "now", "change (paired 95% interval)", "outcome"],
                [
                    [
                        *(c.level, text(c.id), number(c.before), number(c.after)),
                        _interval(c.after - c.before, c.low, c.high),
                        "**fails**" if c.worse else "no worse",
                    ]
                    for c in listed
                ],
            )

    def verdicts(self) -> Blocks:
        """Every verdict, as a table and a heat map for each level."""
        yield "## Verdicts"
        yield RULES[self.settings["rule"]]
        for level, group in by_level(self.results).items():
            yield f"### {level.capitalize()} level"
            yield self._question(level, group)
            yield from tables(group, _cell, text, "github")
            yield from self._figure(
                level, f"Heat map of {LEVELS[level].effect} by span, output and measure"
            )
        if notes := caveats(self.results):
            yield "### What limits these verdicts"
            yield bullets(map(text, notes))
        if errors := [result for result in self.results if result.verdict == "error"]:
            yield "### Errors"
            yield code("\n".join(f"{r.id} ({r.level}): {r.reason}" for r in errors))

    @staticmethod
    def _question(name: str, group: Sequence[Result]) -> str:
        level = LEVELS[name]
        words = (
            f"{level.question.capitalize()} Each cell gives the {level.effect}, which is"
            f" {level.explanation} A pass lies {level.side} {level.threshold}."
        )
        if level.paper_test:
            holds = sum(result.paper for result in group)
            words += f" The paper's own rule holds for {holds} of {len(group)}."
        return words

    def sags(self) -> Blocks:
        """The best metrics' effects in deep and in shallow events."""
        groups = by_level([result for result in self.results if result.by_sag])
        if groups:
            yield "## By the depth of the sag"
            yield (
                "A load shows its model only as far as the event moves its voltage. These are the"
                " best metrics' effects by the load's lowest recorded voltage, each with the share"
                " of loads or searches in that band."
            )
        for level, group in groups.items():
            rows = [
                [text(r.id), *(_within(r.by_sag.get(band)) for band in SAGS)]
                for r in sorted(group, key=lambda r: r.merit, reverse=True)[:LISTED]
            ]
            yield table([f"{LEVELS[level].effect} of", *SAGS], rows)

    def counterexamples(self) -> Blocks:
        """Each small case in which a metric misleads, with its command."""
        for count, example in enumerate(counterexamples(self.findings), start=1):
            yield f"## Counterexample: {text(example.id)}, {example.level} level"
            yield text(example.story)
            yield from self._figure(f"counterexample-{count}", "The counterexample's traces")
            yield code(example.replay)

    def ladder(self) -> Blocks:
        """How the error falls with accuracy, and where it does not."""
        ranked = sorted((r for r in self.results if r.ladder), key=lambda r: r.merit, reverse=True)
        if ranked or "overlay.png" in self.figures:
            yield "## Error against accuracy"
        yield from self._figure("ladder", "Error against accuracy for the best, middle and worst")
        if ranked:
            turned = sum(any(r > 0 for r in result.bands) for result in ranked)
            yield (
                "Pearson's r within bands of the share of composite loads that are right, best"
                " metrics first. Where r is positive, a better model tends to score worse;"
                f" {turned} of {len(ranked)} metrics have such a band."
            )
            rows = [[text(result.id), *map(_band, result.bands)] for result in ranked[: 2 * LISTED]]
            yield table(["metric", *BANDS], rows)
        yield from self._figure("overlay", "A benchmark against a poor and a good test system")

    def parameters(self) -> Blocks:
        """Which of a load's mistakes each metric responds to."""
        if results := [result for result in self.results if result.sensitivity]:
            yield "## Which parameters each metric can see"
            yield (
                "Among the wrong loads of one run, the rank correlation between a load's error and"
                " how far off one of its parameters is. A metric sees a parameter if the 95%"
                " interval lies above 0.05, and faintly if it lies above 0."
            )
            rows = [
                [
                    text(r.id),
                    *(_sight(*figures) for figures in r.sensitivity.values()),
                ]
                for r in results
            ]
            yield table(["metric", *results[0].sensitivity], rows)

    def measures(self) -> Blocks:
        """The property checks, and the paper's Figure 2 and Table II."""
        if not (checked := sorted(self.findings.of(Soundness), key=lambda s: s.measure)):
            return
        yield "## The measures themselves"
        rows = [
            [
                text(s.label),
                ", ".join(name for name, problem in s.checks.items() if not problem),
                ", ".join(f"**{name}**" for name, problem in s.checks.items() if problem) or "none",
            ]
            for s in checked
        ]
        yield table(["measure", "property checks passed", "failed"], rows)
        yield from (code(problem) for s in checked for problem in s.problems)
        if "distortions.png" in self.figures:
            yield "How each measure shares its error among four distortions of a sine wave:"
            yield from self._figure("distortions", "Shares of error under four distortions")
        if names := [name for name in PAPER if name in {s.measure for s in checked}]:
            yield "Invariances as measured, beside the claims of the paper's Table II:"
            cells = {
                (f.measure, f.distortion): f"{f.found} (claimed)" if f.claimed else f.found
                for f in table_two()
            }
            rows = [[name, *(cells[name, each] for each in INVARIANCES)] for name in names]
            yield table(["measure", *INVARIANCES], rows)

    def details(self) -> Blocks:
        """Every interval, guard and p-value."""
        yield "## Every combination"
        yield (
            "The p-values are the paper's, and treat runs or buses as independent, which they are"
            " not; Holm's adjustment is over this report. `results.json` has every figure, and"
            f" `{TABLE}` the main ones."
        )
        for level, group in by_level([r for r in self.results if r.verdict != "error"]).items():
            guards = distinct(name for result in group for name in result.guards)
            ranks = ["rank", "rank within a scenario"] if any(r.ladder for r in group) else []
            rows = [
                [
                    text(r.id),
                    f"{r.verdict} (try {r.needed} scenarios)" if r.needed else r.verdict,
                    _estimate(r),
                    *(_interval(*r.guards[name]) if name in r.guards else "" for name in guards),
                    *map(number, [r.rank_correlation, r.within_scenario][: len(ranks)]),
                    *(_p(r.p_value), _p(self.holm[level, r.id]), "holds" if r.paper else "no"),
                ]
                for r in group
            ]
            yield f"### {level.capitalize()} level"
            heads = [
                "metric",
                "verdict",
                LEVELS[level].effect,
                *guards,
                *ranks,
                "p",
                "Holm",
                "paper's rule",
            ]
            yield table(heads, rows)
        outputs = [
            output_named(name) for name in distinct(result.output for result in self.results)
        ]
        yield "### Outputs"
        yield table(
            ["output", "is", "unit", "needs"],
            [(o.name, o.meaning, o.unit, o.instruments) for o in outputs],
        )

    def left_out(self) -> Blocks:
        """The scenarios that failed, and what was changed in the case."""
        yield "## Left out and adjusted"
        if excluded := sorted(self.findings.of(Exclusion), key=lambda e: e.scenario):
            yield (
                f"{len(excluded)} of {self.settings['scenarios']} scenarios had a run that failed."
                " Each is left out of the spans that reach its failure."
            )
            rows = [
                [e.scenario, text(e.disturbance), text(e.cause), f"{e.time:.3f}"] for e in excluded
            ]
            yield table(["scenario", "disturbance", "cause", "at (s)"], rows)
            yield from milder_faults(excluded, self.settings)
        else:
            yield "No scenario was left out."
        if self.settings["ignored"]:
            yield "These records of the case were ignored, as asked:"
            yield bullets(map(text, self.settings["ignored"]))
        if self.settings["remarks"]:
            yield "These were adjusted, so that the case could run:"
            yield bullets(map(text, self.settings["remarks"]))

    def provenance(self) -> Blocks:
        """The settings, the versions and the command."""
        yield "## Settings"
        flat = {k: v for k, v in self.settings.items() if not isinstance(v, list | dict)}
        if self.settings["conditions"] != "ideal":
            flat |= self.settings["condition_figures"]
        if self.settings["disturbance"] == "fault":
            flat |= {f"fault {k}": v for k, v in self.settings["faults"].items() if v}
        flat = {k: f"{v:.6g}" if isinstance(v, float) else v for k, v in flat.items()}
        yield table(["setting", "value"], [[k.replace("_", " "), text(v)] for k, v in flat.items()])
        yield "Versions: " + ", ".join(map(" ".join, self.versions.items())) + ". To run it again:"
        yield code(self.command)
