# Subsamples, nearby data, Theorem 1's cover for ReLU nets, and the penalised estimator.
sweep:
  # Does the bound from 20 or 50 samples cover the depth that 400 need? See tables/subsamples.
  - {samples: [20, 50, 400], turns: [1, 1.5], depth: 8}
  # How far may the samples move? See figures/radius_by_depth.
  - {samples: 400, depth: [2, 3, 4, 6]}
  # Theorem 1's sampler and bound. See figures/sampling_error.
  - {samples: 50, depth: [2, 3], activation: relu, hidden: 8}
  # Two ways to a simpler net. See figures/error_by_variation.
  - {samples: 400, depth: 6, path_weight: [0.01, 0.1, 1, 10]}
  - {samples: 400, depth: 6, r: [0.01, 0.1, 1, 10]}

bounds:
  robustness: true

paths:
  cases: {activation: relu}

figures:
  max_cases: 1
  series:
    radius_by_depth: {samples: 400, turns: 1, r: 0.001, path_weight: 0}
