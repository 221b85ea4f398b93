"""The numbers of TFLite's schema that we write. Circle's schema has the same."""

from enum import IntEnum

from tosa_conformance.core.dtypes import DType

TENSOR_TYPES = {
    DType.F32: 0,
    DType.F16: 1,
    DType.I32: 2,
    DType.SHAPE: 2,
    DType.I64: 4,
    DType.BOOL: 6,
    DType.I16: 7,
    DType.I8: 9,
}


class Padding(IntEnum):
    SAME = 0
    VALID = 1


class Activation(IntEnum):
    NONE = 0
    RELU = 1
    RELU_N1_TO_1 = 2
    RELU6 = 3


# fmt: off
OPERATOR_CODES = {
    "ADD": 0, "AVERAGE_POOL_2D": 1, "CONCATENATION": 2, "CONV_2D": 3, "DEPTHWISE_CONV_2D": 4,
    "FLOOR": 8, "FULLY_CONNECTED": 9, "LOGISTIC": 14, "MAX_POOL_2D": 17, "MUL": 18, "RELU": 19,
    "RELU_N1_TO_1": 20, "RELU6": 21, "RESHAPE": 22, "RESIZE_BILINEAR": 23, "SOFTMAX": 25,
    "TANH": 28, "PAD": 34, "GATHER": 36, "TRANSPOSE": 39, "MEAN": 40, "SUB": 41, "DIV": 42,
    "STRIDED_SLICE": 45, "EXP": 47, "CAST": 53, "MAXIMUM": 55, "ARG_MAX": 56, "MINIMUM": 57,
    "NEG": 59, "PADV2": 60, "GREATER": 61, "GREATER_EQUAL": 62, "SLICE": 65, "SIN": 66,
    "TRANSPOSE_CONV": 67, "TILE": 69, "EQUAL": 71, "NOT_EQUAL": 72, "LOG": 73, "SUM": 74,
    "RSQRT": 76, "SHAPE": 77, "POW": 78, "REDUCE_PROD": 81, "REDUCE_MAX": 82, "LOGICAL_OR": 84,
    "LOGICAL_AND": 86, "LOGICAL_NOT": 87, "REDUCE_MIN": 89, "REDUCE_ANY": 91,
    "RESIZE_NEAREST_NEIGHBOR": 97, "ABS": 101, "CEIL": 104, "REVERSE_V2": 105, "COS": 108,
    "QUANTIZE": 114, "SELECT_V2": 123, "BATCH_MATMUL": 126, "CONV_3D": 132, "REDUCE_ALL": 140,
    "BITWISE_XOR": 160, "RIGHT_SHIFT": 161,
}
# fmt: on
MAX_DEPRECATED_CODE = 127
ABSENT = -1  # in place of the index of an optional input

_POOL = 5, "padding stride_w stride_h filter_width filter_height fused_activation_function"
_REDUCERS = ("MEAN", "SUM", *(name for name in OPERATOR_CODES if name.startswith("REDUCE_")))
# For an operator with options: the number of their table, and its first fields in order.
OPTIONS = {
    "CONV_2D": (
        1,
        "padding stride_w stride_h fused_activation_function dilation_w_factor dilation_h_factor",
    ),
    "DEPTHWISE_CONV_2D": (
        2,
        "padding stride_w stride_h depth_multiplier fused_activation_function dilation_w_factor "
        "dilation_h_factor",
    ),
    "AVERAGE_POOL_2D": _POOL,
    "MAX_POOL_2D": _POOL,
    "FULLY_CONNECTED": (8, "fused_activation_function"),
    "SOFTMAX": (9, "beta"),
    "CONCATENATION": (10, "axis"),
    "ADD": (11, "fused_activation_function pot_scale_int16"),
    "RESIZE_BILINEAR": (15, "new_height new_width align_corners half_pixel_centers"),
    "MUL": (21, "fused_activation_function"),
    "GATHER": (23, "axis batch_dims"),
    **dict.fromkeys(_REDUCERS, (27, "keep_dims")),
    "SUB": (28, "fused_activation_function pot_scale_int16"),
    "DIV": (29, ""),
    "STRIDED_SLICE": (32, ""),
    "ARG_MAX": (40, "output_type"),
    "TRANSPOSE_CONV": (49, "padding stride_w stride_h fused_activation_function"),
    "SHAPE": (55, "out_type"),
    "RESIZE_NEAREST_NEIGHBOR": (74, "align_corners half_pixel_centers"),
    "BATCH_MATMUL": (101, ""),
    "CONV_3D": (
        106,
        "padding stride_d stride_w stride_h fused_activation_function dilation_d_factor "
        "dilation_w_factor dilation_h_factor",
    ),
}
