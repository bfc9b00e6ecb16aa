"""Time ``clmcheck check`` and ``clmcheck fit``, start-up included."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from interfaces import Release, Usage

EXAMPLES = sorted((Path(__file__).parents[1] / "examples" / "recordings").glob("sag-*.csv"))


def write(folder: Path, events: int, loads: int) -> list[str]:
    """Files of so many events and loads: the examples in turn, each with fresh noise."""
    rng, names = np.random.default_rng(0), []
    headings = [
        f"{output}:{bus + 1}" for bus in range(loads) for output in ("V", "ANG", "PL", "QL")
    ]
    for event in range(events):
        table = np.loadtxt(EXAMPLES[event % len(EXAMPLES)], delimiter=",", skiprows=1)
        signals = np.tile(table[:, 1:], loads)
        signals *= 1 + 1e-4 * rng.standard_normal(signals.shape)
        names.append(f"{events}-{loads}-{event}.csv")
        rows, header = np.hstack([table[:, :1], signals]), ",".join(["time", *headings])
        np.savetxt(folder / names[-1], rows, "%.6f", ",", header=header, comments="")
    return names


def usages(release: Release) -> Iterator[tuple[str, Usage]]:
    """Each command on so many events and loads. The model is wrong, which takes longest."""
    folder = release.folder()

    def arguments(command: str, events: int, loads: int) -> str:
        return " ".join(["-m clmcheck", command, *write(folder, events, loads)])

    release.time(arguments("check", 1, 1), folder, may_fail=True)  # compiles play-in
    for size in ("check", 1, 1), ("check", 3, 1), ("fit", 3, 1), ("fit", 30, 1), ("fit", 3, 10):
        repeats = 3 if size[1] * size[2] <= 3 else 1
        usage = min(
            release.time(arguments(*size), folder, may_fail=size[0] == "check")
            for _ in range(repeats)
        )
        yield "clmcheck {}, events: {}, loads: {}".format(*size), usage
