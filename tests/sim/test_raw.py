"""What is read from a RAW file, however it is written."""

import cmath
import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from clmcheck.sim.case import Load
from clmcheck.sim.errors import InputError
from clmcheck.sim.powerflow import solve_power_flow
from clmcheck.sim.readers.psse import read_case

SAMPLES = Path(__file__).parent / "samples"
RAW = (SAMPLES / "five_bus.raw").read_text()
DYR = SAMPLES / "five_bus.dyr"
STEP_UP = RAW[RAW.index("3, 1, 0,") : RAW.index("4, 5, 2,")]
STAR = 1_000_001


@pytest.fixture
def read(read_raw_text):
    return lambda text=RAW, *more, **options: read_raw_text(text, *more, **options)


def revised(revision):
    """The sample in the layout of another revision."""
    return (SAMPLES / f"revisions/{revision}.raw").read_text()


def edit(old, new, text=RAW):
    assert old in text
    return text.replace(old, new, 1)


def add(section, lines, text=RAW):
    closing = f"0 / END OF {section} DATA"
    return edit(closing, f"{lines}\n{closing}", text)


def branch(case, name):
    return {branch.name: branch for branch in case.branches}[name]


def test_equipment_in_service_is_read(read):
    case = read()
    assert (case.base_mva, case.frequency, case.ignored) == (100, 50, ())
    assert [bus.number for bus in case.buses] == [1, 2, 3, 4, 5, STAR]
    assert [bus.kind for bus in case.buses[:3]] == ["slack", "PV", "PQ"]
    assert [bus.area for bus in case.buses] == [1, 1, 1, 2, 2, 2]
    assert [bus.shunt for bus in case.buses[2:5]] == pytest.approx([0, 0.01 + 0.15j, 0.12j])
    assert [(load.bus, load.id) for load in case.loads] == [(3, "1"), (4, "1"), (4, "A"), (5, "1")]
    assert [machine.name for machine in case.machines] == ["1:1", "2:1", "2:G2"]
    assert [b.name for b in case.branches if not b.transformer] == ["3-4-1", "3-4-2"]
    line, unit = branch(case, "3-4-1"), case.machines[1]
    assert (line.shunt_from, line.shunt_to) == pytest.approx((0.001 + 0.04j, -0.01j))
    assert (unit.power, unit.q_min, unit.q_max) == pytest.approx((0.5 + 0.08j, -0.4, 0.6))
    assert (unit.base_mva, unit.impedance) == (80, 0.002 + 0.25j)


def test_negative_yq_draws_reactive_power(read):
    load = read().loads[0]
    assert (load.current, load.admittance) == pytest.approx((0.08 + 0.04j, 0.06 + 0.03j))


def test_a_remote_bus_is_regulated(read):
    case = read()
    assert abs(solve_power_flow(case).voltage[case.index[4]]) == pytest.approx(1.01)


# One transformer in every form: 241.5 kV / 19 kV on buses of 230 kV / 20 kV, rated 220 kV / 19 kV
# and 200 MVA, Z = 0.006 + j0.008 and Y = 0.003 - j0.004 on its rating.
@pytest.mark.parametrize(
    ("cw", "windv1", "windv2"), [(1, 1.05, 0.95), (2, 241.5, 19), (3, 241.5 / 220, 1)]
)
@pytest.mark.parametrize(("cz", "z"), [(1, "0.003, 0.004"), (2, ".006, .008"), (3, "1.2e6, 0.01")])
@pytest.mark.parametrize(("cm", "y"), [(1, "0.00655785124, -0.00874380165"), (2, "6e5, 0.005")])
def test_every_form_of_a_transformer(read, cw, windv1, windv2, cz, z, cm, y):
    record = f"3, 1, 0, '1', {cw}, {cz}, {cm}, {y}\n{z}, 200\n{windv1}, 220, 30\n{windv2}, 19\n"
    found = branch(read(edit(STEP_UP, record)), "3-1-1")
    assert found.tap == pytest.approx(cmath.rect(1.105263158, math.pi / 6))
    assert found.impedance == pytest.approx(0.0027075 + 0.00361j)
    assert (found.shunt_from, found.shunt_to) == pytest.approx((0.00655785124 - 0.00874380165j, 0))


def test_three_windings_meet_at_a_star_bus(read):
    in_other_units = (
        "4, 5, 2, T, 2, 2\n0.006, 0.2, 200, 0.0025, 0.08, 50, 0.001, 0.03, 25, 1, -4\n"
        "232.3\n112.7\n,,30\n"
    )
    record = RAW[RAW.index("4, 5, 2,") : RAW.index("0 / END OF TRANSFORMER")]
    for case in read(), read(edit(record, in_other_units)):
        legs = [branch(case, f"{bus}-{STAR}-T") for bus in (4, 5, 2)]
        impedances = [0.001 + 0.03j, 0.002 + 0.07j, 0.003 + 0.09j]
        assert [leg.impedance for leg in legs] == pytest.approx(impedances)
        assert [leg.tap for leg in legs] == pytest.approx([1.01, 0.98, cmath.rect(1, math.pi / 6)])
        assert [bus.number for bus in case.buses if bus.internal] == [STAR]


@pytest.mark.parametrize(("status", "buses"), [(0, []), (2, [4, 2]), (3, [4, 5]), (4, [5, 2])])
def test_windings_out_of_service(read, status, buses):
    text = add("BRANCH", "4, 5, 1, 0, 0.1\n4, 2, 1, 0, 0.1", edit("THREE', 1", f"THREE', {status}"))
    assert [b.from_bus for b in read(text).branches if b.to_bus == STAR] == buses


def test_a_branch_of_no_impedance_joins_its_buses(read):
    voltage = solve_power_flow(read(edit("0.01, 0.08", "0, 0"))).voltage
    assert voltage[2] == pytest.approx(voltage[3], abs=1e-5)


def test_a_power_factor_sets_the_reactive_limits(read):
    text = edit("0.25, 0.0, 0.0, 1.0, 1", "0.25, 0, 0, 1, 1" + "," * 12 + "2, 0.8")
    unit = read(text).machines[1]
    assert (unit.q_min, unit.q_max) == pytest.approx((-0.375, 0.375))


SAME_CASE = {
    **{f"revision {number}": revised(number) for number in (29, 30, 31, 34, 35, 36)},
    "revision 30, unnamed": edit(" 30, 0, 1,", ", 0, 1,", revised(30)),
    "revision 31, in the comment": edit(" 31, 0, 1, 50.0 /", ",,, 50 / PSS(tm)E-31.2", revised(31)),
    "a title of numbers": edit("FIVE BUSES", "2019 PEAK 1 2"),
    "a # comment": add("LOAD", "# it's a note"),
    **{
        f"idle {section} at no bus": add(section, lines)
        for section, lines in {
            "LOAD": "77, 1, 0",
            "GENERATOR": "77, 1" + "," * 13 + "0",
            "BRANCH": "77, 4, 1, 0, 0.1" + "," * 9 + "0",
            "TRANSFORMER": "77, 4, 0" + "," * 9 + "0\n0, 0.1\n1\n1",
        }.items()
    },
    "revision 32": edit(" 33, 0, 1,", " 32, 0, 1,"),
    "no revision": edit(" 33, 0, 1,", ", 0, 1,"),
    "blanks": RAW.replace(",", " "),
    "tabs": RAW.replace(", ", "\t"),
    "CRLF": RAW.replace("\n", "\r\n"),
    "BOM": "\ufeff" + RAW,
    "double quotes": RAW.replace("'", '"'),
    "padded by a spreadsheet": RAW.replace("\n", ",,,\n").replace("LOAD DATA,,,", "\n,,,") + ",,,",
    "a record that ends sooner": edit("0.0, 0.0, 0.0, 0.0, 6\n", "0.0, 0.0, 0.0, 0.0\n"),
    "a record that ends later": edit("0.0, 0.0, 0.0, 0.0, 6\n", "0.0, 0.0, 0.0, 0.0, 6, 1\n"),
    "no Q": RAW.removesuffix("\nQ\n"),
    "early Q": RAW[: RAW.index("0 / END OF GNE")] + "Q",
    "no comments": re.sub("/.*", "", RAW),
    "more comments": add("LOAD", "// it's a note\n\n/ and another\n@! I, 'ID"),
    "defaults": edit("4,'1 ', 1, 2, 8, 40.0, 12.0, 0.0, 0.0, 0.0, 0.0, 5", "4,,,,,40,1.2D1 / x"),
    "dead bus": add("BUS", "7, 'BARE', 230"),
    "blocked HVDC": add("TWO-TERMINAL DC", "'DC', 0, 5\n3, 1\n4, 1"),
    "unused table": add("IMPEDANCE CORRECTION", "1, -30, 1.1, 0\n0, 1, 0, 30, 1.1, 0\n0, 0, 0"),
    **{
        f"name {name}": edit("'RIVER'", name)
        for name in ("'A, B/C'", "'O'HARE'", "'JOES' MILL'", "'JAMES'  '", '"IT\'S, 1"', "''")
    },
}


@pytest.mark.parametrize("form", SAME_CASE)
def test_other_ways_to_write_the_same_case(read, form):
    assert read(SAME_CASE[form]) == read()


def test_names_in_another_code_page(read):
    assert read(edit("RIVER", "MÜLHEIM"), encoding="cp1252") == read()


@pytest.mark.parametrize("revision", [34, 35, 36])
def test_closed_switching_devices_are_branches(read, revision):
    ratings = "'SET', " if revision == 36 else "0, " * 12
    devices = "\n".join(f"3, 4, '@{n}', 1e-4, {ratings}{n}" for n in (0, 1))
    case = read(add("SWITCHING DEVICE", devices, revised(revision)))
    assert [(b.name, b.impedance) for b in case.branches if "@" in b.name] == [("3-4-@1", 1e-4j)]


@pytest.mark.parametrize("ending", ["4", "0, 1, 'DROOP'"])
def test_a_machine_of_revision_36_with_no_set_point_keeps_its_q(read, ending):
    text = edit("0.25, 0.0, 0.0, 1.0, 1", "0.25, 0, 0, 1, 1" + "," * 13 + ending, revised(36))
    unit = read(text).machines[1]
    assert unit.q_min == unit.q_max == 0.08


def corrected(table, text=RAW):
    """The sample with table 1 on its two-winding transformer, whose ratio is 1.025."""
    return add("IMPEDANCE CORRECTION", table, edit("0.9, 33, 0", "0.9, 33, 1", text))


@pytest.mark.parametrize(
    ("table", "revision", "factor"),
    [
        ("1, 0.9, 2, 1, 1, 1.1, 1.4, 0, 0", 33, 1.1),
        ("1, 0.9, 2, 1, 3", 33, 3),
        ("1, -30, 2, 10, 1", 33, 1.25),
        ("2, 1, 9, 0, 2, 9, 0\n1, -30, 2, 0\n0, 1.5, 0.1, 30, 2, 0\n0, 0, 0", 34, 1.5 + 0.1j),
    ],
    ids=["by ratio", "past the end", "by angle", "complex"],
)
def test_a_table_corrects_an_impedance(read, table, revision, factor):
    text = corrected(table, RAW if revision == 33 else revised(revision))
    assert branch(read(text), "3-1-1").impedance == pytest.approx(0.05j * factor)
    assert branch(read(text, ["ztable"]), "3-1-1").impedance == pytest.approx(0.05j)


@pytest.mark.parametrize(("zcod", "reactances"), [(0, [0.06, 0.07, 0.09]), (1, [0.08, 0.12, 0.04])])
def test_a_table_corrects_a_winding_or_a_pair(read, zcod, reactances):
    text = edit("'THREE', 1", "'THREE', 1" + "," * 10 + str(zcod))
    text = edit("1.01, 0.0, 0.0\n", "1.01" + "," * 13 + "1\n", text)
    case = read(add("IMPEDANCE CORRECTION", "1, 0.9, 2, 1.1, 2", text))
    legs = [branch(case, f"{bus}-{STAR}-T").impedance.imag for bus in (4, 5, 2)]
    assert legs == pytest.approx(reactances)


def test_distributed_generation_is_a_load_of_its_own(read):
    text = edit("0.0, 0.0, 6\n", "0.0, 0.0, 6, 1, 0, 8.0, 1.0, 1\n", revised(34))
    case = read(text)
    assert case.loads == (*read().loads, Load(5, "DG1", -0.08 - 0.01j))
    assert "8 MW" in case.remarks[0]
    netted = solve_power_flow(read(text, ["DGEN"]))
    assert solve_power_flow(case).voltage == pytest.approx(netted.voltage)


def test_a_step_up_in_the_record_is_the_transformer_that_it_stands_for(tmp_path, read):
    explicit = solve_power_flow(read())
    high = explicit.voltage[2]
    # The swing machine moves to bus 3, and takes its j0.05 pu and ratio of 1.025 along.
    text = edit(STEP_UP, "", edit("20.0, 3,", "20.0, 4,"))
    text = edit("1, 1, 7, 1, 1.0, -3.0", f"3, 1, 7, 1, 1.0, {np.angle(high, deg=True)}", text)
    text = re.sub(
        "1,'1 ', 70.*", f"3, 1, 70, 10, 90, -90, {abs(high)}, 0, 150,,,, .075, 1.025", text
    )
    (tmp_path / "folded.raw").write_text(text)
    (tmp_path / "folded.dyr").write_text(re.sub("(?m)^1 ", "3 ", DYR.read_text()))
    case = read_case(tmp_path / "folded.raw", tmp_path / "folded.dyr")
    flow, unit = solve_power_flow(case), case.machines[0]
    assert (unit.name, case.buses[-1].number, case.buses[-1].internal) == ("3:1", unit.bus, True)
    assert np.roll(flow.voltage, 1) == pytest.approx(explicit.voltage, abs=1e-8)
    assert flow.generation == pytest.approx(explicit.generation, abs=1e-8)


@pytest.mark.parametrize("machine", ["0.25, 0.0, 0.0", "0.2, 0.0, 0.0"])
def test_a_step_up_leaves_the_power_flow_as_it_is(read, machine):
    case = read(edit(machine, machine.replace("0.0, 0.0", "0.01, 0.1")))
    before, after = solve_power_flow(read()), solve_power_flow(case)
    assert after.voltage[:-1] == pytest.approx(before.voltage, abs=1e-8)
    assert after.generation.real.sum() > before.generation.real.sum() + 1e-3


def test_everything_unsupported_is_listed_at_once_and_can_be_ignored(read):
    text = revised(34)
    for section, lines in {
        "BUS": "7, 'FAR', 230",
        "LOAD": "7, 1, 1,,, 5\n3, 2, 1,,, 9, 0, 0, 0, 0, 0, 1, 1, 0, 4, 0, 1",
        "GENERATOR": "5, 1, 10",
        "TWO-TERMINAL DC": "'DC', 1, 5\n3, 1\n4, 1",
        "VSC DC LINE": "'VSC', 1, 5\n3, 1\n4, 2",
        "MULTI-TERMINAL DC": "'MT', 2, 1, 1, 1\n3\n4\n1\n1, 2",
        "FACTS DEVICE": "'STATCOM', 3, 0, 1",
        "GNE": "'BOX', 'M', 1, 3, 11, 0, 0\n1, 1\n0, 0, 0, 0, 0, 0, 0, 0, 0, 0\n0",
        "INDUCTION MACHINE": "5, '1', 1",
    }.items():
        text = add(section, lines, text)
    text = edit("0.9, 33, 0", "0.9, 33, 2", edit("0.3, 0.0, 0.0", "0.3, 0.0, 0.1", text))
    with pytest.raises(InputError) as refusal:
        read(text)
    names = refusal.value.spelled("--clm-").partition("--clm-ignore=")[2]
    assert names == "FACTS,GNE,HVDC,INDUCTION,ISLANDS,TYPE1GEN,ZTABLE"
    assert "HVDC: 3 records; the first at" in str(refusal.value)
    assert "ZTABLE: 1 record, and the file lacks the table" in str(refusal.value)
    line = text.splitlines().index("'STATCOM', 3, 0, 1") + 1
    assert f"case.raw, line {line}: FACTS device STATCOM" in str(refusal.value)

    case = read(text, [*names.lower().split(","), "dgen", "stepup"])
    assert len(case.ignored) == 11
    assert case.loads[-1].power == pytest.approx(0.05)
    assert replace(case, ignored=(), loads=case.loads[:-1]) == read()
