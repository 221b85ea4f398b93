"""CAST and RESCALE."""

import numpy as np
from ops.worked import INF, MAX, MIN, NAN, Broken, F, T, Worked

UNSIGNED = {"input_unsigned": True}


def rescale(**changes):
    flags = dict.fromkeys(("per_channel", "input_unsigned", "output_unsigned"), False)
    return {"scale32": True, "rounding_mode": "SINGLE_ROUND", **flags, **changes}


DOUBLE_ROUND = rescale(rounding_mode="DOUBLE_ROUND")
INEXACT_ROUND = rescale(rounding_mode="INEXACT_ROUND")
FROM_UNSIGNED, TO_UNSIGNED = rescale(input_unsigned=True), rescale(output_unsigned=True)

WORKED = [
    Worked("CAST", "f32 i8", [[0.5, 1.5, -2.5, 300, -INF]], {}, [0, 2, -2, 127, -128]),
    Worked("CAST", "f32 i32", [[2**31, -3e9, -1.75]], {}, [MAX, MIN, -2]),
    Worked("CAST", "i32 i8", [[257, 128]], {}, [1, -128]),
    Worked("CAST", "i8 i32", [[-1, 127]], {}, [-1, 127]),
    Worked("CAST", "bool i32", [[T, F]], {}, [1, 0]),
    Worked("CAST", "bool f32", [[T, F]], {}, [1, 0]),
    Worked("CAST", "i32 bool", [[0, -1, 256]], {}, [F, T, T]),
    Worked("CAST", "f32 bool", [[-0.0, 0.25, NAN]], {}, [F, T, T]),
    Worked("CAST", "f32 f16", [[65519, -65520]], {}, [65504, -INF], unrounded=[65519, -65520]),
    Worked(
        "CAST",
        "f32 f8e4m3",
        [[464, 465, 2**-10, 1.1 * 2**-10]],
        {},
        [448, NAN, 0, 2**-9],
        unrounded=np.float32([464, 465, 2**-10, 1.1 * 2**-10]),
    ),
    # Through fp32, this would first round down to a tie and then to the even neighbour.
    Worked(
        "CAST",
        "i32 bf16",
        [[2**30 + 2**22 + 1]],
        {},
        [2**30 + 2**23],
        unrounded=[2**30 + 2**22 + 1],
    ),
    Worked("CAST", "i8 i32", [[-1]], UNSIGNED, [255]),
    Worked("CAST", "i16 f32", [[-1, 5]], UNSIGNED, [65535, 5]),
    # RESCALE's operands are the input, multiplier, shift, input zero point and output zero point.
    Worked("RESCALE", "i32 i8", [[3, -3, 999], [2**30], [31], [0], [1]], rescale(), [3, 0, 127]),
    Worked("RESCALE", "i8 i8", [[10, -128], [2**30], [29], [4], [-3]], rescale(), [9, -128]),
    # 1/4 and -1/2. Double rounding first moves each a quarter away from zero.
    Worked("RESCALE", "i32 i32", [[1, -2], [2**30], [32], [0], [0]], rescale(), [0, 0]),
    Worked("RESCALE", "i32 i32", [[1, -2], [2**30], [32], [0], [0]], DOUBLE_ROUND, [1, -1]),
    # Up to a shift of 31, it is the same as single rounding.
    Worked("RESCALE", "i32 i32", [[2, -3], [2**30], [31], [0], [0]], DOUBLE_ROUND, [1, -1]),
    Worked("RESCALE", "i32 i32", [[5, 7, -5], [2**30], [32], [0], [0]], INEXACT_ROUND, [1, 2, -1]),
    Worked("RESCALE", "i8 i16", [[-1], [2**30], [30], [-128], [0]], FROM_UNSIGNED, [127]),
    Worked("RESCALE", "i8 i16", [[-1, 1], [2**30], [30], [0], [0]], FROM_UNSIGNED, [255, 1]),
    # Unsigned results are written as the signed numbers with their bits: 200, 255 and 32769.
    Worked("RESCALE", "i8 i8", [[-5, 100], [2**30], [29], [0], [0]], TO_UNSIGNED, [0, -56]),
    Worked("RESCALE", "i8 i8", [[100], [2**30], [28], [0], [0]], TO_UNSIGNED, [-1]),
    Worked("RESCALE", "i8 i16", [[1], [2**30], [30], [0], [-32768]], TO_UNSIGNED, [-32767]),
    # The channels, on the last axis, are scaled by 1/2 and by 3/2.
    Worked(
        "RESCALE",
        "i16 i16",
        [[[10, 10], [-7, 7]], [2**30, 3 * 2**29], [31, 30], [0], [0]],
        rescale(per_channel=True),
        [[5, 15], [-3, 11]],
    ),
    Worked(
        "RESCALE",
        "i48 i32",
        [[2**40, -(2**21)], [3], [22], [0], [0]],
        rescale(scale32=False),
        [3 * 2**18, -1],
    ),
]

UNPREDICTABLE = [
    Broken("CAST", "f32 i8", [[NAN]], {}, "cast.not_nan"),
    Broken("RESCALE", "i32 i8", [[2], [1], [2], [0], [0]], rescale(), "rescale.value_range"),
]
