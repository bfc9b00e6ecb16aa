import math

import pytest

from clmcheck import Metric, Result
from clmcheck.metrics.builtin import BUILTIN
from clmcheck.recommend.finalists import Finalist, choose
from clmcheck.verdicts.rules import judge

NAN = math.nan


def evidence(level, interval, guard, p=1e-9, scenarios=100):
    middle = sum(interval) / 2
    guards = {"g": [sum(guard) / 2, *guard]}
    figures = {"effect": middle, "low": interval[0], "high": interval[1], "p_value": p}
    return Result(level, 3, "V", "m", **figures, scenarios=scenarios, guards=guards)


@pytest.mark.parametrize(
    ("level", "interval", "guard", "verdict"),
    [
        ("system", (-0.64, -0.56), (-0.55, -0.45), "pass"),
        ("system", (-0.56, -0.48), (-0.55, -0.45), "inconclusive"),
        ("system", (-0.49, -0.41), (-0.55, -0.45), "fail"),
        ("system", (-0.64, -0.56), (-0.45, -0.35), "inconclusive"),
        ("system", (-0.64, -0.56), (-0.39, -0.30), "fail"),
        ("system", (-0.64, -0.56), (NAN, NAN), "fail"),
        ("system", (NAN, NAN), (NAN, NAN), "fail"),
        ("system", (0.7, 0.9), (0.7, 0.9), "fail"),
        ("bus", (0.75, 0.8), (0.72, 0.8), "pass"),
        ("bus", (0.69, 0.8), (0.72, 0.8), "inconclusive"),
        ("bus", (0.85, 0.9), (0.45, 0.5), "fail"),
        ("bus", (0.85, 0.9), (NAN, NAN), "inconclusive"),
    ],
)
def test_the_strict_rule(level, interval, guard, verdict):
    assert judge(evidence(level, interval, guard), "strict", 0).verdict == verdict


@pytest.mark.parametrize(
    ("changes", "left_out", "why"),
    [
        ({"scenarios": 19}, 0, "takes 20 scenarios"),
        ({"scenarios": 1}, 0, "too few"),
        ({"scenarios": 0}, 1, "100% of the scenarios could not be run"),
        ({"p": 0.06}, 0, "not significant"),
        ({"p": NAN}, 0, "not significant"),
        ({}, 0.06, "6% of the scenarios could not be run"),
    ],
)
def test_strong_figures_do_not_pass_on_thin_ground(changes, left_out, why):
    result = judge(evidence("system", (-0.9, -0.8), (-0.9, -0.8), **changes), "strict", left_out)
    assert result.verdict == "inconclusive"
    assert why in result.reason


def test_the_papers_rule_needs_no_interval():
    assert judge(evidence("system", (-0.56, -0.48), (0, 0)), "paper", 0.05).passed
    assert judge(evidence("bus", (0.49, 0.51), (0, 0)), "paper", 0).passed
    assert judge(evidence("system", (-0.52, -0.44), (-1, -1)), "paper", 0).verdict == "fail"


def test_an_inconclusive_verdict_says_what_would_settle_it():
    # A half-width of 0.04 at a distance of 0.02 needs 2 * 100 * 2^2 scenarios.
    assert judge(evidence("system", (-0.56, -0.48), (-0.6, -0.5)), "strict", 0).needed == 800


@pytest.mark.parametrize(("high", "chosen"), [(-0.955, "QL"), (-0.9, "PL")])
def test_one_metric_is_recommended_for_two_jobs_unless_another_is_surely_better(high, chosen):
    def finalist(level, output, low, high):
        result = Result(level, 3, output, "swing", "pass", low=low, high=high)
        return Finalist(Metric(3, output, BUILTIN["swing"], None), result)

    system = [finalist("system", "PL", -0.98, -0.96), finalist("system", "QL", high - 0.01, high)]
    fitted = [finalist("fit", "QL", 0.8, 0.9), finalist("fit", "PL", 0.6, 0.7)]
    assert choose(system, fitted).metric.output == chosen
