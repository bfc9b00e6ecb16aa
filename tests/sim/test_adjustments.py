"""Controls that start outside their limits, and options that are refused by name."""

from dataclasses import replace

import pytest

from clmcheck.sim import Fault, Simulator, System
from clmcheck.sim.case import Load
from clmcheck.sim.errors import InputError
from clmcheck.sim.models import MODELS

GENROU = 8, 0.03, 0.4, 0.05, 6, 0, 1.8, 1.7, 0.3, 0.55, 0.25, 0.2, 0.1, 0.3
DC = "0.02 50 0.06 0.5 0.2 5 -4 1 0.5 0.08 1.5 0 3 0.1 4 0.3"
# Constants that start well inside every limit.
TYPICAL = {
    "SEXS": "0.1 10 100 0.1 0 5",
    "SCRX": "0.1 10 100 0.1 0 5 0 0",
    "EXST1": "0 1 -1 1 1 50 0.1 5 -4 0.1 0 1",
    "ESST1A": "1 1 0.02 1 -1 1 4 0 0 100 0 9 -9 7 -6 0.1 0 0 1 1.5",
    "ESST3A": "0.02 1 -1 8 1 5 20 0 9 -9 1 4 0.4 9 0.01 0.01 5 3 0.4 1 0",
    "ESST4B": "0 4 3 1 -1 0 1 0 1 -1 0.1 5 0 9 0.1 0 0",
    "EXPIC1": "0 3 1 1 -1 0 0 0 1 -1 0 1 0 8 0 1 0.5 3 0.1 4 0.3 6 0 0.08",
    "ESAC1A": "0 0 0 400 0.02 9 -9 0.8 0.03 1 0.2 0.4 1 3 0.1 4 0.3 8 -8",
    "EXAC1": "0 0 0 400 0.02 9 -9 0.8 0.03 1 0.2 0.4 1 3 0.1 4 0.3",
    "EXAC2": "0 0 0 400 0.02 9 -9 25 99 -99 0.6 4 1 0.03 1 0.1 0.4 1 10 3 0.1 4 0.3",
    "ESAC6A": "0.02 500 8 2 0.2 0.7 70 -70 40 -30 0.8 2 9 60 0.08 0.02 0.2 0.4 1 3 0.1 4 0.3",
    "IEEET1": "0.02 50 0.06 5 -4 1 0.5 0.08 1.5 0 3 0.1 4 0.3",
    "IEEET2": "0.02 50 0.06 5 -4 1 0.5 0.08 1.5 0.4 3 0.1 4 0.3",
    **dict.fromkeys(["IEEEX1", "EXDC2", "ESDC1A", "ESDC2A"], DC),
    "TGOV1": "0.05 0.5 1 0 2 7 0",
    "GAST": "0.05 0.4 0.1 3 1 2 1 0 0",
    "HYGOV": "0.05 0.3 5 0.05 0.5 0.2 1 0 1 1.2 0 0.1",
    "IEEEG1": "0 0 20 0 0 0.1 0.1 -0.2 1 0 0.3 0.3 0 7 0.3 0 0.5 0.4 0 0 0 0",
    "IEESGO": "0 0 0.02 0.3 8 0.4 20 0.7 0.43 1 0",
    "GGOV1": "1 1 0.04 1 0.05 -0.05 10 2 0 1 1 0.15 0.5 1.5 0.2 0.1 0 0 3 2 0.67 1 0 0.1 -0.1"
    " 0 0.01 10 0.1 0 0 4 5 99 -99",
    "IEEEST": "1 0 0 0 0 0 0 0 0.2 0.05 0.2 0.05 5 5 10 0.1 -0.1 0 0",
    "PSS2A": "1 0 3 0 5 1 2 2 0 2 0 2 0.2 1 0.5 0.1 10 0.2 0.05 0.2 0.05 0.1 -0.1",
    "ST2CUT": "1 0 0 0 10 0 0 0 3 3 0.2 0.05 0.2 0.05 0 0 0.1 -0.1 0 0",
}
LIMITS = [
    (name, side)
    for name in TYPICAL
    for limit in MODELS[name].limits
    for side in (limit.low, limit.high)
    if side
]


@pytest.fixture
def unit(radial):
    """Builds a case with one control on an 80 MW machine, beside `others` MW of generation."""

    def build(name, others=5000, **changes):
        values = MODELS[name].parameters(*map(float, TYPICAL[name].split()))._replace(**changes)
        case = radial(models={"GENROU": GENROU, name: values})
        netted, load = Load(1, "GEN", -others / 100), Load(1, "1", 0.8 + others / 100)
        return replace(case, loads=(netted, load))

    return build


def widened_to(adjustment, limit):
    return float(adjustment.sentence.split(f"{limit} from ")[1].split()[2].rstrip(".,"))


@pytest.mark.parametrize("name", TYPICAL)
def test_a_control_inside_its_limits_is_left_alone(unit, name):
    assert Simulator(unit(name)).adjustments == ()


@pytest.mark.parametrize(("name", "limit"), LIMITS)
def test_every_limit_is_widened_to_the_start_and_no_further(unit, name, limit):
    lows, highs, _ = zip(*MODELS[name].limits, strict=True)
    inward = 1 if limit in lows else -1
    # Every limit is moved past the start. Simulator refuses a control that is then not at rest.
    beyond = {side: inward * 100 for side in lows + highs if side}
    (adjustment,) = Simulator(unit(name, **beyond)).adjustments
    assert (adjustment.device, adjustment.model) == ("2:1", name)
    assert adjustment.mw == pytest.approx(80)

    start = widened_to(adjustment, limit)
    margin = 1e-3 * abs(start) + 1e-6
    just_inside = Simulator(unit(name, **beyond | {limit: start - inward * margin}))
    assert not any(f"{limit} from" in a.sentence for a in just_inside.adjustments)


def test_a_widened_control_starts_flat_whatever_its_gain_and_stays_at_its_limit(unit):
    case = unit("EXST1", VIMAX=0.03, VRMAX=1.5)
    simulator = Simulator(case)
    systems = [System(), System(gains={"2:1": 0.5})]
    V = simulator.run(systems, seconds=5).output("V")
    assert abs(V - V[..., :1]).max() < 1e-9
    limited, free = (
        Simulator(case).run(System(), Fault(1, impedance=0.1j), seconds=1)["V:2"][0, -1]
        for case in (case, unit("EXST1"))
    )
    assert limited < free - 1e-3


@pytest.mark.parametrize(
    ("limits", "suspect"),
    [
        ({"VMAX": 0.54}, False),
        ({"VMAX": 0.53}, True),
        ({"VMAX": 2, "VMIN": 1.59}, False),
        ({"VMAX": 2, "VMIN": 1.61}, True),
        ({"VMAX": 0, "VMIN": -2}, False),  # beyond a limit of zero, its partner sets the scale
        ({"VMAX": 0, "VMIN": 0}, True),
    ],
)
def test_a_start_more_than_half_again_beyond_a_limit_points_to_wrong_data(unit, limits, suspect):
    (adjustment,) = Simulator(unit("TGOV1", **limits)).adjustments
    assert adjustment.suspect == suspect == ("wrong data" in adjustment.sentence)
    assert adjustment.sentence.startswith("TGOV1 of machine 2:1 (80.0 MW) starts outside")


def test_wrong_data_on_over_a_twentieth_of_generation_is_refused(unit):
    assert Simulator(unit("TGOV1", others=1530, VMAX=0.5)).adjustments[0].suspect
    assert not Simulator(unit("TGOV1", others=0, VMAX=0.7)).adjustments[0].suspect
    with pytest.raises(InputError, match=r"(?s)carry 80 MW, which is 5.1%.*VMAX from 0.5 to 0.8"):
        Simulator(unit("TGOV1", others=1500, VMAX=0.5))


def test_shares_that_do_not_sum_to_one_are_reported(unit):
    (adjustment,) = Simulator(unit("IEEEG1", K1=0.1)).adjustments
    assert "scaled to sum to 1" in adjustment.sentence
    assert not adjustment.suspect


@pytest.mark.parametrize("name", ["EXAC2", "ESAC6A", "EXPIC1", "IEEET1", "IEEET2", "ESDC2A"])
def test_an_exciters_saturation_that_falls_is_reported(unit, name):
    (adjustment,) = Simulator(unit(name, SE1=0.3, SE2=0.1)).adjustments
    assert "saturation does not rise" in adjustment.sentence
    assert Simulator(unit(name, SE1=0, SE2=0)).adjustments == ()


@pytest.mark.parametrize("name", ["GENROU", "GENROE", "GENSAL", "GENSAE"])
def test_a_machines_saturation_that_falls_is_reported(radial, name):
    given = MODELS["GENROU"].parameters(*GENROU)._replace(S10=0.3, S12=0.1)
    values = [getattr(given, field) for field in MODELS[name].parameters._fields]
    (adjustment,) = Simulator(radial(models={name: values})).adjustments
    assert (adjustment.model, adjustment.suspect) == (name, False)
    assert "saturation does not rise" in adjustment.sentence


@pytest.mark.parametrize(
    ("name", "lag"),
    [("EXST1", "TF"), ("ESST1A", "TF"), ("ESAC1A", "TF"), ("EXDC2", "TF"), ("IEEET2", "TF1")],
)
def test_rate_feedback_without_its_lag_is_reported(unit, name, lag):
    (adjustment,) = Simulator(unit(name, KF=0.03, **{lag: 0})).adjustments
    assert f"rate feedback is off in spite of KF, since {lag} = 0" in adjustment.sentence


def test_a_turbine_is_limited_on_its_own_rating(unit):
    (adjustment,) = Simulator(unit("GGOV1", Trate=64)).adjustments
    assert widened_to(adjustment, "Ldref") == 80 / 64


def test_a_stabiliser_may_name_its_own_bus(unit):
    assert Simulator(unit("ST2CUT", IC1=2, IB1=2)).adjustments == ()


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("TGOV1", {"VMAX": 0, "VMIN": 1}, "VMIN must not be above VMAX"),
        ("IEEEG1", {"JBUS": 7}, "a cross-compound unit is not supported"),
        ("GGOV1", {"Teng": 0.05}, "Teng must be 0"),
        ("GGOV1", {"Rup": 0.1}, "a slow load limit is not supported"),
        ("GGOV1", {"Kpload": 0}, "a load limiter without Kpload is not supported"),
        ("GGOV1", {"Rselect": 2}, "Rselect must be"),
        ("ESST1A", {"VOS": 3}, "VOS must be 1 or 2"),
        ("ESST4B", {"KP": 0}, "KP and KI must not both be zero"),
        ("EXPIC1", {"KF": 0.1}, "rate feedback needs a positive TF2"),
        ("PSS2A", {"M": 5, "N": 2}, "M N at most 8"),
        ("PSS2A", {"IC2": 6}, r"only inputs 1 to 5 .*IC2"),
        ("ST2CUT", {"IC2": 5, "IB2": 1}, r"a remote input is not supported \(IB2"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(unit, name, changes, message):
    with pytest.raises(InputError, match=f"{name} of machine 2:1: .*{message}"):
        Simulator(unit(name, **changes))


def test_machines_with_the_same_problem_share_a_line(unit):
    case = unit("GGOV1", Teng=0.05)
    twins = (replace(case.machines[1], id=str(n), power=0.2) for n in range(4))
    with pytest.raises(InputError) as refusal:
        Simulator(replace(case, machines=(case.machines[0], *twins)))
    _, line = str(refusal.value).splitlines()
    assert line.endswith("(Teng must be 0); likewise 3 more, 80 MW in all")
