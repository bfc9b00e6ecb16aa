"""What a pytest run has asked of clmcheck, and where its files go. Nothing heavy is imported."""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from ..options import DEFAULT_REPORT, OPTIONS

SCRATCH = pytest.StashKey[Path]()
_ONLY_LISTING = ("help", "version", "collectonly", "markers", "showfixtures", "cacheshow")
FIXTURES = {"clm_study", "clm_metric", "clm_measure"}


def is_requested(config: pytest.Config) -> bool:
    """Whether the command line switches the study on."""
    given = (config.getoption(option.attribute) is not None for option in OPTIONS)
    return bool(config.getoption("clm")) or any(given)


def starts_workers(config: pytest.Config) -> bool:
    """Whether this process hands the tests to xdist's workers."""
    return bool(config.getoption("numprocesses", None)) and not config.getoption("collectonly")


def scratch_folder(config: pytest.Config) -> Path:
    """Where this run's processes meet. It is only a name until a study needs it."""
    if SCRATCH not in config.stash:
        own = Path(tempfile.gettempdir(), f"clmcheck-{os.urandom(12).hex()}")
        config.stash[SCRATCH] = Path(getattr(config, "workerinput", {}).get("clm_scratch", own))
    return config.stash[SCRATCH]


def given_path(config: pytest.Config, name: str, on_command_line: str | None) -> Path | None:
    """An option's path, which starts from where it is given."""
    if on_command_line is not None:
        return config.invocation_params.dir / Path(on_command_line).expanduser()
    if in_ini_file := config.getini(f"clm_{name}"):
        start = config.inipath.parent if config.inipath else config.invocation_params.dir
        return start / Path(in_ini_file).expanduser()
    return None


def set_last_report_aside(config: pytest.Config, given: argparse.Namespace) -> None:
    """Keep the last report from being taken for this run's, if this run is to write one."""
    from ..report.folder import set_aside

    if not any(getattr(given, name, False) for name in _ONLY_LISTING):
        folder = given_path(config, "report", given.clm_report)
        baseline = given_path(config, "baseline", given.clm_baseline)
        set_aside(folder or config.invocation_params.dir / DEFAULT_REPORT, baseline)


@contextmanager
def plain_imports(config: pytest.Config) -> Iterator[None]:
    """Import without pytest's rewriting of assertions.

    It would parse all of clmcheck and of Hypothesis, since both are plugins. Where it cannot save
    the outcome, as in most containers, that takes a second in every process.
    """
    finders = list(sys.meta_path)
    rewriter: object = config.pluginmanager.rewrite_hook
    sys.meta_path[:] = [finder for finder in finders if finder is not rewriter]
    try:
        yield
    finally:
        sys.meta_path[:] = [*finders, *(f for f in sys.meta_path if f not in finders)]
