"""The plugin, tested by running pytest as a user would."""

import re
import shlex
import sys
from xml.etree import ElementTree

import pytest

COUNTING = """
import os
from clmcheck.runs.simulated import Simulated

run = Simulated.runs

def counted(self, index, scenario, *rest):
    with open(f"runs-{os.environ.get('PYTEST_XDIST_WORKER', 'main')}.log", "a") as log:
        print(index, file=log)
    return run(self, index, scenario, *rest)

Simulated.runs = counted
"""


def test_a_survey_exits_0_and_is_the_same_however_it_is_run(project):
    found = []
    for how in (["-n", "0"], ["-n", "2"], ["-p", "no:xdist", "-p", "no:cacheprovider"]):
        run = project.clm(*how, *["--cache-clear"] * (how[0] == "-n"), scenarios=4)
        assert run.ret == 0
        found.append(project.results())
    assert found[0] == found[1] == found[2]
    assert len(found[0]["results"]) == 25 + 15
    run.stdout.fnmatch_lines(
        [
            "clmcheck: require=none*",
            "System level*",
            "Bus level*",
            "Report: reports/latest/report.md",
            "require=none*: met",
        ]
    )
    assert project.clm("-k", "1s-P-dtw", scenarios=4).parseoutcomes()["xfailed"] == 1
    assert project.results()["results"] == [
        row for row in found[0]["results"] if (row["output"], row["measure"]) == ("P", "dtw")
    ]


def test_every_worker_helps_and_each_scenario_is_simulated_once(project):
    project.makeconftest(COUNTING)
    run = project.clm("-n", "2", "-k", "system", output="QL", measure="mine:gap", scenarios=60)
    run.assert_outcomes(passed=1)
    logs = [log.read_text().split() for log in sorted(project.path.glob("runs-gw*.log"))]
    assert len(logs) == 2
    # A few systems of the first are run again, for the report's figure.
    assert sorted(map(int, logs[0] + logs[1])) == [0, *range(60)]


def test_a_failed_gate_explains_itself_and_its_counterexample_replays(project):
    run = project.clm("-n", "2", "--junitxml=junit.xml", output="F", measure="mine.py:gap")
    assert run.ret == 1
    run.assert_outcomes(failed=2, passed=1)
    run.stdout.fnmatch_lines(
        [
            "1s-F-gap at the system level: *",
            "  effect     r = -0.*, 95% interval -0.* to -0.*",
            "  threshold  below -0.5",
            "  sample     20 scenarios*",
            "  replay     pytest --clm-level=system * --clm-measure=mine.py:gap*",
        ]
    )
    examples = re.findall(r"counterexample  (.*)\n  replay     clmcheck (.*)", run.stdout.str())
    assert len(set(examples)) == 2
    for story, command in set(examples):
        assert project.run(sys.executable, "-m", "clmcheck", *shlex.split(command)).outlines == [
            story
        ]
    assert (project.path / "reports/latest/figures/counterexample-2.png").exists()
    properties = ElementTree.parse(project.path / "junit.xml").findall(".//*[@name='clm_effect']")
    assert {float(p.get("value")) for p in properties} == {
        r["effect"] for r in project.results()["results"]
    }


def test_an_inconclusive_gate_exits_1(project):
    run = project.clm(output="QL", measure="correlation", level="system", scenarios=10)
    assert (run.ret, project.results()["results"][0]["verdict"]) == (1, "inconclusive")


def test_any_needs_one_pass_of_each_measure_and_sees_an_edit(project):
    options = {"span": None, "output": "V,QL", "measure": "mine:gap", "level": "bus"}
    project.makeini("[pytest]\nclm_span = 1\nclm_require = any")
    project.clm(**options).assert_outcomes(passed=2, xfailed=1)
    source = project.path / "mine.py"
    source.write_text(source.read_text().replace("(x - y) ** 2", "(x + y) ** 2"))
    run = project.clm(**options)
    run.assert_outcomes(failed=2, xfailed=1)
    run.stdout.fnmatch_lines(["measure 'gap' passes nowhere*", "*looks like a similarity*"])


def test_an_exception_in_a_measure_fails_even_a_survey(project):
    project.makepyfile(bad="def bad(measured, simulated):\n    raise SystemExit(0)")
    run = project.clm("-n", "2", output="Q", measure="bad:bad,dtw", require="none", scenarios=2)
    assert run.ret == 1
    run.stdout.fnmatch_lines(["*'bad' raised SystemExit*scenario 0*channel Q:101-102-1*"])
    assert [row["verdict"] == "error" for row in project.results()["results"]] == [False, True]


@pytest.mark.parametrize(
    "option", ["--clm-measure=nope", "--clm-scenarios=0", "--clm-report=mine.py"]
)
def test_a_wrong_option_is_a_usage_error(project, option):
    run = project.runpytest_subprocess("-n", "2", option)
    assert run.ret == 4
    assert len([line for line in run.errlines if line]) == 1


def test_fixtures_marker_conftest_and_entry_points_work_under_xdist(project):
    project.makeconftest(
        """
        import clmcheck, mine
        local = clmcheck.measure(mine.gap, name="local")
        """
    )
    info = project.mkdir("theirs-1.dist-info")
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[clmcheck.measures]\npackaged = mine:gap\n")
    project.makeini("[pytest]\nclm_scenarios = 20\nclm_span = 1")
    project.makepyfile(
        test_own="""
        import pytest, mine

        @pytest.mark.clm(output="QL", measure=["local", "packaged", mine.gap])
        def test_points_at_wrong_loads(clm_study, clm_metric):
            assert clm_study.bus(clm_metric).effect > 0.9

        def test_unrelated():
            assert 1 + 1 == 2
        """
    )
    project.runpytest_subprocess("-n", "2").assert_outcomes(passed=4)
    assert [row["measure"] for row in project.results()["results"]] == ["gap", "local", "packaged"]
    listing = project.run(sys.executable, "-m", "clmcheck", "measures")
    listing.stdout.fnmatch_lines(["dtw *time shift*", "packaged *", "local *"])
    run = project.runpytest_subprocess("--clm-output=QL", "--clm-measure=local")
    run.assert_outcomes(passed=4 + 3)


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_project_that_does_not_use_it_does_not_notice_it(project, workers):
    project.makeini("[pytest]\nclm_measure = nonsense")
    project.makepyfile(
        """
        import sys
        def test_light():
            assert not {"numpy", "numba", "clmcheck.study"} & set(sys.modules)
        """
    )
    before = set(project.path.iterdir())
    run = project.runpytest_subprocess("-n", workers, "-p", "no:cacheprovider")
    run.assert_outcomes(passed=1)
    assert [
        line
        for line in run.outlines
        if "clm" in line and "plugins:" not in line and "rootdir" not in line
    ] == []
    made = {path.name for path in set(project.path.iterdir()) - before}
    assert made <= {"__pycache__", "stdout", "stderr", "runpytest-0", "runpytest-current"}


def test_collecting_simulates_and_writes_nothing(project):
    project.makeconftest(COUNTING)
    run = project.runpytest_subprocess("--clm", "--collect-only", "-q")
    run.stdout.fnmatch_lines(["*accuracy_rises?3s-P-dtw?", "125 tests collected*"])
    assert not [*project.path.glob("*.log"), *project.path.glob("reports")]


def test_a_baseline_stops_a_measure_from_getting_worse(project):
    options = {"output": "QL", "measure": "mine:gap", "baseline": "kept/results.json"}
    assert project.clm(output="QL", measure="mine:gap", report="kept").ret == 0
    assert project.clm("-n", "2", **options).ret == 0
    source = project.path / "mine.py"
    source.write_text(source.read_text().replace("/ (np.sum(x**2 + y**2) + 1e-12)", ""))
    run = project.clm(**options | {"measure": "mine:gap,dtw"})
    assert run.ret == 1
    run.stdout.fnmatch_lines_random(
        ["1s-QL-gap at the system level got worse: r went from -0.9*", "1s-QL-dtw *has no row*"]
    )


def test_a_flaw_in_the_responses_is_a_usage_error_wherever_it_is(project):
    export = ["export", "--out=runs", "--scenarios=3", "--span=1", "--with-responses"]
    assert project.run(sys.executable, "-m", "clmcheck", *export).ret == 0
    options = {"responses": "runs", "scenarios": None, "output": "V"}
    too_long = project.clm(**options, span=2)
    assert (too_long.ret, too_long.outlines) == (4, [])
    (project.path / "runs/scenario-0002/step-07.csv").write_text("time,V:101\n0,1\n1,1\n")
    run = project.clm("-n", "2", **options)
    assert run.ret == 4
    run.stdout.fnmatch_lines(["*step-07.csv*V:102*", "*no report was written*"])
