"""Remove blocks from a trained PyTorch net. No other package imports PyTorch."""

from importlib.util import find_spec

if not find_spec("torch"):
    raise ImportError("shortening a net needs PyTorch: pip install torch")
