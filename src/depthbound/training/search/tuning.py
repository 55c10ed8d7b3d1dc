"""Every constant of the search.

They were fitted on spirals with other sizes and seeds than the depth paper's. Counts are for
effort 1.
"""

from typing import NamedTuple

DENSE_LIMIT = 1600  # weights, above which a pass over the BFGS matrix costs more than it saves


class Descent(NamedTuple):
    """BFGS needs about one step per weight to learn the curvature."""

    steps_per_weight: float
    tolerance: float


LEAST_WEIGHTS, MOST_STEPS = 24, 300  # between which the steps of a descent grow with the net

# The shape that races
POOL = 4096  # samples that the races draw from
RACING_DEPTH = 20  # later layers only hold the states at their targets
RACING_WIDTH = 3  # of the paper's block, unless the data need more

# Breadth: where the finish on many samples is dear anyway, a wider search adds little to the cost.
CHEAP_SAMPLES, MOST_BREADTH = 1000, 8
PLACES = 5  # leaders that a race keeps
FINALISTS = 2

# Subsamples
SAMPLES_PER_WIDTH = 32  # in the coarse one
FINE_FACTOR = 2  # the fine one's size over that
THOROUGH_EFFORT, THOROUGH_FACTOR = 8, 2  # from this effort on, both are so much larger
HARD_SHARE = 0.25  # kept for the samples that the leading nets miss most
TARGET_STRETCH = 1e3  # keeps a cell within one class

# Heats of random starts
HEAT_WEIGHTS, HEAT_STARTS = 1600, 64  # at most, in one heat
RUGGED_DEPTH, RUGGED_HEATS = 5, 2  # shallower nets have the most rugged objective
START_SCALE, START_DEPTH, START_POWER = 0.47, 5, 0.6  # scale·(depth/N)^power
START_SPREAD = 0.3  # of the scale's logarithm
FIRST_WEIGHTS = (10, 100, 5, 20)  # over q. Heats take them in turn, as each leads to other minima

# The stages of a heat
RISE = 4.5  # the loss weight's factor from one to the next
COARSE_STAGES = 3  # that run on the smaller subsample
SURVIVAL = (0.56, 0.56, 0.78)  # the share that outlives the first, second and each later one
LEAST_FINISHERS, STARTS_PER_FINISHER = 2, 10
SAME_MINIMUM = 1.001  # the ratio of objectives below which two nets count as one
FIRST_STAGE, LATER_STAGE = Descent(1.2, 1e-3), Descent(1.9, 1e-3)
LEADERS = Descent(3, 1e-4)

# Variants: leaders whose last layers are drawn again
VARIANT_ROUNDS, VARIANT_ROUND_WEIGHTS = 2, 200  # larger nets get fewer rounds,
VARIANTS, VARIANT_WEIGHTS = 9, 30  # and fewer variants in each
VARIANT_SCALE, VARIANT_FIRST_WEIGHT = 0.5, 4

# Unwinding: learning the data from the centre outwards
UNWINDING_EFFORT, UNWINDING_FACTOR, UNWINDING_FIRST_WEIGHT = 0.25, 3, 0.5  # over the first race's
RINGS, INNERMOST_SHARE = 10, 0.25
RING = Descent(2, 1e-3)

# Growing to the full shape
DEPTH_GROWTH, WIDTH_GROWTH = 4, 3
LEADER_SCALE, RIVAL_SCALE, RIVAL_FIRST_WEIGHT = 0.01, 0.05, 100  # of the new weights

# The finish
FIRST_RUNG, RUNG_GROWTH = 1024, 4  # samples
RUNG_EFFORT, RUNG_STEPS = 1 / 16, 1000
PLAY_OFF = Descent(3, 1e-5)
FINAL_ROUNDS, FINAL_STEPS, LEAST_STEPS = 5, 30_000, 100
WORK = 2.5e9  # for each stage, in units of about a nanosecond:
UNIT_WORK, WEIGHT_WORK = 0.85, 0.05  # for each sample, in the gradient
DENSE_WORK, LIMITED_WORK = 0.15, 40  # for each entry of the BFGS matrix, or each weight

# Towards e_N = 0
STIFF_WEIGHT = 1e6  # the first loss weight, over q
TIGHTENINGS = tuple(10.0**power for power in range(1, 9))
TIGHTENING_EFFORT, TIGHTENING_STEPS = 0.05, 3000
LEAST_TIGHTENING = 0.9  # the residual's factor, above which a higher weight no longer helps
