"""The index says of each case what building it would. test_specs.py compares every entry."""

import random

import pytest
from support import ROOT, write

import tosa_conformance as tosa
from tosa_conformance.core.editions import LATEST_EDITION
from tosa_conformance.generators.graphs.builder import GraphBuilder
from tosa_conformance.generators.specs.expansion import built_in_cases, plan_cases
from tosa_conformance.generators.specs.index import path_of
from tosa_conformance.testcase.targets.reader import read_target
from tosa_conformance.testcase.targets.sieve import Sieve
from tosa_conformance.workflows.case_sources import Origin

ON_DATA = """
    format_version = 1
    name = "on-data"
    max_rank = 4
    max_batch = 1
    [ops.CONV2D]
    followed_by = ["RESCALE"]
    allowed = { weight_zp = [0], input_zp = [0, -128] }
    max_kernel = [3, 5]
    conditions = ["channel_sums(abs(weight)) < 4000 or not next.per_channel"]
    [ops.RESCALE]
    preceded_by = ["CONV2D"]
    allowed.shift = [SHIFTS]
    [ops.CLAMP]
    allowed.min_val = [0, -128]
    [ops.SLICE]
    allowed.start = [[0], [0, 0], [1, 1]]
""".replace("SHIFTS", ", ".join(map(str, range(2, 40))))


def test_each_edition_has_a_small_index():
    for owner in *range(1, LATEST_EDITION + 1), "ethos-u55":
        assert path_of(owner).stat().st_size < 3_000_000


@pytest.mark.parametrize("more", [{"claim": tosa.Claim(version="1.0")}, {"target": "ethos-u55"}])
def test_choosing_builds_no_graph(monkeypatch, more):
    monkeypatch.delattr(GraphBuilder, "_declare")
    selection = tosa.Selection(ops=["conv2d", "add", "resize"], sample=300, **more)
    assert len(Origin().select(selection).sources) >= 300


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("file", ["ethos-u55", ROOT / "examples/board/target.toml", ON_DATA])
@pytest.mark.long
def test_a_target_takes_the_same_cases_from_the_index_as_from_their_graphs(tmp_path, file, seed):
    target = read_target(write(tmp_path / "npu.toml", file) if file is ON_DATA else file)
    selection = tosa.Selection(ops=["conv2d", "clamp", "slice", "rescale"], dtypes="i8")
    indexed, planned = built_in_cases(selection, seed), plan_cases(selection, seed=seed)
    places = sorted(random.Random(seed).sample(range(len(planned)), 150))
    ours, built = (Sieve(target).sift([cases[at] for at in places]) for cases in (indexed, planned))
    assert ours == built and 0 < len(built) < len(places)
