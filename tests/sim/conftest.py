import math
import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from clmcheck.sim.case import Branch, Bus, Case, Load, Machine, Record
from clmcheck.sim.models.loads.constants import DEFAULTS
from clmcheck.sim.readers.psse import read_case
from clmcheck.sim.rts96 import rts96
from clmcheck.sim.simulator import Simulator
from clmcheck.sim.system import System

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture(scope="session")
def rts():
    return Simulator(rts96())


@pytest.fixture(scope="session")
def placements(rts):
    """Systems of RTS-96 with 14 composite loads each."""
    rng = np.random.default_rng(0)
    return [System(tuple(rng.choice(rts.load_buses, 14, replace=False).tolist())) for _ in range(9)]


@pytest.fixture(scope="session")
def radial():
    """Builds a case: an infinite bus at 1 pu behind j0.1 pu, feeding whatever is put at bus 2."""

    def build(*, load=0, composite=None, models=None, power=0.8, frequency=60):
        def machine(bus, power, impedance, models):
            records = tuple(Record(name, tuple(values)) for name, values in models.items())
            return Machine(bus, "1", power, -9, 9, 1.0, bus, 100, impedance, records)

        machines = [machine(1, 0, 0.05j, {"GENCLS": (0, 0)})]
        machines += [machine(2, power, 0.3j, models)] if models else []
        record = composite and Record("CMLDBLU2", tuple((DEFAULTS | composite).values()), "test")
        return Case(
            name="radial",
            base_mva=100,
            frequency=frequency,
            buses=(Bus(1, "slack"), Bus(2, "PV" if models else "PQ")),
            branches=(Branch(1, 2, "1", 0.05j),),
            loads=(Load(2, "1", load, composite=record),) if load else (),
            machines=tuple(machines),
        )

    return build


@pytest.fixture
def read_raw_text(tmp_path):
    """Reads a text as `case.raw`, with the models of the five-bus sample."""

    def read(text, ignore=(), encoding="utf-8"):
        (tmp_path / "case.raw").write_bytes(text.encode(encoding))
        return read_case(tmp_path / "case.raw", SAMPLES / "five_bus.dyr", ignore)

    return read


@pytest.fixture(scope="session")
def andes_cases():
    """The folder of public cases in the andes wheel, found without importing it."""
    if not (spec := find_spec("andes")):
        pytest.skip("andes is not installed")
    return Path(spec.origin).parent / "cases"


@pytest.fixture(scope="session")
def errors_from_andes():
    """Gives each channel's largest difference between `ours` (channels, frames) and ANDES's run.

    ANDES is slow, so `samples/andes/` holds some channels and frames of each run. Under
    CLMCHECK_FULL, `run_andes` is called: all of its figures are compared, and the sample is
    checked against them, or written if it is missing.
    """

    def thinned(traces):
        channels, frames = traces.shape
        kept = [frame for frame in range(frames) if frame <= 30 or frame % 3 == 0]
        return traces[:: math.ceil(channels / 24), kept]

    def errors(name, ours, run_andes):
        sample = SAMPLES / "andes" / f"{name}.csv"
        if not os.environ.get("CLMCHECK_FULL"):
            return abs(thinned(ours) - np.loadtxt(sample, delimiter=",").T).max(axis=1)
        andes = pytest.importorskip("andes")
        theirs = run_andes(andes)
        if not sample.exists():
            source = f"Computed by ANDES {andes.__version__}, in pu, and thinned: see conftest.py."
            np.savetxt(sample, thinned(theirs).T, fmt="%.6f", delimiter=",", header=source)
        assert pytest.approx(thinned(theirs), abs=1e-5) == np.loadtxt(sample, delimiter=",").T
        return abs(ours - theirs).max(axis=1)

    return errors
