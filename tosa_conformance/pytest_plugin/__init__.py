"""The pytest plugin's entry point. It imports nothing heavy until a run uses it.

Every pytest run loads it once the package is installed, so it must work with any pytest.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

import pytest

from tosa_conformance.workflows.options import BACKEND_KEYS, IN_PYTEST, options_in

if TYPE_CHECKING:
    from tosa_conformance.pytest_plugin.session import TosaCase, TosaSession

OUT_OF_TIME = "out of time"  # in place of an outcome
_SESSION = "tosa-conformance-session"
_OLDEST_PYTEST = 8
_SUCCESSES = ("pass", "accepted")

_LISTING_OPTIONS = (
    "collectonly",
    "setuponly",
    "setupplan",
    "showfixtures",
    "show_fixtures_per_test",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tosa-conformance", "TOSA conformance")
    about = "Run the cases on the backend that [tool.tosa-conformance] names."
    group.addoption("--tosa", action="store_true", help=about)
    for option in options_in(IN_PYTEST):
        how: dict[str, Any] = {"action": "store_true", "default": None}
        if option.type is not bool:
            action = "append" if option.is_repeatable else "store"
            how = {"action": action, "type": option.type, "metavar": option.metavar}
        flag = f"--tosa-{option.key.removeprefix('tosa-')}"
        group.addoption(flag, dest=f"tosa_{option.name}", help=option.help, **how)


def _given(config: pytest.Config) -> dict[str, Any]:
    values = {each.name: config.getoption(f"tosa_{each.name}") for each in options_in(IN_PYTEST)}
    return {name: value for name, value in values.items() if value is not None}


def _session(config: pytest.Config) -> TosaSession:
    if not config.pluginmanager.has_plugin(_SESSION):
        if getattr(pytest, "version_tuple", (0,))[0] < _OLDEST_PYTEST:
            raise pytest.UsageError(f"tosa-conformance needs pytest {_OLDEST_PYTEST} or later")
        from tosa_conformance.pytest_plugin.session import TosaSession

        config.pluginmanager.register(TosaSession(config, _given(config)), _SESSION)
    return cast("TosaSession", config.pluginmanager.get_plugin(_SESSION))


def _runs_suite(config: pytest.Config) -> bool:
    return bool(config.getoption("tosa") or _given(config).keys() & BACKEND_KEYS)


def pytest_sessionstart(session: pytest.Session) -> None:
    if _runs_suite(session.config):
        _session(session.config).check_usage()


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "_tosa_case_id" in metafunc.fixturenames:
        ids = list(_session(metafunc.config).sources)
        metafunc.parametrize("_tosa_case_id", ids, indirect=True)


@pytest.fixture
def _tosa_case_id(request: pytest.FixtureRequest) -> str:
    """It tells our `tosa_case` from a fixture or a parameter of the user's with that name."""
    return str(request.param)


@pytest.fixture
def tosa_case(request: pytest.FixtureRequest, _tosa_case_id: str) -> TosaCase:
    """Each selected case in turn. Call its `check` with the backend."""
    return _session(request.config).case_for(_tosa_case_id, request.node)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    if _runs_suite(session.config):
        items.extend(session.genitems(_session(session.config).collector(session)))


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """It follows the test itself, unless that has raised."""
    is_ours = "_tosa_case_id" in getattr(item, "fixturenames", ())
    if is_ours and not _properties(item, "tosa_outcome"):
        pytest.fail("the test did not call tosa_case.check, so it shows nothing", pytrace=False)


def _properties(holder: Any, name: str) -> list[Any]:
    return [value for key, value in getattr(holder, "user_properties", ()) if key == name]


class _PassCounter:
    """Sees every report, from xdist's workers too. A run that wants cases must pass one."""

    def __init__(self, config: pytest.Config) -> None:
        only_lists = any(config.getoption(name, False) for name in _LISTING_OPTIONS)
        self.wants_cases = not only_lists and (_runs_suite(config) or bool(_given(config)))
        self.outcomes: set[object] = set()
        self.remarks: dict[object, None] = {}
        self.unanswered: set[object] = set()
        self.sample = 0  # the least that holds every case that ran

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.outcomes.update(_properties(report, "tosa_outcome"))
        self.remarks |= dict.fromkeys(_properties(report, "tosa_remark"))
        self.unanswered.update(_properties(report, "tosa_unanswered"))
        self.sample = max([self.sample, *_properties(report, "tosa_place")])

    @property
    def has_no_verdict(self) -> bool:
        is_late = OUT_OF_TIME in self.outcomes and self.outcomes.isdisjoint(_SUCCESSES)
        return bool(self.unanswered) or self.outcomes == {"unjudged"} or is_late

    @property
    def none_passed(self) -> bool:
        return (self.wants_cases or bool(self.outcomes)) and self.outcomes.isdisjoint(_SUCCESSES)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == 0 and not hasattr(session.config, "workerinput"):
            session.exitstatus = 2 if self.has_no_verdict else int(self.none_passed)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for remark in self.remarks:
            terminalreporter.write_line(f"tosa-conformance: {remark}")
        if OUT_OF_TIME in self.outcomes and self.sample:
            again = f"--tosa-sample {self.sample} repeats what ran"
            terminalreporter.write_line(f"tosa-conformance: the time ran out; {again}")
        if self.has_no_verdict:
            terminalreporter.write_line("tosa-conformance: no verdict, as cases went unjudged")
        elif self.none_passed:
            verb = "passed" if self.outcomes else "ran"
            terminalreporter.write_line(f"tosa-conformance: no case {verb}, which fails the gate")


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_PassCounter(config))
