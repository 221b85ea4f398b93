"""ResNet-18 and MobileNetV2 for 224 by 224 images, with their real sizes and seeded weights."""

import math

import numpy as np

from tosa_conformance import DType, Model
from tosa_conformance.generators.graphs.builder import GraphBuilder, first_row
from tosa_conformance.ops import OPERATORS

# Each stage's expansion, channels, number of blocks and stride.
MOBILENET_STAGES = [
    (1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2),
    (6, 320, 1, 1),
]  # fmt: skip


class Network:
    def __init__(self, dtype):
        self.dtype, self.builder, self.random = dtype, GraphBuilder(), np.random.default_rng(0)
        self.is_int8 = dtype is DType.I8
        self.sum_t = DType.I32 if self.is_int8 else dtype
        self.image = self.builder.input(dtype, self.draw((1, 224, 224, 3)))

    def draw(self, shape, size=1.0):
        normal = self.random.normal(size=shape)
        return np.clip(normal * 40, -127, 127) if self.is_int8 else normal * size

    def zero(self, dtype=None):
        return self.builder.constant(dtype or self.dtype, [0])

    def shape(self, name):
        return self.builder.values[name].shape

    def window(self, x, kernel, stride):
        total = max(
            (math.ceil(self.shape(x)[1] / stride) - 1) * stride + kernel - self.shape(x)[1], 0
        )
        return {"pad": (total // 2, total - total // 2) * 2, "stride": (stride, stride)}

    def rescale(self, x, factor, to):
        if not self.is_int8:
            return x
        source, (fraction, exponent) = self.builder.values[x].dtype, math.frexp(factor)
        scale = (
            self.builder.constant(DType.I32, [int(fraction * 2**31)]),
            self.builder.constant(DType.I8, [31 - exponent]),
        )
        attributes = dict.fromkeys(("per_channel", "input_unsigned", "output_unsigned"), False)
        attributes |= {"scale32": True, "rounding_mode": "SINGLE_ROUND"}
        row = first_row(OPERATORS["RESCALE"], source, to)
        inputs = [x, *scale, self.zero(source), self.zero(to)]
        return self.builder.add("RESCALE", inputs, attributes, row).outputs[0]

    def conv(self, x, channels, kernel, stride=1, *, depthwise=False):
        _, height, _, depth = self.shape(x)
        if spare := max(height - kernel, 0) % stride * (kernel == 1):  # TOSA leaves no remainder
            ends = map(self.builder.shape, ([0] * 4, [1, height - spare, height - spare, depth]))
            x = self.builder.apply("SLICE", x, *ends)
        terms = kernel * kernel * (1 if depthwise else depth)
        shape = (kernel, kernel, depth, 1) if depthwise else (channels, kernel, kernel, depth)
        total = self.builder.apply(
            "DEPTHWISE_CONV2D" if depthwise else "CONV2D",
            x,
            self.builder.constant(self.dtype, self.draw(shape, terms**-0.5)),
            self.builder.constant(self.sum_t, self.draw(channels, 0.1)),
            self.zero(),
            self.zero(),
            **self.window(x, kernel, stride),
            dilation=(1, 1),
            local_bound=False,
            acc_type=self.sum_t,
        )
        return self.rescale(total, terms**-0.5 / 40, DType.I8)

    def relu(self, x):
        top = 127 if self.is_int8 else 6.0
        return self.builder.apply("CLAMP", x, min_val=0 * top, max_val=top, nan_mode="PROPAGATE")

    def add(self, *terms):
        total = self.builder.apply("ADD", *(self.rescale(x, 256, DType.I32) for x in terms))
        return self.rescale(total, 0.75 / 256, DType.I8)

    def classify(self, x):
        window = {"kernel": self.shape(x)[1:3], "stride": (1, 1), "pad": (0,) * 4}
        mean = self.builder.apply(
            "AVG_POOL2D", x, self.zero(), self.zero(), **window, acc_type=self.sum_t
        )
        self.builder.block.outputs = [self.conv(mean, 1000, 1)]
        return Model(self.builder.graph), self.builder.inputs[0]


def resnet18(dtype):
    net = Network(dtype)
    x = net.relu(net.conv(net.image, 64, 7, 2))
    x = net.builder.apply(
        "MAX_POOL2D", x, kernel=(3, 3), **net.window(x, 3, 2), nan_mode="PROPAGATE"
    )
    for channels in 64, 64, 128, 128, 256, 256, 512, 512:
        stride = channels // net.shape(x)[3]
        y = net.conv(net.relu(net.conv(x, channels, 3, stride)), channels, 3)
        x = net.relu(net.add(y, x if stride == 1 else net.conv(x, channels, 1, stride)))
    return net.classify(x)


def mobilenet_v2(dtype):
    net = Network(dtype)
    x = net.relu(net.conv(net.image, 32, 3, 2))
    for expansion, channels, blocks, first_stride in MOBILENET_STAGES:
        for stride in first_stride, *[1] * (blocks - 1):
            wide = net.shape(x)[3] * expansion
            y = net.relu(net.conv(x, wide, 1)) if expansion > 1 else x
            y = net.conv(net.relu(net.conv(y, wide, 3, stride, depthwise=True)), channels, 1)
            x = net.add(x, y) if net.shape(x) == net.shape(y) else y
    return net.classify(net.relu(net.conv(x, 1280, 1)))
