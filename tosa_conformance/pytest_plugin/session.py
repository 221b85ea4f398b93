"""The part of the pytest plugin that is imported once a run asks for cases."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from tosa_conformance.api import RunFunction
from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError
from tosa_conformance.formats.text import printable
from tosa_conformance.pytest_plugin import OUT_OF_TIME
from tosa_conformance.testcase.case import Case, CaseSource
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend
from tosa_conformance.verifier.backends.registry import as_backend
from tosa_conformance.verifier.reports import summary
from tosa_conformance.verifier.results import Result, Status
from tosa_conformance.verifier.workers.pool import Pool
from tosa_conformance.workflows.case_sources import Cases
from tosa_conformance.workflows.options import BACKEND_KEYS, Options
from tosa_conformance.workflows.run import Run
from tosa_conformance.workflows.run_setup import plan_from
from tosa_conformance.workflows.settings import read_settings
from tosa_conformance.workflows.verify import untested


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(f"tosa-conformance: {error}") from None


class TosaSession:
    def __init__(self, config: pytest.Config, given: Mapping[str, Any]) -> None:
        self.config = config
        with _as_usage_error():
            options = Options.of(settings=read_settings(config.rootpath), given=given)
            self.names_backend = any(getattr(options, key) is not None for key in BACKEND_KEYS)
            # pytest has its own workers and reports.
            self.plan = replace(plan_from(options), jobs=1, report=None, reproducers=None)
        self.deadline = time.monotonic() + (self.plan.seconds or math.inf)

    def check_usage(self) -> None:
        """Under xdist, this makes the controller report what would crash every worker."""
        if not self.names_backend:
            raise pytest.UsageError("--tosa needs a backend in [tool.tosa-conformance]")
        if getattr(self.config.option, "numprocesses", None):
            with _as_usage_error(), self.plan.pool() as pool:
                self._ids_for(Run(self.plan, self.cases, pool))

    @cached_property
    def cases(self) -> Cases:
        with _as_usage_error():
            self.plan.files.check()
            return self.plan.origin.select(self.plan.selection, for_run=True)

    @cached_property
    def sources(self) -> dict[str, CaseSource]:
        """In the order in which they run."""
        return {source.info.id: source for source in self.cases.in_order}

    @cached_property
    def _places(self) -> dict[str, int]:
        return {case_id: place for place, case_id in enumerate(self.sources, start=1)}

    @cached_property
    def _remarks(self) -> list[str]:
        """The first case takes them along, so that they come back from xdist's workers too."""
        packing = [summary.packing(self.plan.pack)] if self.plan.pack > 1 else []
        return [*untested(self.plan, self.cases), *packing]

    def _ids_for(self, run: Run) -> list[str]:
        chosen = run.claimed(self.cases.sources)
        if len(chosen) == len(run.dropped):
            raise InputError("no case is left to run, once the backend's claim applies")
        return [source.info.id for source in self.cases.ordered(chosen)]

    def collector(self, session: pytest.Session) -> pytest.Collector:
        collector = _Suite.from_parent(session, name="tosa", nodeid="tosa")
        with _as_usage_error():
            collector.owner, collector.pool = self, self.plan.pool()
            self.config.add_cleanup(collector.pool.__exit__)
            collector.run = Run(self.plan, self.cases, collector.pool)
            collector.ids = self._ids_for(collector.run)
        return collector

    def case_for(self, case_id: str, item: pytest.Item) -> "TosaCase":
        return TosaCase(self, self.sources[case_id], item)

    def _skip_if_late(self, item: pytest.Item) -> None:
        if time.monotonic() > self.deadline:
            item.user_properties.append(("tosa_outcome", OUT_OF_TIME))
            pytest.skip("the time ran out")

    def conclude(
        self, run: Run, case_id: str, item: pytest.Item, following: Sequence[str] = ()
    ) -> None:
        """Under xdist a twin may have gone to another worker, so it is run here if need be.

        The `following` cases run with it, and keep their results until their own turn.
        """
        __tracebackhide__ = True
        if case_id not in run.gate.results or self.plan.pack == 1:
            self._skip_if_late(item)
            ids = [case_id, *following]
            twins = [self.sources[each].info.twin for each in ids if each not in run.dropped]
            ids = [*(each for each in twins if each and each not in run.gate.results), *ids]
            results = list(run.results([self.sources[each] for each in dict.fromkeys(ids)]))
            run.confirm(results, self.sources, self.deadline)
        if self.plan.seconds and case_id not in run.dropped:
            item.user_properties.append(("tosa_place", self._places[case_id]))
        if note := run.gate.results[case_id].only_packed:
            self._remarks.append(f"{case_id} passes, but failed twice as {note.splitlines()[0]}")
        while self._remarks:
            item.user_properties.append(("tosa_remark", printable(self._remarks.pop(0))))
        _conclude(run.gate.results[case_id], item)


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
        pytest.xfail(f"new in edition {result.newest_edition}, and not yet in the gate; {text}")
    if result.status is Status.OPEN:
        item.user_properties.append(("tosa_unanswered", result.id))
    if result.status is not Status.OK:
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

    def check(self, backend: Backend | RunFunction) -> None:
        """Run the case on a Backend or a function of (model, inputs), and fail with the reason."""
        __tracebackhide__ = True
        session = self._session
        run = Run(session.plan, session.cases, session.plan.in_process(as_backend(backend)))
        if not run.claimed([self._source]):
            self._item.user_properties.append(("tosa_outcome", "outside the claim"))
            pytest.skip("outside the backend's claim")
        session.conclude(run, self.id, self._item)


class _Suite(pytest.Collector):
    owner: TosaSession
    pool: Pool
    run: Run
    ids: list[str]

    def collect(self) -> Iterator[pytest.Item]:
        return (_Item.from_parent(self, name=case_id) for case_id in self.ids)

    @cached_property
    def _items(self) -> list["_Item"]:
        """Those that pytest's own options have left."""
        return [item for item in self.session.items if isinstance(item, _Item)]

    def after(self, item: "_Item") -> list[str]:
        """The cases that may share a pack with this one."""
        pack = self.run.plan.pack
        if pack == 1 or item.name in self.run.gate.results:
            return []
        first = self._items.index(item) + 1
        names = (each.name for each in self._items[first : first + pack - 1])
        return [name for name in names if name not in self.run.gate.results]

    def teardown(self) -> None:
        self.pool.close_backends()
        for crash in self.run.new_crashes():
            if crash.status.fails:
                text = f"the backend crashed between two cases, after {crash.id}: {crash.message}"
                pytest.fail(printable(text), pytrace=False)


class _Item(pytest.Item):
    def runtest(self) -> None:
        suite = self.parent
        assert isinstance(suite, _Suite)
        if suite.pool.backend.name == "builtin":
            self.user_properties.append(("tosa_remark", summary.SELF_CHECK))
        try:
            suite.owner.conclude(suite.run, self.name, self, suite.after(self))
        except InputError as error:
            pytest.exit(f"tosa-conformance: {error}", returncode=pytest.ExitCode.INTERRUPTED)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
