"""The part of the pytest plugin that is imported once a run asks for cases."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from tosa_conformance import api
from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError
from tosa_conformance.formats.text import printable
from tosa_conformance.testcase.case import Case, CaseSource
from tosa_conformance.testcase.model import Model
from tosa_conformance.testcase.selection import within
from tosa_conformance.verifier.backend import Backend
from tosa_conformance.verifier.backends.registry import BackendInfo
from tosa_conformance.verifier.gate.expectations import Expectations
from tosa_conformance.verifier.gate.status import Gate
from tosa_conformance.verifier.judge.tolerance import relaxations
from tosa_conformance.verifier.reports import summary
from tosa_conformance.verifier.results import Result, Status
from tosa_conformance.verifier.workers.pool import Pool
from tosa_conformance.workflows.options import BACKEND_KEYS, Options
from tosa_conformance.workflows.run_setup import cases_from, pool_from, selection_from
from tosa_conformance.workflows.settings import read_settings


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(f"tosa-conformance: {error}") from None


class TosaSession:
    def __init__(self, config: pytest.Config, given: Mapping[str, Any]) -> None:
        self.config = config
        self.dropped: dict[str, Result] = {}
        self._expectations: dict[tuple[Path, ...], Expectations] = {}
        with _as_usage_error():
            self.options = Options.of(settings=read_settings(config.rootpath), given=given)
            self.selection = selection_from(self.options)
            self.claim, self.target = self.selection.stated_claim, self.selection.device
            self.relax = relaxations(self.options.relax)

    def check_usage(self) -> None:
        """Under xdist, this makes the controller report what would crash every worker."""
        if all(getattr(self.options, key) is None for key in BACKEND_KEYS):
            raise pytest.UsageError("--tosa needs a backend in [tool.tosa-conformance]")
        if getattr(self.config.option, "numprocesses", None):
            with _as_usage_error(), pool_from(self.options) as pool:
                self.ids_for(pool.backend)

    @cached_property
    def sources(self) -> dict[str, CaseSource]:
        with _as_usage_error():
            return {source.info.id: source for source in cases_from(self.options).sources}

    @cached_property
    def pool(self) -> Pool:
        with _as_usage_error():
            pool = pool_from(self.options)
        self.config.add_cleanup(pool.__exit__)
        return pool

    def new_gate(self, expectations: Sequence[Path], *, partial: bool) -> Gate:
        """The backend's own expectations are added to the user's."""
        key = tuple(expectations)
        if key not in self._expectations:
            with _as_usage_error():
                self._expectations[key] = Expectations.read(self.options.expect, expectations)
        edition = self.selection.edition
        return Gate(self._expectations[key], partial=partial, relax=self.relax, edition=edition)

    @cached_property
    def gate(self) -> Gate:
        return self.new_gate(self.pool.backend.expectations, partial=self.pool.backend.partial)

    def ids_for(self, backend: BackendInfo) -> list[str]:
        """The cases inside the backend's claim, and those that a baseline misses there."""
        sources = list(self.sources.values())
        with _as_usage_error():
            claimed = within(sources, backend.claim)
        gate = self.new_gate(backend.expectations, partial=backend.partial)
        self.dropped = gate.dropped(sources, claimed)
        if not claimed:
            raise InputError("no case is left to run, once the backend's claim applies")
        return [*(source.info.id for source in claimed), *self.dropped]

    def collector(self, session: pytest.Session) -> pytest.Collector:
        collector = _Suite.from_parent(session, name="tosa", nodeid="tosa")
        with _as_usage_error():
            collector.owner, collector.ids = self, self.ids_for(self.pool.backend)
        return collector

    def case_for(self, case_id: str, item: pytest.Item) -> "TosaCase":
        return TosaCase(self, self.sources[case_id], item)

    def run_in_pool(self, case_id: str) -> Result:
        """Under xdist a twin may have gone to another worker, so it is run here if need be."""
        if case_id in self.dropped:
            return self.gate.admit(self.dropped[case_id])
        twin = self.sources[case_id].info.twin
        ids = [twin, case_id] if twin and twin not in self.gate.results else [case_id]
        for result in self.pool.run([self.sources[each] for each in ids]):
            self.gate.admit(result)
        return self.gate.results[case_id]


def _conclude(result: Result, item: pytest.Item) -> None:
    __tracebackhide__ = True
    item.user_properties.append(("tosa_outcome", str(result.outcome)))
    text = printable(f"{result.outcome}: {summary.explanation(result)}")
    if result.status.fails:
        strict = "[XPASS(strict)] " if result.status is Status.UNEXPECTED_PASS else ""
        pytest.fail(f"{strict}{text}", pytrace=False)
    if result.status is Status.KNOWN:
        pytest.xfail(printable(f"{result.outcome}: {result.reason}"))
    if result.status is Status.NEWER:
        pytest.xfail(f"new in edition {result.edition}, and not yet in the gate; {text}")
    if result.status is Status.TOLERATED:
        pytest.skip(text)


class TosaCase:
    """What a test function receives as `tosa_case`."""

    def __init__(self, session: TosaSession, source: CaseSource, item: pytest.Item) -> None:
        self._session, self._source, self._item = session, source, item
        self.id = source.info.id

    @cached_property
    def case(self) -> Case:
        return self._source.load()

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
        known = [Path(declared.expectations)] if declared.expectations else []
        if session.target:
            session.target.check_claimed_by(declared.claim)
        partial = (declared.partial or session.options.partial) and not session.target
        gate, source = session.new_gate(known, partial=partial), self._source
        if not declared.claim.covers(source.requirements):
            for result in gate.dropped([source], claimed=[]).values():
                _conclude(gate.admit(result), self._item)
            self._item.user_properties.append(("tosa_outcome", "outside the claim"))
            pytest.skip("outside the backend's claim")
        twin = [session.sources[source.info.twin]] if source.info.twin else []
        for each in (*twin, source):
            # The test may have changed its own copy of the case, so it is loaded again.
            result = api.attempt(each.load(), backend, session.relax, session.claim)
            gate.admit(result)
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
        if self.parent.owner.pool.backend.name == "builtin":
            self.user_properties.append(("tosa_remark", summary.SELF_CHECK))
        _conclude(result, self)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
