"""Motors A, B and C of the composite load: double-cage induction motors with two trip stages.

    E'' = a E' + (1 - a) Ek       I = (V - E'') / (Ra + j Lpp)       D = E' - Ek + j (Lp - Ll) I
    dE'/dt   = -j w0 s E' - [E' - (Ls - Lp) (j I - c D)] / Tpo
    dEk/dt   = -j w0 s Ek + D / Tppo
    2H ds/dt = T0 (1 - s)^Etrq - Re(E'' conj(I))

with Ll = 0.8 Lpp, a = (Lpp - Ll) / (Lp - Ll) and c = (Lp - Lpp) / (Lp - Ll)^2, per unit of the
motor's base. The states are x = (E'', gap), with gap = E' - Ek. They have modes near -700 /s, but
at a given slip they are linear: dx/dt = A x + B I. So they take the trapezoidal rule, solved
together with the network, between two half steps of the slip.
"""

import math
from typing import NamedTuple

from ...engine.elementary import Quadratic, any_power, as_quadratic, quadratic
from ...engine.lanes import (
    Complex,
    Real,
    any_lane,
    conj,
    equation,
    imag,
    maximum,
    minimum,
    norm,
    real,
    rect,
    routine,
    sqrt,
    where,
)
from ..blocks import timer


class Parameters(NamedTuple):
    """One motor's constants, in the order of a DYR record."""

    Mtyp: Real = 3  # three-phase
    LF: Real = 0.75  # initial power, pu of the motor's base
    Ra: Real = 0.03  # stator resistance, pu
    Ls: Real = 1.8  # synchronous, transient and subtransient reactance, pu
    Lp: Real = 0.19
    Lpp: Real = 0.14
    Tpo: Real = 0.2  # open-circuit time constants, s
    Tppo: Real = 0.0026
    H: Real = 0.1  # inertia, s
    Etrq: Real = 2  # load torque goes as speed^Etrq
    Vtr1: Real = 0.6  # stage 1 trips the share Ftr1 after Ttr1 seconds below Vtr1 pu ...
    Ttr1: Real = 0.02
    Ftr1: Real = 0.2
    Vrc1: Real = 0.75  # ... and recloses after Trc1 seconds above Vrc1 pu
    Trc1: Real = 0.05
    Vtr2: Real = 0.5  # stage 2, likewise
    Ttr2: Real = 0.02
    Ftr2: Real = 0.3
    Vrc2: Real = 0.85
    Trc2: Real = 0.05


class Circuit(NamedTuple):
    """A = [[a11, a12], [a21, a22]] - j w0 s, in 1/s, and B = j (b1, b2)."""

    a11: Real
    a12: Real
    a21: Real
    a22: Real
    b1: Real
    b2: Real
    w0: Real
    impedance: Complex  # Ra + j Lpp


class Motor(NamedTuple):
    """A motor, sized for one load."""

    p: Parameters
    circuit: Circuit
    base: Real  # pu of the system base
    T0: Real
    load: Quadratic  # T0 speed^Etrq
    per_2H: Real  # 1/s


class Stage(NamedTuple):
    """The state of one under-voltage trip stage."""

    tripped: Real  # 0 or 1
    elapsed: Real  # s for which the condition to switch has held


class State(NamedTuple):
    """A motor at the end of a step, per unit of its base."""

    emf: Complex  # E''
    gap: Complex  # E' - Ek
    current: Complex
    slip: Real
    slip_rate: Real
    online: Real
    first: Stage
    second: Stage


class Companion(NamedTuple):
    """The end of a step: I = admittance V - source."""

    admittance: Complex
    source: Complex


@equation
def _times_j(z: Complex) -> Complex:
    return rect(-imag(z), real(z))


@equation
def _steady(k: Circuit, slip: Real, r1: Complex, r2: Complex) -> tuple[Complex, Complex]:
    """The x of A x + r = 0."""
    a11, a22 = rect(k.a11, -k.w0 * slip), rect(k.a22, -k.w0 * slip)
    determinant = a11 * a22 - k.a12 * k.a21
    return (k.a12 * r2 - a22 * r1) / determinant, (k.a21 * r1 - a11 * r2) / determinant


@equation
def _circuit(p: Parameters, w0: float) -> Circuit:
    single_cage = p.Tppo == 0
    Lpp, Tppo = where(single_cage, p.Lp, p.Lpp), where(single_cage, 1.0, p.Tppo)
    inner, main = p.Lp - 0.8 * Lpp, p.Ls - p.Lp
    a, c = 0.2 * Lpp / inner, (p.Lp - Lpp) / (inner * inner)
    # The rates of E' and of Ek, for each unit of E'', of the gap and of jI.
    p_emf, p_gap, p_current = -1 / p.Tpo, -(1 - a + main * c) / p.Tpo, main * a / p.Tpo
    k_gap, k_current = 1 / Tppo, inner / Tppo
    return Circuit(
        a11=a * p_emf,
        a12=a * p_gap + (1 - a) * k_gap,
        a21=p_emf,
        a22=p_gap - k_gap,
        b1=a * p_current + (1 - a) * k_current,
        b2=p_current - k_current,
        w0=0 * a + w0,
        impedance=rect(p.Ra, Lpp),
    )


@equation
def _at_rest(k: Circuit, slip: Real) -> tuple[Complex, Complex, Complex]:
    """E'' and the gap for a unit current, and the motor's admittance, at a steady `slip`."""
    emf, gap = _steady(k, slip, 1j * k.b1, 1j * k.b2)
    return emf, gap, 1 / (k.impedance + emf)


@equation
def _running_slip(k: Circuit, conductance: Real) -> Real:
    """The smallest slip at which the motor has that conductance; NaN if it pulls out first.

    Newton's method climbs the curve from zero slip. Each motor stops once it has converged.
    """
    slip = 0 * conductance * k.a11
    moving = slip == 0
    for _ in range(40):
        emf, gap, y = _at_rest(k, slip)
        rise, _ = _steady(k, slip, emf, gap)  # d(emf)/d(slip), over -j w0
        slope = -k.w0 * imag(y * y * rise)
        change = where(slope > 0, (conductance - real(y)) / slope, math.nan)
        slip = where(moving, slip + change, slip)
        moving = moving & (abs(change) > 1e-9)
        if not any_lane(moving):
            break
    return where(~moving & (slip > 0) & (slip < 0.5), slip, math.nan)


@routine
def initialise(p: Parameters, demand: Real, voltage: Complex, w0: float) -> tuple[Motor, State]:
    """The motor that takes `demand` (pu) at `voltage`; its slip is NaN if it cannot."""
    k = _circuit(p, w0)
    slip = _running_slip(k, p.LF / norm(voltage))
    emf, gap, y = _at_rest(k, slip)
    current, zero = y * voltage, 0 * slip
    T0 = real(emf) * norm(current) / any_power(1 - slip, p.Etrq)
    closed = Stage(zero, zero)
    rest = State(
        emf=emf * current,
        gap=gap * current,
        current=current,
        slip=slip,
        slip_rate=zero,
        online=zero + 1,
        first=closed,
        second=closed,
    )
    return Motor(p, k, demand / p.LF, T0, as_quadratic(T0, p.Etrq), 0.5 / p.H), rest


@equation
def longest_step(motor: Motor) -> Real:
    """The longest step (s) at which the slip's explicit half steps are stable.

    Slip swings against flux at no more than w = sqrt(w0 / (2H Lpp)) rad/s, and they need w h < 2.
    """
    limit = 2 / sqrt(motor.circuit.w0 / (2 * motor.p.H * imag(motor.circuit.impedance)))
    return where(motor.base > 0, limit, math.inf)


@equation
def _half_step(slip: Real, rate: Real, h: float) -> Real:
    return minimum(slip + 0.5 * h * rate, 1.0)  # a stalled rotor does not reverse


@equation
def begin_step(motor: Motor, x: State, h: float) -> Companion:
    """How the motor will answer the voltage at the end of a step of `h` seconds."""
    k, half = motor.circuit, 0.5 * h
    spin = half * k.w0 * _half_step(x.slip, x.slip_rate, h)
    # With M = 1 - h A / 2, the rule is M (x_new + x) = 2 x + (h / 2) B (I + I_new). Its first row:
    # det M (E''_new + E'') = 2 (m22 E'' - m12 gap) + drive (I + I_new), and E''_new = V - Z I_new.
    m11, m22 = rect(1 - half * k.a11, spin), rect(1 - half * k.a22, spin)
    m12, m21 = -half * k.a12, -half * k.a21
    determinant, drive = m11 * m22 - m12 * m21, _times_j(m22 * (half * k.b1) - m12 * (half * k.b2))
    inverse = 1 / (k.impedance * determinant + drive)
    past = (2 * m22 - determinant) * x.emf - 2 * m12 * x.gap + drive * x.current
    return Companion(determinant * inverse, past * inverse)


@equation
def _protect(x: Stage, v: Real, h: float, Vtr: Real, Ttr: Real, Vrc: Real, Trc: Real) -> Stage:
    tripped = x.tripped > 0
    beyond = where(tripped, v - Vrc, Vtr - v)
    elapsed, due = timer(x.elapsed, beyond > 0, where(tripped, Trc, Ttr), h)
    return Stage(where(due, 1 - x.tripped, x.tripped), where(due, 0.0, elapsed))


@equation
def _load_torque(motor: Motor, speed: Real) -> Real:
    torque, general = quadratic(motor.load, speed), motor.load.inexact > 0
    if any_lane(general):
        torque = where(general, motor.T0 * any_power(speed, motor.p.Etrq), torque)
    return torque


@equation
def end_step(motor: Motor, x: State, step: Companion, voltage: Complex, h: float) -> State:
    """The motor at the end of `step`, once the load bus's `voltage` (pu) is known."""
    p, k, half, v = motor.p, motor.circuit, 0.5 * h, abs(voltage)
    slip = _half_step(x.slip, x.slip_rate, h)
    current = step.admittance * voltage - step.source
    emf = voltage - k.impedance * current
    # The second row of the rule in `begin_step`.
    driven = k.a21 * (emf + x.emf) + k.b2 * _times_j(current + x.current)
    m22 = rect(1 - half * k.a22, half * k.w0 * slip)
    gap = (2 * x.gap + half * driven) / m22 - x.gap
    ahead, torque = _half_step(slip, x.slip_rate, h), real(emf * conj(current))
    rate = (_load_torque(motor, 1 - ahead) - torque) * motor.per_2H
    first, second, online = x.first, x.second, x.online
    armed = first.tripped + first.elapsed + second.tripped + second.elapsed
    if any_lane(maximum(maximum(p.Vtr1, p.Vtr2) - v, armed) > 0):  # most of the time, none is
        first = _protect(first, v, h, p.Vtr1, p.Ttr1, p.Vrc1, p.Trc1)
        second = _protect(second, v, h, p.Vtr2, p.Ttr2, p.Vrc2, p.Trc2)
        online = maximum(1 - first.tripped * p.Ftr1 - second.tripped * p.Ftr2, 0.0)
    return State(
        emf=emf,
        gap=gap,
        current=current,
        slip=_half_step(slip, rate, h),
        slip_rate=rate,
        online=online,
        first=first,
        second=second,
    )
