"""``clmcheck simulate``: one system through one event."""

import textwrap
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from functools import partial
from pathlib import Path

from clmcheck.sim.case import Case
from clmcheck.sim.clock import frame_count
from clmcheck.sim.disturbances import BOLTED, Disturbance, EventSequence
from clmcheck.sim.errors import InputError
from clmcheck.sim.readers.channels import is_run_of, write_run
from clmcheck.sim.responses import Responses
from clmcheck.sim.simulator import Simulator
from clmcheck.sim.system import System

from ..options import GRID
from ..parsing import case_of, values_of
from .arguments import add_options, number, options_of
from .disturbance import add_disturbance, composites_of, disturbance_of

MOST_CELLS = 50_000_000  # about 700 MB of text
PICTURES = (".png", ".svg")


def add_arguments(parser: ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument("--out", type=Path, help="the CSV file")
    parser.add_argument("--force", action="store_true", help="replace it, whatever it holds")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="a .png or .svg figure")
    parser.add_argument(
        "--inside", metavar="BUS", help="the load to plot (the composite with the deepest sag)"
    )
    add_disturbance(parser, required=False)
    parser.add_argument(
        "--set", action="append", metavar="BUS:NAME=VALUE", help="a composite load's constant"
    )
    parser.add_argument("--at", type=number, help="time of the event (0.1 s)")
    parser.add_argument("--duration", type=number, help="of a fault (0.1 s)")
    parser.add_argument("--reactance", type=number, help="of a fault (1e-4 pu)")
    parser.add_argument("--seconds", type=number, default=30, help="length of the run (30)")
    parser.add_argument("--rate", type=number, default=30, help="frames a second (30)")
    parser.add_argument("--window", type=number, default=0, help="of a PMU's filter (0 s, none)")
    parser.add_argument(
        "--static-load", default="paper", help="paper (default), impedance, current or power"
    )
    add_options(parser, *GRID)


def run(given: Namespace) -> int:
    """Simulate, and write the files asked for."""
    _check_files(given)
    event, constants = _event(given), _constants(given)
    simulator = Simulator(case_of(options_of(given)), static_load=given.static_load.lower())
    case = simulator.case
    _check_frames(given, case, event)
    for line in case.ignored:
        print(f"ignored: {line}")
    composites, remarks = composites_of(given), list(case.remarks)
    if not composites:
        composites = _composites_of_dyr(simulator)
        remarks += _composite_without_record(simulator, composites)
    for line in (*remarks, *(change.sentence for change in simulator.adjustments)):
        print(f"adjusted: {textwrap.shorten(line, 300)}")

    system = System(composites, constants=constants)
    simulate = partial(
        simulator.run, system, event, seconds=given.seconds, rate=given.rate, window=given.window
    )
    responses = simulate()
    happening = event or "no disturbance"
    story = f"{len(responses.times)} frames, {happening}"
    if given.plot and len(responses.times):  # a run that failed is worth seeing too
        from .simulate_figure import draw

        load = given.inside or _deepest(simulator, system, responses)
        inside = simulate(record=(), inside=[load]).inside(load).loc[0] if load else None
        figure = draw(responses, load, inside, title=f"{case.name}: {happening}")
        figure.savefig(given.plot)
        print(f"Wrote {given.plot}: {story}.")
    responses.raise_for_failure()
    if given.out:
        channels = responses.channels()[0]
        if given.out.exists() and not (given.force or is_run_of(given.out, channels)):
            raise InputError(
                f"{given.out} exists and is not a run of this case; --force replaces it"
            )
        write_run(given.out, responses.times, channels)
        print(f"Wrote {given.out}: {story}.")
    return 0


def _composites_of_dyr(simulator: Simulator) -> tuple[int, ...]:
    """The buses at which the DYR file gives a load a composite model."""
    covered = {load.bus for load in simulator.case.loads if load.composite}
    return tuple(bus for bus in simulator.load_buses if bus in covered)


def _composite_without_record(simulator: Simulator, buses: tuple[int, ...]) -> list[str]:
    """A remark on the loads that are composite only because another one at their bus is."""
    loads = [simulator.case.loads[site] for bus in buses for site in simulator.loads.sites[bus]]
    names = ", ".join(load.name for load in loads if not load.composite)
    if not names:
        return []
    return [
        "A bus's loads are composite together, so these, which have no composite record, get the"
        f" default constants: {names}"
    ]


def _check_files(given: Namespace) -> None:
    if not (given.out or given.plot):
        raise InputError("name a file to write, with --out or --plot")
    if given.plot and given.plot.suffix.lower() not in PICTURES:
        raise InputError(f"--plot takes a {' or '.join(PICTURES)} file, not {given.plot}")
    if given.inside and not given.plot:
        raise InputError("--inside chooses the load of --plot, which is not given")
    others = [Path(path).resolve() for path in (given.case, given.dyr, given.plot) if path]
    if given.out and given.out.resolve() in others:
        raise InputError(f"--out would overwrite {given.out}, which another option names")


def _event(given: Namespace) -> Disturbance | None:
    """The disturbance asked for. An option that would have no effect on it is refused."""
    if not given.fault and (given.duration, given.reactance) != (None, None):
        raise InputError("--duration and --reactance describe a fault, and --fault is not given")
    if given.reactance is not None and given.reactance < 0:
        raise InputError(f"--reactance must be positive; {given.reactance:g} pu is a capacitor")
    event = disturbance_of(
        given,
        at=0.1 if given.at is None else given.at,
        duration=0.1 if given.duration is None else given.duration,
        impedance=BOLTED if given.reactance is None else 1j * given.reactance,
    )
    if event is None and given.at is not None:
        raise InputError("--at is the time of --fault, --trip or --open, and none is given")
    return event


def _constants(given: Namespace) -> dict[int, dict[str, float]]:
    """The values of ``--set``, by bus and name."""
    constants: dict[int, dict[str, float]] = defaultdict(dict)
    for text in values_of("--set", given.set):
        bus, _, assignment = text.partition(":")
        name, _, value = assignment.partition("=")
        try:
            at_bus, figure = constants[int(bus)], number(value)
        except ValueError:
            raise InputError(
                f"--set takes BUS:NAME=VALUE, such as 103:FmD=0.3, not {text!r}"
            ) from None
        if at_bus.setdefault(name.strip(), figure) != figure:
            raise InputError(f"--set gives {bus}:{name} two values")
    return dict(constants)


def _check_frames(given: Namespace, case: Case, event: Disturbance | None) -> None:
    """Refuse a file that would be too large to write, or that would not show the event."""
    if given.seconds <= 0 or given.rate <= 0:
        return  # the simulator refuses these
    columns = 3 * len(case.buses) + 2 * len(case.branches) + 2 * len(case.loads)
    if given.seconds * given.rate * columns > MOST_CELLS:
        raise InputError(
            f"{given.seconds * given.rate:,.0f} frames of {columns:,} channels are over the limit"
            f" of {MOST_CELLS:,} values; lower --seconds or --rate"
        )
    last = (frame_count(given.seconds, given.rate) - 1) / given.rate
    for step in event.steps if isinstance(event, EventSequence) else [event]:
        if step and step.at >= last:
            raise InputError(f"the run ends at {last:g} s, before the event at {step.at:g} s")


def _deepest(simulator: Simulator, system: System, responses: Responses) -> str | None:
    """The composite load, as ``BUS:ID``, whose bus had the lowest voltage."""
    if not system.composites:
        return None
    lowest = responses.output("V", system.composites)[0].min(axis=1)
    bus = system.composites[lowest.argmin()]
    return simulator.case.loads[simulator.loads.sites[bus][0]].name
