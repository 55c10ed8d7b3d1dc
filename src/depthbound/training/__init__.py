"""Kernels, optimisers, the search, and the CasADi statement of the problem."""
