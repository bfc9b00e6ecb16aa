"""One inverter plant on the triangle of PSS/E's runs."""

import numpy as np
import pytest

from clmcheck.sim import Fault, Simulator, System, read_case
from clmcheck.sim.models import MODELS

# Those of PSS/E's runs. REECA1 has REECB1's, with no curves and no holds.
RECORDS = {
    "REGCA1": "0 0.02 10 0.9 0.4 1.22 1.2 0.9 0.5 -1.3 0.2 0 100 -100 0",
    "REECB1": "0 0 0 0 0 -99 99 0.02 -0.01 0.01 1 1.1 -1.1 0 0 0.44 -0.44 1.05 0.9 0 0.01 10 60"
    " 0.02 99 -99 1.2 0 1.11 0.02",
    "REPCA1": "0 0 0 0 0 0 0 0.02 18 5 0 0.05 0 0 0 0 0.1 -0.1 -0.01 0.01 0.43 -0.43 1 0.05 0.25"
    " -0.01 0.01 99 -99 1.2 0 0.1 0 0",
}
TYPICAL = {
    name: dict(zip(MODELS[name].parameters._fields, map(float, text.split()), strict=True))
    for name, text in RECORDS.items()
}
TYPICAL["REECA1"] = dict.fromkeys(MODELS["REECA1"].parameters._fields, 0.0) | TYPICAL["REECB1"]
LINE = 0.01 + 0.12j
RAW = """0, 100, 33, 0, 1, 60
A plant at bus 3
of a triangle
1,'A',138,1,1,1,1,1,0
2,'B',138,3,1,1,1,1.01,0
3,'C',138,2,1,1,1,1.015,0
0 /
1,'1',1,1,1,30,10,0,0,0,0,1,1
2,'1',1,1,1,30,10,0,0,0,0,1,1
0 /
0 /
2,'1',0,0,999,-999,1.01,0,100,0,{source},0,0,1,1,100,999,0,1,1
3,'1',{mw},0,999,-999,{vt},0,{mva},0,9999,0,0,1,1,100,999,0,1,1
0 /
1,2,'1',0.01,0.12,0,0,0,0,0,0,0,0,1,1,0,1,1
1,3,'1',0.01,0.12,0,0,0,0,0,0,0,0,1,1,0,1,1
2,3,'A',0.01,0.12,0,0,0,0,0,0,0,0,1,1,0,1,1
0 /
0 /
Q
"""


@pytest.fixture(scope="session")
def typical():
    """Each model's constants, by name."""
    return TYPICAL


@pytest.fixture
def files(tmp_path):
    """Writes the triangle of PSS/E's runs, with the `models` at bus 3 changed as given."""

    def write(mw=40, mva=100, vt=1.015, source=1e-4, H=0, **models):
        lines = [f"2 'GENCLS' 1 {H} 0 /"]
        for name, changes in ({"REGCA1": {}} | models).items():
            values = (TYPICAL[name] | changes).values()
            lines.append(f"3 '{name}' 1 {' '.join(map(_field, values))} /")
        raw, dyr = tmp_path / "plant.raw", tmp_path / "plant.dyr"
        raw.write_text(RAW.format(mw=mw, mva=mva, vt=vt, source=source))
        dyr.write_text("\n".join(lines) + "\n")
        return raw, dyr

    return write


def _field(value):
    return value if isinstance(value, str) else f"{value:g}"


@pytest.fixture
def plant(files):
    """Builds a simulator of that triangle, given the options of `files`."""
    return lambda **options: Simulator(read_case(*files(**options)), static_load="impedance")


@pytest.fixture(scope="session")
def terminal():
    return _terminal


def _terminal(simulator, event, seconds=2, rate=200):
    """The plant's voltage, and its Ip + j Iq on the system base, from the network's own flows."""
    run = simulator.run(System(), event, seconds=seconds, rate=rate)
    run.raise_for_failure()
    V = (run.output("V") * np.exp(1j * np.radians(run.output("ANG"))))[0]
    closed = run["P:1-3-1"][0] != 0
    current = (closed * (V[2] - V[0]) + V[2] - V[1]) / LINE
    for step in event if isinstance(event, list) else [event]:
        if isinstance(step, Fault) and step.bus == 3:
            start, end = np.add(step.switchings, 1e-9)
            current += ((run.times > start) & (run.times < end)) * V[2] / step.impedance
    return abs(V[2]), V[2] * np.conj(current) / abs(V[2])
