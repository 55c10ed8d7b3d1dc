# The turnpike beyond the paper's net.
sweep:
  # Under cross-entropy, with a learned head and blocks of two matrices, trained by Adam
  - head: learned
    terminal: cross_entropy
    width: 6
    hidden: 12
    activation: tanh
    q: 0.1
    r: 0.01
    samples: 200
    noise: 0.1
    depth: [0, 2, 4, 8, 12]
  # Across step sizes: a smaller one takes more layers to reach the targets
  - samples: 200
    noise: 0.1
    step_size: [0.25, 0.5, 1]
    depth: [4, 8, 12, 16]

figures:
  cases: {head: learned, depth: 8}
  heat_maps: {x: depth, y: step_size, value: depth_witness}
