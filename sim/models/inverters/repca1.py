"""REPCA1: the control of a whole plant, at a regulated bus and a monitored branch.

    Vc = |V - (Rc + j Xc) I| with VCFlag, or else |V| + Kc Q
    e  = Vref - Vc / (1 + s Tfltr) with RefFlag, or else Qref - Q / (1 + s Tfltr)
    Qext = (1 + s Tft) / (1 + s Tfv) (Kp + Ki / s) (deadband(e, dbd1, dbd2) in [emin, emax])

    f  = deadband(-df, fdbd1, fdbd2)
    ep = Pplant - P / (1 + s Tp) + Ddn min(f, 0) + Dup max(f, 0), in [femin, femax]
    Pref = (Kpg + Kig / s) ep / (1 + s Tg) with Fflag, or else constant

The two PI blocks are held in [Qmin, Qmax] and [Pmin, Pmax]. The first one's integral is frozen
while |V| < Vfrz. Rc and Xc are per unit of the system base, and the rest of the plant's.
"""

from typing import NamedTuple

import numpy as np

from ...engine.elementary import clip
from ...engine.lanes import Complex, Real, equation, imag, real, rect, where
from ..base import Limit, Model, Result
from ..blocks import deadband, lag, lead_lag, limited_pi
from .signals import PlantSignals


class Parameters(NamedTuple):
    """The DYR record: 7 ICONs, then 27 CONs."""

    BUSR: Real  # the regulated bus; 0 for the plant's own
    FROM: Real  # the monitored branch, measured at this end; 0 for the plant's own output
    TO: Real
    CKT: Real  # its circuit is text, which the record holds apart
    VCFlag: Real  # 1: line-drop compensation; 0: droop
    RefFlag: Real  # 1: regulate the voltage; 0: regulate Q
    Fflag: Real  # 1: regulate P and frequency
    Tfltr: Real  # s
    Kp: Real  # pu
    Ki: Real  # pu/s
    Tft: Real  # lead and lag, s
    Tfv: Real
    Vfrz: Real  # pu
    Rc: Real
    Xc: Real
    Kc: Real
    emax: Real
    emin: Real
    dbd1: Real
    dbd2: Real
    Qmax: Real
    Qmin: Real
    Kpg: Real  # pu
    Kig: Real  # pu/s
    Tp: Real  # s
    fdbd1: Real  # pu of frequency
    fdbd2: Real
    femax: Real  # pu of power
    femin: Real
    Pmax: Real
    Pmin: Real
    Tg: Real  # s
    Ddn: Real  # pu of power for each pu of over-frequency
    Dup: Real  # and of under-frequency


class Setup(NamedTuple):
    """The set-points."""

    target: Real  # Vref or Qref
    Pplant: Real


class States(NamedTuple):
    """The reactive path's three states, and the active path's."""

    sensed: Real  # Vc or Q
    q_integral: Real
    Qext: Real
    P: Real
    p_integral: Real
    Pref: Real


@equation
def _regulated(p: Parameters, s: PlantSignals) -> Real:
    """Vc or Q."""
    compensated = abs(s.regulated - rect(p.Rc, p.Xc) * s.flow_current)
    Vc = where(p.VCFlag > 0, compensated, abs(s.regulated) + p.Kc * imag(s.flow))
    return where(p.RefFlag > 0, Vc, imag(s.flow))


def initialise(p: Parameters, s: PlantSignals) -> tuple[Setup, States, Complex]:
    """The control at rest, and the reference that it gives."""
    target, P, Pref, Qext = _regulated(p, s), s.flow.real, s.reference.real, s.reference.imag
    x = States(sensed=target, q_integral=Qext, Qext=Qext, P=P, p_integral=Pref, Pref=Pref)
    return Setup(target, P), x, s.reference


@equation
def equations(p: Parameters, c: Setup, x: States, s: PlantSignals) -> Result:
    """Pref + j Qext, and the motion of each state."""
    sensed, sensing = lag(_regulated(p, s), x.sensed, p.Tfltr)
    error = clip(deadband(c.target - sensed, p.dbd1, p.dbd2), p.emin, p.emax)
    Ki = where(abs(s.regulated) < p.Vfrz, 0.0, p.Ki)
    Q, q_pi = limited_pi(error, x.q_integral, p.Kp, Ki, p.Qmin, p.Qmax)
    Qext, leading = lead_lag(Q, x.Qext, p.Tft, p.Tfv)

    P, metering = lag(real(s.flow), x.P, p.Tp)
    shortfall = deadband(-s.frequency, p.fdbd1, p.fdbd2)
    droop = where(shortfall < 0, p.Ddn, p.Dup) * shortfall
    error = where(p.Fflag > 0, clip(c.Pplant - P + droop, p.femin, p.femax), 0.0)
    order, p_pi = limited_pi(error, x.p_integral, p.Kpg, p.Kig, p.Pmin, p.Pmax)
    Pref, lagging = lag(where(p.Fflag > 0, order, x.p_integral), x.Pref, p.Tg)
    return rect(Pref, Qext), (sensing, q_pi, leading, metering, p_pi, lagging)


MODEL = Model(
    name="REPCA1",
    kind="plant control",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    flags=("VCFlag", "RefFlag", "Fflag"),
    rules={
        "dbd1 must not be positive, nor dbd2 negative": lambda p: p.dbd1 <= 0 <= p.dbd2,
        "emin must not be positive, nor emax negative": lambda p: p.emin <= 0 <= p.emax,
        "fdbd1 must not be positive, nor fdbd2 negative": lambda p: (
            p.fdbd1 <= 0 <= p.fdbd2 or not p.Fflag
        ),
        "femin must not be positive, nor femax negative": lambda p: (
            p.femin <= 0 <= p.femax or not p.Fflag
        ),
        "a lead Tft without a lag Tfv is not implemented": lambda p: p.Tfv > 0 or p.Tft == 0,
    },
    limits=(
        Limit("Qmin", "Qmax", lambda p, x, s: x.Qext),
        Limit("Pmin", "Pmax", lambda p, x, s: np.where(p.Fflag, x.Pref, np.nan)),
    ),
    buses=("BUSR",),
    regimes=({"dbd1": 0.0, "dbd2": 0.0, "fdbd1": 0.0, "fdbd2": 0.0},),
)
