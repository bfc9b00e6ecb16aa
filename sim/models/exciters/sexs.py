"""SEXS: the simplified exciter.

Efd = K / (1 + s TE) * (1 + s TA) / (1 + s TB) * (Vref - Vt + Vs), held in [EMIN, EMAX]
"""

from typing import NamedTuple

from ...engine.lanes import Real, equation
from ..base import Limit, Model, Result, Signals
from ..blocks import lead_lag, limited_lag


class Parameters(NamedTuple):
    """The DYR record: 6 CONs."""

    TA_TB: Real  # TA / TB
    TB: Real  # s
    K: Real  # gain, pu
    TE: Real  # s
    EMIN: Real  # limits of Efd, pu
    EMAX: Real


class Setup(NamedTuple):
    """The voltage set-point, pu."""

    Vref: Real


class States(NamedTuple):
    """All are per unit."""

    lead: Real  # inside the lead-lag
    efd: Real


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """At rest the error is Efd / K."""
    return Setup(s.vt + s.efd / p.K), States(lead=s.efd / p.K, efd=s.efd)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Efd, from Vt and Vs."""
    error, lead = lead_lag(c.Vref - s.vt + s.vs, x.lead, p.TA_TB * p.TB, p.TB)
    efd, field = limited_lag(p.K * error, x.efd, p.TE, p.EMIN, p.EMAX)
    return efd, (lead, field)


MODEL = Model(
    name="SEXS",
    kind="exciter",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("K",),
    limits=(Limit("EMIN", "EMAX", lambda p, x, s: x.efd),),
    gain="K",
)
