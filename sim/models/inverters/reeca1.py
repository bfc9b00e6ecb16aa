"""REECA1: the electrical control of a wind or solar plant.

It is the control of ``electrical``, with these additions:

    Iqinj = Iqv while Vt is outside [Vdip, Vup]. For |Thld| seconds after that it stays Iqv if
            Thld < 0, or is Iqfrz if Thld > 0. At other times it is zero.
    Iqmax and Ipmax are also held below the curves VDL1(V) and VDL2(V), of up to four points each.
    For Thld2 seconds after a dip, Ipmax is held at or below its last value in the dip.

No drive train is modelled, so the speed by which PFlag multiplies Pref is 1.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...engine.lanes import Complex, Real, equation, maximum, minimum, where
from ..base import Model, Result
from ..blocks import lag, ramp
from . import electrical
from .signals import PlantSignals


class Parameters(NamedTuple):
    """The DYR record: 6 ICONs, then 45 CONs."""

    BUSR: Real  # 0
    PfFlag: Real  # 1: constant power factor
    VFlag: Real  # with QFlag, 1: regulate Q; 0: regulate the voltage
    QFlag: Real  # 1: through the voltage loop; 0: directly
    PFlag: Real  # 1: Pref is multiplied by the turbine's speed
    PQFlag: Real  # 1: active current has priority
    Vdip: Real  # the controls freeze below this terminal voltage, pu
    Vup: Real  # and above this one
    Trv: Real  # voltage filter, s
    dbd1: Real  # deadband of the voltage support, pu
    dbd2: Real
    Kqv: Real  # its gain, pu
    Iqh1: Real  # its limits, pu
    Iql1: Real
    Vref0: Real  # its reference, pu; 0 for the starting voltage
    Iqfrz: Real  # pu
    Thld: Real  # s
    Thld2: Real  # s
    Tp: Real  # power filter, s
    Qmax: Real  # pu
    Qmin: Real
    Vmax: Real
    Vmin: Real
    Kqp: Real  # gains of the reactive-power loop, pu and pu/s
    Kqi: Real
    Kvp: Real  # gains of the voltage loop
    Kvi: Real
    Vref1: Real  # pu
    Tiq: Real  # s
    dPmax: Real  # pu/s
    dPmin: Real
    Pmax: Real  # pu
    Pmin: Real
    Imax: Real
    Tpord: Real  # s
    Vq1: Real  # VDL1: voltages and reactive currents, pu
    Iq1: Real
    Vq2: Real
    Iq2: Real
    Vq3: Real
    Iq3: Real
    Vq4: Real
    Iq4: Real
    Vp1: Real  # VDL2: voltages and active currents, pu
    Ip1: Real
    Vp2: Real
    Ip2: Real
    Vp3: Real
    Ip3: Real
    Vp4: Real
    Ip4: Real


class Curve(NamedTuple):
    """Straight lines through four points, and level beyond them."""

    V1: Real
    I1: Real
    V2: Real
    I2: Real
    V3: Real
    I3: Real
    V4: Real
    I4: Real


class Setup(NamedTuple):
    """The set-points, and the curves with every point in use."""

    shared: electrical.Setup
    reactive: Curve
    active: Curve


class States(NamedTuple):
    """Those of ``electrical``, and the memory of the last dip."""

    v: Real
    pe: Real
    q_integral: Real
    v_integral: Real
    Iq: Real
    Pord: Real
    since: Real  # s since the dip ended, counted only until both holds are over
    Ipmax: Real  # at its end


def _vdl1(p: Parameters) -> Curve:
    return Curve(p.Vq1, p.Iq1, p.Vq2, p.Iq2, p.Vq3, p.Iq3, p.Vq4, p.Iq4)


def _vdl2(p: Parameters) -> Curve:
    return Curve(p.Vp1, p.Ip1, p.Vp2, p.Ip2, p.Vp3, p.Ip3, p.Vp4, p.Ip4)


def _curve(points: Sequence[Real], Imax: Real) -> Curve:
    """A later point at (0, 0) is not in use. A curve of zeros limits nothing."""
    filled = [points[0], np.where(np.any(points, axis=0), points[1], 2 * Imax)]
    for V, current in zip(points[2::2], points[3::2], strict=True):
        unused = (V == 0) & (current == 0)
        filled += np.where(unused, filled[-2], V), np.where(unused, filled[-1], current)
    return Curve(*filled)


def _is_curve(points: Sequence[float]) -> bool:
    curve = np.array(_curve(points, Imax=1))
    return bool((np.diff(curve[::2]) >= 0).all() and (curve[1::2] >= 0).all())


@equation
def _along(c: Curve, v: Real) -> Real:
    """The curve's current at the voltage `v`."""
    first = c.I1 + (c.I2 - c.I1) * ramp(v, c.V1, c.V2)
    return first + (c.I3 - c.I2) * ramp(v, c.V2, c.V3) + (c.I4 - c.I3) * ramp(v, c.V3, c.V4)


def initialise(p: Parameters, s: PlantSignals) -> tuple[Setup, States, Complex]:
    """The control at rest, and the reference that holds it there."""
    shared, x, reference = electrical.initialise(p, s, electrical.in_dip(p, s.vt), p.Vref1)
    c = Setup(shared, reactive=_curve(_vdl1(p), p.Imax), active=_curve(_vdl2(p), p.Imax))
    long_ago = 1 + abs(p.Thld) + p.Thld2
    return c, States(*x, since=long_ago, Ipmax=p.Imax), reference


@equation
def equations(p: Parameters, c: Setup, x: States, s: PlantSignals) -> Result:
    """The current command, and the motion of each state."""
    v, dip = lag(s.vt, x.v, p.Trv)[0], electrical.in_dip(p, s.vt)
    since = where(dip, 0.0, maximum(x.since, 0.0))
    Iqv = electrical.support(p, c.shared.Vref0, v)
    Iqinj = where(dip | (since < -p.Thld), Iqv, where(since < p.Thld, p.Iqfrz, 0.0))

    Ip_cap, Iq_cap = _along(c.active, v), _along(c.reactive, v)
    Ip_cap = where(~dip & (since < p.Thld2), minimum(Ip_cap, x.Ipmax), Ip_cap)
    command, Ipmax, motions = electrical.commands(p, c.shared, x, s, Iqinj, Ip_cap, Iq_cap)
    counting = ~dip & (since < abs(p.Thld) + p.Thld2 + 0.5)
    memory = (since, where(counting, 1.0, 0.0)), (where(dip, Ipmax, x.Ipmax), 0 * since)
    return command, motions + memory


MODEL = Model(
    name="REECA1",
    kind="electrical control",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("Imax",),
    signed=("Thld",),
    flags=(*electrical.FLAGS, "PFlag"),
    rules=electrical.RULES
    | {
        "VDL1's voltages must rise, with no negative current": lambda p: _is_curve(_vdl1(p)),
        "VDL2's voltages must rise, with no negative current": lambda p: _is_curve(_vdl2(p)),
    },
    limits=electrical.LIMITS,
    buses=("BUSR",),
    regimes=(electrical.NO_DEADBAND, electrical.NO_DEADBAND | {"Vdip": 99.0}),
)
