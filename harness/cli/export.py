"""``clmcheck export``: write the scenarios out for another simulator."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..options import DESIGN
from ..runs.export import export as write_folder
from ..runs.simulated import Simulated
from ..settings import Settings
from ..work.progress import Progress
from .arguments import add_options, options_of, registry_here


def add_arguments(parser: ArgumentParser) -> None:
    """The folder, and the options that shape the scenarios."""
    parser.add_argument("--out", type=Path, required=True, help="a new or empty folder")
    parser.add_argument("--with-responses", action="store_true", help="add the built-in solver's")
    design = [name for name in DESIGN if name != "drive"]  # another simulator runs the grid
    add_options(parser, "scenarios", "disturbance", *design, span="length of each run (30 s)")


def run(given: Namespace) -> int:
    """Write the folder."""
    settings = Settings.of(options_of(given), registry_here())
    experiment = settings.experiment
    assert isinstance(experiment, Simulated)  # this command takes no responses
    seconds = max(metric.span for metric in settings.selection.metrics)
    scenarios = experiment.draw(settings.scenarios)
    progress = Progress(len(scenarios), sys.stderr, sys.stderr.isatty())
    write_folder(experiment, scenarios, given.out, seconds, given.with_responses, progress.show)
    progress.close()
    print(f"Wrote {len(scenarios)} scenarios of {len(scenarios[0].ladder)} systems to {given.out}.")
    return 0
