"""The Numba solver for the quadratic stage cost."""
