"""One control on plain numbers, with no grid and no compiled code."""

from pathlib import Path

import numpy as np
import pytest

from clmcheck.sim.models import MODELS
from clmcheck.sim.models.base import Signals
from clmcheck.sim.readers.dyr import read_entries

RECORDS = {
    entry.model: entry.record(MODELS[entry.model].parameters._fields).values
    for entry in read_entries(Path(__file__).parents[1] / "samples/controls.dyr")
}
REST = Signals(
    vt=1.02,
    voltage=1.02 + 0j,
    current=0.8 - 0.3j,
    pe=0.8,
    te=0.8,
    speed=0.0,
    frequency=0.0,
    ifd=2.0,
    pm=0.8,
    vs=0.0,
    efd=2.0,
)


class Control:
    """The model `name` at rest, with the constants of `samples/controls.dyr` but for `changes`."""

    rest = REST

    def __init__(self, name, **changes):
        self.model = MODELS[name]
        given = self.model.parameters(*RECORDS[name])._replace(**changes)
        self.p = self.model.parameters(*np.array(given, float))
        assert all(holds(self.p) for holds in self.model.rules.values())
        with np.errstate(all="ignore"):
            self.c, x = self.model.initialise(self.p, REST)
        self.x = np.array(x, float)

    def equations(self, x, **signals):
        """The output, and the held values and rates of the states `x`, with some signals moved."""
        with np.errstate(all="ignore"):
            states, moved = self.model.states(*x), REST._replace(**signals)
            output, motions = self.model.equations(self.p, self.c, states, moved)
        values, rates = np.array(motions, float).T
        return output, self.model.states(*values), self.model.states(*rates)

    def moved(self, **states):
        """The states at rest, but for those given."""
        return np.array(self.model.states(*self.x)._replace(**states))

    def output(self, states=None, **signals):
        return self.equations(self.moved(**states or {}), **signals)[0]

    def held(self, states=None, **signals):
        return self.equations(self.moved(**states or {}), **signals)[1]

    def rates(self, states=None, **signals):
        return self.equations(self.moved(**states or {}), **signals)[2]


@pytest.fixture(scope="session")
def control():
    return Control
