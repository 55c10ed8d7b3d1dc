"""Use a trained net: predict with it, or export it."""
