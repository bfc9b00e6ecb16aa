import pickle
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clmcheck.sim.case import Load
from clmcheck.sim.errors import InputError
from clmcheck.sim.readers.dyr import composite_record, read_composite, read_entries
from clmcheck.sim.readers.psse import read_case

RAW = Path(__file__).parent / "samples/five_bus.raw"
DYR = RAW.with_suffix(".dyr").read_text()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("dyr") / "case.dyr"

    def read(text=DYR, ignore=()):
        path.write_bytes(text.encode())
        return read_case(RAW, path, ignore)

    return read


def models(case):
    return {m.name: [(r.model, r.values) for r in m.models] for m in case.machines}


def composite(number, load, scope, value, version=2):
    it = ["BL", "OW", "ZN", "AR", "AL"].index(scope) + 1
    counts = "2 133 27 146 48 0 0" if version == 2 else "0 132 27 146 48"
    constants = f"{value} " * (131 + version)
    return f"{number} 'USRLOD' {load} 'CMLD{scope}U{version}' 12 {it} {counts}\n{constants}/\n"


def test_records_reach_their_machines(read):
    case = read()
    assert [record.model for record in case.machines[0].models] == ["GENROU", "SEXS", "TGOV1"]
    assert case.machines[0].models[0].values[7:10] == (1.8, 0.4, 0.6)
    assert case.machines[0].models[1].source.endswith("case.dyr, line 3")
    assert models(case)["2:G2"] == [("GENCLS", (3.5, 1.5))]


SAME_MODELS = {
    "commas": DYR.replace(" ", ",").replace("\n,,", ",\n"),
    "leading comma": DYR.replace("\n  ", "\n ,"),
    "a field a line": DYR.replace(" ", "\r\n"),
    "lower case": DYR.lower(),
    "padded": DYR.replace("' 1 ", " ' '1 ' "),
    "unquoted": DYR.replace("'", ""),
    "comments": "@! it's a title\n" + DYR.replace(" /", "/ it's 1, 2 /\n// 2 'IEESGO' 1 /"),
    "# comments": "#--- it's a title ---\n" + DYR.replace("\n  ", "\n # reactances\n"),
    "comment inside": DYR.replace("\n  ", "\n// reactances\n"),
    "two files joined, each with a BOM": "\ufeff" + DYR.replace("\n2", "\n\ufeff2", 1),
    "old values after the slash": DYR.replace("2.0 /", "2.0 / 2 'GENCLS' 1 4.0 2.0 /"),
    "Fortran": DYR.replace("3.5", "0.35D+01").replace("0.04", ".4E-1") + "\x1a",
    "load out of service": DYR + "5 'CLODBL' 2 1 2 /",
    "reordered": "/\n".join(reversed(DYR.split("/\n"))) + "/",
    "out of service": DYR + "2 'GENCLS' 3 1 1 /\n2 'ESST4B' 3 1 /\n" + composite(5, 2, "BL", 1),
}


@pytest.mark.parametrize("form", SAME_MODELS)
def test_other_ways_to_write_the_same_models(read, form):
    assert models(read(SAME_MODELS[form])) == models(read())


MISTAKES = {
    "line 2, field .*'O.6'": DYR.replace("0.4 0.6", "0.4 O.6"),
    "line 5, field H: .*'inf'": DYR.replace("3.0", "inf"),
    "line 5, field H: .*a blank": DYR.replace("1 3.0", "1,,"),
    "line 5: GENCLS takes 2 values, found 1; field D": DYR.replace("3.0 2.0", "3.0"),
    "line 5: .*slash": DYR.replace("2.0 /", "2.0"),
    "line 3: a TGOV1 record follows the slash": DYR.replace("5.0 /\n", "5.0 /"),
    "line 6: .*no closing slash": DYR.removesuffix("/\n"),
    "line 2: the AC7B record .* no slash": "1 'AC7B' 1 0.5\n" + DYR,
    "line 7, field ID: .*no machine 3:1": DYR + "3 'GENCLS' 1 1 1 /",
    "line 7, field MODEL: .*generator GENROU .*line 1": DYR + "1 'GENCLS' 1 1 1 /",
    "line 7, field MODEL: no model": DYR + "0.5 1 /",
    "line 7, field ID: .*no load '7' in bus 4": DYR + composite(4, 7, "BL", 1),
    "line 7, field ID: .*in zone 3": DYR + composite(3, "*", "ZN", 1),
    "line 9, field MODEL: .*already": DYR + 2 * composite(4, 1, "BL", 1),
    "line 7, field IT": DYR + composite(4, 1, "BL", 1).replace("12 1", "12 4"),
    "line 7: CMLDBLU2 takes 133": DYR + composite(4, 1, "BL", 1).replace("1 /", "/"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes_are_located(read, message):
    with pytest.raises(InputError, match=rf"case\.dyr, {message}"):
        read(MISTAKES[message])


def test_a_file_of_no_records_is_refused_as_such(read):
    with pytest.raises(InputError, match="holds no records"):
        read("// to do\n")


def test_one_refusal_gives_all_the_names_to_ignore(read):
    text = DYR.replace("'GENCLS'", "'GENTPJ'") + (
        "2 'SEXS' G2 0.1 10 100 0.1 0 5 /\n1 'USRMDL' 1 'MYPSS' 3 0 /\n7 'CLODZN' * 1 2 /\n"
    )
    with pytest.raises(InputError) as refusal:
        read(text)
    for part in (
        "GENTPJ: 2 records, 75 MW; the first at",
        "case.dyr, line 5: model GENTPJ",
        "NOMODEL: 2 records, 75 MW, and that is 52% of generation",
        "case.dyr, line 8: model MYPSS",
        "five_bus.raw, line 22: machine 2:1",
        "ignore=['CLODZN', 'GENTPJ', 'MYPSS', 'NOMODEL']",
    ):
        assert part in str(refusal.value)
    copy = pickle.loads(pickle.dumps(refusal.value))
    for prefix in "--", "--clm-":
        assert copy.spelled(prefix).endswith(f" {prefix}ignore=CLODZN,GENTPJ,MYPSS,NOMODEL")

    case = read(text, ["clodzn", "GenTPJ", "MYPSS", "nomodel"])
    assert len(case.ignored) == 6
    assert "without its SEXS" in case.ignored[-1]
    assert case.loads[-1] == Load(2, "GENG2", -0.25 - 0.04j)
    assert [machine.name for machine in case.machines] == ["1:1"]


def test_a_small_share_of_machines_with_no_model_is_netted_and_listed(read):
    text = DYR.replace("2 'GENCLS' G2 3.5 1.5 /", "")
    case, asked = read(text), read(text, ["NOMODEL"])
    assert case.loads[-1] == Load(2, "GENG2", -0.25 - 0.04j)
    [remark] = case.remarks
    assert remark.endswith("25 MW or 17.2% of generation: 2:G2 (25 MW)")
    assert (len(asked.ignored), asked.remarks) == (1, ())
    assert replace(asked, ignored=(), remarks=case.remarks) == case


def test_supported_models_and_machines_can_be_ignored_too(read):
    case = read(ignore=["tgov1", "2:1", "2:g2", "ABSENT"])
    assert models(case) == {"1:1": models(read())["1:1"][:2]}
    assert case.buses[1] == replace(read().buses[1], kind="PQ")
    assert len(case.ignored) == 3
    assert case.remarks[0].startswith("Nothing is left out for ABSENT,")


def test_one_text_may_hold_the_names_to_ignore(read):
    assert read(ignore="tgov1, SEXS") == read(ignore=["TGOV1", "SEXS"]) != read()


def test_an_ignored_machine_takes_its_unsupported_models_with_it(read):
    text = DYR.replace("'GENCLS' G2", "'WT3G1' G2")
    assert read(text, ["2:G2"]).loads[-1] == Load(2, "GENG2", -0.25 - 0.04j)
    with pytest.raises(InputError, match="WT3G1: 1 record"):
        read(text, ["2:1"])


@pytest.mark.parametrize("order", [1, -1])
def test_the_narrowest_composite_record_wins(read, order):
    records = [
        composite(0, "'*'", "AL", 1),
        composite(2, "'*'", "AR", 2),
        composite(8, "'*'", "ZN", 3),
        composite(5, "'*'", "OW", 4),
        composite(4, "'*'", "BL", 5),
        composite(4, "'a'", "BL", 6),
    ]
    expected = [1, 1, 1, 1], [1, 2, 2, 2], [1, 3, 3, 2], [1, 4, 4, 2], [1, 5, 5, 2], [1, 5, 6, 2]
    for count, firsts in enumerate(expected, start=1):
        case = read(DYR + "".join(records[:count][::order]))
        assert [load.composite.values[0] for load in case.loads] == firsts


def test_u1_reconnects_all_electronic_load_and_is_remarked_on(read):
    case = read(DYR + composite(3, 1, "BL", 0.5, version=1))
    first, *others = case.loads
    assert "CMLDBLU1 is run as CMLDBLU2" in case.remarks[0]
    assert read(DYR + composite(3, 1, "BL", 0.5)).remarks == ()
    assert (first.composite.model, first.composite.values) == ("CMLDBLU2", (0.5,) * 132 + (1,))
    assert [load.composite for load in others] == [None] * 3


@given(st.lists(st.floats(-1e30, 1e30), min_size=7, max_size=7))
def test_a_written_composite_record_reads_back_exactly(read, values):
    text = composite_record(4, "A", values * 19)
    assert read(DYR + text).loads[2].composite.values == tuple(values * 19)
    assert max(map(len, text.splitlines())) <= 132


@pytest.mark.parametrize(
    ("name", "mva", "frcel"), [("author_2017_cmldblu2", -1, 0.8), ("gridpack_cmldblu1", 57.5, 1)]
)
def test_real_composite_records(reference_data, name, mva, frcel):
    entries = read_entries(reference_data / f"composite/{name}.dyr")
    scope, record = next(map(read_composite, entries))
    assert (scope, record.values[0], record.values[-1]) == ("bus", mva, frcel)


def test_kundur_holds_a_record_that_is_no_model(andes_cases):
    folder = andes_cases / "kundur"
    with pytest.raises(InputError, match=r"(?s)line 37: model TOGGLE.*ignore=\['TOGGLE'\]$"):
        read_case(str(folder / "kundur.raw"), str(folder / "kundur_full.dyr"))
