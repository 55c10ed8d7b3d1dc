"""Path norms, covering estimates and sparse sampled nets."""
