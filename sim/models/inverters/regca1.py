"""REGCA1: the converter of a wind or solar plant, as a source of current.

    Tg dIp/dt = Ipcmd - Ip      rising by at most Rrpwr pu/s, and held below LVPL
    Tg dIq/dt = Iqcmd - Iq      rising by at most Iqrmax pu/s if the plant starts with Q > 0,
                                and falling by at most Iqrmin pu/s if it starts with Q < 0
    LVPL = Lvpl1 ramp(Vt / (1 + s Tfltr), Zerox, Brkpt) below Brkpt; above it there is no limit
    injected: Ip ramp(Vt, Lvpnt0, Lvpnt1) + j max(Iq - Khv max(Vt - Volim, 0), Iolim)

Everything is per unit of the plant's base.
"""

from typing import NamedTuple

import numpy as np

from ...engine.elementary import clip
from ...engine.lanes import Complex, Real, equation, imag, maximum, minimum, real, rect, where
from ..base import NO_LIMIT, Limit, Model, Result
from ..blocks import lag, ramp
from .signals import PlantSignals


class Parameters(NamedTuple):
    """The DYR record: 1 ICON, then 14 CONs."""

    Lvplsw: Real  # 1: the low-voltage power logic (LVPL) acts
    Tg: Real  # the converter's lag, s
    Rrpwr: Real  # pu/s
    Brkpt: Real  # LVPL is Lvpl1 at this voltage, pu
    Zerox: Real  # and zero at this one
    Lvpl1: Real
    Volim: Real  # above this voltage the reactive current is cut, pu
    Lvpnt1: Real  # all of the active current flows above this voltage, pu
    Lvpnt0: Real  # and none of it below this one
    Iolim: Real  # the least reactive current, pu
    Tfltr: Real  # LVPL's voltage filter, s
    Khv: Real  # pu of current for each pu of voltage above Volim
    Iqrmax: Real  # pu/s
    Iqrmin: Real
    Accel: Real  # not used: it steers PSS/E's own network iteration


class Setup(NamedTuple):
    """The limits on dIq/dt that act, pu/s."""

    fall: Real
    rise: Real


class States(NamedTuple):
    """The currents, and LVPL's voltage."""

    Ip: Real
    Iq: Real
    v: Real


@equation
def _overvoltage_cut(p: Parameters, v: Real) -> Real:
    return p.Khv * maximum(v - p.Volim, 0.0)


def initialise(p: Parameters, s: PlantSignals) -> tuple[Setup, States, Complex]:
    """The converter at rest, and the command that holds it there."""
    Ip = s.current.real / ramp(s.vt, p.Lvpnt0, p.Lvpnt1)
    Iq = s.current.imag + _overvoltage_cut(p, s.vt)
    c = Setup(
        fall=np.where(s.power.imag < 0, p.Iqrmin, -NO_LIMIT),
        rise=np.where(s.power.imag > 0, p.Iqrmax, NO_LIMIT),
    )
    return c, States(Ip, Iq, s.vt), Ip + 1j * Iq


@equation
def _limited(p: Parameters, x: States) -> Real:
    """Ip, held below LVPL."""
    acts = (p.Lvplsw > 0) & (x.v < p.Brkpt)
    return where(acts, minimum(x.Ip, p.Lvpl1 * ramp(x.v, p.Zerox, p.Brkpt)), x.Ip)


@equation
def injection(p: Parameters, x: States, v: Real) -> Complex:
    """Ip + j Iq as they reach the network at the terminal voltage `v`."""
    active = _limited(p, x) * ramp(v, p.Lvpnt0, p.Lvpnt1)
    return rect(active, maximum(x.Iq - _overvoltage_cut(p, v), p.Iolim))


@equation
def equations(p: Parameters, c: Setup, x: States, s: PlantSignals) -> Result:
    """The injected current, and the motion of each state."""
    v, (_, sensing) = lag(s.vt, x.v, p.Tfltr)
    x = States(x.Ip, x.Iq, v)
    Ip = _limited(p, x)
    return injection(p, x, s.vt), (
        (Ip, minimum((real(s.command) - Ip) / p.Tg, p.Rrpwr)),
        (x.Iq, clip((imag(s.command) - x.Iq) / p.Tg, c.fall, c.rise)),
        (v, sensing),
    )


MODEL = Model(
    name="REGCA1",
    kind="converter",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    injection=injection,
    positive=("Tg", "Rrpwr", "Iqrmax"),
    flags=("Lvplsw",),
    rules={
        "Iqrmin must be negative": lambda p: p.Iqrmin < 0,
        "Khv must not be negative": lambda p: p.Khv >= 0,
        "Lvpnt0 must not be above Lvpnt1": lambda p: p.Lvpnt0 <= p.Lvpnt1,
        "Zerox must not be above Brkpt": lambda p: p.Zerox <= p.Brkpt or not p.Lvplsw,
    },
    limits=(Limit("Iolim", None, lambda p, x, s: s.current.imag),),
)
