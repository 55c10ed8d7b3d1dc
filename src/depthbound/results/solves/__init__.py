"""The record of a solve, and the store that keeps them all."""
