# A data set, an activation and other targets from a plugin. docs/plugins.md walks through it.
plugins: [config/examples/parts.py]
sweep:
  - dataset: shells
    samples: 90
    width: 4
    depth: [2, 4, 6]
    activation: [tanh, softsign]
    terminal: in_a_row
