"""The part of the pytest plugin that is imported once a run asks for cases."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from tosa_conformance import api
from tosa_conformance.case import Case, CaseSource
from tosa_conformance.dtypes import Array
from tosa_conformance.errors import InputError
from tosa_conformance.model import Model
from tosa_conformance.options import pool_from, sources_from
from tosa_conformance.selection import within
from tosa_conformance.settings import BACKEND_KEYS, overlay, read_settings
from tosa_conformance.verifier.backend import Backend
from tosa_conformance.verifier.expectations import Expectations
from tosa_conformance.verifier.pool import Pool
from tosa_conformance.verifier.reports import summary
from tosa_conformance.verifier.results import Result, Status
from tosa_conformance.verifier.run import Gate


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(f"tosa-conformance: {error}") from None


class TosaSession:
    def __init__(self, config: pytest.Config, given: Mapping[str, Any]) -> None:
        self.config = config
        self._expectations: dict[tuple[Path, ...], Expectations] = {}
        with _as_usage_error():
            settings = read_settings(config.rootpath)
        # Paths in the file are relative to it, wherever pytest was started.
        for key in settings.keys() & {"specs", "expect"}:
            settings[key] = [config.rootpath / path for path in settings[key]]
        for key in settings.keys() & {"suite", "results"}:
            settings[key] = config.rootpath / settings[key]
        self.options = overlay(settings, given)

    def check_usage(self) -> None:
        """Under xdist, this makes the controller report what would crash every worker."""
        if not any(self.options.get(key) for key in BACKEND_KEYS):
            raise pytest.UsageError("--tosa needs a backend in [tool.tosa-conformance]")
        if getattr(self.config.option, "numprocesses", None):
            with _as_usage_error(), pool_from(self.options) as pool:
                self.expectations(pool.backend.expectations)
                within(list(self.sources.values()), pool.backend.claim)

    @cached_property
    def sources(self) -> dict[str, CaseSource]:
        with _as_usage_error():
            return {source.info.id: source for source in sources_from(self.options).sources}

    @cached_property
    def pool(self) -> Pool:
        pool = pool_from(self.options)
        self.config.add_cleanup(pool.__exit__)
        return pool

    def expectations(self, of_backend: Sequence[Path]) -> Expectations:
        paths = (*map(Path, self.options.get("expect", ())), *of_backend)
        if paths not in self._expectations:
            with _as_usage_error():
                self._expectations[paths] = Expectations(paths)
        return self._expectations[paths]

    @cached_property
    def gate(self) -> Gate:
        backend = self.pool.backend
        return Gate(self.expectations(backend.expectations), partial=backend.partial)

    def collector(self, session: pytest.Session) -> pytest.Collector:
        with _as_usage_error():
            self.expectations(self.pool.backend.expectations)
            sources = within(list(self.sources.values()), self.pool.backend.claim)
        collector = _Suite.from_parent(session, name="tosa", nodeid="tosa")
        collector.owner, collector.ids = self, [source.info.id for source in sources]
        return collector

    def case_for(self, case_id: str, item: pytest.Item) -> "TosaCase":
        return TosaCase(self, self.sources[case_id], item)

    def run_in_pool(self, case_id: str) -> Result:
        """Under xdist a twin may have gone to another worker, so it is run here if need be."""
        twin = self.sources[case_id].info.twin
        ids = [twin, case_id] if twin and twin not in self.gate.results else [case_id]
        return [self.gate.admit(r) for r in self.pool.run([self.sources[each] for each in ids])][-1]


def _conclude(result: Result, item: pytest.Item) -> None:
    __tracebackhide__ = True
    item.user_properties.append(("tosa_outcome", str(result.outcome)))
    text = summary.printable(f"{result.outcome}: {summary.explanation(result)}")
    if result.status.fails:
        strict = "[XPASS(strict)] " if result.status is Status.UNEXPECTED_PASS else ""
        pytest.fail(f"{strict}{text}", pytrace=False)
    if result.status is Status.KNOWN:
        pytest.xfail(summary.printable(f"{result.outcome}: {result.reason}"))
    if result.status is Status.TOLERATED:
        pytest.skip(text)


class TosaCase:
    """What a test function receives as `tosa_case`."""

    def __init__(self, session: TosaSession, source: CaseSource, item: pytest.Item) -> None:
        self._session, self._item = session, item
        self.case: Case = source.load()
        self.id = self.case.id

    def __repr__(self) -> str:
        return f"<TosaCase {self.id}>"

    @property
    def model(self) -> Model:
        return self.case.model

    @property
    def inputs(self) -> Sequence[Array]:
        """Those of the first invocation."""
        return self.case.invocations[0].inputs

    def check(self, backend: Backend | api.RunFunction) -> None:
        """Run the case on a Backend or a function of (model, inputs), and fail with the reason."""
        __tracebackhide__ = True
        session, declared = self._session, backend if isinstance(backend, Backend) else Backend()
        if not declared.claim.covers(self.case.requirements):
            self._item.user_properties.append(("tosa_outcome", "outside the claim"))
            pytest.skip("outside the backend's claim")
        known = session.expectations([declared.expectations] if declared.expectations else [])
        gate = Gate(known, partial=declared.partial or bool(session.options.get("partial")))
        twin = [session.sources[self.case.info.twin].load()] if self.case.info.twin else []
        for case in (*twin, self.case):
            result = gate.admit(api.attempt(case, backend, session.options.get("relax", ())))
        _conclude(result, self._item)


class _Suite(pytest.Collector):
    owner: TosaSession
    ids: list[str]

    def collect(self) -> Iterator[pytest.Item]:
        return (_Item.from_parent(self, name=case_id) for case_id in self.ids)


class _Item(pytest.Item):
    def runtest(self) -> None:
        assert isinstance(self.parent, _Suite)
        try:
            result = self.parent.owner.run_in_pool(self.name)
        except InputError as error:
            pytest.exit(f"tosa-conformance: {error}", returncode=pytest.ExitCode.INTERRUPTED)
        _conclude(result, self)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
