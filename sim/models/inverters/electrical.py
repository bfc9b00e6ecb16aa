"""What the electrical controls REECA1 and REECB1 share. V is Vt / (1 + s Trv).

    Qcmd = Qext, or with PfFlag tan(phi0) Pe / (1 + s Tp)
    QFlag = 0:  Iq = Qcmd / V / (1 + s Tiq)
    QFlag = 1:  Iq = (Kvp + Kvi / s) (Vcmd - V), within +-Iqmax, where Vcmd, in [Vmin, Vmax], is
        VFlag = 0:  Qcmd + Vref1
        VFlag = 1:  (Kqp + Kqi / s) (Qcmd in [Qmin, Qmax] - Qe)
    Iqv   = Kqv deadband(Vref0 - V, dbd1, dbd2), in [Iql1, Iqh1]
    Iqcmd = Iq + Iqinj, within +-Iqmax; each model derives Iqinj from Iqv
    Pord  = Pref / (1 + s Tpord), in [Pmin, Pmax], at a rate in [dPmin, dPmax]
    Ipcmd = Pord / V, in [0, Ipmax]

One current may take all of Imax, the reactive one or with PQFlag the active one. The other gets
what is left of the circle. While Vt is outside [Vdip, Vup], Pord, Iq's lag and both integrals
are frozen. Everything is per unit of the plant's base.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...engine.elementary import clip
from ...engine.lanes import (
    Complex,
    Mask,
    Real,
    equation,
    imag,
    maximum,
    minimum,
    real,
    rect,
    sqrt,
    where,
)
from ..base import Limit, Motion
from ..blocks import deadband, lag, limited_pi, per
from .signals import PlantSignals

LOWEST_DIVISOR = 0.01  # pu of voltage
NO_RAMP = 50  # pu/s; a ramp limit this fast passes the plant's whole rating in about a cycle


class Setup(NamedTuple):
    """The set-points, per unit of the plant's base."""

    Vref0: Real
    Vref1: Real
    Q_per_P: Real  # with PfFlag, Qcmd = Q_per_P Pe + Q_fixed
    Q_fixed: Real  # zero, unless the plant starts with no P


class States(NamedTuple):
    """Those that both controls have, pu."""

    v: Real  # V
    pe: Real  # Pe after its filter
    q_integral: Real  # of the reactive-power loop, which gives Vcmd
    v_integral: Real  # of the voltage loop, which gives Iq
    Iq: Real  # after the lag Tiq
    Pord: Real


@equation
def in_dip(p: Any, vt: Real) -> Mask:
    """Whether the terminal voltage is too low or too high."""
    return (vt < p.Vdip) | (vt > p.Vup)


@equation
def support(p: Any, Vref0: Real, v: Real) -> Real:
    """Iqv, at the sensed voltage `v`."""
    return clip(p.Kqv * deadband(Vref0 - v, p.dbd1, p.dbd2), p.Iql1, p.Iqh1)


def initialise(
    p: Any, s: PlantSignals, supporting: Mask, Vref1: Real
) -> tuple[Setup, States, Complex]:
    """The control at rest, with Iqv flowing where `supporting`, and the reference that holds it."""
    Vref0 = np.where(p.Vref0 == 0, s.vt, p.Vref0)
    Iq = s.command.imag - np.where(supporting, support(p, Vref0, s.vt), 0)
    Qcmd = np.where(p.QFlag == 0, Iq * s.vt, np.where(p.VFlag == 0, s.vt - Vref1, s.power.imag))
    P, Pord = s.power.real, s.command.real * s.vt
    idle = abs(P) < 1e-6
    c = Setup(Vref0, Vref1, Q_per_P=np.where(idle, 0, Qcmd / P), Q_fixed=np.where(idle, Qcmd, 0))
    x = States(v=s.vt, pe=P, q_integral=s.vt, v_integral=Iq, Iq=Iq, Pord=Pord)
    return c, x, Pord + 1j * Qcmd


@equation
def _lag_unless(frozen: Mask, u: Real, x: Real, T: Real) -> Motion:
    """A lag whose state is its output, which it keeps while `frozen` even if it is bypassed."""
    return where(frozen | (T > 0), x, u), where(frozen, 0.0, (u - x) * per(T))


@equation
def _rest_of_circle(radius: Real, taken: Real) -> Real:
    return sqrt(maximum(radius * radius - taken * taken, 0.0))


@equation
def commands(
    p: Any, c: Setup, x: Any, s: PlantSignals, Iqinj: Real, Ip_cap: Real, Iq_cap: Real
) -> tuple[Complex, Real, tuple[Motion, ...]]:
    """Ipcmd + j Iqcmd, Ipmax, and the motions of ``States``. The caps further limit them."""
    frozen, p_first = in_dip(p, s.vt), p.PQFlag > 0
    v, sensing = lag(s.vt, x.v, p.Trv)
    divisor = maximum(v, LOWEST_DIVISOR)

    Pord, ramping = _lag_unless(frozen, real(s.reference), x.Pord, p.Tpord)
    Pord = clip(Pord, p.Pmin, p.Pmax)
    Ip = clip(Pord / divisor, 0.0, minimum(Ip_cap, p.Imax))
    Iqmax = minimum(Iq_cap, where(p_first, _rest_of_circle(p.Imax, Ip), p.Imax))

    pe, metering = lag(real(s.power), x.pe, p.Tp)
    Qcmd = where(p.PfFlag > 0, c.Q_per_P * pe + c.Q_fixed, imag(s.reference))
    # A loop that the flags leave out sees no error, so that it rests.
    regulates, outer = p.QFlag > 0, (p.QFlag > 0) & (p.VFlag > 0)
    q_error = where(outer, clip(Qcmd, p.Qmin, p.Qmax) - imag(s.power), 0.0)
    Vcmd, q_pi = limited_pi(q_error, x.q_integral, p.Kqp, where(frozen, 0.0, p.Kqi), p.Vmin, p.Vmax)
    Vcmd = where(outer, Vcmd, clip(Qcmd + c.Vref1, p.Vmin, p.Vmax))
    v_error = where(regulates, Vcmd - v, 0.0)
    Iq, v_pi = limited_pi(v_error, x.v_integral, p.Kvp, where(frozen, 0.0, p.Kvi), -Iqmax, Iqmax)
    direct = _lag_unless(frozen | regulates, Qcmd / divisor, x.Iq, p.Tiq)
    Iq = clip(where(regulates, Iq, direct[0]) + Iqinj, -Iqmax, Iqmax)

    Ipmax = minimum(Ip_cap, where(p_first, p.Imax, _rest_of_circle(p.Imax, Iq)))
    ordering = Pord, clip(ramping, p.dPmin, p.dPmax)
    return rect(minimum(Ip, Ipmax), Iq), Ipmax, (sensing, metering, q_pi, v_pi, direct, ordering)


FLAGS = ("PfFlag", "VFlag", "QFlag", "PQFlag")
RULES: dict[str, Callable[[Any], Any]] = {
    "a remote bus is not implemented; regulate one with REPCA1": lambda p: p.BUSR == 0,
    "Vdip must be below Vup": lambda p: p.Vdip < p.Vup,
    "dbd1 must not be positive, nor dbd2 negative": lambda p: p.dbd1 <= 0 <= p.dbd2,
    "Iql1 must not be above Iqh1": lambda p: p.Iql1 <= p.Iqh1,
    "dPmin must be negative, and dPmax positive": lambda p: p.dPmin < 0 < p.dPmax,
    f"Tpord = 0 is not implemented with a ramp limit below {NO_RAMP} pu/s": lambda p: (
        p.Tpord > 0 or min(p.dPmax, -p.dPmin) >= NO_RAMP
    ),
}
LIMITS = (
    Limit("Pmin", "Pmax", lambda p, x, s: x.Pord),
    Limit(None, "Imax", lambda p, x, s: abs(s.command)),
    Limit("Qmin", "Qmax", lambda p, x, s: np.where(p.QFlag * p.VFlag, s.power.imag, np.nan)),
    Limit("Vmin", "Vmax", lambda p, x, s: np.where(p.QFlag, s.vt, np.nan)),
)
NO_DEADBAND = {"dbd1": 0.0, "dbd2": 0.0}
