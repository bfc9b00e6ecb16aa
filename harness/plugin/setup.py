"""Turning pytest's options, ini values and markers into a study and its parameters."""

import types
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from clmcheck.sim.errors import InputError

from ..options import OPTIONS
from ..report.folder import check_folder
from ..runs.responses_folder import Exported
from ..runs.traces import ScenarioTraces
from ..scoring.registry import Registry
from ..selection import AXES, Selection, levels_of
from ..study import Study
from ..verdicts.levels import LEVELS, USUAL_LEVELS
from ..work.cache import Cache, if_writable
from ..work.cluster import connect
from ..work.runner import Workshop, usable_cores
from . import hypotheses
from .controller import Controller
from .run import given_path, scratch_folder, set_last_report_aside
from .timeouts import Timeouts
from .worker import Worker, leave_marks


def _options(config: pytest.Config) -> dict[str, Any]:
    """The command line's values, or else the ini file's."""
    options = {}
    for option in OPTIONS:
        value = config.getoption(option.attribute)
        if option.path:
            value = given_path(config, option.name, value)
        elif value is None:
            value = config.getini(option.attribute) or None
        if value is not None:
            options[option.name] = value
    return options


def _conftests(config: pytest.Config) -> list[types.ModuleType]:
    plugins = config.pluginmanager.list_name_plugin()
    return [
        p for name, p in plugins if isinstance(p, types.ModuleType) and name.endswith("conftest.py")
    ]


def _cache_folder(config: pytest.Config) -> Path | None:
    if not hasattr(config, "cache"):
        return None
    try:
        return if_writable(config.cache.mkdir("clmcheck"))
    except OSError:
        return None


def _threads(config: pytest.Config) -> int:
    """One for each core, unless -n says how many processes work."""
    is_alone = config.getoption("numprocesses", None) is None and not hasattr(config, "workerinput")
    return usable_cores() if is_alone else 1


def _try_first_scenario(study: Study, experiment: Exported) -> None:
    """A short run or a missing channel is most likely in every file, so say so just once."""
    metrics = study.settings.selection.metrics
    outputs = list(dict.fromkeys(metric.output for metric in metrics))
    longest = max(metric.span for metric in metrics)
    first = ScenarioTraces(experiment, 0, experiment.scenarios[0], longest, outputs)
    for output in outputs if len(first.timing.times) else []:
        first.traces(output)


def _check_surroundings(study: Study) -> None:
    """Find out before any work, and in every process, what would waste it."""
    check_folder(study.settings.report)
    if isinstance(study.experiment, Exported):
        _try_first_scenario(study, study.experiment)
    if address := study.settings.options.get("scheduler"):
        connect(address).close()


def start(config: pytest.Config) -> Study:
    """Make the study, and register the roles that this process plays."""
    is_controller = not hasattr(config, "workerinput")
    if is_controller:
        set_last_report_aside(config, config.option)
    options, scratch = _options(config), scratch_folder(config)
    timeouts = Timeouts(config, options)
    workshop = Workshop(
        threads=_threads(config),
        cache=Cache(_cache_folder(config), scratch),
        scheduler=options.get("scheduler"),
        timeout=timeouts.of,
        watcher=partial(leave_marks, scratch),
        echo=lambda printed: None,  # each test shows it instead
        keeps_scores=True,
    )
    registry = Registry([config.invocation_params.dir, config.rootpath], _conftests(config))
    try:
        study = Study(registry=registry, workshop=workshop, **options)
        _check_surroundings(study)
    except InputError as error:
        raise pytest.UsageError(f"clmcheck: {error.spelled('--clm-')}") from None
    if is_controller:
        config.pluginmanager.register(Controller(config, study, scratch))
    config.pluginmanager.register(Worker(study, scratch, timeouts))
    return study


def _selection(metafunc: pytest.Metafunc, study: Study) -> Selection:
    """The options' selection, with each axis that a marker names in place of the option's."""
    axes: dict[str, Any] = {}
    for marker in reversed(list(metafunc.definition.iter_markers("clm"))):
        if marker.args or not set(marker.kwargs) <= set(AXES):
            raise InputError(f"the marker clm takes only the keywords {', '.join(AXES)}")
        axes |= marker.kwargs
    selection, marked = study.settings.selection, axes.pop("level", None)
    # A level says what the test is about, so it narrows the selection. It widens it only for a
    # test of the user's own that names a level which never runs unnamed.
    levels = levels_of({"level": marked}) if marked else tuple(LEVELS)
    unusual = [name for name in levels if marked and name not in USUAL_LEVELS]
    if unusual and metafunc.function.__module__ != hypotheses.__name__:
        axes["level"] = [*selection.levels, *unusual]
    if axes:
        study.settings.registry.modules = list(_conftests(metafunc.config))
        selection = Selection.of({**study.settings.options, **axes}, study.settings.registry)
    wanted = {m.id: m for level, m in selection.combinations if level in levels}
    return Selection(tuple(x for x in selection.levels if x in levels), tuple(wanted.values()))


def parametrize(metafunc: pytest.Metafunc, study: Study) -> None:
    """Give a test each metric or measure that the options and its markers select."""
    try:
        selection = _selection(metafunc, study)
    except InputError as error:
        pytest.fail(f"clmcheck: in {metafunc.definition.nodeid}: {error}", pytrace=False)
    choices: dict[str, dict[str, Any]] = {
        "clm_metric": {metric.id: metric for metric in selection.metrics},
        "clm_measure": selection.measures,
    }
    for fixture, values in choices.items():
        if fixture in metafunc.fixturenames:
            metafunc.parametrize(fixture, list(values.values()), ids=list(values), indirect=True)
