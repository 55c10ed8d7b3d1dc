# Accuracy, the turnpike and the bounds against depth, on five draws of the noise.
sweep:
  - samples: [30, 100, 300]
    noise: 0.2
    seed: {from: 0, to: 4}
    depth: [1, 2, 3, 4, 6, 8, 12]
    activation: [tanh, arctan]
