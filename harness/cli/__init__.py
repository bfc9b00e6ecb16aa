"""The ``clmcheck`` command.

Each command is a module here with ``add_arguments(parser)`` and ``run(given)``, which returns the
exit status. Only the module of the command in use is imported, so that each starts quickly.
"""

import argparse
import importlib
import sys
from collections.abc import Sequence
from typing import NoReturn

from .. import __version__
from ..loading import without_collecting

FAILED, INTERRUPTED, USAGE_ERROR = 1, 2, 4  # as pytest has them
COMMANDS = {
    "check": "say whether a load model explains its recordings",
    "fit": "fit a composite load to its recordings",
    "score": "list the buses of one event by their error",
    "recommend": "rank all metrics, and confirm the best on fresh scenarios",
    "compare": "say which of two measures is better, by how much, and how surely",
    "measures": "list the measures that can be named",
    "replay": "compute a counterexample's two errors again",
    "inspect": "say whether a PSS/E case will run, and what would be adjusted",
    "simulate": "run one system through one event, and write a CSV file",
    "export": "write the scenarios out, to be run in another simulator",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USAGE_ERROR, f"{self.prog}: {message} (see --help)\n")


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="clmcheck", description="The study itself runs as: pytest -n auto --clm")
    parser.add_argument("--version", action="version", version=f"clmcheck {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in arguments[:1]:
            module = importlib.import_module(f".{name}", __name__)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    with without_collecting():
        given = _parse(sys.argv[1:] if arguments is None else arguments)
    from clmcheck.sim.errors import InputError, SimulationError

    from ..errors import MeasureFault

    try:
        return int(given.run(given))
    except InputError as error:
        print(f"clmcheck {given.command}: {error.spelled('--')}", file=sys.stderr)
        return USAGE_ERROR
    except (OSError, SimulationError, MeasureFault) as error:
        print(f"clmcheck {given.command}: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
