"""Turnpike depth bounds, and the depth that is really needed."""
