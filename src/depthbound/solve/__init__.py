"""Training: the native solver, and the CasADi formulation that is its reference."""
