"""What a model of a machine, an inverter or a control has to provide.

Every model's file uses the same four letters:

    p   its parameters, as the DYR record gives them
    c   its setup: the set-points and derived constants that the starting point fixes
    x   its states
    s   the signals that the models of one machine or plant share

Each field holds one number for every instance and run, so equations choose with ``where``.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal, NamedTuple, TypeAlias

from ..engine.lanes import Complex, Real

Kind: TypeAlias = Literal[
    "generator",
    "exciter",
    "governor",
    "stabiliser",
    "converter",
    "electrical control",
    "plant control",
]
Motion: TypeAlias = tuple[Real, Real]  # a state, held within its limits, and its rate (1/s)
Result: TypeAlias = tuple[Real, tuple[Motion, ...]]  # a model's output, and each state's motion

NO_LIMIT = math.inf


class Signals(NamedTuple):
    """What the models of one machine tell each other, per unit of the machine's base."""

    vt: Real  # terminal voltage
    voltage: Complex  # its phasor in the rotor's frame, Vq - j Vd
    current: Complex  # Iq - j Id
    pe: Real  # electrical power
    te: Real  # electrical torque
    speed: Real  # deviation of the rotor's speed
    frequency: Real  # deviation of the bus's frequency; only a stabiliser may read it
    ifd: Real  # field current: the generator's output
    pm: Real  # mechanical power: the governor's
    vs: Real  # the stabiliser's
    efd: Real  # field voltage: the exciter's


class Limit(NamedTuple):
    """Limits that a control must start within, which are widened where it does not.

    `low` and `high` name a field of the model's setup, or else a parameter; either may be None.
    `start` is ``(p, states, s) ->`` the value at rest, in the terms in which they bound it.
    """

    low: str | None
    high: str | None
    start: Callable[[Any, Any, Any], Real]


@dataclass(frozen=True)
class Model:
    """A model of a generator, of a converter, or of one of their controls.

    Attributes
    ----------
    parameters
        A ``NamedTuple`` of the DYR record's values, in order.
    initialise
        ``(p, s) -> (setup, states)``: the set-points and derived constants, and the states that
        rest at the signals `s`. It runs on numpy arrays. A generator's is
        ``(p, voltage, current, impedance) -> (setup, states, rotor angle, efd)``, with phasors
        in the network's frame. An inverter plant's models have signals of their own, and also
        return the input that holds them at rest.
    equations
        ``(p, setup, states, s) -> (output, motions)``, with one motion for each state.
    positive
        Parameters that must be above zero.
    signed
        Parameters named like a time, with a leading T, that may be negative.
    flags
        Parameters that must be 0 or 1.
    rules
        What else must hold of the parameters: a sentence for the user, and its test.
    gain
        The parameter that an uncertain exciter gain scales.
    reads_ifd
        Whether the equations read ``s.ifd``. Without it, that signal is a step old.
    emf
        A generator's ``(p, setup, states) -> psi''d - j psi''q``, behind its source impedance.
    injection
        A converter's ``(p, states, v) -> Ip + j Iq``, at the terminal voltage `v`.
    reactance
        The parameter that is a generator's source reactance, if the RAW file's is not.
    limits
        Those that could keep the model from starting at rest. `initialise` ignores them.
    repairs
        What else the equations put right: a sentence for the user, and the test of where they do.
    fastest
        ``(p, setup, s) ->`` the fastest mode (1/s) of a loop that is open or slower at rest, such
        as a limiter's. The modes at rest are found from the equations.
    regimes
        For an inverter plant, values of parameters that close the loops which are open at rest,
        such as deadbands of zero. The plant's modes are found in each regime.
    buses
        Parameters that name a remote bus. The machine's own bus reaches the model as 0.
    megawatts
        Parameters in MW, which reach the model per unit of the machine's base.
    """

    name: str
    kind: Kind
    parameters: Any
    setup: Any
    states: Any
    initialise: Callable[..., Any]
    equations: Callable[..., Result]
    positive: tuple[str, ...] = ()
    signed: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    rules: dict[str, Callable[[Any], Any]] = field(default_factory=dict, compare=False)
    gain: str | None = None
    reads_ifd: bool = False
    emf: Callable[..., Complex] | None = None
    injection: Callable[..., Complex] | None = None
    reactance: str | None = None
    limits: tuple[Limit, ...] = ()
    repairs: dict[str, Callable[[Any], Any]] = field(default_factory=dict, compare=False)
    fastest: Callable[..., Real] | None = None
    regimes: tuple[dict[str, float], ...] = field(default=(), compare=False)
    buses: tuple[str, ...] = ()
    megawatts: tuple[str, ...] = ()


def family(package: str, files: Iterable[str]) -> list[Model]:
    """The ``MODEL`` of each of a package's `files`."""
    return [import_module(f"{package}.{name}").MODEL for name in files]


def zero_states(states: Any) -> Any:
    """A ``NamedTuple`` of the type `states` with every field at zero."""
    return states._make(0.0 for _ in states._fields)
