"""The parts of a graph, and its forms with one trait changed."""

from random import Random

import numpy as np
import pytest
from support import case_of, one_case

import tosa_conformance as tosa
from tosa_conformance.generators.models.layers import CutModel
from tosa_conformance.generators.relatives.candidate import Candidate
from tosa_conformance.generators.relatives.changes import changed_in
from tosa_conformance.generators.relatives.cuts import CUTS, fewer_outputs
from tosa_conformance.oracle.analysis import is_valid
from tosa_conformance.testcase.traits import traits_from_json, traits_in, traits_to_json


@pytest.fixture(scope="module")
def graphs():
    return list(
        tosa.cases(tosa.Selection("*/random_int32/*n=1", ["ADD", "SLICE", "MUL", "PAD", "TILE"]))
    )


@pytest.mark.parametrize("seed", range(10))
def test_every_part_is_valid_smaller_and_gives_what_it_gave_in_the_whole(graphs, seed):
    whole = Candidate.of(Random(seed).choice(graphs))
    parts = [part for cut in (*CUTS, fewer_outputs) for part in cut(whole)]
    assert len(parts) > 1 and len(CutModel(whole.graph).layers) > 0
    for part in parts:
        sizes = [
            (sum(bool(n.inputs) for n in c.main.nodes), len(c.main.outputs)) for c in (part, whole)
        ]
        assert sizes[0] < sizes[1]
        outputs = tosa.evaluate(tosa.Model(part.graph), part.invocations[0])
        for name, output in zip(part.main.outputs, outputs, strict=True):
            np.testing.assert_array_equal(output, whole.value(name))


@pytest.mark.parametrize(
    "glob",
    [
        "conv2d/basic/dtype=i8*",
        "depthwise_conv2d/basic/dtype=f32*",
        "max_pool2d/basic/dtype=f32*",
        "add/crossed/dtype=f32*",
        "slice/basic/dtype=f32*",
        "transpose/folded/dtype=f32*",
        "reduce_max/lines/dtype=f32*",
        "clamp/basic/dtype=i8*",
    ],
)
def test_each_trait_of_a_case_can_be_taken_away(glob):
    case = one_case(glob)
    op, original, fixed = case.info.op, Candidate.of(case), set()
    assert traits_from_json(traits_to_json(case.traits())) == case.traits()
    for trait in case.traits()[op]:
        valid = (each for each in changed_in(trait.name, original) if is_valid(each.graph))
        if all(trait in traits_in(tosa.Model(c.graph), c.invocations)[op] for c in valid):
            fixed.add(trait.name)
    has_fixed_rank = "conv" in glob or "pool" in glob
    assert fixed == ({"rank"} if has_fixed_rank else set())


def test_no_change_makes_a_small_case_large():
    ones = np.ones((1,) * 6)
    changed = list(changed_in("unit_axis", Candidate.of(case_of("ADD", "f32", ones, ones))))
    assert 1 < max(data.size for each in changed for data in each.inputs.values()) <= 1 << 14
