"""The inverter controls' equations against the transfer functions of their block diagrams."""

import numpy as np
import pytest

from clmcheck.sim.models import MODELS
from clmcheck.sim.models.inverters.signals import PlantSignals


def response(name, constants, nudged, s):
    """The transfer function at `s` from a signal, which `nudged` moves, to the model's output."""
    model = MODELS[name]
    p = model.parameters(*map(np.float64, constants.values()))
    S = np.complex128(0.8 + 0.2j)
    rest = PlantSignals(np.float64(1), S, S / S, 0.0, S, S.conj(), S, S, S)
    c, x, needed = model.initialise(p, rest)
    rest = rest._replace(reference=needed)

    def evaluate(dx, du):
        signals = rest._replace(**{k: getattr(rest, k) + du * d for k, d in nudged.items()})
        y, motions = model.equations(p, c, model.states(*(np.array(x, float) + dx)), signals)
        return np.array([*(rate for _, rate in motions), y], complex)

    steps = 1e-7 * np.eye(len(x) + 1)
    J = np.transpose([evaluate(d[:-1], d[-1]) - evaluate(0, 0) for d in steps]) / 1e-7
    states = np.linalg.solve(s * np.eye(len(x)) - J[:-1, :-1].real, J[:-1, -1].real)
    return [part(J[-1, :-1]) @ states + part(J[-1, -1]) for part in (np.real, np.imag)]


def lag(s, T):
    return 1 / (1 + s * T)


LOOPS = {"Trv": 0.03, "Tp": 0.07, "Tiq": 0.05, "Tpord": 0.11, "Kqp": 0.3, "Kqi": 2, "Kqv": 0}
WHOLE = {"dbd1": 0, "dbd2": 0, "Tft": 0.3, "Kc": 0.1, "Xc": 0.2, "Fflag": 1}
s = 7j
INNER, OUTER = 10 + 60 / s, 0.3 + 2 / s
REACTIVE = -(18 + 5 / s) * lag(s, 0.02) * (1 + 0.3 * s) * lag(s, 0.05)
ACTIVE = -(1 + 0.05 / s) * lag(s, 0.25) * lag(s, 0.1)
ELECTRICAL = [
    ({}, {"reference": 1 + 1j}, [lag(s, 0.11), lag(s, 0.05)]),
    ({}, {"vt": 1}, [-0.8 * lag(s, 0.03), -0.2 * lag(s, 0.03) * lag(s, 0.05)]),
    ({"PfFlag": 1}, {"power": 1}, [0, 0.25 * lag(s, 0.07) * lag(s, 0.05)]),
    ({"QFlag": 1}, {"reference": 1j}, [0, INNER]),
    ({"QFlag": 1}, {"vt": 1}, [-0.8 * lag(s, 0.03), -INNER * lag(s, 0.03)]),
    ({"QFlag": 1, "VFlag": 1}, {"power": 1j}, [0, -OUTER * INNER]),
    ({"QFlag": 1, "VFlag": 1}, {"reference": 1j}, [0, OUTER * INNER]),
    ({"Vdip": 1.1, "QFlag": 1}, {"reference": 1 + 1j}, [0, 10]),
]
COMPENSATED = 1 - 0.2j * (0.8 - 0.2j)
DIAGRAMS = [(name, LOOPS | row[0], *row[1:]) for name in ("REECA1", "REECB1") for row in ELECTRICAL]
DIAGRAMS += [
    ("REPCA1", WHOLE, {"flow": 1 + 1j}, [ACTIVE, REACTIVE]),
    ("REPCA1", WHOLE | {"RefFlag": 1}, {"regulated": 1, "flow": 1j}, [0, 1.1 * REACTIVE]),
    (
        "REPCA1",
        WHOLE | {"RefFlag": 1, "VCFlag": 1},
        {"flow_current": 1j},
        [0, 0.2 * COMPENSATED.real / abs(COMPENSATED) * REACTIVE],
    ),
    ("REPCA1", WHOLE | {"Vfrz": 1.1}, {"flow": 1j}, [0, REACTIVE * 18 / (18 + 5 / s)]),
]


@pytest.mark.parametrize(("name", "changes", "nudged", "expected"), DIAGRAMS)
def test_a_control_has_the_transfer_function_of_its_diagram(
    typical, name, changes, nudged, expected
):
    with np.errstate(all="ignore"):
        found = response(name, typical[name] | changes, nudged, s)
    assert found == pytest.approx(expected, rel=1e-5, abs=1e-6)
