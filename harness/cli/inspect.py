"""``clmcheck inspect``: whether a PSS/E case will run, and what would be adjusted."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from clmcheck.sim.inspection import inspect_case

from . import FAILED


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("--case", type=Path, required=True, help="a PSS/E RAW file")
    parser.add_argument("--dyr", type=Path, required=True, help="its DYR file")
    parser.add_argument(
        "--ignore", action="append", default=[], metavar="X", help="names to leave out of the case"
    )
    parser.add_argument("--all", action="store_true", help="print long lists whole")


def run(given: Namespace) -> int:
    """Print the findings. The exit status is 1 if the case will not run."""
    inspection = inspect_case(given.case, given.dyr, given.ignore)
    print(inspection.text(everything=given.all, prefix="--"))
    return 0 if inspection.runs else FAILED
