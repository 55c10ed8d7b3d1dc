"""The residual net, its costs and its classifier."""
