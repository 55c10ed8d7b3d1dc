"""The CasADi statement of the problem, solved by IPOPT."""
