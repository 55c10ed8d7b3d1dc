# Lang and Witbrock's classic task: three turns, 194 points.
# The margin loss asks only for zero risk, and a light stage cost leaves the weights free.
sweep:
  - &search
    dataset: lang_witbrock
    terminal: margin
    q: 1e-3
    r: 1e-5
    effort: 100
    search_seed: [0, 1]
    width: 2
    depth: [4, 5, 6]
  - {<<: *search, width: 3, depth: [3, 4]}
