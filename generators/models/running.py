"""Runs a model on the oracle, and goes on past an operator whose result is not defined."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from tosa_conformance.core import limits
from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Block, Graph, Node
from tosa_conformance.formats.read_model import Flaw
from tosa_conformance.generators.models import seeded
from tosa_conformance.generators.models.flaws import flaw_of
from tosa_conformance.generators.models.purposes import Purpose
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import NotKnownYet, Value
from tosa_conformance.oracle.analysis import Violation
from tosa_conformance.oracle.interpreter import Interpreter

_FEW_BLOCKS = 5000
_SEEDED = "The inputs were seeded; --input gives your own."
_MADE_UP = "It was fed seeded values in place of an earlier flawed result."


@dataclass(frozen=True)
class ModelRun:
    values: dict[str, Array]  # of the inputs, the outputs and the results that were asked for
    flaws: list[Flaw]
    broken: set[str]  # the results that are not defined


@standard_arithmetic()
def run_model(
    graph: Graph,
    given: Mapping[str, Array],
    seed: int,
    wanted: Iterable[str] = (),
    stand_ins: Collection[str] = (),
) -> ModelRun:
    """On the first seeded inputs that give a defined and finite result, or else the best."""
    main, wanted, runs = graph.main, list(wanted), list[ModelRun]()
    missing = [name for name in main.inputs if name not in given]

    def run(attempt: int, most_blocks: int) -> bool:
        inputs = dict(given) | seeded.seeded_inputs(main, missing, seed, attempt)
        oracle = _Forgiving(graph, missing, stand_ins)
        oracle.most_block_runs = most_blocks
        values = oracle.values_of(wanted, [inputs[name] for name in main.inputs])
        outputs = (main.tensors[name].dtype.widen(values[name]) for name in main.outputs)
        is_good = oracle.is_as_good_as_it_gets and all(np.isfinite(each).all() for each in outputs)
        found = ModelRun(values, oracle.flaws, oracle.broken)
        runs[:] = [found if is_good else min([*runs, found], key=lambda each: len(each.broken))]
        return is_good

    for attempt in range(seeded.ATTEMPTS if missing else 0):
        with suppress(InputError):  # a loop may not end on these values
            if run(attempt, _FEW_BLOCKS):
                break
    if not runs:
        run(0, limits.MAX_BLOCK_RUNS)
    return runs[0]


class _Forgiving(Interpreter):
    def __init__(self, graph: Graph, seeded: Iterable[str], stand_ins: Iterable[str]) -> None:
        super().__init__(graph)
        self.flaws: list[Flaw] = []
        self.broken: set[str] = set()
        self.is_as_good_as_it_gets = True
        # The tensors that follow from a seeded input, from a stand-in, and from any input.
        self._seeded, self._made_up, self._variable = (
            set(seeded),
            set(stand_ins),
            set(graph.main.inputs),
        )

    def results_of(self, node: Node, block: Block, values: Mapping[str, Value]) -> list[Value]:
        if block is not self.graph.main:
            return super().results_of(node, block, values)
        for names in self._seeded, self._made_up, self._variable:
            if not names.isdisjoint(node.inputs):
                names.update(node.outputs)
        try:
            return super().results_of(node, block, values)
        except Violation as violation:
            self.depth, op = 0, self.bind(node, block, values)
            self.broken.update(node.outputs)
            self._note(node, op, violation)
            return self._in_place_of(node, op)

    def _note(self, node: Node, op: Operator, violation: Violation) -> None:
        flaw, is_real = flaw_of(node, op, violation), self._made_up.isdisjoint(node.inputs)
        is_seeded = not self._seeded.isdisjoint(node.inputs)
        if self._fails_on_any_input(node, op, violation) or (is_real and not is_seeded):
            self.flaws.append(flaw)
            return
        self.is_as_good_as_it_gets = False
        doubt = _SEEDED if is_real else _MADE_UP
        self.flaws.append(flaw._replace(why=f"{flaw.why} {doubt}", is_invalid=False))

    def _fails_on_any_input(self, node: Node, op: Operator, violation: Violation) -> bool:
        """Whether its constant operands alone break the rule."""
        pairs = zip(node.inputs, op.inputs, strict=True)
        blind = op.with_inputs(
            [Value(v.tensor) if name in self._variable else v for name, v in pairs]
        )
        for rule in (each for each in op.rules if op.label(each.name) in violation.rules):
            with suppress(NotKnownYet):
                rule.test(blind)
                return True
        return False

    def _in_place_of(self, node: Node, op: Operator) -> list[Value]:
        """What its formula gives, as for pow(x, 2), or else seeded values."""
        if op.elementwise and all(value.dtype.is_float for value in op.inputs):
            return [Value(op.outputs[0].tensor, op.outputs[0].dtype.narrow(op.compute()))]
        self._made_up.update(node.outputs)
        self._variable.update(node.outputs)
        return [
            Value(value.tensor, seeded.seeded_values(value.tensor, Purpose(), name, 0))
            for name, value in zip(node.outputs, op.outputs, strict=True)
        ]
