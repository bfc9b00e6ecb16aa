"""The pytest plugin's options, fixtures and marker.

This file is loaded in every project that has clmcheck installed. It imports nothing heavy and
does nothing until an option or a fixture is used; then ``worker`` and ``controller`` take over.
"""

from typing import TYPE_CHECKING, Any

import pytest

from ..loading import without_collecting
from ..options import OPTIONS
from .run import (
    FIXTURES,
    is_requested,
    plain_imports,
    scratch_folder,
    set_last_report_aside,
    starts_workers,
)

if TYPE_CHECKING:
    from clmcheck.metrics.measure import Measure

    from ..scoring.metric import Metric
    from ..study import Study

STUDY = pytest.StashKey[Any]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("clmcheck", "testing load-model validation metrics")
    group.addoption("--clm", action="store_true", help="run the study; any --clm-* implies it")
    for option in OPTIONS:
        action = "append" if option.many else "store"
        group.addoption(f"--clm-{option.name}", action=action, metavar="X", help=option.help)
        kind: Any = "linelist" if option.many else "string"
        parser.addini(option.attribute, option.help, kind)


def study_of(config: pytest.Config) -> "Study":
    """This run's study. The first call checks the options and switches the plugin on."""
    if STUDY not in config.stash:
        with plain_imports(config):
            with without_collecting():
                from .setup import start

            config.stash[STUDY] = start(config)
    study: Study = config.stash[STUDY]
    return study


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    # This early, because an unknown option or a broken conftest file ends the run before it starts.
    if any(str(word).startswith("--clm") for word in args):
        set_last_report_aside(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "clm(level, span, output, measure): a test that uses clmcheck; choose its metrics",
    )
    if is_requested(config) and not config.getoption("help") and not starts_workers(config):
        study_of(config)


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> None:
    # By now the workers are loading their libraries, so the controller does not keep them waiting.
    if is_requested(session.config) and starts_workers(session.config):
        study_of(session.config)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["clm_scratch"] = str(scratch_folder(node.config))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_node_collection_finished(node: Any) -> None:
    # The controller collects nothing, so this is how it learns that a test uses a fixture.
    if scratch_folder(node.config).exists():
        study_of(node.config)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if FIXTURES.intersection(metafunc.fixturenames):
        study = study_of(metafunc.config)
        from .setup import parametrize

        parametrize(metafunc, study)


@pytest.fixture(scope="session")
def clm_study(pytestconfig: pytest.Config) -> "Study":
    """The study that the --clm-* options describe."""
    return study_of(pytestconfig)


@pytest.fixture
def clm_metric(request: pytest.FixtureRequest) -> "Metric":
    """Each selected metric in turn; the marker clm chooses others."""
    metric: Metric = request.param
    return metric


@pytest.fixture
def clm_measure(request: pytest.FixtureRequest) -> "Measure":
    """Each selected measure in turn; the marker clm chooses others."""
    measure: Measure = request.param
    return measure
