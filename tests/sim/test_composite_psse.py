"""The composite load against PSS/E, on the textbook nine-bus system with classical machines.

The load's constants and PSS/E's figures are quoted from Cmldznu2ModelTest.java in
InterPSS-Project/ipss-plugin at 045c215 (InterPSS Systems LLC).
"""

import numpy as np

from clmcheck.sim import Fault, Simulator, System
from clmcheck.sim.case import Branch, Bus, Case, Load, Machine, Record
from clmcheck.sim.engine.tables import unpack
from clmcheck.sim.models.loads import composite, motor

# Those that differ from the defaults, in the parts that have a share.
CONSTANTS = dict(  # noqa: C408
    MVA=-0.77, Bss=0.017, Rfdr=0.031, Xfdr=0.046, Xxf=0.071, Tfixhs=1.01, Tfixls=0.99, LTC=-1,
    Tmin=0.91, Tmax=1.09, Step=0.005, Vmin=1.015, Vmax=1.045, Tdel=24, Ttap=4, Rcmp=0.004,
    Xcmp=0.009, FmA=0.1, FmB=0, FmC=0, FmD=0.15, PFel=0.96, Vd1=0.72, Vd2=0.6, PFs=0.94,
    P1e=1.7, P1c=0.23, P2e=0.8, P2c=0.51, Pfrq=-0.4, Q1e=2.2, Q1c=0.34, Q2e=1.1, Q2c=0.29,
    Qfrq=0.6, LFA=0.73, RaA=0.035, LsA=1.65, LpA=0.17, LppA=0.12, TpoA=0.16, TppoA=0.006,
    HA=0.31, EtrqA=1.3, Vtr1A=0.68, Ttr1A=0.04, Ftr1A=0.18, Vrc1A=0.88, Trc1A=0.21, Vtr2A=0.48,
    Ttr2A=0.06, Ftr2A=0.22, Vrc2A=0.79, Trc2A=0.24, Tstall=0.045, Trst=0.33, Tf=0.07,
    CompLF=0.82, CompPF=0.95, Vstall=0.58, Rstall=0.11, Xstall=0.13, Kp1=0.2, Np1=1.1, Kq1=5.4,
    Nq1=2.2, Kp2=10.8, Np2=3, Kq2=9.7, Nq2=2.3, Vbrk=0.84, Frst=0.27, Vrst=0.93, CmpKpf=0.8,
    CmpKqf=-2.7, Vc1off=0.54, Vc2off=0.43, Vc1on=0.64, Vc2on=0.52, Tth=13, Th1t=0.74, Th2t=1.75,
    Fuvr=0.12, UVtr1=0.62, UTtr1=0.035, UVtr2=0.49, UTtr2=0.12, Frcel=0.63,
)  # fmt: skip
# Time (s); bus 5's voltage; motor A's |E'|, |Ek| and slip; motor D's filtered voltage, filtered
# frequency deviation and temperature.
CHECKPOINTS = np.array([
    (0.025, 0.99577, 0.86778, 0.91191, 0.014552, 0.99864, 0.000000, 0.082073),
    (0.049, 0.99577, 0.86778, 0.91191, 0.014552, 0.99864, 0.000000, 0.082073),
    (0.051, 0.66629, 0.85986, 0.88413, 0.016012, 0.98895, 0.000000, 0.082079),
    (0.075, 0.64220, 0.64931, 0.64213, 0.032122, 0.77099, -0.001248, 0.082397),
    (0.099, 0.63462, 0.54248, 0.55389, 0.035037, 0.67146, -0.000443, 0.082846),
    (0.101, 0.96402, 0.54424, 0.57620, 0.033788, 0.67636, -0.000404, 0.082872),
    (0.125, 0.98850, 0.72134, 0.79691, 0.016131, 0.86019, 0.001502, 0.082870),
    (0.15, 0.99815, 0.82110, 0.87913, 0.012794, 0.94663, 0.001659, 0.082869),
    (0.2, 1.00276, 0.87325, 0.91928, 0.013821, 1.00082, 0.001527, 0.082864),
    (0.25, 1.00396, 0.87887, 0.92400, 0.012276, 1.01035, 0.001601, 0.082859),
    (0.3, 1.00490, 0.88116, 0.92605, 0.012428, 1.01278, 0.001689, 0.082854),
    (0.4, 1.00209, 0.87692, 0.92150, 0.012191, 1.00872, 0.001850, 0.082845),
    (0.5, 1.00078, 0.87577, 0.92021, 0.011963, 1.00746, 0.002163, 0.082837),
])  # fmt: skip


def nine_bus():
    lines = {
        (4, 5): (0.01 + 0.085j, 0.176),
        (4, 6): (0.017 + 0.092j, 0.158),
        (5, 7): (0.032 + 0.161j, 0.306),
        (6, 9): (0.039 + 0.17j, 0.358),
        (7, 8): (0.0085 + 0.072j, 0.149),
        (8, 9): (0.0119 + 0.1008j, 0.209),
        (1, 4): (0.0567j, 0),
        (2, 7): (0.0625j, 0),
        (3, 9): (0.0586j, 0),
    }

    def machine(bus, power, voltage, reactance, H):
        models = (Record("GENCLS", (H, 0)),)
        return Machine(bus, "1", power, -99, 99, voltage, bus, 100, 1j * reactance, models)

    return Case(
        name="nine buses",
        base_mva=100,
        frequency=60,
        buses=(Bus(1, "slack", 1.04), Bus(2, "PV"), Bus(3, "PV"), *map(Bus, range(4, 10))),
        branches=tuple(
            Branch(*ends, "1", z, shunt_from=0.5j * b, shunt_to=0.5j * b)
            for ends, (z, b) in lines.items()
        ),
        loads=(Load(5, "1", 1.25 + 0.5j), Load(6, "1", 0.9 + 0.3j), Load(8, "1", 1 + 0.35j)),
        machines=(
            machine(1, 0.7164, 1.04, 0.04, 3.173),
            machine(2, 1.63, 1.025, 0.089, 4.237),
            machine(3, 0.85, 1.025, 0.107, 3.691),
        ),
    )


def test_the_checkpoints_are_met():
    simulator, system = Simulator(nine_bus()), System(constants={5: CONSTANTS})
    fault = Fault(5, at=0.05, duration=0.05, impedance=0.2j)
    times, rows = CHECKPOINTS[:, 0], []
    for t in times:
        event = fault if t > fault.at else None
        run, batch = simulator.run_and_inspect([system], event, seconds=t, rate=1000)
        a = unpack(motor.State, batch.loads.motor_states[:1, :, 0])
        d = unpack(composite.State, batch.loads.states[:, :, 0]).compressor
        Lp, Lpp = CONSTANTS["LpA"], CONSTANTS["LppA"]
        E_k = a.emf - 0.2 * Lpp / (Lp - 0.8 * Lpp) * a.gap
        signals = abs(E_k + a.gap), abs(E_k), a.slip, d.v_filtered, d.df, d.lasting.temperature
        rows.append([run["V:5"][0, -1], *np.ravel(signals)])
    errors = abs(CHECKPOINTS[:, 1:] - rows)
    assert (errors.max(axis=0) < [2e-3, 2.5e-3, 2.5e-3, 2e-4, 4e-3, 1.5e-3, 2e-4]).all()
    assert errors[times >= 0.25].max() < 2e-4
