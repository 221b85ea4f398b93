"""What an argument means, whatever an operator calls it.

The generators, the fuzzer and the shrinker work from these, and never from an argument's name.
"""

from enum import Enum, auto


class Role(Enum):
    __hash__ = object.__hash__  # Enum's own is slow

    # Axes and layout
    AXIS = auto()
    PERMUTATION = auto()
    NEW_SHAPE = auto()
    START = auto()  # of a part, on each axis
    EXTENT = auto()  # of that part
    MULTIPLES = auto()
    AXIS_PADDING = auto()  # before and after, on every axis
    FILL = auto()  # the value of that padding
    MEASURED = auto()  # only its shape is read

    # Windows, with an entry for each spatial axis, or two for padding
    KERNEL = auto()
    STRIDE = auto()
    DILATION = auto()
    PADDING = auto()
    OUTPUT_PADDING = auto()

    # Resampling
    SCALE = auto()
    OFFSET = auto()
    BORDER = auto()
    INTERPOLATION = auto()

    # Parameters of a layer
    WEIGHT = auto()
    BIAS = auto()
    TABLE = auto()
    INDICES = auto()
    ROW_COUNT = auto()  # of rows at each index
    LOWER_LIMIT = auto()
    UPPER_LIMIT = auto()

    # Quantisation
    ZERO_POINT = auto()  # of an input
    OUTPUT_ZERO_POINT = auto()
    MULTIPLIER = auto()
    SHIFT = auto()  # that goes with the multiplier
    WIDE_MULTIPLIER = auto()  # whether it has 32 bits
    PER_CHANNEL = auto()
    ROUNDING_MODE = auto()

    # Choices that suit any data
    NAN_MODE = auto()
    LOCAL_BOUND = auto()
    VARIANT = auto()

    # Control flow and state
    CONDITION = auto()
    INITIAL_VALUE = auto()
