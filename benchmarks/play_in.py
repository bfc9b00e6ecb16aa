"""Play-in's CPU time, beside that of the grid run that it stands in for."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from timing import least_cpu_seconds

from clmcheck.scenarios.ranges import COMPOSITION
from clmcheck.sim import Fault, PlayIn, Simulator, System, rts96

SETS = 256
RATE, WINDOW = 60, 2 / 60


def compare() -> Iterator[tuple[str, str, float, float]]:
    """For each piece of work: its name, the peer's, and the CPU seconds of each."""
    simulator, rng = Simulator(rts96()), np.random.default_rng(0)
    buses, outputs = simulator.load_buses, ["V", "ANG", "PL", "QL"]
    systems, fault = [System(buses)] * 8, Fault(215, impedance=0.01j)
    options = {"seconds": 3, "rate": RATE, "window": WINDOW, "record": outputs}
    run = simulator.run(systems[:1], fault, **options)
    grid = least_cpu_seconds(lambda: simulator.run(systems, fault, **options)) / len(systems)
    V, angle, P, Q = (run.output(name, buses)[0] for name in outputs)
    V, angle = V + rng.normal(0, 1e-4, V.shape), angle + rng.normal(0, 0.02, V.shape)
    sets = {name: rng.uniform(*span, SETS) for name, span in COMPOSITION.items()}
    peer = "a run of RTS-96 with 51 composite loads"

    def prepare(load: int) -> PlayIn:
        play = PlayIn(run.times, V[load], P[load] + 1j * Q[load], angle[load], window=WINDOW)
        assert play.voltage.size  # the steps are laid out when they are first needed
        return play

    prepare(0).composite()  # compiles
    preparing = least_cpu_seconds(lambda: [prepare(load) for load in range(len(buses))])
    yield "preparing a recording of 3 s", peer, preparing / len(buses), grid
    order = np.argsort(V.min(axis=1))
    for name, load in ("median", order[len(order) // 2]), ("deepest", order[0]):
        seconds = least_cpu_seconds(partial(prepare(load).composite, sets)) / SETS
        yield f"play-in of the {name} sag, for each set in a batch", peer, seconds, grid
