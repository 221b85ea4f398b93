"""Sizes past which input is refused. docs/limits.md lists them for users."""

MAX_ELEMENTS = 1 << 28  # in one tensor
MAX_COMPUTED_ELEMENTS = 1 << 30  # by all the operators of one invocation
MAX_RANK = 32
MAX_CASES = 2_000_000
MAX_BLOCK_RUNS = 100_000  # loop iterations and branches in one invocation
MAX_GRAPH_BYTES = 1 << 31
MAX_TEXT_BYTES = 16 << 20  # a spec, desc.json, a report line
MAX_EXPECTATION_BYTES = 64 << 20
MAX_INDEX_BYTES = 2 << 30  # suite.json
MAX_CASE_FILE_BYTES = 16 << 30  # a file in a stored case folder
MAX_LOG_BYTES = 2 << 30  # of a board
MAX_REPLY_BYTES = 1 << 20  # a line of the backend protocol
MIN_SCRATCH_BYTES = 4 << 20  # free, before a program is asked to write results
MAX_PACK = 1024  # cases in one graph
