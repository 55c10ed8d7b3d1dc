# A grid over the stage cost π.
sweep:
  - samples: 20
    depth: 5
    s_x: [1, 2]
    p_x: [1, 2, inf]
    s_u: [1, 2]
    p_u: [1, 2]
  # Zero loss: the constraint, and its exact penalty
  - {samples: 6, depth: 4, noise: 0.2, terminal: [exact, absolute]}

bounds:
  metrics:
    l1: {s_x: 1, p_x: 1}

figures:
  heat_maps: {x: p_x, y: s_x, value: bound_transfer_linf}
