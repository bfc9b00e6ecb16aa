"""The role of the process that the user sees: progress, the report and the closing summary."""

import importlib
import json
import shutil
import threading
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from clmcheck.sim.errors import InputError

from ..report import terminal
from ..report.grid import ordered
from ..spelling import shown_path
from ..study import Study
from ..verdicts.findings import Findings
from ..verdicts.levels import LEVELS
from ..verdicts.result import Result
from ..work.cache import product_digest
from ..work.progress import Progress
from .gate import account, requirement
from .run import is_requested
from .worker import PLAN


class Controller:
    """Gathers the findings of every test, weighs them, and alone writes the report."""

    def __init__(self, config: pytest.Config, study: Study, scratch: Path) -> None:
        self.config, self.study, self.scratch = config, study, scratch
        self.findings = Findings()
        self.bad_input = False  # found too late to stop the run from starting
        self.introduced = False
        self.closing: list[str] = []
        self.testing = threading.Event()
        self.watcher = threading.Thread(target=self._watch, daemon=True)

    def pytest_report_header(self) -> list[str]:
        self.introduced = True
        return [
            f"clmcheck: {terminal.design(self.study.settings.describe())}",
            f"clmcheck: {requirement(self.study)}",
        ]

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_testnodeready(self) -> None:
        """With workers, pytest has written its header before there is a study to describe."""
        reporter: Any = self.config.pluginmanager.get_plugin("terminalreporter")
        if reporter and reporter.showheader and not reporter.no_header and not self.introduced:
            for line in self.pytest_report_header():
                reporter.write_line(f"\r{line}" if reporter.isatty else line)  # over xdist's status

    def _watch(self) -> None:
        """Show progress from the marks that workers leave, until the first test reports."""
        writer = self.config.get_terminal_writer()
        reporter: Any = self.config.pluginmanager.get_plugin("terminalreporter")
        bars: dict[str, Progress] = {}
        while not self.testing.wait(0.1):
            for name in dict.fromkeys(level.work.name for level in LEVELS.values()):
                marks = self.scratch.glob(f"*.{name}")
                if not (done := sum(int(mark.stem.partition("-")[2]) for mark in marks)):
                    continue
                if name not in bars:
                    total = self.study.settings.scenarios
                    bars[name] = Progress(total, writer, bool(reporter.isatty), name)
                bars[name].show(done)
                if bars[name].elapsed > 1:  # while there is time to spare
                    importlib.import_module("clmcheck.report.figures")
                    product_digest()
        for bar in bars.values():
            bar.close()

    def _start_watching(self) -> None:
        shown = self.config.pluginmanager.has_plugin("terminalreporter")
        if shown and self.watcher.ident is None and self.scratch.exists():
            self.watcher.start()

    def _stop_watching(self) -> None:
        self.testing.set()
        if self.watcher.is_alive():
            self.watcher.join()

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self) -> None:
        self._start_watching()

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        self._start_watching()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._stop_watching()
        self.findings.absorb(getattr(report, "clm_findings", "[]"))
        self.bad_input |= getattr(report, "clm_bad_input", False)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if excinfo.type is KeyboardInterrupt:  # and not xdist's subclass of it, for -x
            self.findings = Findings()

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._stop_watching()
        if self.bad_input:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
        if self.config.option.collectonly:
            return
        # Ini values alone never switch the gate on, unless one of them is the requirement itself.
        enforced = is_requested(self.config) or "require" in self.study.settings.options
        standing = account(self.study, self.findings, enforced)
        if self.findings.of(Result):
            self._report(session)
        else:
            self.closing.append("The run reached no verdicts, so no report was written.")
        if session.exitstatus == pytest.ExitCode.OK and standing.breaches:
            self.closing += standing.breaches  # no test has shown them
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        ran_well = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
        status = standing.status() if ran_well else "the run FAILED"
        self.closing.append(f"{requirement(self.study)}: {status}")

    def _report(self, session: pytest.Session) -> None:
        judged = {(result.level, result.id) for result in self.findings.of(Result)}
        for identity in json.loads((self.scratch / PLAN).read_bytes()):
            missing = Result(*identity, reason="its test did not finish")  # type: ignore[misc]
            if (missing.level, missing.id) not in judged:
                self.findings.add(missing)
        self.closing = terminal.summary(
            ordered(self.findings), self.findings, self.study.describe()
        )
        try:
            self.closing.append(f"Report: {shown_path(self.study.publish(self.findings))}")
        except (OSError, InputError) as error:
            self.closing.append(f"The report could not be written: {error}")
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None]:
        yield
        if self.closing:
            terminalreporter.section("clmcheck")
            for line in self.closing:
                terminalreporter.line(line)

    def pytest_unconfigure(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
