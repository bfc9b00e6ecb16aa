"""GGOV1: GE's general governor, where the lowest of three controllers sets the fuel stroke, fsr.

    e = Pref + trim - speed - R feedback, less the dead band db, within [minerr, maxerr]
    governor      fsrn = (Kpgov + s Kdgov / (1 + s Tdgov)) e + fsr / (1 + s Kpgov / Kigov)
    load limit    fsrt = Kpload (Ldref / Kturb + Wfnl - heat) + fsr / (1 + s Kpload / Kiload)
    acceleration  fsra: d fsr/dt <= Ka (Aset - s / (1 + s Ta) * speed)
    fsr = min(fsrn, fsrt, fsra, 1), within [VMIN, VMAX]

    d valve/dt = (fsr - valve) / Tact, within [Rclose, Ropen]
    fuel = valve, times 1 + speed if Flag = 1
    Pm = Kturb (1 + s Tc) / (1 + s Tb) * (fuel - Wfnl) - max(Dm, 0) speed
    heat = (1 + s Tsa) / ((1 + s Tsb) (1 + s Tfload)) * fuel (1 + speed)^min(Dm, 0)
    d trim/dt = Kimw (P0 - Pe / (1 + s Tpelec)), with trim held within +-1.1 R

A controller in charge is a PI regulator, and the others follow fsr, so none winds up. The droop's
feedback is the measured Pe (Rselect = 1), none (0), the valve (-1) or fsr (-2). Powers are per unit
of Trate, or of the machine's base if Trate = 0. A limiter whose gains are zero is off.
"""

from typing import NamedTuple

import numpy as np

from ...engine.elementary import clip, power
from ...engine.lanes import Real, equation, maximum, minimum, where
from ..base import NO_LIMIT, Limit, Model, Motion, Result, Signals
from ..blocks import deadband, lag, lead_lag, per, washout

# PSS/E feeds fsr back from its last time step. This lag (s) stands for that step, whatever ours is.
MEMORY = 0.02
FREE_RATE = 10  # pu/s; a load limit that may change this fast is not held back


class Parameters(NamedTuple):
    """The DYR record: 2 ICONs, then 33 CONs."""

    Rselect: Real  # the droop's feedback
    Flag: Real  # 1 if the shaft drives the fuel pump
    R: Real  # droop, pu
    Tpelec: Real  # power transducer, s
    maxerr: Real  # limits of the error, pu
    minerr: Real
    Kpgov: Real  # the governor's gains: pu, 1/s and s
    Kigov: Real
    Kdgov: Real
    Tdgov: Real  # lag of the derivative, s
    VMAX: Real  # limits of fsr, pu
    VMIN: Real
    Tact: Real  # actuator, s
    Kturb: Real  # turbine gain, pu
    Wfnl: Real  # fuel at no load, pu
    Tb: Real  # the turbine's lag and lead, s
    Tc: Real
    Teng: Real  # a diesel engine's delay, s
    Tfload: Real  # load limiter, s
    Kpload: Real  # its gains, pu and 1/s
    Kiload: Real
    Ldref: Real  # its reference, pu
    Dm: Real  # sensitivity to speed, pu
    Ropen: Real  # the valve's top speeds, pu/s
    Rclose: Real
    Kimw: Real  # gain of the plant's power controller, 1/s
    Aset: Real  # the highest acceleration, pu/s
    Ka: Real  # that limiter's gain, pu
    Ta: Real  # and its lag, s
    Trate: Real  # the turbine's rating: MW in the record, and here pu of the machine's base
    db: Real  # dead band, pu
    Tsa: Real  # lead and lag of the temperature's sensor, s
    Tsb: Real
    Rup: Real  # top rates of change of the load limit, pu/s
    Rdown: Real


class Setup(NamedTuple):
    """The turbine's rating, and the set-points per unit of it."""

    rating: Real  # pu of the machine's base
    Pref: Real
    P0: Real
    VMAX: Real  # the lower of the record's and 1


class States(NamedTuple):
    """Per unit of the turbine's rating."""

    pe: Real  # Pe after its transducer
    trim: Real
    derivative: Real  # inside the governor's derivative
    governor: Real  # the integrals of the governor and of the load limiter
    limiter: Real
    speed: Real  # inside the acceleration limiter's derivative
    fsr: Real  # as it was MEMORY ago
    valve: Real
    turbine: Real  # inside the turbine's lead-lag
    sensor: Real  # inside the temperature sensor's lead-lag
    heat: Real


@equation
def _feedback(p: Parameters, pe: Real, x: States) -> Real:
    """What the droop acts on, as Rselect chooses."""
    stroke = where(p.Rselect == -1, x.valve, where(p.Rselect == -2, x.fsr, 0.0))
    return where(p.Rselect == 1, pe, stroke)


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """At rest fsr = Pm / Kturb + Wfnl, and the error is zero."""
    rating = np.where(p.Trate > 0, p.Trate, 1.0)
    pe, pm = s.pe / rating, s.pm / rating
    fsr = pm / p.Kturb + p.Wfnl
    x = States(
        pe=pe,
        trim=0.0,
        derivative=0.0,
        governor=fsr,
        limiter=fsr,
        speed=0.0,
        fsr=fsr,
        valve=fsr,
        turbine=pm,
        sensor=fsr,
        heat=fsr,
    )
    return Setup(rating, Pref=p.R * _feedback(p, pe, x), P0=pe, VMAX=np.minimum(p.VMAX, 1)), x


@equation
def _stroke(
    p: Parameters, c: Setup, x: States, s: Signals, heat: Real
) -> tuple[Real, tuple[Motion, ...]]:
    """fsr, and the motions of the controllers' states."""
    pe, transducer = lag(s.pe / c.rating, x.pe, p.Tpelec)
    trim = clip(x.trim, -1.1 * p.R, 1.1 * p.R)
    error = c.Pref + trim - s.speed - p.R * _feedback(p, pe, x)
    error = clip(deadband(error, -p.db, p.db), p.minerr, p.maxerr)
    slope, derivative = washout(error, x.derivative, p.Kdgov, p.Tdgov)
    fsrn = p.Kpgov * error + slope + x.governor

    margin = p.Ldref / p.Kturb + p.Wfnl - heat
    fsrt = where(p.Kpload > 0, p.Kpload * margin + x.limiter, NO_LIMIT)
    acceleration, speed = washout(s.speed, x.speed, 1.0, p.Ta)
    fsra = where(p.Ka > 0, x.fsr + MEMORY * p.Ka * (p.Aset - acceleration), NO_LIMIT)
    fsr = clip(minimum(fsrn, minimum(fsrt, fsra)), p.VMIN, c.VMAX)

    return fsr, (
        transducer,
        (trim, p.Kimw * (c.P0 - pe)),
        derivative,
        (x.governor, p.Kigov / p.Kpgov * (fsr - x.governor)),
        (x.limiter, p.Kiload * per(p.Kpload) * (fsr - x.limiter)),
        speed,
        (x.fsr, (fsr - x.fsr) * (1 / MEMORY)),
    )


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Pm, per unit of the machine's base, from the speed and Pe."""
    fuel = x.valve * where(p.Flag == 1, 1 + s.speed, 1.0)
    pm, turbine = lead_lag(p.Kturb * (fuel - p.Wfnl), x.turbine, p.Tc, p.Tb)
    heat, sensor = lead_lag(fuel * power(1 + s.speed, minimum(p.Dm, 0.0)), x.sensor, p.Tsa, p.Tsb)
    heat, exhaust = lag(heat, x.heat, p.Tfload)
    fsr, controllers = _stroke(p, c, x, s, heat)
    valve = x.valve, clip((fsr - x.valve) / p.Tact, p.Rclose, p.Ropen)
    pm = c.rating * (pm - maximum(p.Dm, 0.0) * s.speed)
    return pm, (*controllers, valve, turbine, sensor, exhaust)


def fastest(p: Parameters, c: Setup, s: Signals) -> Real:
    """The lags that follow fsr, whose modes are hidden while their controller is in charge."""
    memory = (1 + np.where(p.Rselect == -2, p.Kpgov * p.R, 0)) / MEMORY
    return np.maximum(memory, p.Kigov / p.Kpgov)


MODEL = Model(
    name="GGOV1",
    kind="governor",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("Kpgov", "Tact", "Kturb"),
    flags=("Flag",),
    rules={
        "Rselect must be 1, 0, -1 or -2": lambda p: p.Rselect in (1, 0, -1, -2),
        "an engine's delay is not supported (Teng must be 0)": lambda p: p.Teng == 0,
        "a load limiter without Kpload is not supported": lambda p: p.Kpload > 0 or p.Kiload == 0,
        f"a slow load limit is not supported (Rup and -Rdown must be {FREE_RATE} or more)": (
            lambda p: min(p.Rup, -p.Rdown) >= FREE_RATE
        ),
        "Rclose must not be above zero, nor Ropen below it": lambda p: p.Rclose <= 0 <= p.Ropen,
        "minerr must not be above zero, nor maxerr below it": lambda p: p.minerr <= 0 <= p.maxerr,
        "the acceleration limiter needs a positive Ta": lambda p: p.Ka == 0 or p.Ta > 0,
    },
    limits=(
        Limit("VMIN", "VMAX", lambda p, x, s: x.valve),
        Limit(None, "Ldref", lambda p, x, s: np.where(p.Kpload > 0, x.turbine, p.Ldref)),
    ),
    fastest=fastest,
    megawatts=("Trate",),
)
