"""Training data: spirals and users' tables."""
