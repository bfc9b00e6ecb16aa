"""Each load's answer in plain words, for the terminal and for the top of the report."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from ..reading.recording import UNNAMED
from ..validation.checking import TELLING, CheckedLoad, Verdict, is_in_doubt
from ..validation.fitting import FEWEST_TO_HOLD_OUT, FittedLoad
from ..validation.sight import SUBJECTS
from ..wording import all_of

UNBALANCED = 0.02  # pu of negative sequence
_POOR = 0.3  # a prediction error above which much is left unexplained


def title(load: str) -> str:
    """What to call the load that recordings name `load`."""
    if load == UNNAMED:
        return "The load"
    return f"The load at bus {load}" if load.isdecimal() else f"The load {load}"


def _share_of(count: int, total: int) -> str:
    if total == 1:
        return "its recording"
    return (
        f"all {total} of its recordings" if count == total else f"{count} of its {total} recordings"
    )


def _reason(load: CheckedLoad, tolerance: float) -> str:
    total, within = len(load.events), f"within {100 * tolerance:g}% of it"
    failed = sum(event.misfit > 1 for event in load.events)
    if not total:
        return f"No recording can be used: {load.left_out[0].cause}."
    if load.verdict == "wrong":
        return f"In {_share_of(failed, total)}, no model {within} draws the P and Q recorded."
    if load.verdict == "consistent":
        return f"A model {within} explains {_share_of(total - failed, total)}."
    if is_in_doubt(load.events):
        return f"No model {within} explains {_share_of(failed, total)}."
    if failed:
        return (
            f"No model {within} explains {_share_of(failed, total)}, but among so many a right"
            " load could show that by chance."
        )
    if load.sight.power >= TELLING:
        return f"The best model {within} only just explains it. Another sag would settle it."
    return (
        f"Nothing speaks against it, but no event could have shown more than {load.sight.power:.0%}"
        f" of wrong mixes, and it takes {TELLING:.0%}. A sag below 0.9 pu would settle it."
    )


def _doubt(load: CheckedLoad) -> list[str]:
    if not is_in_doubt(load.events):
        return []
    doubts = [event.doubt for event in load.events if event.doubt]
    return [
        f"The fault may be in {_share_of(len(doubts), len(load.events))}: a right model would"
        f" look wrong if {max(doubts, key=doubts.count)}. Find out whether that is so."
    ]


def _unbalance(load: CheckedLoad) -> list[str]:
    count = sum((event.played.recording.unbalance or 0) > UNBALANCED for event in load.events)
    if not count:
        return []
    return [
        f"The voltage is unbalanced in {_share_of(count, len(load.events))}, and the model knows"
        " only the positive sequence."
    ]


def of_check(load: CheckedLoad, tolerance: float) -> list[str]:
    """The verdict as the first sentence, and then its reason and its limits."""
    verdict = {"consistent": "consistent with the recordings"}.get(load.verdict, load.verdict)
    sentences = [f"{title(load.load)}: the model is {verdict}.", f"It is {load.model.origin}."]
    sentences += [_reason(load, tolerance), *_doubt(load)]
    unseen = [subject for subject in SUBJECTS if not load.sight.shows(subject)]
    if load.events and unseen:
        lowest = min(event.played.lowest for event in load.events)
        sentences.append(
            f"The lowest voltage is {lowest:.2f} pu, and the verdict says nothing about"
            f" {all_of(unseen, 'or')}."
        )
    return sentences + _unbalance(load)


def _prediction(load: FittedLoad) -> list[str]:
    name, errors = title(load.load), load.errors
    if not errors:
        return [
            f"{name}: the fit is not tested on any other recording.",
            f"To test it, give {FEWEST_TO_HOLD_OUT} recordings or more, or name some to predict.",
        ]
    better = "no better" if load.is_no_better else "better"
    count = len(load.predictions)
    tested = "one recording" if count == 1 else f"{count} recordings"
    sentences = [
        f"{name}: the fit predicts {better} than the starting model.",
        f"On {tested} that it was not fitted to, its {'median ' if count > 1 else ''}error is"
        f" {errors['fitted']:.2f}, against {errors['start']:.2f} for the start and"
        f" {errors['static']:.2f} for a fitted static load (0 is perfect, and a load that never"
        " moves scores 1).",
    ]
    if load.is_no_better:
        sentences.append("These recordings give no reason to replace the starting model.")
    if errors["static"] <= errors["fitted"]:
        sentences.append("The static load does at least as well as the composite.")
    worse = [p.lowest for p in load.predictions if p.errors["fitted"] > 1.1 * p.errors["start"]]
    if worse and not load.is_no_better:
        sentences.append(
            f"But it predicts {len(worse)} of them clearly worse than the start does, down to"
            f" {min(worse):.2f} pu."
        )
    return sentences


def of_fit(load: FittedLoad) -> list[str]:
    """How well the fit predicts as the first sentence, and then what it found and what it left."""
    if load.fit is None:
        return [f"{title(load.load)}: not fitted.", _reason(load.start, 0)]
    sentences = _prediction(load) + _doubt(load.start)
    if (share := load.constants.get("FmD")) and share.determined:
        sentences.append(
            f"The air conditioners' share, FmD, is {share.value:.3f} ({share.low:.3f} to"
            f" {share.high:.3f}); it started at {share.start:.3f}."
        )
    if unknown := [name for name, constant in load.constants.items() if not constant.determined]:
        sentences.append(f"Undetermined, and left at the start: {all_of(unknown)}.")
    lowest = min(event.lowest for event in load.fit.events)
    sentences.append(f"It has seen no voltage below {lowest:.2f} pu.")
    misfits = load.fit.estimate.misfits
    if failed := sum(misfit > 1 for misfit in misfits):
        sentences.append(
            f"Even the fitted model leaves more than noise in {_share_of(failed, len(misfits))}."
        )
    if load.errors.get("fitted", 0) > _POOR and 2 * failed >= len(misfits):
        sentences.append(
            "So its constants are those of the nearest composite load, and not of the equipment."
        )
    return sentences + _unbalance(load.start)


def tally(loads: Sequence[CheckedLoad]) -> str:
    """How many of several loads have each verdict."""
    counts = Counter(load.verdict for load in loads)
    verdicts = [f"{counts[verdict]} {verdict}" for verdict in get_args(Verdict)]
    return f"Of {len(loads)} loads: {all_of(verdicts)}."
