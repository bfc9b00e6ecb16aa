"""REECB1: the electrical control of a solar plant.

It is the control of ``electrical`` with Vref1 = 0, and with Iqinj = Iqv at all times.
"""

from typing import NamedTuple

from ...engine.lanes import Complex, Real, equation
from ..base import Model, Result
from ..blocks import lag
from . import electrical
from .electrical import Setup, States
from .signals import PlantSignals


class Parameters(NamedTuple):
    """The DYR record: 5 ICONs, then 25 CONs."""

    BUSR: Real  # 0
    PfFlag: Real  # 1: constant power factor
    VFlag: Real  # with QFlag, 1: regulate Q; 0: regulate the voltage
    QFlag: Real  # 1: through the voltage loop; 0: directly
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
    Tp: Real  # power filter, s
    Qmax: Real  # pu
    Qmin: Real
    Vmax: Real
    Vmin: Real
    Kqp: Real  # gains of the reactive-power loop, pu and pu/s
    Kqi: Real
    Kvp: Real  # gains of the voltage loop
    Kvi: Real
    Tiq: Real  # s
    dPmax: Real  # pu/s
    dPmin: Real
    Pmax: Real  # pu
    Pmin: Real
    Imax: Real
    Tpord: Real  # s


def initialise(p: Parameters, s: PlantSignals) -> tuple[Setup, States, Complex]:
    """The control at rest, and the reference that holds it there."""
    return electrical.initialise(p, s, supporting=True, Vref1=0.0)


@equation
def equations(p: Parameters, c: Setup, x: States, s: PlantSignals) -> Result:
    """The current command, and the motion of each state."""
    Iqinj = electrical.support(p, c.Vref0, lag(s.vt, x.v, p.Trv)[0])
    command, _, motions = electrical.commands(p, c, x, s, Iqinj, p.Imax, p.Imax)
    return command, motions


MODEL = Model(
    name="REECB1",
    kind="electrical control",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("Imax",),
    flags=electrical.FLAGS,
    rules=electrical.RULES,
    limits=electrical.LIMITS,
    buses=("BUSR",),
    regimes=(electrical.NO_DEADBAND,),
)
