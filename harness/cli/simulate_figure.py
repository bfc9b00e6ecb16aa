"""The figure of ``clmcheck simulate --plot``."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from clmcheck.sim.responses import Responses

# The suffix of each part's columns in ``Responses.inside``. A part keeps its colour in all panels.
PARTS = {
    "A": "motor A",
    "B": "motor B",
    "C": "motor C",
    "D": "air conditioners",
    "el": "electronic",
    "static": "static",
}
PANELS = {
    "P": "Real power, MW",
    "Q": "Reactive power, Mvar",
    "slip": "Slip, pu",
    "tripped": "Share tripped",
}


def draw(responses: Responses, load: str | None, inside: Any, title: str) -> Figure:
    """The first run's voltages and frequencies, and `inside`, the DataFrame of `load`, if any."""
    rows = 3 if load else 1
    figure = Figure(figsize=(11, 0.8 + 2.8 * rows), dpi=120, layout="constrained")
    axes = figure.subplots(rows, 2, sharex=True, squeeze=False).ravel()
    if responses.failure:
        title += f"; {responses.failure}"
    figure.suptitle(title, parse_math=False)

    lowest = responses.labels("V")[responses.output("V")[0].min(axis=1).argmin()]
    bus = load.partition(":")[0] if load else lowest
    _buses(axes[0], responses, "V", bus, "Voltage, pu")
    _buses(axes[1], responses, "F", bus, "Frequency, Hz")
    if load:
        axes[0].plot(inside["V"], "k:", label="the feeder's far end")
        _parts(figure, list(axes[2:]), load, inside)
    for panel in axes[:2]:
        panel.legend(fontsize="small")
    for panel in axes:
        panel.grid(alpha=0.3)
    for panel in axes[-2:]:
        panel.set_xlabel("Time, s")
    return figure


def _parts(figure: Figure, panels: list[Axes], load: str, inside: Any) -> None:
    """Draw each part of a composite load in the four `panels`, with one legend for them all."""
    for panel, (prefix, label) in zip(panels, PANELS.items(), strict=True):
        for colour, (suffix, part) in enumerate(PARTS.items()):
            if prefix + suffix in inside:
                panel.plot(inside[prefix + suffix], color=f"C{colour}", label=part)
        panel.set_ylabel(label)
        panel.set_title(f"Inside load {load}", loc="left", fontsize="medium", parse_math=False)
    stalled = panels[-1].plot(inside["stalled"], "C3--", label="air conditioners stalled")
    panels[-1].set(ylabel="Share tripped or stalled", ylim=(-0.03, 1.03))
    handles = [*panels[0].lines, *stalled]
    figure.legend(handles=handles, loc="outside lower center", ncols=7, fontsize="small")


def _buses(panel: Axes, responses: Responses, output: str, bus: int | str, label: str) -> None:
    """Draw `output` in grey at every bus, and in black at `bus`."""
    traces = responses.output(output)[0]
    lines = np.stack(np.broadcast_arrays(responses.times, traces), axis=-1)
    panel.add_collection(
        LineCollection(list(lines), colors="0.8", linewidths=0.6, label="all buses")
    )
    panel.plot(responses.times, responses[f"{output}:{bus}"][0], "k", label=f"bus {bus}")
    panel.set_ylabel(label)
    panel.ticklabel_format(axis="y", useOffset=False)
