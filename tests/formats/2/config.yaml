output: out
tables:
  kinds: {path: table.csv, label: kind, ignore: [size]}
  sizes: {path: table.csv, label: size, ignore: [kind]}
sweep:
  - {dataset: [kinds, sizes], depth: [0, 1], width: 3, hidden: 4, effort: 0.02}
  - {samples: 4, depth: 1}
figures: {max_cases: 0}
paths: {max_cases: 0}
