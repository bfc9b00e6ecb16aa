"""The figures of an audit record. Colours are never the only signal."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from ...report.figures import BLUE, GREEN, GREY, ORANGE, panel_row
from ..validation.fitting import MODELS
from ..validation.intervals import Constant
from ..validation.played import Played
from ..validation.ranges import RANGES

# Each model's name in a legend, its colour, its line and its marker.
_LOOKS = {
    "model": ("model", ORANGE, "--", "s"),
    "nearest": ("nearest within tolerance", BLUE, "-", "o"),
    "start": ("start", ORANGE, "--", "s"),
    "fitted": ("fitted", BLUE, "-", "o"),
    "static": ("fitted static load", GREEN, ":", "^"),
}
_EVEN = 0.25  # s around the event's start, beyond which the time axis is squeezed
_TICKS = (-1, -0.2, 0, 0.2, 0.5, 1, 2, 5, 10, 30)


def event(played: Played, title: str) -> Figure:
    """Recorded against modelled V, P and Q."""
    figure, (voltage, real, reactive) = panel_row(3, (2.75, 2.0), (0.7, 0.55, 0.15, 0.65), 0.72)
    recording, age = played.recording, played.times - played.recording.start
    dots = {"color": "black", "marker": ".", "markersize": 3, "linewidth": 0.4, "zorder": 3}
    scale, prefix = (1e3, "k") if abs(played.before) < 1 else (1, "M")

    voltage.plot(recording.times - recording.start, recording.voltage, label="recorded", **dots)
    voltage.plot(age, played.voltage, color=GREY, linewidth=2, label="voltage as played")
    voltage.set_ylabel("V, pu")
    for axes, part, label in (real, np.real, "P, {}W"), (reactive, np.imag, "Q, {}var"):
        axes.plot(age, scale * part(played.recorded), **dots)
        for model, power in played.powers.items():
            name, colour, line, _ = _LOOKS[model]
            axes.plot(age, scale * part(power), color=colour, linestyle=line, label=name)
        axes.set_ylabel(label.format(prefix))

    ticks = [tick for tick in _TICKS if age[0] <= tick <= age[-1]]
    for axes in voltage, real, reactive:
        axes.set_xscale("asinh", linear_width=_EVEN)
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_locator(MaxNLocator(5))
        axes.set_xlim(age[0], age[-1])
    real.set_xlabel("Seconds from the start of the event (the scale is stretched near it)")
    figure.text(0.01, 0.93, title, fontweight="bold")
    lines = [*voltage.lines, *real.lines[1:]]
    figure.legend(handles=lines, loc="upper center", bbox_to_anchor=(0.5, 0.92), ncols=len(lines))
    return figure


def summary(constants: Mapping[str, Constant], predictions: Sequence[Played], title: str) -> Figure:
    """Each constant within its range, and beside them the errors of any predictions."""
    height = max(0.19 * len(constants), 2.0)
    count = 2 if predictions else 1
    figure, (left, *right) = panel_row(count, (4.3, height), (0.75, 0.55, 0.2, 0.65), 0.85)
    for row, (name, constant) in enumerate(constants.items()):
        figures = np.array([constant.start, constant.value, constant.low, constant.high])
        ends = min(RANGES[name].low, constant.start), max(RANGES[name].high, constant.start)
        start, value, low, high = 100 * (figures - ends[0]) / (ends[1] - ends[0])
        if constant.determined:
            left.plot([low, high], [row, row], color=BLUE, label="95% interval")
            left.plot(value, row, "o", color=BLUE, markersize=4, label="fitted", zorder=3)
        else:
            left.plot([low, high], [row, row], ":", color=GREY, label="undetermined")
        left.plot(start, row, "s", color=ORANGE, markerfacecolor="none", label="start")
    left.set_yticks(range(len(constants)), list(constants))
    left.set(ylim=(len(constants) - 0.5, -0.5), xlim=(-3, 103))
    left.set_xlabel("Place within the constant's range, %")

    for axes in right:
        for model in MODELS:
            name, colour, _, marker = _LOOKS[model]
            points = np.array([(played.lowest, played.errors[model]) for played in predictions])
            face = colour if model == "fitted" else "none"
            axes.plot(*points.T, marker, color=colour, markerfacecolor=face, label=name)
        axes.set(xlabel="Lowest voltage, pu", ylabel="Error when not fitted to", ylim=(0, None))
    for axes in left, *right:
        lines = {line.get_label(): line for line in axes.lines}
        axes.legend(
            handles=list(lines.values()),
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=4,
            columnspacing=1,
        )
    figure.text(0.01, 1 - 0.2 / figure.get_figheight(), title, fontweight="bold")
    return figure
