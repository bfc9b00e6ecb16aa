"""Every trajectory that PSS/E computed, from the RAW and DYR files that it was given."""

from dataclasses import replace

import numpy as np
import pytest

from clmcheck.sim import Fault, LineTrip, Simulator, System, read_case

# pu, degrees, MW and Mvar
BOUNDS = {"V": 1e-3, "speed": 1e-4, "delta": 0.2, "ANG": 0.2, "P": 0.2, "Q": 0.2}
LOAD_COLUMNS = "V:102 ANG:102 V:103 ANG:103"

# The folder, the endings of its DYR and CSV files, and the columns after time ("-" is not ours).
LINE_TRIPS = [
    ("GENCLS_OMIB", "", "", "delta"),
    ("GENROU", "GENROU", "GENROU", "delta"),
    ("GENROU", "NO_SAT", "NO_SAT", "delta"),
    ("GENROU", "HIGH_SAT", "HIGH_SAT", "delta"),
    ("GENSAL", "", "", "delta"),
    ("GENROE", "", "", "delta"),
    ("GENSAE", "", "", "delta"),
    ("AC1A", "", "", "delta V:102"),
    ("TGOV1", "", "", "delta"),
    ("GAST", "", "", "delta"),
    ("HYGOV", "", "", "V:102 delta speed"),
    ("SEXS", "", "", "V:102 P:101-103-1 Q:101-103-1"),
    ("IEEEST", "", "", "- V:102"),
    ("LOAD", "", "power", LOAD_COLUMNS),
    ("LOAD", "", "current", LOAD_COLUMNS),
    ("EXST1", "", "", "V:1 V:2 V:3 V:4 speed"),
    ("EXAC1", "", "", "V:1 V:2 V:3 V:4 speed"),
]


def read(folder, dyr="", csv=""):
    (raw,), (dyr,), (csv,) = map(folder.glob, ("*.raw", f"*{dyr}.dyr", f"*{csv}.csv"))
    return read_case(raw, dyr), np.loadtxt(csv, delimiter=",")


@pytest.mark.parametrize(("name", "dyr", "csv", "columns"), LINE_TRIPS)
def test_line_trip(reference_data, name, dyr, csv, columns):
    case, table = read(reference_data / "psse" / name, dyr, csv)
    built = Simulator(case, static_load=csv if name == "LOAD" else "impedance")
    trip = LineTrip("1-4-1" if name in ("EXST1", "EXAC1") else "101-102-1", at=1)
    run = built.run([System()], trip, seconds=20, rate=200)
    ours = run.channels()[0] | {"delta": run.rotor_angles[0, 1], "speed": run.speeds[0, 1] - 1}

    frames = np.rint(200 * table[:, 0]).astype(int)
    kept = frames != 200  # the files differ in which side of the switching they hold
    errors = {
        column: abs(ours[column][frames] - theirs)[kept].max()
        for column, theirs in zip(columns.split(), table.T[1:], strict=False)
        if column != "-"
    }
    print({column: f"{error:.1e}" for column, error in errors.items()})
    assert all(error < BOUNDS[column.split(":")[0]] for column, error in errors.items()), errors


def test_the_field_voltage_of_psse_answers_a_voltage_that_is_held_over_each_step(reference_data):
    """So it lags PSS/E's own voltage by half a step, and cannot be met more closely than that."""
    from scipy.signal import lsim

    _, table = read(reference_data / "psse/EXST1")
    V, efd = table[200:1400, 2].copy(), table[200:1400, 6]  # from just before the trip, for 6 s
    Vref = V[0]
    V[0] = V[1]  # the file lacks the sample just after the trip
    # KA (1 + s TC) / ((1 + s TR) (1 + s TB) (1 + s TA)), under the ceiling Vt VRMAX
    exciter = [200 * 10, 200], np.polymul(np.polymul([0.01, 1], [20, 1]), [0.1, 1])

    def error(interp):
        _, change, _ = lsim(exciter, Vref - V, 0.005 * np.arange(len(V)), interp=interp)
        return abs(np.minimum(efd[0] + change, 6 * V) - efd).max()

    smooth, held = error(interp=True), error(interp=False)
    print(f"{smooth:.1e} between samples, {held:.1e} held")
    assert held < 0.007 < 0.035 < smooth


def without_saturation(machine):
    (genrou,) = machine.models
    return replace(machine, models=(replace(genrou, values=(*genrou.values[:12], 0, 0)),))


@pytest.mark.parametrize(
    ("name", "bus", "resistance"), [("FAULT_2BUS", 2, 1.0), ("FAULT_9BUS", 8, 0.15)]
)
def test_fault(reference_data, name, bus, resistance):
    case, table = read(reference_data / "psse" / name)
    # PSS/E's run had no saturation, although the nine-bus DYR file gives some.
    case = replace(case, machines=tuple(map(without_saturation, case.machines)))
    built = Simulator(case, static_load="impedance")
    run = built.run([System()], Fault(bus, 0.25, 0.15, resistance), seconds=10, rate=120)

    table = np.delete(table, [0, 1, 33, 52], axis=1)  # before t = 0, and just after a switching
    buses, machines = np.split(table[1:], [2 * len(case.buses)])
    speeds, angles = machines[4::6], np.degrees(machines[5::6])
    V_errors = abs(run.output("V")[0] - buses[::2])
    settled = np.delete(V_errors, [31, 32, 49, 50], axis=1)  # from the third sample on
    bus_angles = np.array([run[f"ANG:{bus.number}"][0] for bus in case.buses])
    errors = {
        "V": settled.max(),
        "ANG": abs(bus_angles - buses[1::2]).max(),
        "delta": abs(run.rotor_angles[0, : len(angles)] - angles).max(),
    }
    print({column: f"{error:.1e}" for column, error in errors.items()}, f"{V_errors.max():.1e}")
    assert all(error < BOUNDS[column] for column, error in errors.items()), errors
    assert V_errors.max() < 2e-3
    assert abs(run.speeds[0] - 1 - speeds).max() < 3e-4
