"""What ``clmcheck simulate`` makes of a case's files and of a sequence of events."""

from pathlib import Path

import pytest

from clmcheck.cli import main
from clmcheck.sim.models.loads.constants import DEFAULTS
from clmcheck.sim.readers.dyr import composite_record

RAW = Path(__file__).parent / "samples/five_bus.raw"


@pytest.fixture
def simulate(tmp_path):
    """Runs the five-bus sample with more `records`, and gives the exit status and the file."""

    def simulate(options, records=""):
        dyr, out = tmp_path / "case.dyr", tmp_path / "run.csv"
        dyr.write_text(RAW.with_suffix(".dyr").read_text() + records)
        files = [f"--case={RAW}", f"--dyr={dyr}", f"--out={out}"]
        status = main(["simulate", *files, "--seconds=0.5", *options.split()])
        return status, out.exists() and out.read_text()

    return simulate


def test_a_branch_is_opened_from_either_end(simulate):
    assert simulate("--open=4-3-2") == simulate("--open=3-4-2") != simulate("--open=3-4-1")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--fault=4 --at=0.45 --open=3-4-2", "before the event at 0.55 s"),
        ("--fault=4 --reactance=-0.05", "-0.05 pu is a capacitor"),
        ("--set=4:FmD=0.1 --set=4:FmD=0.3", "4:FmD two values"),
    ],
)
def test_a_run_that_would_not_be_as_described_is_refused(simulate, capsys, options, message):
    assert simulate(options) == (4, False)
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(("bus", "is_shared"), [(4, True), (3, False)])
def test_a_load_made_composite_by_its_neighbours_record_is_named(simulate, capsys, bus, is_shared):
    status, _ = simulate("", composite_record(bus, "1", list(DEFAULTS.values())))
    assert status == 0
    assert ("get the default constants: 4:A" in capsys.readouterr().out) == is_shared
