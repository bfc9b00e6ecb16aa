"""Interpreting a study's options. Every mistake is found here, before anything is simulated."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from clmcheck.sim.engine.schedule import DEFAULT_STEP
from clmcheck.sim.errors import InputError
from clmcheck.sim.play_in import FEWEST_FRAMES

from .options import DEFAULT_REPORT, OPTIONS
from .parsing import (
    FASTEST_RATE,
    SLOWEST_RATE,
    Options,
    case_of,
    choice,
    real_number,
    values_of,
    whole_number,
)
from .runs.experiment import DRIVES, PLAY_IN, Experiment
from .runs.responses_folder import Exported
from .runs.simulated import Simulated
from .scenarios.conditions import CONDITIONS, Conditions
from .scenarios.disturbances import DISTURBANCES, FaultPlan
from .scenarios.mismatches import MISMATCHES
from .scoring.registry import Registry
from .selection import Combination, Selection, is_named
from .verdicts.levels import LEVELS

DEFAULT_TIMEOUT = 600  # s
DEFAULT_SCENARIOS = 100
MOST_SCENARIOS = 100_000
MOST_FRAMES = 100_000  # in a span


def conditions_of(given: Any) -> Conditions:
    """A preset, with any changes: ``field,coverage=0.5``."""
    if isinstance(given, Conditions):
        return given
    preset, *changes = values_of("conditions", given)
    conditions = CONDITIONS[choice("conditions", preset, CONDITIONS)]
    for change in changes:
        name, _, value = str(change).partition("=")
        name = choice("figure of the conditions", name, asdict(conditions))
        conditions = replace(conditions, **{name: real_number(name, value, 0, 100)})
    return conditions


def timeout_of(options: Options) -> float | None:
    """The seconds that one call to a user's measure may take; None for ``off``."""
    given = options.get("timeout", DEFAULT_TIMEOUT)
    return None if str(given).lower() == "off" else real_number("timeout", given, 0.001, 1e8)


def _fault_plan(options: Options) -> FaultPlan:
    def numbers(name: str) -> tuple[int, ...]:
        values = values_of(name, options.get(name))
        return tuple(sorted({whole_number(name, value, 0, 10**9) for value in values}))

    def figure(name: str, default: float, least: float, most: float) -> float:
        return real_number(name, options.get(name, default), least, most)

    return FaultPlan(
        duration=figure("fault-duration", FaultPlan.duration, 0.001, 10),
        reactance=figure("fault-reactance", FaultPlan.reactance, 1e-6, 100),
        buses=numbers("fault-buses"),
        areas=numbers("fault-area"),
    )


def _design(options: Options) -> dict[str, Any]:
    """Those fields of the experiment that the options give."""
    parsers: dict[str, Callable[[Any], Any]] = {
        "seed": lambda v: whole_number("seed", v, 0, 2**63 - 1),
        "composites": lambda v: whole_number("composites", v, 1, 10**6),
        "mismatch": lambda v: choice("mismatch", v, MISMATCHES),
        "disturbance": lambda v: choice("disturbance", v, DISTURBANCES),
        "conditions": conditions_of,
        "rate": lambda v: real_number("rate", v, SLOWEST_RATE, FASTEST_RATE),
        "drive": lambda v: choice("drive", v, DRIVES),
    }
    design = {name: parse(options[name]) for name, parse in parsers.items() if name in options}
    if named := [name for name in options if name.startswith("fault-")]:
        if design.get("disturbance", "fault") != "fault":
            raise InputError(f"the option {named[0]} applies only to the disturbance fault")
        design["faults"] = _fault_plan(options)
    return design


def _exported(options: Options, design: dict[str, Any]) -> Exported:
    if clash := [n for n in ("case", "dyr", "ignore", "scheduler", "step") if n in options]:
        raise InputError(f"the option {clash[0]} does not go with responses, which are already run")
    if design.get("drive") == PLAY_IN:
        raise InputError(
            "the drive play-in runs the built-in load model, so it would not test the responses"
        )
    exported = Exported.read(Path(options["responses"]))
    exported = replace(exported, rate=design.get("rate", exported.rate))
    for name, value in design.items():
        if value != getattr(exported, name):
            raise InputError(
                f"the responses were exported with {name} {exported.describe()[name]};"
                " leave out that option, or export them again"
            )
    return exported


def experiment_of(options: Options) -> Experiment:
    """The experiment that the options describe."""
    design = _design(options)
    if "responses" in options:
        return _exported(options, design)
    step = real_number("step", options.get("step", DEFAULT_STEP), 1e-5, 1 / 30)
    return Simulated.on(case_of(options), step, **design)


def check_combinations(experiment: Experiment, combinations: Sequence[Combination]) -> None:
    """Raise an InputError if one of `combinations` cannot be judged in `experiment`."""
    for name in dict.fromkeys(level for level, _ in combinations):
        if reason := LEVELS[name].refusal(experiment):
            raise InputError(f"the level {name} cannot be run here: {reason}")
    for span in {metric.span for _, metric in combinations}:
        frames = experiment.frames(span)
        has = f"{span:g} s at {experiment.rate:g} frames/s has {frames:,}"
        if frames > MOST_FRAMES:
            raise InputError(f"a span may have {MOST_FRAMES:,} frames, and {has}")
        if frames < FEWEST_FRAMES and experiment.drive == PLAY_IN:
            raise InputError(f"the drive play-in needs {FEWEST_FRAMES} frames, and {has}")


def _requirement(options: Options) -> str:
    default = "none"
    if is_named(options, "measure") and "baseline" not in options:
        default = "all" if is_named(options, "span") and is_named(options, "output") else "any"
    return choice("require", options.get("require", default), ("all", "any", "none"))


def _scenario_count(options: Options, experiment: Experiment) -> int:
    held = len(experiment.scenarios) if isinstance(experiment, Exported) else None
    count = whole_number(
        "scenarios", options.get("scenarios", held or DEFAULT_SCENARIOS), 1, MOST_SCENARIOS
    )
    if held and count > held:
        raise InputError(f"the responses hold {held} scenarios, not {count}")
    return count


@dataclass(frozen=True)
class Settings:
    """A study's options, checked and complete."""

    options: Options  # as given
    registry: Registry
    selection: Selection
    experiment: Experiment
    scenarios: int
    rule: str
    require: str
    report: Path
    timeout: float | None

    @classmethod
    def of(cls, given: Options, registry: Registry) -> "Settings":
        """Check the `given` options, whose names may be in any case and have _ for -."""
        known = [option.name for option in OPTIONS]
        options = {
            choice("option", name.replace("_", "-"), known): value
            for name, value in given.items()
            if value is not None
        }
        selection, experiment = Selection.of(options, registry), experiment_of(options)
        check_combinations(experiment, selection.combinations)
        return cls(
            options=options,
            registry=registry,
            selection=selection,
            experiment=experiment,
            scenarios=_scenario_count(options, experiment),
            rule=choice("rule", options.get("rule", "strict"), ("strict", "paper")),
            require=_requirement(options),
            report=registry.folders[0] / options.get("report", DEFAULT_REPORT),
            timeout=timeout_of(options),
        )

    def describe(self) -> dict[str, Any]:
        """The settings, as ``results.json`` holds them."""
        own = {"scenarios": self.scenarios, "rule": self.rule, "require": self.require}
        return self.experiment.describe() | own
