"""Hypothesis 1: the error summed over the system falls as its accuracy rises."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clmcheck.metrics import statistics
from clmcheck.metrics.measure import Floats

from .base import Attempt, Level, Scored, Summary, Violation, effect_of, with_interval

# The paper's Table III, by the share of composite loads kept.
BANDS = {"0-33%": (0, 1 / 3), "33-58%": (1 / 3, 0.58), "58-81%": (0.58, 0.81), "81-100%": (0.81, 2)}


class SystemLevel(Level):
    """Its effect is Pearson's r between accuracy and error, over all runs."""

    name = "system"
    question = "does the error fall as accuracy rises?"
    purpose = "To tell a better model from a worse one"
    explanation = (
        "the correlation (Pearson's) between the share of loads with the right model and the error"
        " summed over channels. At -1 the error follows accuracy exactly, and at 0 not at all."
    )
    effect, direction, threshold = "r", -1, -0.5
    guard_threshold = -0.4
    guard_lesson = "the error says little more than whether the model is exactly right"
    undefined = "fail", "r is undefined, since the error does not vary"
    paper_test = "r < -0.5 and p < 0.05"
    mistakes = 2, 4
    width = len(statistics.SUMS)

    def paper_holds(self, effect: float, p_value: float) -> bool:
        return effect < self.threshold and p_value < 0.05

    def summarise(self, scored: Scored) -> Summary:
        errors, labels = scored.table[..., 0].copy(), scored.labels
        return {"errors": errors, "accuracy": labels.accuracy, "kept": labels.kept[None]}

    def conclude(self, summary: Summary, seed: int) -> dict[str, Any]:
        sums = statistics.scenario_sums(summary["accuracy"], summary["errors"])
        accuracy, errors = (summary[key][summary["scored"]] for key in ("accuracy", "errors"))
        kept = summary["kept"][0]

        def sums_of(steps: Any) -> Floats:
            return statistics.scenario_sums(accuracy[:, steps], errors[:, steps])

        guard = statistics.pearson(sums_of(slice(1, None)), seed)
        bands = [(low <= kept) & (kept < high) for low, high in BANDS.values()]
        spread = np.percentile(errors, [10, 50, 90], axis=0) if len(errors) else np.empty((3, 0))
        dominance = statistics.dominance(sums)
        return effect_of(statistics.pearson(sums, seed)) | {
            "p_value": statistics.pearson_p_value(sums),
            "scenarios": len(errors),
            "guards": {"without the exact model": with_interval(guard)},
            "rank_correlation": statistics.rank_correlation(accuracy, errors),
            "within_scenario": statistics.mean_rank_correlation(accuracy, errors),
            "bands": [statistics.pearson_r(sums_of(band)) for band in bands],
            "ladder": np.column_stack(
                [summary["accuracy"][0, : spread.shape[1]], spread.T]
            ).tolist(),
            "notes": [str(dominance)] if dominance else [],
            "sums": sums.tolist(),
        }

    def rows(self, scored: Scored, buses: Sequence[int]) -> dict[str, Any]:
        errors = scored.table[..., 0]
        scenario, step = at = np.nonzero(~np.isnan(errors))
        accuracy = scored.labels.accuracy[at]
        return {"scenario": scenario, "step": step, "accuracy": accuracy, "error": errors[at]}

    def change(self, before: Any, after: Any, seed: int) -> statistics.Estimate:
        return statistics.pearson_change(before, after, seed)

    def violation(self, attempt: Attempt) -> Violation:
        """Calibration relies on this: correcting one load model does not raise the error."""
        errors = float(attempt.before.sum()), float(attempt.after.sum())
        wrong, corrected = ", ".join(map(str, attempt.wrong)), attempt.wrong[0]
        return Violation(
            errors=errors,
            story=f"With loads {wrong} wrong, the error is {errors[0]:.6g}."
            f" With load {corrected} corrected, it is {errors[1]:.6g}.",
            channels=[int(np.argmax(attempt.after - attempt.before))],
            models=[f"{wrong} wrong", f"{corrected} corrected"],
        )
