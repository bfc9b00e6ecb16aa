"""Motor D of the composite load: single-phase air conditioners, as a performance model.

    v >= Vbrk:  fP = Kp1 (v - Vbrk)^Np1     fQ = Kq1 (v - Vbrk)^Nq1
    v <  Vbrk:  fP = Kp2 (Vbrk - v)^Np2     fQ = Kq2 (Vbrk - v)^Nq2
    running, v > Vsb:   P = CompLF [1 + fP(v) - fP(v0)] (1 + CmpKpf df)
                        Q = [CompLF tan(acos CompPF) + fQ(v) - fQ(v0)] (1 + CmpKqf df)
    running, v <= Vsb:  P = CompLF G v^2    Q = B v^2
    stalled:            P = G v^2           Q = B v^2       G - jB = 1 / (Rstall + j Xstall)

Vsb is where the two running curves of P meet. The share Frst can restart and the rest cannot;
each has its own thermal relay. Everything is per unit of the motors' base.
"""

from typing import NamedTuple

from ...engine.elementary import Quadratic, any_power, as_quadratic, clip, quadratic, two_powers
from ...engine.lanes import (
    Complex,
    Real,
    any_lane,
    equation,
    imag,
    maximum,
    minimum,
    norm,
    real,
    rect,
    where,
)
from ..blocks import ramp, timer
from .frequency import filter_frequency
from .static_load import reactive_ratio


class Parameters(NamedTuple):
    """Motor D's constants, in the order of a DYR record."""

    Tstall: Real = 0.0666  # s below Vstall before stalling
    Trst: Real = 0.3  # s above Vrst before restarting
    Tv: Real = 0.025  # voltage filter, s
    Tf: Real = 0.1  # frequency filter, s
    CompLF: Real = 1  # initial power, pu of the motors' base
    CompPF: Real = 0.98  # power factor
    Vstall: Real = 0.54  # pu
    Rstall: Real = 0.1  # locked-rotor impedance, pu
    Xstall: Real = 0.1
    LFadj: Real = 0  # not used, as in CMLDBLU2
    Kp1: Real = 0  # the running curves, above and below Vbrk
    Np1: Real = 1
    Kq1: Real = 6
    Nq1: Real = 2
    Kp2: Real = 12
    Np2: Real = 3.2
    Kq2: Real = 11
    Nq2: Real = 2.5
    Vbrk: Real = 0.86  # pu
    Frst: Real = 0.2  # share that can restart
    Vrst: Real = 0.95  # pu
    CmpKpf: Real = 1  # sensitivities to frequency, pu/pu
    CmpKqf: Real = -3.3
    Vc1off: Real = 0.5  # contactors start to open, and are all open, pu
    Vc2off: Real = 0.4
    Vc1on: Real = 0.6  # contactors have all reclosed, and start to, pu
    Vc2on: Real = 0.5
    Tth: Real = 15  # heating, s
    Th1t: Real = 0.7  # temperatures at which tripping starts and is complete, pu
    Th2t: Real = 1.9
    Fuvr: Real = 0.025  # share with an under-voltage relay
    UVtr1: Real = 0.5  # it trips after UTtr1 seconds below UVtr1 pu, or UTtr2 below UVtr2
    UTtr1: Real = 0.02
    UVtr2: Real = 0.1
    UTtr2: Real = 9999


class Curves(NamedTuple):
    """fP and fQ above Vbrk, in v - Vbrk."""

    fP: Quadratic
    fQ: Quadratic


class Compressor(NamedTuple):
    """Motor D, sized for one load."""

    p: Parameters
    base: Real  # pu of the system base
    P0: Real  # the running curves' values at Vbrk
    Q0: Real
    Vsb: Real
    locked: Complex  # G - jB
    above: Curves
    calm: Real  # pu; from here up no motor stalls, no relay counts, and every contactor is closed


class Group(NamedTuple):
    """The motors that can restart, or those that cannot."""

    stalled: Real  # 0 or 1
    temperature: Real
    closed: Real  # share that the thermal relay has not tripped


class State(NamedTuple):
    """Motor D at the end of a step. Timers are in seconds."""

    lasting: Group  # cannot restart
    restarting: Group
    low: Real  # 1 if v <= Vsb. Fixed within a step, or the jump in Q could make it cycle.
    contactor: Real  # share closed
    relay: Real  # share that the under-voltage relay has not tripped
    df: Real  # filtered frequency deviation, pu
    v_filtered: Real  # reported only: relays and contactors read the voltage itself
    stall_time: Real
    restart_time: Real
    relay_time1: Real
    relay_time2: Real


@equation
def _curves(p: Parameters, quick: Curves, v: Real) -> tuple[Real, Real]:
    """fP and fQ at `v`."""
    gap = v - p.Vbrk
    fP, fQ = quadratic(quick.fP, gap), quadratic(quick.fQ, gap)
    general = maximum(-gap, quick.fP.inexact + quick.fQ.inexact) > 0
    if any_lane(general):
        above = gap >= 0
        gP, gQ = two_powers(abs(gap), where(above, p.Np1, p.Np2), where(above, p.Nq1, p.Nq2))
        fP = where(general, where(above, p.Kp1, p.Kp2) * gP, fP)
        fQ = where(general, where(above, p.Kq1, p.Kq2) * gQ, fQ)
    return fP, fQ


@equation
def _running(c: Compressor, stalled: Real, low: Real, v: Real, df: Real) -> Complex:
    """The admittance of a motor that has not stalled. It means nothing if all are `stalled`."""
    p, df = c.p, clip(df, -0.05, 0.05)
    # Where the curves go unused, they are taken at Vbrk, which is quick.
    v = where(stalled + low > 0, p.Vbrk, maximum(v, c.Vsb))
    fP, fQ = _curves(p, c.above, v)
    P, Q = (c.P0 + p.CompLF * fP) * (1 + p.CmpKpf * df), (c.Q0 + fQ) * (1 + p.CmpKqf * df)
    return where(low > 0, rect(p.CompLF * real(c.locked), imag(c.locked)), rect(P, -Q) / (v * v))


@equation
def _meeting_voltage(p: Parameters, G: Real, level: Real) -> Real:
    """Vsb: where G v^2 = level + fP(v), from 0.3 pu to Vbrk, by Newton's method."""
    v = 0 * G * level + (0.3 + p.Vbrk) / 2
    moving = v > 0
    for _ in range(40):
        gap = p.Vbrk - v
        fP = p.Kp2 * any_power(gap, p.Np2)
        slope = 2 * G * v + p.Np2 * fP / maximum(gap, 1e-9)
        better = clip(v - (G * v * v - level - fP) / maximum(slope, 1e-9), 0.3, p.Vbrk)
        v, moving = where(moving, better, v), moving & (abs(better - v) > 1e-9)
        if not any_lane(moving):
            break
    return v


@equation
def initialise(p: Parameters, demand: Real, v0: Real) -> tuple[Compressor, State]:
    """The running motors that draw the real power `demand` at `v0`, both in pu."""
    above = Curves(as_quadratic(p.Kp1, p.Np1), as_quadratic(p.Kq1, p.Nq1))
    fP, fQ = _curves(p, above, v0)
    locked, closed = 1 / rect(p.Rstall, p.Xstall), maximum(p.Vc1on, p.Vc2on)
    c = Compressor(
        p=p,
        base=demand / p.CompLF,
        P0=p.CompLF * (1 - fP),
        Q0=p.CompLF * reactive_ratio(p.CompPF) - fQ,
        Vsb=_meeting_voltage(p, real(locked), 1 - fP),
        locked=locked,
        above=above,
        calm=maximum(maximum(p.Vstall, maximum(p.UVtr1, p.UVtr2)), closed) + 0.01,
    )
    zero = 0 * v0
    running = _running(c, zero, where(v0 <= c.Vsb, 1.0, 0.0), v0, zero)
    temperature = p.Rstall * norm(running * v0)
    group = Group(zero, temperature, 1 - ramp(temperature, p.Th1t, p.Th2t))
    return c, State(
        lasting=group,
        restarting=group,
        low=zero,
        contactor=zero + 1,
        relay=zero + 1,
        df=zero,
        v_filtered=v0,
        stall_time=zero,
        restart_time=zero,
        relay_time1=zero,
        relay_time2=zero,
    )


@equation
def shares(c: Compressor, x: State) -> tuple[Real, Real]:
    """Of all the motors, the share that is connected, and the share connected and stalled."""
    lasting, restarting = (1 - c.p.Frst) * x.lasting.closed, c.p.Frst * x.restarting.closed
    stalled = lasting * x.lasting.stalled + restarting * x.restarting.stalled
    supplied = x.relay * x.contactor
    return supplied * (lasting + restarting), supplied * stalled


@equation
def admittance(c: Compressor, x: State, v: Real) -> Complex:
    """The chord admittance at `v`, per unit of the system base."""
    online, stalled = shares(c, x)
    running = _running(c, x.lasting.stalled * x.restarting.stalled, x.low, v, x.df)
    return c.base * (stalled * c.locked + (online - stalled) * running)


@equation
def _heat(c: Compressor, x: Group, running: Complex, v: Real, h: float, stalled: Real) -> Group:
    """Tth d(temperature)/dt = Rstall |I|^2 - temperature; what has tripped stays tripped."""
    losses = c.p.Rstall * norm(where(x.stalled > 0, c.locked, running)) * v * v
    temperature = x.temperature + h * (losses - x.temperature) / (c.p.Tth + 0.5 * h)
    closed = x.closed
    if any_lane(temperature > c.p.Th1t):
        closed = minimum(closed, 1 - ramp(temperature, c.p.Th1t, c.p.Th2t))
    return Group(stalled, temperature, closed)


@equation
def end_step(c: Compressor, x: State, v: Real, turn: Real, h: float) -> State:
    """The state after `h` seconds that end at `v` (pu).

    `turn` is the step's change in the load bus's angle over w0, in s.
    """
    p = c.p
    zero = 0 * v
    stall_time, relay_time1, relay_time2, contactor, relay = zero, zero, zero, zero + 1, x.relay
    restart_time, restart = timer(x.restart_time, v > p.Vrst, p.Trst, h)
    lasting, restarting = x.lasting.stalled, where(restart, 0.0, x.restarting.stalled)
    if any_lane(v < c.calm):
        stall_time, stall = timer(x.stall_time, v < p.Vstall, p.Tstall, h)
        lasting, restarting = where(stall, 1.0, lasting), where(stall, 1.0, restarting)
        relay_time1, trip1 = timer(x.relay_time1, v < p.UVtr1, p.UTtr1, h)
        relay_time2, trip2 = timer(x.relay_time2, v < p.UVtr2, p.UTtr2, h)
        relay = where(trip1 | trip2, 1 - p.Fuvr, relay)
        held = minimum(x.contactor, ramp(v, p.Vc2off, p.Vc1off))
        contactor = maximum(ramp(v, p.Vc2on, p.Vc1on), held)
    running = _running(c, x.lasting.stalled * x.restarting.stalled, x.low, v, x.df)
    applied = where(x.contactor > 0, v, 0.0)
    return State(
        lasting=_heat(c, x.lasting, running, applied, h, lasting),
        restarting=_heat(c, x.restarting, running, applied, h, restarting),
        low=where(v <= c.Vsb, 1.0, 0.0),
        contactor=contactor,
        relay=relay,
        df=filter_frequency(x.df, turn, h, maximum(p.Tf, 0.01)),
        v_filtered=x.v_filtered + (v - x.v_filtered) * minimum(h / (p.Tv + 0.5 * h + 1e-12), 1.0),
        stall_time=stall_time,
        restart_time=restart_time,
        relay_time1=relay_time1,
        relay_time2=relay_time2,
    )
