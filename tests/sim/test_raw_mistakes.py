"""RAW files that are refused, with the place of the mistake."""

import re
import time
from pathlib import Path

import pytest

from clmcheck.sim.errors import InputError
from clmcheck.sim.readers.psse import read_case
from clmcheck.sim.readers.text import MAX_BYTES

SAMPLES = Path(__file__).parent / "samples"
RAW = (SAMPLES / "five_bus.raw").read_text()
RAW_30, RAW_31, RAW_34 = ((SAMPLES / f"revisions/{n}.raw").read_text() for n in (30, 31, 34))
STEP_UP = RAW[RAW.index("3, 1, 0,") : RAW.index("4, 5, 2,")]
WITH_TABLE = RAW.replace("0.9, 33, 0", "0.9, 33, 1")

# The message, then a text and what is replaced in it, once.
MISTAKES = [
    ("line 1, field REV", RAW, " 33,", " 37,"),
    ("line 3: .* title line seems to be missing", RAW, "BUSES\n\n", "BUSES\n"),
    ("line 2: .* title line seems to be missing", RAW, "FIVE BUSES\n\n", ""),
    ("field RMIDNT: .* no record of revision 33", RAW_31, " 31, 0,", ", 0,"),
    ("field RMIDNT: .* no record of revision 31", RAW, " 33, 0,", " 31, 0,"),
    ("line 26, field NAME: .* no record of revision 34", RAW, " 33, 0,", " 34, 0,"),
    ("those of revision 30", RAW_30, " 30, 0,", " 33, 0,"),
    ("no record of revision 30", RAW, " 33, 0,", " 30, 0,"),
    ("line 1, field REV: .* 28", RAW, ", 33, 0, 1, 50.0 /", " / PSS/E-28.5"),
    ("revision 23 and older", RAW, "1,'NORTH', 20.0, 3,", "1, 3, 0, 0, 'NORTH', 20.0,"),
    ("field T: table 1 needs", WITH_TABLE, "0 / END OF IMP", "1, 1.1, 1, 0.9, 1\n0 / END OF IMP"),
    ("field GTAP", RAW, "0.3, 0.0, 0.0, 1.0", "0.3, 0.0, 0.1, 230"),
    ("line 1, field IC", RAW, "0, 100.0", "1, 100.0"),
    ("line 4: the quote", RAW, "'NORTH'", "'NORTH"),
    ("line 5, field I: bus 1 is also at .*line 4", RAW, "2,'SOUTH'", "1,'SOUTH'"),
    ("line 11, field PL: .*'5O.0'", RAW, "7, 50.0", "7, 5O.0"),
    ("line 11, field PL: .*'nan'", RAW, "7, 50.0", "7, nan"),
    ("line 11, field PL: .*'5_0'", RAW, "7, 50.0", "7, 5_0"),
    ("line 13, field ID: load 4:1 is also", RAW, "4,'A '", "4,'1 '"),
    ("line 21, field MBASE", RAW, "150.0", "0"),
    ("line 21, field QT", RAW, "90.0, -90.0", "-90.0, 90.0"),
    ("line 26, field J: bus 44", RAW, "3, 4,'1 '", "3, 44,'1 '"),
    ("line 27, field CKT: branch 3-4-1", RAW, "-4,'2 '", "4,'1 '"),
    ("line 33, field WINDV", RAW, "1.025,", "235.75,"),
    ("line 32, field X1-2", RAW, STEP_UP, "3, 1, 0, 1, 1, 3\n9e6, 0.01\n1\n1\n"),
    ("no swing bus", RAW, "20.0, 3,", "20.0, 2,"),
    ("swing bus 1 has no machine", RAW, "0.3, 0.0, 0.0, 1.0, 1", "0.3, 0.0, 0.0, 1.0, 0"),
    # Each of these would put valid numbers into the wrong fields.
    ("line 11: this line has 13 fields, and .*line 12 has 12", RAW, "7, 50.0", "7, 50,5"),
    ("line 11: this line has 13 fields", RAW, "7, 50.0", "7, 1,050.0"),
    ("line 11: this line has 11 fields", RAW, "7, 50.0,", "7,"),
    ("line 22: this line has 16 fields", RAW, "4, 80.0,", "4, 80,5,"),
    ("line 27: this line has 15 fields", RAW, "0.09,", "0,09,"),
]


@pytest.mark.parametrize(("message", "text", "old", "new"), MISTAKES, ids=[m[0] for m in MISTAKES])
def test_mistakes_are_located(read_raw_text, message, text, old, new):
    assert old in text
    with pytest.raises(InputError, match=rf"case\.raw.*{message}"):
        read_raw_text(text.replace(old, new, 1))


@pytest.mark.parametrize(
    ("closing", "lines", "section"),
    [("LOAD", 1, "fixed shunt"), ("BRANCH", 1, "switching device"), ("TRANSFORMER", 5, "area")],
)
def test_a_record_below_the_end_of_its_section_is_refused(read_raw_text, closing, lines, section):
    moved = re.sub(rf"((?:.*\n){{{lines}}})(0 / END OF {closing} DATA.*\n)", r"\2\1", RAW_34)
    with pytest.raises(InputError, match=f"too long for the {section} data"):
        read_raw_text(moved)


CUT_SHORT = {
    "ends inside the transformer data": RAW[: RAW.index("0.98, 0.0")],
    "ends inside the switched shunt data": RAW[: RAW.index("0 / END OF SWITCHED")],
    "ends inside the header": "",
    "owner data should end here": re.sub(".*END OF (ZONE|OWNER).*\n", "", RAW),
}


@pytest.mark.parametrize("message", CUT_SHORT)
def test_missing_lines_are_noticed(read_raw_text, message):
    with pytest.raises(InputError, match=rf"case\.raw.*{message}"):
        read_raw_text(CUT_SHORT[message])


def test_files_that_cannot_be_read(read_raw_text, tmp_path):
    with pytest.raises(InputError, match="UTF-16"):
        read_raw_text(RAW, encoding="utf-16")
    with pytest.raises(InputError, match="no such file"):
        read_case(tmp_path / "absent.raw", tmp_path)
    with (tmp_path / "huge.raw").open("wb") as huge:
        huge.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MiB"):
        read_case(huge.name, tmp_path)


@pytest.mark.parametrize("piece", ["'", "' ", "'a' ", " ", ",", "1", '"', "PSS"])
def test_a_very_long_line_is_quick(read_raw_text, piece):
    start = time.process_time()
    with pytest.raises(InputError):
        read_raw_text("0," + piece * 100_000 + "x")
    assert time.process_time() - start < 2
