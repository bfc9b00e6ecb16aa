"""Judging the evidence: the paper's rule, and the strict rule that adds intervals and guards."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from .levels import LEVELS
from .result import Result, number

FEWEST_SCENARIOS = 20
MOST_LEFT_OUT = 0.05
MILDER = (
    "if the faults are too much for the grid, choose milder ones with the options fault-duration,"
    " fault-reactance, fault-buses or fault-area"
)


class Ruling(NamedTuple):
    """A verdict, why, and how many scenarios would probably settle an inconclusive one."""

    verdict: str
    reason: str
    needed: int | None = None


class Bar(NamedTuple):
    """An effect with its interval, and the threshold that the whole interval must clear."""

    name: str
    value: float
    low: float
    high: float
    threshold: float
    direction: int
    lesson: str = ""  # what it means to fall short

    @property
    def margins(self) -> list[float]:
        """How far the interval's worse and better ends are beyond the threshold."""
        return sorted(self.direction * (end - self.threshold) for end in (self.low, self.high))

    @property
    def leans_short(self) -> bool:
        """Whether the effect itself is on the wrong side of the threshold."""
        return self.direction * (self.value - self.threshold) < 0

    def needed(self, scenarios: int) -> float:
        """The sample at which the interval would leave the threshold 4 times in 5."""
        # Its width goes as 1 / sqrt(n), and (1.96 + 0.84)^2 / 1.96^2 is about 2.
        distance = max(abs(self.value - self.threshold), 1e-9)
        return 2 * scenarios * ((self.high - self.low) / 2 / distance) ** 2

    def __str__(self) -> str:
        return f"{self.name} ({number(self.low)} to {number(self.high)})"


def _bars(result: Result) -> list[Bar]:
    level = LEVELS[result.level]
    name, figures = f"the interval of {level.effect}", (result.effect, result.low, result.high)
    bars = [Bar(name, *figures, level.threshold, level.direction)]
    for guard, (value, low, high) in result.guards.items():
        limit = level.guard_threshold, level.direction
        bars.append(Bar(f"{name} {guard}", value, low, high, *limit, f": {level.guard_lesson}"))
    return bars


def _unsettled(bars: Sequence[Bar], scenarios: int) -> Ruling:
    """The ruling on `bars`, each of which includes its threshold."""
    # To fail, one bar that leans short has to settle; to pass, all of them have to.
    short = [bar.needed(scenarios) for bar in bars if bar.leans_short]
    size = min(short) if short else max(bar.needed(scenarios) for bar in bars)
    size = max(size, FEWEST_SCENARIOS, 1.1 * scenarios)
    needed = round(float(f"{size:.2g}")) if size < 1e5 else None
    advice = f"about {needed} scenarios would probably" if needed else "no practical sample would"
    reason = f"{bars[0]} includes {bars[0].threshold}; {advice} settle it"
    return Ruling("inconclusive", reason, needed)


def _strict(result: Result) -> Ruling:
    level, bars = LEVELS[result.level], _bars(result)
    if result.scenarios < 2:
        return Ruling("inconclusive", "too few scenarios could be scored for an interval")
    for bar in bars:
        if bar.margins[1] < 0:
            return Ruling("fail", f"{bar} falls wholly short of {bar.threshold}{bar.lesson}")
    for bar in bars:
        if math.isnan(bar.value):
            verdict, reason = level.undefined
            return Ruling(verdict, reason + bar.lesson if verdict == "fail" else reason)
    if unsettled := [bar for bar in bars if not bar.margins[0] > 0]:
        return _unsettled(unsettled, result.scenarios)
    if result.scenarios < FEWEST_SCENARIOS:
        reason = f"a pass takes {FEWEST_SCENARIOS} scenarios, and {result.scenarios} were scored"
        return Ruling("inconclusive", reason, math.ceil(FEWEST_SCENARIOS / (1 - result.left_out)))
    if level.paper_test and not result.paper:
        return Ruling("inconclusive", "the paper's test is not significant")
    reason = f"{bars[0]} is wholly beyond {bars[0].threshold}"
    return Ruling("pass", f"{reason}, and the guards hold" if result.guards else reason)


def _papers(result: Result) -> Ruling:
    rule = f"the paper's rule, {LEVELS[result.level].paper_test},"
    return (
        Ruling("pass", f"{rule} holds") if result.paper else Ruling("fail", f"{rule} does not hold")
    )


def judge(evidence: Result, rule: str, left_out: float, failed: Sequence[str] = ()) -> Result:
    """Give `evidence` its verdict. A level that the paper lacks always takes the strict rule.

    `left_out` is the share of scenarios that could not be run, and `failed` names the property
    checks that its measure fails.
    """
    level = LEVELS[evidence.level]
    result = replace(evidence, paper=bool(level.paper_holds(evidence.effect, evidence.p_value)))
    by_paper = rule == "paper" and level.paper_test and result.scenarios
    ruling = _papers(result) if by_paper else _strict(result)
    if ruling.verdict != "fail" and left_out > MOST_LEFT_OUT:
        share = f"{left_out:.0%} of the scenarios could not be run"
        ruling = Ruling("inconclusive", f"{share}, and a pass allows {MOST_LEFT_OUT:.0%}; {MILDER}")
    if failed:
        ruling = Ruling("fail", f"the measure fails these property checks: {', '.join(failed)}")
    return replace(result, verdict=ruling.verdict, reason=ruling.reason, needed=ruling.needed)
