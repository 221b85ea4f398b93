"""Backends with the limits of tests/data/npu-1.toml, which they check for themselves."""

import tosa_conformance as tosa


def convolutions(model):
    """Each with its input, its weights and its attributes."""
    main = model.graph.main
    for node in (node for node in main.nodes if node.op == "CONV2D"):
        named = tosa.operands(node)
        yield main.tensors[named["input"]], main.tensors[named["weight"]], node


def unlimited(model, inputs):
    return tosa.evaluate(model, inputs)


def limited(model, inputs):
    main = model.graph.main
    if any(len(tensor.shape) > 4 for tensor in main.tensors.values()):
        raise tosa.Unsupported("rank")
    for node in (node for node in main.nodes if node.op == "CONV2D" and len(node.inputs) > 2):
        kernel = main.tensors[node.inputs[1]].shape[1:3]
        is_too_large = max(kernel, default=1) > 8 or max(node.attributes["stride"]) > 3
        if is_too_large or not main.constants().keys() >= set(node.inputs[1:3]):
            raise tosa.Unsupported("convolution")
    return tosa.evaluate(model, inputs)


def spoilt(model, inputs, is_affected):
    outputs = limited(model, inputs)
    if any(is_affected(*each) for each in convolutions(model)):
        outputs[0].flat[-1] ^= 1
    return outputs


def wrong_on_tiles(model, inputs):
    return spoilt(model, inputs, lambda x, w, node: inputs[0].nbytes > 2 << 16 and w.shape[1] > 1)


def wrong_at_three_vectors(model, inputs):
    return spoilt(model, inputs, lambda x, w, node: w.shape[0] == w.shape[3] == 48)


def wrong_at_the_corner(model, inputs):
    def is_corner(x, w, node):
        return w.shape[1:3] == (8, 8) and node.attributes["stride"] == (3, 3)

    return spoilt(model, inputs, is_corner)


def without_convolutions(model, inputs):
    if any(convolutions(model)):
        raise tosa.Unsupported("no CONV2D today")
    return tosa.evaluate(model, inputs)


def wrong_past_the_kernel_limit(model, inputs):
    outputs = tosa.evaluate(model, inputs)
    if any(max(weight.shape[1:3]) > 8 for _, weight, _ in convolutions(model)):
        outputs[0].flat[0] ^= 1
    return outputs


class FloatOnly(tosa.Backend):
    claim = tosa.Claim(["PRO-FP"])
    run = staticmethod(unlimited)
