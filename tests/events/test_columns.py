"""Headings, phases and units as they come give the same load, or a message that says why not."""

import re
import shlex

import numpy as np
import pytest

from clmcheck.sim.errors import InputError

A = np.exp(2j * np.pi / 3)


def polar(names, phasor, angle=np.degrees, scale=1):
    return {names[0]: np.abs(phasor) * scale, names[1]: angle(np.angle(phasor))}


def phases(magnitude, phase, phasor, letters="ABC", order=(0, 1, 2), **options):
    columns = {}
    for letter, k in zip(letters, order, strict=True):
        names = magnitude.format(letter), phase.format(letter)
        columns |= polar(names, phasor / A**k, **options)
    return columns


def radians(angle):
    return angle


def powers(P, Q, S):
    return {P: S.real, Q: S.imag}


# Each gives the columns beside the time, from volts, amperes and MVA.
LAYOUTS = {
    "V, P, Q": lambda V, C, S: {"V": abs(V) / 1e3} | powers("P", "Q", S),
    "words": lambda V, C, S: (
        {"Voltage (kV)": abs(V) / 1e3}
        | powers("Active Power (kW)", "Reactive Power (kvar)", 1e3 * S)
    ),
    "snake case": lambda V, C, S: {"v_pu": abs(V / V[0])} | powers("p_mw", "q_mvar", S),
    "units alone": lambda V, C, S: {"kV": abs(V) / 1e3} | powers("MW", "MVAR", S),
    "PI tags": lambda V, C, S: {"ELM.T1.VOLTS": abs(V)} | powers("ELM.T1.MW", "ELM.T1.MVAR", S),
    "camel case": lambda V, C, S: (
        {"VoltageMagnitude": abs(V), "VoltageAngle": np.angle(V, True)}
        | powers("RealPower", "ReactivePower", S)
    ),
    "watts under MW": lambda V, C, S: {"V (V)": abs(V)} | powers("MW", "Mvar", 1e6 * S),
    "into the bus": lambda V, C, S: polar(("Vm", "Va"), V) | polar(("Im", "Ia"), -C),
    "Vm, Va with units": lambda V, C, S: (
        polar(("Vm (V)", "Va (deg)"), V) | polar(("i_f1_m", "i_f1_a"), C)
    ),
    "a relay's meter": lambda V, C, S: {"Vavg": abs(V)} | powers("P3", "Q3", S),
    "SEL": lambda V, C, S: (
        polar(("ELM:V1YPM:Magnitude", "ELM:V1YPM:Angle"), V)
        | polar(("ELM:I1WPM:Magnitude", "ELM:I1WPM:Angle"), C)
    ),
    "SEL phases": lambda V, C, S: (
        phases("V{}LPM:Magnitude", "V{}LPM:Angle", V)
        | phases("I{}WPM:Magnitude", "I{}WPM:Angle", C)
    ),
    "openPDC": lambda V, C, S: (
        polar(("GPA_ELM-PM1:V", "GPA_ELM-PA1:VH"), V)
        | polar(("GPA_ELM-PM2:I", "GPA_ELM-PA2:IH"), C)
    ),
    "TVA": lambda V, C, S: (
        polar(("TVA_ELM-BUS1:ABBV", "TVA_ELM-BUS1:ABBVH"), V)
        | polar(("TVA_ELM-OAK:ABBI", "TVA_ELM-OAK:ABBIH"), C)
        | {"TVA_ELM:ABBS": 0 * S.real, "TVA_ELM:ABBDF": S.real}
    ),
    "openHistorian": lambda V, C, S: (
        polar(("ELM:BUS1.V1.MAG", "ELM:BUS1.V1.ANG"), V)
        | polar(("ELM:FDR3.I1.MAG", "ELM:FDR3.I1.ANG"), C)
    ),
    "signal types": lambda V, C, S: (
        polar(("ELM:VPHM", "ELM:VPHA"), V) | polar(("ELM:IPHM", "ELM:IPHA"), C)
    ),
    "sequences": lambda V, C, S: (
        polar(("V1_mag", "V1_ang"), V)
        | polar(("V2_mag", "V2_ang"), V / 99)
        | polar(("V0_mag", "V0_ang"), V / 77)
        | polar(("I1_mag", "I1_ang"), C)
    ),
    "radians": lambda V, C, S: (
        polar(("V+ Mag", "V+ Angle"), V, radians) | polar(("I+ Mag", "I+ Angle"), C, radians)
    ),
    "R, Y, B in radians": lambda V, C, S: (
        phases("V{} Mag", "V{} Ang", V, "RYB", angle=radians)
        | phases("I{} Mag", "I{} Ang", C, "RYB", angle=radians)
    ),
    "VAM, VAA": lambda V, C, S: phases("V{}M", "V{}A", V) | phases("I{}M", "I{}A", C),
    "IEC": lambda V, C, S: (
        phases("UL{} [kV]", "UL{} [°]", V, "123", scale=1e-3)
        | phases("IL{} [A]", "IL{} [°]", C, "123")
    ),
    "spelled out": lambda V, C, S: (
        phases("Phase {} Voltage Magnitude", "Phase {} Voltage Angle", V)
        | phases("Phase {} Current Magnitude", "Phase {} Current Angle", C)
    ),
    "micro-PMU": lambda V, C, S: (
        phases("L{}MAG", "L{}ANG", V, "123") | phases("C{}MAG", "C{}ANG", C, "123")
    ),
    "A, C, B": lambda V, C, S: (
        phases("V{}", "V{}_angle", V, order=(0, 2, 1))
        | phases("I{}", "I{}_angle", C, order=(0, 2, 1))
    ),
    "between lines": lambda V, C, S: (
        phases("V{}", "V{} ang", V * (1 - A**2), ("AB", "BC", "CA")) | phases("I{}", "I{} ang", C)
    ),
    "rectangular": lambda V, C, S: powers("V_re", "V_im", V) | powers("I_re", "I_im", C),
    "powers by phase": lambda V, C, S: (
        {f"V{k}": abs(V) for k in "abc"}
        | {f"{q}{k}": x / 3 for k in "abc" for q, x in powers("P", "Q", S).items()}
    ),
    "other columns": lambda V, C, S: (
        {"Voltage": abs(V), "Current": abs(C), "MVA": abs(S)}
        | {"Power Factor": S.real / abs(S), "dF/dt": 0 * S.real, "Nominal kV": 138 + 0 * S.real}
        | powers("MW", "MVAr", S)
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_common_headings_need_no_option(read, assert_is_true, truth, layout):
    found = read({"Time": truth[0]} | LAYOUTS[layout](*truth[1:]))
    (load,) = found.recordings
    assert (load.load, found.left_out) == ("load", ())
    assert_is_true(load)
    if load.angle is not None:
        expected = np.degrees(np.unwrap(np.angle(truth[1])))
        np.testing.assert_allclose(load.angle, expected, atol=1e-4)


def test_the_error_shows_the_columns_option_filled_in(read, assert_is_true, plain):
    plain.columns = ["Zeit", "Kanal 1", "Kanal 2 [kW]", "Kanal 3 [kvar]"]
    with pytest.raises(InputError, match="--columns") as refusal:
        read(plain)
    (columns,) = shlex.split(str(refusal.value).rpartition("--columns")[2])
    assert_is_true(read(plain, columns=columns).recordings[0])
    headless = plain.to_csv(index=False, header=False)
    assert_is_true(read(headless, columns="time=1,V=2,P[kW]=3,Q[kvar]=4").recordings[0])
    with pytest.raises(InputError, match="'Kanal 9' in --columns is not one of its columns"):
        read(plain, columns="V=Kanal 9")


def test_feeders_share_their_bus_and_a_dead_one_is_named(read, truth):
    t, V, current, S = truth
    table = {"time": t} | polar(("ELM V1 Mag", "ELM V1 Ang"), V)
    for feeder, share in {"North": 0.25, "South": 0.75, "Spare": 0}.items():
        table |= polar((f"ELM {feeder} I1 Mag", f"ELM {feeder} I1 Ang"), share * current)
    found = read(table)
    assert [load.load for load in found.recordings] == ["ELM NORTH", "ELM SOUTH"]
    np.testing.assert_allclose(found.recordings[1].power, 0.75 * S, atol=1e-4)
    assert re.search("ELM SPARE is left out: .*dead", str(*found.left_out))
    assert [load.load for load in read(table, bus="elm south").recordings] == ["ELM SOUTH"]


@pytest.mark.parametrize("count", [2, 4, 11])
def test_numbered_loads_are_not_taken_for_phases(read, truth, count):
    t, V, _, S = truth
    table = {"time": t}
    for n in range(1, count + 1):
        table |= {f"V{n}": abs(V)} | powers(f"P_{n}", f"Q_{n}", n * S)
    starts = {load.load: load.power[0] for load in read(table).recordings}
    assert starts == pytest.approx({str(n): n * S[0] for n in range(1, count + 1)})


def test_a_neighbour_s_voltage_is_not_borrowed(read, truth):
    t, V, _, S = truth
    found = read(
        {"time": t, "Elm V": abs(V)} | powers("Elm P", "Elm Q", S) | powers("Oak P", "Oak Q", S)
    )
    assert [load.load for load in found.recordings] == ["ELM"]
    assert "OAK is left out: no column gives its voltage" in str(*found.left_out)


@pytest.mark.parametrize("scale", [1, 1e-3, 3**0.5, 3**0.5 * 1e-3])
def test_a_nominal_voltage_gives_the_true_level(read, truth, sag, scale):
    t, V, _, S = truth
    table = {"time": t, "V": abs(V) * scale} | powers("P", "Q", S)
    (load,) = read(table, nominal_kv=138).recordings
    assert load.voltage[0] == pytest.approx(abs(sag.voltage[0]))
    assert "the level before the event is 1 pu" in " ".join(read(table).recordings[0].notes)
    with pytest.raises(InputError, match="not near --nominal-kv"):
        read(table, nominal_kv=13.8)


def test_unbalance_is_measured_and_kept_out_of_the_power(read, assert_is_true, truth):
    t, V, current, _ = truth
    negative = 0.07 * V[0] * (np.abs(t - 1.05) < 0.04)
    table = {"time": t} | phases("I{}", "I{} angle", current)
    for k, letter in enumerate("ABC"):
        table |= polar((f"V{letter}", f"V{letter} angle"), V / A**k + negative * A**k)
    (load,) = read(table).recordings
    assert load.unbalance == pytest.approx(0.07)
    assert_is_true(load)


def test_a_long_unbalanced_sag_is_no_wiring_fault(read):
    t = np.arange(120) / 120
    sag = np.where(t > 0.2, 0.5, 1)
    table = {"time": t, "P": 9 * sag, "Q": 3 * sag**2} | phases("V{}", "V{} angle", 277 + 0 * t)
    (load,) = read(table | {"VA": 277 * sag}).recordings
    assert (load.unbalance, load.voltage[-1]) == pytest.approx((1 / 6, 5 / 6))


def test_unwrapped_radians_are_not_taken_for_degrees(read, assert_is_true, truth):
    t, V, current, _ = truth
    table = {"time": t, "V": abs(V), "I": abs(current)}
    table |= {
        "V ang": np.unwrap(np.angle(V)) + 4 * np.pi,
        "I ang": np.unwrap(np.angle(current)) + 4 * np.pi,
    }
    with pytest.raises(InputError, match="degrees or in radians"):
        read(table)
    assert_is_true(read(table, columns="Vang[rad]=V ang,Iang[rad]=I ang").recordings[0])


def test_miswired_phasors_are_refused(read, truth):
    t, V, current, S = truth
    table = {"time": t} | phases("V{}", "V{} angle", V) | phases("I{}", "I{} angle", current)
    with pytest.raises(InputError, match="one is dead, reversed or wrongly labelled"):
        read(table | polar(("IB", "IB angle"), -current / A))
    with pytest.raises(InputError, match="takes the magnitudes and angles"):
        read({name: column for name, column in table.items() if name != "IC angle"})
    with pytest.raises(InputError, match="power angles 30 degrees apart"):
        read(table | powers("MW", "Mvar", S * np.exp(1j * np.pi / 6)))
