"""The text of the two reports. Each gives the answer first, and then the evidence load by load."""

from collections.abc import Mapping, Sequence

from ...report.markup import bullets, table, text
from ..validation.checking import CLEAR, FALSE_ALARMS, TELLING, CheckedLoad
from ..validation.fitting import MODELS, Fit, FittedLoad
from ..validation.ranges import RANGES
from ..validation.request import Request
from ..validation.space import TOLERANCE
from ..wording import all_of
from . import answers, sections

Names = Mapping[str, str]  # what to call each file
Figures = Mapping[str, Sequence[str]]  # by load, the Markdown of its figures

_ERROR = (
    "The error is the RMS of |S recorded - S modelled| over the RMS of |S recorded - S before the"
    " event|, with S = P + jQ, over all frames. The largest gap is recorded less modelled, and its"
    " time counts from the start of the event."
)
_PLAY_IN = (
    "The recorded voltage is played into the load's model alone, from the power drawn before each"
    " event, so no grid is needed. The model's P and Q pass through the recorder's filter."
)
_NOISE = (
    "Differences are weighed by that recording's own noise and wander, and by the doubt that its"
    " frame rate leaves about the voltage between frames."
)
_LOOSE = 0.6  # of its range; a wider interval gets a remark
_ORDER = {"wrong": 0, "undecided": 1, "consistent": 2}


def _checked(load: CheckedLoad, request: Request, names: Names, figures: Figures) -> list[str]:
    events = [event.played for event in load.events]
    parts = [f"## {text(answers.title(load.load))}"]
    if events:
        headers = ["Recording", "On its own", "Misfit", "Wrong mixes it would show"]
        headers += ["Model's error", "Nearest model's error", "Its largest gap"]
        rows = [
            [
                text(names[event.played.recording.source]),
                event.verdict,
                f"{event.misfit:.2f}",
                f"{event.sight.power:.0%}",
                f"{event.played.errors['model']:.2f}",
                f"{event.played.errors['nearest']:.2f}",
                sections.largest_gap(event.played, "nearest"),
            ]
            for event in load.events
        ]
        parts += ["### Recorded against modelled", *figures[load.load]]
        parts += ["### What is left unexplained", table(headers, rows)]
        parts += [
            "The nearest model is the best one within the tolerance. A misfit above 1 means that"
            f" even it leaves more than the recording's noise allows. {_ERROR}"
        ]
        doubts = [
            f"{names[event.played.recording.source]} is not held against the model, since a right"
            f" one would look wrong if {event.doubt}."
            for event in load.events
            if event.doubt
        ]
        if doubts:
            parts.append(bullets(map(text, doubts)))
        parts += ["### What the events could have shown", sections.sight(load)]
        parts += ["### The recordings", sections.recordings(events, names)]
    assumed = sections.assumptions(events, load.left_out, request, names)
    return [*parts, "### Repaired or assumed", assumed]


def check(
    loads: Sequence[CheckedLoad], request: Request, names: Names, figures: Figures
) -> list[str]:
    """The paragraphs of the report of ``check``, but for its record."""
    loads = sorted(loads, key=lambda load: _ORDER[load.verdict])
    parts = ["# Check of load models against recordings"]
    if len(loads) > 1:
        parts.append(answers.tally(loads))
    parts += [sections.answer(answers.of_check(load, request.tolerance)) for load in loads]
    for load in loads:
        parts += _checked(load, request, names, figures)
    method = [
        _PLAY_IN,
        f"Each share and motor constant may be off by {100 * request.tolerance:g}%. A search among"
        f" those models starts from the best by the measure `transient` on P and Q. {_NOISE}",
        "A load is wrong if its recordings are unexplained more clearly than chance allows."
        f" At most {FALSE_ALARMS:.0%} of right loads are called wrong, however many recordings they"
        " have.",
        "A load is consistent if an event leaves a misfit of at most"
        f" {CLEAR}, and would have shown at least"
        f" {TELLING:.0%} of wrong mixes. That does not prove a constant that the events could not"
        " have shown. Any other load is undecided.",
    ]
    return [*parts, "## Method", bullets(method)]


def _constants(load: FittedLoad) -> list[str]:
    rows, wanted = [], dict[str, list[str]]()
    for name, constant in load.constants.items():
        interval = f"{constant.low:.3g} to {constant.high:.3g}"
        remark = ""
        if not constant.determined:
            interval, remark = f"its range, {interval}", "**undetermined**"
            wanted.setdefault(RANGES[name].settled_by, []).append(name)
        elif constant.high - constant.low > _LOOSE * (RANGES[name].high - RANGES[name].low):
            remark = "the fit needs it moved, but knows little of how far"
        elif min(abs(constant.value - end) for end in RANGES[name][:2]) < 1e-3:
            remark = "at the end of its range"
        rows.append([name, f"{constant.start:.3g}", f"{constant.value:.3g}", interval, remark])
    parts = [table(["Constant", "Start", "Fitted", "95% interval", "Remark"], rows)]
    parts.append(
        "FmA, FmB and FmC are the shares of the three-phase motors, FmD that of the air"
        " conditioners, and Fel that of electronic load. Constants that are not listed keep their"
        " starting values."
    )
    if wanted:
        advice = (f"{all_of(names)}: {event}." for event, names in wanted.items())
        parts += ["These events would settle what is undetermined:", bullets(advice)]
    return parts


def _predictions(load: FittedLoad, fit: Fit, names: Names) -> list[str]:
    if not load.predictions:
        return []
    how = "These recordings were not fitted to."
    if load.folds == len(load.predictions):
        how = "Each recording was held out in turn, and predicted by a fit to the others."
    elif load.folds:
        how = (
            f"The recordings were dealt into {load.folds} groups, and each group was predicted by a"
            " fit to the others."
        )
    rows = [
        [
            text(names[p.recording.source]),
            f"{p.lowest:.2f}",
            *(f"{p.errors[m]:.2f}" for m in MODELS),
        ]
        for p in load.predictions
    ]
    if len(rows) > 1:
        rows.append(["**Median**", "", *(f"**{load.errors[m]:.2f}**" for m in MODELS)])
    power, current = fit.static
    rival = (
        "The static load is the rival that a composite has to beat, and is fitted to the same"
        f" recordings. Fitted to all, its shares of constant power and constant current are"
        f" {power.real:.2f} and {current.real:.2f} in P, and {power.imag:.2f} and"
        f" {current.imag:.2f} in Q. The rest is constant impedance."
    )
    headers = ["Recording", "Lowest V, pu", "Start's error", "Fit's error", "Static load's error"]
    return ["### Predictions", how, table(headers, rows), rival]


def _unexplained(fit: Fit, names: Names) -> list[str]:
    rows = [
        [
            text(names[event.recording.source]),
            *(f"{event.errors[model]:.2f}" for model in MODELS),
            f"{misfit:.2f}",
            sections.largest_gap(event, "fitted"),
        ]
        for event, misfit in zip(fit.events, fit.estimate.misfits, strict=True)
    ]
    headers = ["Recording", "Start's error", "Fit's error", "Static load's error", "Misfit"]
    legend = (
        "These are the recordings that were fitted, so their errors flatter the fit. A misfit above"
        f" 1 means that more is left than the recording's noise allows. {_ERROR}"
    )
    return ["### What is left unexplained", table([*headers, "Fit's largest gap"], rows), legend]


def _fitted(load: FittedLoad, request: Request, names: Names, figures: Figures) -> list[str]:
    start, fit, events = load.start, load.fit, []
    parts = [f"## {text(answers.title(load.load))}"]
    if fit:
        events = [*fit.events, *fit.predictions]
        parts.append(
            f"The starting model is {text(start.model.origin)}. By `clmcheck check`, it is"
            f" {start.verdict}."
        )
        summary, *traces = figures[load.load]
        parts += ["### Recorded against modelled", *traces]
        parts += ["### Constants", summary, *_constants(load), *_predictions(load, fit, names)]
        parts += _unexplained(fit, names)
        parts += ["### The recordings", sections.recordings(events, names)]
    assumed = sections.assumptions(events, start.left_out, request, names)
    return [*parts, "### Repaired or assumed", assumed]


def fit(loads: Sequence[FittedLoad], request: Request, names: Names, figures: Figures) -> list[str]:
    """The paragraphs of the report of ``fit``, but for its record."""
    loads = sorted(loads, key=lambda load: not load.is_no_better)
    parts = ["# Fit of composite loads to recordings"]
    parts += [sections.answer(answers.of_fit(load)) for load in loads]
    parts.append("The fitted CMLDBLU2 records are in [fitted.dyr](fitted.dyr).")
    for load in loads:
        parts += _fitted(load, request, names, figures)
    method = [
        _PLAY_IN,
        "A search minimises the measure `transient` on P and Q, summed over the events. Least"
        f" squares then refines its result. {_NOISE}",
        f"The intervals allow for errors of {TOLERANCE:.0%} in the other motor constants."
        " A constant goes back to its start if its interval is wide and the fit does not need it.",
        "Where the shares, inertias and stalling constants cannot explain the sags, the default fit"
        " also frees the static load, the motors' loading and time constants, and the feeder. Its"
        " intervals are then those of the nearest composite load, and widen with what is left.",
    ]
    return [*parts, "## Method", bullets(method)]
