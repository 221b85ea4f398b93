"""A translating adapter declines whatever it did not take from an operator."""

import pytest
from support import one_case

import tosa_conformance as tosa
from tosa_conformance.formats.translation import Format, Original, Use


def use_of(glob):
    case = one_case(glob)
    graph = case.model.graph
    original = Original(graph, case.invocations[0].inputs, Format("mine", [case.info.op]))
    return Use(original, graph.main.nodes[-1])


def take(use, arguments):
    for argument in arguments:
        (use.operand if isinstance(argument, int) else use.attribute)(argument)


@pytest.mark.parametrize("op", ["conv2d", "avg_pool2d", "resize", "clamp", "negate", "transpose"])
def test_leaving_out_any_one_argument_declines_the_graph(op):
    glob = f"{op}/basic/dtype=f32*"
    node = one_case(glob).model.graph.main.nodes[-1]
    given = (name for name, value in node.attributes.items() if value is not False)
    arguments = [*range(len(node.inputs)), *given]
    for left_out in arguments:
        use = use_of(glob)
        take(use, [each for each in arguments if each != left_out])
        with pytest.raises(tosa.Unsupported, match=op.upper()):
            use.decline_the_rest()
    take(use, arguments)
    use.decline_the_rest()


@pytest.mark.parametrize("backend", ["onert", "onnxruntime"])
@pytest.mark.parametrize(
    ("glob", "attribute"),
    [
        ("cast/unsigned*/dtype=i32_f32*", "input_unsigned"),
        ("conv2d/then_clamp/dtype=f32,local_bound=true*", "local_bound"),
    ],
)
def test_an_attribute_that_the_other_format_lacks_is_named(backend, glob, attribute):
    pytest.importorskip(backend)
    results = tosa.verify(backend, tosa.Selection(glob)).results
    assert {(r.outcome, attribute in r.message) for r in results} == {("unsupported", True)}


@pytest.mark.parametrize(
    ("rules", "infers_shapes", "taken"),
    [
        ([], False, set()),
        (["*.perms_repeat"], False, {"perms_repeat"}),
        (["transpose.*"], False, {"perms_repeat", "output_size"}),
        (["transpose.*"], True, {"perms_repeat"}),
    ],
)
def test_an_invalid_graph_is_translated_only_if_its_rule_survives(rules, infers_shapes, taken):
    found, globs = set(), ("perms_repeat", "output_size", "operand_count")
    for case in tosa.cases(tosa.Selection([f"transpose/{each}" for each in globs])):
        into = Format("mine", ["TRANSPOSE"], rules, infers_shapes)
        try:
            Original(case.model.graph, case.invocations[0].inputs, into)
            found.update(rule.partition(".")[2] for rule in case.rules[:1])
        except tosa.Unsupported as error:
            assert case.rules[0] in str(error)
    assert found == taken
