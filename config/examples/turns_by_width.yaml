# A scaling law: the layers that more turns need, at each width.
# With a fixed radius only the tangle grows, and not the distance to the targets.
sweep:
  - samples: 120
    radius: 1.8
    turns: [0.5, 1, 1.5, 2]
    width: [2, 3, 4]
    depth: {from: 2, to: 5}
    terminal: margin

figures:
  least_depth: [[turns, width], [turns]]
  heat_maps: []
