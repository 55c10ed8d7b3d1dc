# The study of the depth paper. README.md in this folder explains every key.
output: results/paper

sweep:
  # Tables 1 and 2
  - samples: [20, 50, 100, 250, 500]
    depth: [5, 10]
    noise: [0, 0.2]
  # Figure 1
  - {samples: 300, depth: 5, noise: [0, 0.2]}
  - {samples: 300, depth: 10, noise: 0.2}
  # How the stage cost moves the bounds
  - {samples: 100, depth: 5, q: [0.001, 0.01, 0.1], r: [1e-4, 1e-3, 1e-2]}
  # The least depth that is really needed
  - samples: [20, 50, 100, 250, 300, 500]
    depth: {from: 1, to: 4}
    noise: [0, 0.2]
    terminal: margin
  # Training in the ∞-norm, which the paper only evaluates in
  - {samples: 20, depth: 5, s_x: 1, p_x: inf, q: 1}

bounds:
  epsilon: 1

figures:
  cases: {samples: 300, terminal: squared}
  heat_maps: {x: q, y: r, value: bound_transfer_linf}
