"""Drawing the figures. Colours are Okabe and Ito's, and never the only signal."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

BLUE, SKY, ORANGE, GREEN, GREY = "#0072B2", "#56B4E9", "#E69F00", "#009E73", "#999999"
_LINES = [("black", "-", 1.0), (ORANGE, "--", 1.5), (BLUE, ":", 1.8)]
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titley": 1.0,  # placing titles automatically lays out every tick once more
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a measure's name is not a formula
    "text.usetex": False,
}


def panel_row(
    count: int, size: tuple[float, float], margins: tuple[float, float, float, float], gap: float
) -> tuple[Figure, list[Any]]:
    """Panels of `size` in a row, within margins (left, bottom, right, top), all in inches.

    The layout is fixed because an automatic one draws everything twice.
    """
    left, bottom, right, top = margins
    width, height = left + count * (size[0] + gap) - gap + right, bottom + size[1] + top
    figure = Figure((width, height))
    starts = [left + i * (size[0] + gap) for i in range(count)]
    return figure, [
        figure.add_axes((x / width, bottom / height, size[0] / width, size[1] / height))
        for x in starts
    ]


def _count(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))


def _short(name: str, length: int = 24) -> str:
    return name if len(name) <= length else name[: length - 1] + "…"


def heat_map(title: str, cells: Sequence[Sequence[Any]]) -> Figure:
    """Each cell is (span, output, measure, effect, its margin, whether it passes, whether the
    paper's rule holds).
    """
    spans, outputs, measures = (list(dict.fromkeys(c[axis] for c in cells)) for axis in range(3))
    size = max(0.56 * len(outputs), 1.0), 0.3 * len(measures)
    left = 0.3 + 0.075 * max(len(_short(name)) for name in measures)
    right = max(0.2, 6.6 - left - len(spans) * (size[0] + 0.15))
    figure, panels = panel_row(len(spans), size, (left, 0.65, right, 0.65), 0.15)
    colours = LinearSegmentedColormap.from_list("merit", [ORANGE, "white", SKY])
    for axes, span in zip(panels, spans, strict=True):
        merit = np.full((len(measures), len(outputs)), np.nan)
        for _, output, measure, effect, margin, passed, paper in (c for c in cells if c[0] == span):
            x, y = outputs.index(output), measures.index(measure)
            merit[y, x] = margin
            label = "n/a" if np.isnan(effect) else f"{effect:.2f}{'*' if paper else ''}"
            weight = "bold" if passed else "normal"
            axes.text(x, y, label, ha="center", va="center", weight=weight, size=8)
            if passed:
                axes.add_artist(Rectangle((x - 0.47, y - 0.43), 0.94, 0.86, fill=False))
        axes.imshow(
            merit, cmap=colours, vmin=-0.2, vmax=0.2, aspect="auto", interpolation="nearest"
        )
        axes.set_xticks(range(len(outputs)), outputs)
        names = [_short(name) for name in measures] if axes is panels[0] else []
        axes.set_yticks(range(len(names)), names)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        axes.set_title(f"{span:g} s")
    height = figure.get_figheight()
    figure.text(0.01, 1 - 0.25 / height, title, weight="bold")
    key = "Blue is beyond the threshold, orange short. Box: a pass. *: the paper's rule holds."
    figure.text(0.01, 0.12 / height, key)
    return figure


def ladders(metrics: Sequence[tuple[str, float, list[list[float]]]]) -> Figure:
    """Error against accuracy, from each metric's name, r and ``Result.ladder``."""
    figure, panels = panel_row(len(metrics), (2.7, 2.2), (0.9, 0.5, 0.2, 0.5), 0.75)
    for axes, (name, r, ladder) in zip(panels, metrics, strict=True):
        accuracy, low, median, high = np.transpose(ladder)
        axes.fill_between(100 * accuracy, low, high, color=BLUE, alpha=0.2, lw=0, label="10 to 90%")
        axes.plot(100 * accuracy, median, "o-", color=BLUE, markersize=3, label="median")
        axes.set(title=f"{_short(name, 36)}\nr = {r:.2f}", xlabel="loads with the right model (%)")
    panels[0].set_ylabel("error, summed over channels")
    panels[0].legend(loc="upper right")
    return figure


def traces(
    title: str, times: Sequence[float], panels: Mapping[str, Mapping[str, Any]], unit: str
) -> Figure:
    """Up to three traces in each panel, by its title and then by their labels."""
    figure, grid = panel_row(len(panels), (3.9, 2.2), (0.8, 0.5, 0.2, 0.65), 0.7)
    for axes, (name, lines) in zip(grid, panels.items(), strict=True):
        for (label, values), (colour, dashes, width) in zip(lines.items(), _LINES, strict=False):
            axes.plot(times, values, dashes, color=colour, linewidth=width, label=label)
        axes.set(title=name, xlabel="time (s)")
        axes.legend()
    grid[0].set_ylabel(unit)
    figure.text(0.01, 1 - 0.25 / figure.get_figheight(), _short(title, 60), weight="bold")
    return figure


def distortions(shares: Mapping[str, Mapping[str, float]]) -> Figure:
    """How each measure shares its error among the distortions of a sine wave."""
    figure, (axes,) = panel_row(1, (5, 0.3 * len(shares)), (1.7, 0.5, 1.7, 0.15), 0)
    start, rows = np.zeros(len(shares)), range(len(shares))
    looks = zip((BLUE, ORANGE, GREEN, GREY), ("", "//", "..", "xx"), strict=True)
    for distortion, (colour, hatch) in zip(next(iter(shares.values())), looks, strict=True):
        widths = [each[distortion] for each in shares.values()]
        axes.barh(rows, widths, left=start, color=colour, hatch=hatch, ec="white", label=distortion)
        start += widths
    axes.set_yticks(rows, [_short(name) for name in shares])
    axes.set(xlim=(0, 1), ylim=(len(shares) - 0.5, -0.5), xlabel="share of the measure's error")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), borderpad=0)
    return figure


def searches(metrics: Sequence[tuple[str, float, Sequence[Any]]]) -> Figure:
    """Each metric's name, gain and searches: their errors, wrong loads if any, and gains."""
    figure, panels = panel_row(len(metrics), (2.7, 2.2), (0.8, 0.5, 0.2, 0.5), 0.6)
    for axes, (name, mean, courses) in zip(panels, metrics, strict=True):
        for errors, wrong, gain in courses:
            look = {"color": BLUE, "ls": "-"} if gain >= 0.5 else {"color": ORANGE, "ls": "--"}
            axes.plot(wrong or errors, lw=0.9, alpha=0.6, marker="o", ms=3, markevery=[-1], **look)
        flips = courses[0][1] is not None
        axes.set(
            title=f"{_short(name, 36)}\ngain = {mean:.2f}",
            xlabel="flips" if flips else "generation",
        )
        axes.set_ylim(bottom=min(axes.get_ylim()[0], 0))
        _count(axes.xaxis, *([axes.yaxis] if flips else []))
    panels[0].set_ylabel("wrong loads" if flips else "least error, over the start's")
    panels[0].plot([], color=BLUE, label="gained half or more")
    panels[0].plot([], "--", color=ORANGE, label="gained less")
    panels[0].legend(loc="upper right")
    return figure


def astray(title: str, story: Mapping[str, Any]) -> Figure:
    """One search's error, beside what it did to the model."""
    figure, (left, right) = panel_row(2, (3.3, 2.2), (0.8, 0.5, 0.2, 0.65), 1.5)
    left.plot(story["errors"], "o-", color=BLUE, markersize=3)
    left.set(title="what the search saw", xlabel="step", ylabel="error, over the start's")
    _count(left.xaxis)
    right.set_title("what it did to the model")
    if "wrong" in story:
        right.plot(story["wrong"], "o-", color=ORANGE, markersize=3)
        right.set(xlabel="step", ylabel="wrong loads", ylim=(0, None))
        _count(right.xaxis, right.yaxis)
    else:
        names = list(story["true"])
        for key, colour, marker in (("start", GREY, "s"), ("found", ORANGE, "o")):
            ratios = [story[key][name] / story["true"][name] for name in names]
            right.plot(ratios, names, marker, color=colour, markersize=5, label=key)
        right.axvline(1, color="black", lw=1)
        right.set(xlabel="value, over the true one", xlim=(0, None))
        right.invert_yaxis()
        right.legend()
    figure.text(0.01, 1 - 0.25 / figure.get_figheight(), _short(title, 60), weight="bold")
    return figure


_KINDS: dict[str, Any] = {
    f.__name__: f for f in (heat_map, ladders, traces, distortions, searches, astray)
}


def png(kind: str, arguments: Sequence[Any], note: str) -> bytes:
    """One of this module's figures, by its name."""
    return png_of(_KINDS[kind], arguments, note)


def png_of(draw: Callable[..., Figure], arguments: Sequence[Any], note: str) -> bytes:
    """The figure that `draw` makes of `arguments`, with `note` in its metadata."""
    image = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw(*arguments).savefig(image, format="png", dpi=110, metadata={"Software": note})
    return image.getvalue()
