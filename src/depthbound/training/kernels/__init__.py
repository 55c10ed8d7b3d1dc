"""The objective and its gradient, in vector instructions."""
