"""Makes a failure into a finding: as small as it gets, and one that has really failed."""

from tosa_conformance.testcase.case import WHOLE_MODEL, Loaded
from tosa_conformance.verifier.workers.pool import Pool
from tosa_conformance.workflows.confirm import Confirmer
from tosa_conformance.workflows.models.examiner import smallest_part
from tosa_conformance.workflows.reducer import Failure
from tosa_conformance.workflows.shrink import shrunk


def finding(failure: Failure, pool: Pool, seconds: float) -> Failure:
    """One that does not repeat alone stays as it is, since luck would steer its shrinking."""
    if not _repeats(failure, pool):
        return failure
    is_model = WHOLE_MODEL in failure.case.info.tags
    smaller = shrunk(smallest_part(failure, pool) if is_model else failure, pool, seconds)
    return smaller if _repeats(smaller, pool) else failure


def _repeats(failure: Failure, pool: Pool) -> bool:
    if not failure.result.repeat:
        Confirmer(pool).confirm([failure.result], {failure.result.id: Loaded(failure.case)})
    return not failure.result.is_unsteady
