"""The record of a solve, the store, the archive, and their schema."""
