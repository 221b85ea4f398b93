"""The pytest plugin's entry point. It imports nothing heavy until a run uses it."""

from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from tosa_conformance.pytest_cases import TosaCase, TosaSession

_SESSION = pytest.StashKey["TosaSession"]()

# Each is an option of `tosa-conformance verify`, with --tosa- in front.
_RUNNERS = {
    "backend": "Run the cases on this backend, with no test code: a name or module:attribute.",
    "command": "The same for a command template.",
    "process": "The same for a long-lived process.",
    "results": "The same for a folder of results.",
}
_SINGLE: dict[str, type] = {"suite": str, "tier": str, "level": str, "seed": int, "timeout": float}
_REPEATED: dict[str, type] = {
    **dict.fromkeys(("cases", "op", "dtype", "tag", "profile", "extension", "specs"), str),
    **dict.fromkeys(("expect", "relax", "backend-option"), str),
    **dict.fromkeys(("rank", "rejected-exit", "unsupported-exit"), int),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tosa-conformance", "TOSA conformance")
    about = "Run the cases on the backend that [tool.tosa-conformance] names."
    group.addoption("--tosa", action="store_true", help=about)
    for name, about in _RUNNERS.items():
        group.addoption(f"--tosa-{name}", help=about)
    for name, kind in (_SINGLE | _REPEATED).items():
        action = "append" if name in _REPEATED else "store"
        about = "A glob of case ids." if name == "cases" else f"As `verify --{name}`."
        group.addoption(f"--tosa-{name}", type=kind, action=action, help=about)
    group.addoption("--tosa-version", dest="tosa_tosa_version", help="As `verify --tosa-version`.")
    group.addoption("--tosa-partial", action="store_true", default=None, help="As `--partial`.")


def _session(config: pytest.Config) -> "TosaSession":
    if _SESSION not in config.stash:
        from tosa_conformance.pytest_cases import TosaSession

        given = {
            name.removeprefix("tosa_"): value
            for name, value in vars(config.option).items()
            if name.startswith("tosa_") and value is not None
        }
        config.stash[_SESSION] = TosaSession(config, given)
    return config.stash[_SESSION]


def _runs_suite(config: pytest.Config) -> bool:
    return any(config.getoption(name) for name in ("tosa", *(f"tosa_{key}" for key in _RUNNERS)))


def pytest_sessionstart(session: pytest.Session) -> None:
    if _runs_suite(session.config):
        _session(session.config).check_usage()


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "tosa_case" in metafunc.fixturenames:
        sources = _session(metafunc.config).sources
        metafunc.parametrize("tosa_case", list(sources), indirect=True)


@pytest.fixture
def tosa_case(request: pytest.FixtureRequest) -> "TosaCase":
    """Each selected case in turn. Call its `check` with the backend."""
    return _session(request.config).case_for(request.param, request.node)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    if _runs_suite(session.config):
        items.extend(session.genitems(_session(session.config).collector(session)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Any:
    outcome = yield
    if "tosa_case" in getattr(item, "fixturenames", ()) and not _outcomes(item):
        pytest.fail("the test did not call tosa_case.check, so it shows nothing", pytrace=False)
    return outcome


def _outcomes(holder: Any) -> list[object]:
    properties = getattr(holder, "user_properties", ())
    return [value for name, value in properties if name == "tosa_outcome"]


class _PassCounter:
    """Sees every report, from xdist's workers too. A run without a pass never exits 0."""

    def __init__(self) -> None:
        self.outcomes: set[object] = set()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.outcomes.update(_outcomes(report))

    @property
    def none_passed(self) -> bool:
        return bool(self.outcomes) and "pass" not in self.outcomes

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        is_worker = hasattr(session.config, "workerinput")
        if self.none_passed and session.exitstatus == pytest.ExitCode.OK and not is_worker:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.none_passed:
            terminalreporter.write_line("tosa-conformance: no case passed, which fails the gate")


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_PassCounter())
