"""What the fuzzer draws. tests/workflows/test_hunting.py has what it does with a backend."""

from collections import Counter
from itertools import islice

import pytest
from support import ROOT

import tosa_conformance as tosa
from tosa_conformance.core.errors import InputError
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.fuzzing.changes import Changer
from tosa_conformance.generators.fuzzing.scope import Scope
from tosa_conformance.generators.fuzzing.templates import Templates
from tosa_conformance.generators.specs.expansion import plan_cases
from tosa_conformance.workflows.case_sources import fuzzing_templates

BOARD = f"{ROOT}/examples/board/target.toml"


def drawn(count, *globs, claim=None, **options):
    selection = tosa.Selection(globs, **options)
    scope = Scope(claim or tosa.Claim(), selection.device)
    return list(islice(Templates(fuzzing_templates(selection, ()), scope, 0).fuzzed_cases(), count))


def settings_of(chain):
    return {
        (at, field, name): repr(value)
        for at, step in enumerate(chain.steps)
        for field, held in vars(step).items()
        for name, value in (held.items() if isinstance(held, dict) else [("", held)])
    }


def test_a_near_change_moves_one_or_two_settings_and_in_time_each_kind():
    chain = plan_cases(tosa.Selection("conv2d/combined/*layer=int8_clamp*"))[0].chain
    changer, before, moved = Changer(chain, Scope(), Random("near")), settings_of(chain), set()
    for _ in range(200):
        changed = {key for key, _ in settings_of(changer.near()).items() - before.items()}
        assert len(changed) <= 2
        moved |= {name or field for _, field, name in changed}
    assert {"IW", "KH", "OC", "pad", "stride", "input_zp", "per_channel", "max_val"} <= moved


@pytest.mark.parametrize("target", [BOARD, "ethos-u55"])
@pytest.mark.long
def test_every_case_lies_inside_the_target_and_few_are_their_template(target):
    device, fuzzed = tosa.Selection(target=target).device, drawn(80, target=target)
    cases = [each.load() for each in fuzzed]
    assert all(device.admits(case.model.graph, case.requirements) for case in cases)
    assert {case.verdict for case in cases} == {"valid"}
    same = [
        case.model.flatbuffer == each.template.load().model.flatbuffer
        for each, case in zip(fuzzed, cases, strict=True)
    ]
    assert sum(same) < len(same) / 4


def test_every_case_lies_inside_the_claim():
    claim = tosa.Claim(version="1.0", profiles=["PRO-INT"], extensions=[])
    assert all(claim.covers(each.load().requirements) for each in drawn(80, claim=claim))


def test_operators_take_turns_however_many_cases_each_has():
    counts = Counter(each.info.op for each in drawn(30, ops=["conv2d", "clz", "fft2d"]))
    assert counts == {"CONV2D": 10, "CLZ": 10, "FFT2D": 10}


def test_the_cases_that_a_target_adds_can_be_named():
    fuzzed = drawn(4, "conv2d/target_tiles", target=BOARD)
    assert {each.template.info.id.split("/")[1] for each in fuzzed} == {"target_tiles"}


def test_a_selection_with_nothing_inside_the_target_is_refused():
    with pytest.raises(InputError, match="no valid case inside"):
        drawn(1, "sin/basic", target=BOARD)
