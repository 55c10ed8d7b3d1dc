"""Sizes past which input is refused. The docs' table of limits is made from these."""

CASES = 250_000
SPELT_OUT = 1_000_000  # values in a config, and cases in its grids, counting every repeat
CASE_BYTES = 2**39  # of estimated memory
SAMPLES = 1_000_000
DEPTH = 1_000
WEIGHTS = 100_000  # per net, for the native solver
ADAM_WEIGHTS = 20_000_000
IPOPT_WEIGHTS = 2_000  # IPOPT factorises a dense Hessian
OUTPUT_ENTRIES = 250_000_000  # per case: (depth + 1) · samples · outputs
VALUE = 1e100  # of an input, whose square must not overflow
TABLE_BYTES = 500_000_000
PATHS = 2**53  # M, the largest count that a double holds exactly
FEATURES = 1_000
INPUT_ENTRIES = 250_000_000  # per case: samples · inputs, with an input for each category
CELL_CHARACTERS = 131_072  # the csv module's
COLUMNS = 20_000  # of a file, with those that are left out
CLASSES = 1_000
