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


class Draw(NamedTuple):
    first_weight: float  # the loss weight that the nets start at, over q
    scale: float  # of their random weights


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
# Shallow nets have the most rugged objective, so they get more heats and rounds of variants.
RUGGED = {1: (2, 1), 2: (18, 6), 3: (32, 16), 4: (2, 1)}  # factors, by depth
RUGGED_WEIGHTS = 18  # beyond which wider nets are less so


def ruggedness(depth: int, weights: int) -> tuple[float, float]:
    """The factors of the heats, and of the rounds of variants."""
    (heats, rounds), share = RUGGED.get(depth, (1, 1)), min(1, RUGGED_WEIGHTS / weights) ** 2
    return max(min(2, heats), share * heats), max(1, share * rounds)


START_SCALE, START_DEPTH, START_POWER = 0.47, 5, 0.6  # scale·(depth/N)^power
START_SPREAD = 0.3  # of the scale's logarithm
# Heats take these in turn, as each leads to other minima.
HEATS = (
    Draw(10, 1),
    Draw(100, 1),
    Draw(1e4, 3),
    Draw(5, 1),
    Draw(1000, 2),
    Draw(20, 2),
    Draw(1e4, 1.5),
)

# The stages of a heat
RISE = 4.5  # the loss weight's factor from one to the next
COARSE_STAGES = 5  # that run on the smaller subsample
SURVIVAL = (0.56, 0.56, 0.78)  # the share that outlives the first, second and each later one
LEAST_FINISHERS, STARTS_PER_FINISHER = 2, 10
SAME_MINIMUM = 1.001  # the ratio of objectives below which two nets count as one
FIRST_STAGE, LATER_STAGE = Descent(1.2, 1e-3), Descent(1.9, 1e-3)
LEADERS = Descent(1.5, 1e-4)

# Variants: leaders whose last layers are drawn again
VARIANT_ROUNDS, VARIANT_ROUND_WEIGHTS = 2, 200  # larger nets get fewer rounds,
VARIANTS, VARIANT_WEIGHTS = 9, 30  # and fewer variants in each
VARIANT_DRAWS = Draw(4, 0.5), Draw(4, 0.5), Draw(300, 1.5), Draw(30, 1)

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

# Smoothing, where J has kinks. It falls as the loss weight rises, and then further in the finish.
MOST_SMOOTHING, RACING_SMOOTHING, SMOOTHING_POWER = 0.1, 0.01, 0.25
PLAY_OFF_SMOOTHING = 0.003
FINAL_SMOOTHINGS = tuple(10.0**-power for power in range(3, 10))
KINK_STEPS, KINK_TOLERANCE, LEAST_GAIN = 20_000, 1e-5, 3e-4  # for each of those

# Towards e_N = 0
STIFF_WEIGHT = 1e6  # the first loss weight, over q
TIGHTENINGS = tuple(10.0**power for power in range(1, 9))
TIGHTENING_EFFORT, TIGHTENING_STEPS = 0.05, 3000
LEAST_TIGHTENING = 0.9  # the residual's factor, above which a higher weight no longer helps
