"""`pytest --gridstep`: a test fails if one of its kernels is faulty."""

from __future__ import annotations

import shlex
import warnings
from collections.abc import Iterator
from typing import Any

import pytest

from .session import Session, StartError


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gridstep")
    group.addoption(
        "--gridstep", action="store_true", help="run kernels on gridstep, and fail tests that have faulty ones"
    )
    group.addoption("--gridstep-options", default="", metavar="OPTIONS", help="options of `gridstep run`, as one word")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Iterator[None]:
    # A conftest.py may look for devices as it is imported.
    _start(early_config, early_config.known_args_namespace)
    yield


def pytest_configure(config: pytest.Config) -> None:
    _start(config, config.option)


def _start(config: pytest.Config, options: Any) -> None:
    if options.gridstep and not config.pluginmanager.has_plugin("gridstep-session"):
        try:
            session = Session(shlex.split(options.gridstep_options))
        except (StartError, ValueError) as error:
            raise pytest.UsageError(str(error)) from None
        config.pluginmanager.register(_Checker(session), "gridstep-session")
        config.add_cleanup(session.close)


class _Checker:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._summaries: list[str] = []
        self._has_stray_errors = False

    def _take_errors(self) -> str:
        reports = self._session.take_reports()
        for report in reports:
            if not report.is_error:
                warnings.warn(report.text, stacklevel=1)
        return "\n\n".join(report.text for report in reports if report.is_error)

    def _note_stray_errors(self) -> None:
        errors = self._take_errors()
        if errors:
            self._summaries.append(f"gridstep: outside any test:\n{errors}\n")
            self._has_stray_errors = True

    def pytest_collection_finish(self) -> None:
        self._note_stray_errors()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        errors = self._take_errors()
        if errors and call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            item.add_report_section(call.when, "gridstep", errors)
        elif errors:
            try:
                pytest.fail(errors, pytrace=False)
            except pytest.fail.Exception:
                call.excinfo = pytest.ExceptionInfo.from_current()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """Under pytest-xdist, each worker has a session of its own."""
        summaries, has_stray_errors = getattr(node, "workeroutput", {}).get("gridstep", ([], False))
        self._summaries += summaries
        self._has_stray_errors |= has_stray_errors

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._note_stray_errors()
        if not session.config.pluginmanager.has_plugin("dsession"):
            self._summaries.append(self._session.close())
        getattr(session.config, "workeroutput", {})["gridstep"] = (self._summaries, self._has_stray_errors)
        if self._has_stray_errors and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for summary in self._summaries:
            terminalreporter.write_line(summary)
