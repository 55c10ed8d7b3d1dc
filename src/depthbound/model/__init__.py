"""The residual net, its losses, and the training problem."""
