"""Time clmcheck beside its peers, and through each interface. Run it on an idle machine."""

import argparse
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

import interfaces
import large_grid
import numpy as np
import recordings
from tabulate import tabulate

PARTS = ("interfaces", "recordings", "grid", "peers")


def measures_against_peers() -> list[tuple[str, str, float, float]]:
    """The paper's measures, on the traces of one scenario of the default study."""
    import measures

    from clmcheck import Study
    from clmcheck.runs.outputs import PAPER_OUTPUTS
    from clmcheck.runs.traces import ScenarioTraces

    study = Study(scenarios=1)
    recording = ScenarioTraces(study.experiment, 0, study.scenarios[0], 30)
    pairs = [recording.traces(output) for output in PAPER_OUTPUTS]
    measured, simulated = (np.concatenate(side, axis=-2) for side in zip(*pairs, strict=True))
    return measures.compare(measured, simulated[1:])


def print_interfaces(scratch: Path, large: bool) -> float:
    """Returns the default study's CPU time, s."""
    present, first = interfaces.Release(scratch), interfaces.Release.first(scratch)
    pairs = {name: usages for name, *usages in interfaces.beside_the_first(present, first)}
    rows = [
        [name, *now, now.wall / then.wall, now.cpu / then.cpu]
        for name, (now, then) in pairs.items()
    ]
    rows += [[name, *usage] for name, usage in interfaces.of_the_present(present, large)]
    heads = ["work", "wall s", "CPU s", "MB", "wall, over 0.1.0's", "CPU, over 0.1.0's"]
    print(tabulate(rows, heads, "github", floatfmt=(None, ".1f", ".1f", ".0f", ".2f", ".2f")))
    print(f"\n100,000 scenarios show progress after {interfaces.first_progress(present):.1f} s")
    print(f"The plugin, where it is not used: {1e3 * interfaces.idle_cost(present):.0f} ms\n")
    return pairs["the default study"][0].cpu


def print_usages(usages: Iterable[tuple[str, interfaces.Usage]]) -> None:
    rows = [[name, *usage] for name, usage in usages]
    print(tabulate(rows, ["work", "wall s", "CPU s", "MB"], "github", floatfmt=".1f"), "\n")


def print_peers(with_large_grid: bool, study: float | None) -> None:
    """`study` is the default study's CPU time (s), if it was taken."""
    import play_in
    import solver

    from clmcheck.settings import DEFAULT_SCENARIOS

    (run,), measures = solver.compare(), measures_against_peers()
    pairs = [run, *measures, *play_in.compare()]
    if study:
        # The peers get only the longest span to score, and nothing to set up or to report.
        together = DEFAULT_SCENARIOS * (solver.BATCH * run[3] + sum(row[3] for row in measures))
        pairs.insert(0, ("The default study", "those of the next six rows", study, together))
    pairs += large_grid.compare() if with_large_grid else []
    rows = [(*row, row[3] / row[2]) for row in pairs]
    heads = ["work", "peer", "ours, CPU s", "peer, CPU s", "ratio"]
    print(tabulate(rows, heads, "github", floatfmt=".3g"))
    print(f"\nTen times the buses: {solver.growth():.1f} times the time of a run")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--large", action="store_true", help="add studies of 10,000 scenarios")
    given = parser.parse_args()
    has_case = "CLMCHECK_REFERENCE_DATA" in os.environ
    if not has_case:
        print("ACTIVSg2000 is left out, since CLMCHECK_REFERENCE_DATA is not set\n")
    # The peers come last, with their heavy imports: a child's peak memory starts from its parent's.
    study = None
    with tempfile.TemporaryDirectory() as scratch:
        if "interfaces" in given.parts:
            study = print_interfaces(Path(scratch), given.large)
        if "recordings" in given.parts:
            print_usages(recordings.usages(interfaces.Release(Path(scratch))))
        if "grid" in given.parts and has_case:
            print_usages(large_grid.usages(interfaces.Release(Path(scratch))))
    if "peers" in given.parts:
        print_peers(has_case, study)


if __name__ == "__main__":
    main()
