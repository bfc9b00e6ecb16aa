"""``clmcheck replay``: compute a counterexample's two errors again."""

from argparse import ArgumentParser, Namespace

from clmcheck.metrics.measure import MeasureError
from clmcheck.sim.errors import InputError, SimulationError

from ..errors import MeasureFault
from ..options import DESIGN
from ..parsing import values_of, whole_number
from ..runs.simulated import Simulated
from ..scenarios.mismatches import MISMATCHES, Mismatch, Mistake
from ..scoring.isolation import Caller
from ..settings import Settings
from ..verdicts import counterexamples
from ..verdicts.levels import LEVELS
from .arguments import add_options, one_metric, options_of, registry_here
from .disturbance import add_disturbance, composites_of, disturbance_of


def add_arguments(parser: ArgumentParser) -> None:
    """The small case, as a counterexample spells it, and its metric."""
    add_disturbance(parser, required=True)
    parser.add_argument("--wrong", required=True, metavar="BUS,...", help="the wrong loads")
    add_options(parser, "level", "span", "output", "measure", *DESIGN)


def _mistake(text: str, mismatch: Mismatch) -> Mistake:
    bus, *numbers = (whole_number("a part of --wrong", part, 0, 10**9) for part in text.split("/"))
    if not mismatch.admits(tuple(numbers)):
        raise InputError(f"under the mismatch {mismatch.name}, a wrong load is {mismatch.spelling}")
    return bus, tuple(numbers)


def run(given: Namespace) -> int:
    """Print the two errors, in the counterexample's own words."""
    settings = Settings.of(options_of(given), registry_here())
    experiment = settings.experiment
    assert isinstance(experiment, Simulated)  # this command takes no responses
    metric, mismatch = one_metric(settings.selection), MISMATCHES[experiment.mismatch]
    level, plan = LEVELS[settings.selection.levels[0]], experiment.faults
    event = disturbance_of(given, duration=plan.duration, impedance=1j * plan.reactance)
    assert event  # the parser requires one
    mistakes = tuple(_mistake(text, mismatch) for text in values_of("--wrong", given.wrong))
    if level.mistakes is None or len(mistakes) > level.mistakes[1]:
        raise InputError(f"the level {level.name} has no counterexample of {len(mistakes)} loads")
    composites = composites_of(given)
    if not composites and experiment.composites == len(experiment.load_buses):
        composites = experiment.load_buses
    case = counterexamples.SmallCase(event, composites, mistakes)
    try:
        found = counterexamples.evaluate(experiment, level, metric, case, Caller(metric.measure))
    except MeasureError as error:
        raise MeasureFault(str(error)) from error
    if found is None:
        raise SimulationError("a run failed, or the wrong bus has no PMU")
    print(found.story)
    return 0
