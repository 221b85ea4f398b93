"""What runs cases on a backend: a pool of processes, or the caller's own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from tosa_conformance.core.requirements import Claim
from tosa_conformance.testcase.case import Case, CaseSource, Loaded
from tosa_conformance.testcase.targets.target import Target
from tosa_conformance.verifier.backend import Backend
from tosa_conformance.verifier.backends.registry import BackendInfo, BackendSpec
from tosa_conformance.verifier.judge.outcome import ask_here, judge_answer
from tosa_conformance.verifier.judge.tolerance import Rules, relaxations
from tosa_conformance.verifier.results import Result


class Runner:
    def __init__(
        self,
        spec: BackendSpec,
        *,
        relax: Sequence[str] = (),
        claim: Claim | None = None,
        target: Target | None = None,
    ) -> None:
        """`claim` and `target` are what the user states, beside the backend's own claim."""
        self.spec, self.relax, self.target = spec, relaxations(relax), target
        self._users_claim = claim or Claim()

    @property
    def backend(self) -> BackendInfo:
        """What the backend says of itself. Raises InputError if it cannot start."""
        raise NotImplementedError

    def run(
        self, sources: Sequence[CaseSource], jobs: int = 1, *, keep_outputs: bool = False
    ) -> Iterator[Result]:
        """Yield results as they come. A twin's comes before those of its negative cases.

        With `keep_outputs`, a wrong or unjudged result comes with the backend's arrays.
        """
        raise NotImplementedError

    def attempt(self, case: Case) -> Result:
        (result,) = self.run([Loaded(case)], keep_outputs=True)
        return result

    @property
    def claim(self) -> Claim:
        """What both the backend and the user claim."""
        return self.backend.claim.narrowed_to(self._users_claim)

    @property
    def rules(self) -> Rules:
        return Rules(self.relax, self.claim.precision, declared=self.backend.rounding)

    def takes(self, case: Case) -> bool:
        """Whether a valid case that no selection has met lies inside the claim and the target."""
        is_inside = not self.target or self.target.admits(case.model.graph, case.requirements)
        return is_inside and self.backend.claim.covers(case.requirements)

    def _held_to_target(self, info: BackendInfo) -> BackendInfo:
        if not self.target:
            return info
        self.target.check_claimed_by(info.claim)
        return replace(info, partial=False)  # inside its limits, a device must run every case


class InProcess(Runner):
    """It has no time-out, and a crash ends the caller."""

    def __init__(
        self,
        backend: Backend,
        *,
        partial: bool = False,
        relax: Sequence[str] = (),
        claim: Claim | None = None,
        target: Target | None = None,
    ) -> None:
        spec = BackendSpec(type(backend).__name__, partial=partial)
        super().__init__(spec, relax=relax, claim=claim, target=target)
        # Taken now, before the backend can change its mind.
        self._backend, self._info = backend, self._held_to_target(BackendInfo.of(backend, spec))

    @property
    def backend(self) -> BackendInfo:
        return self._info

    def run(
        self, sources: Sequence[CaseSource], jobs: int = 1, *, keep_outputs: bool = False
    ) -> Iterator[Result]:
        for source in sorted(sources, key=lambda source: source.info.twin is not None):
            case = source.load()
            answer = ask_here(partial(self._backend.load, case.model.copy()), case)
            result = judge_answer(
                case, answer, self.rules, validates_only=self._info.validates_only
            )
            result.outputs = answer.outputs if keep_outputs else None
            yield result
