"""What takes the place of a removed block, and the shorter net with those in it."""

from collections.abc import Mapping
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from depthbound.errors import DepthboundError
from depthbound.files import replacing
from depthbound.shortening.blocks import Form, copy_with, state_in

MARK = "stand_in"  # the buffer that lets a saved net be built again


class _Shell(nn.Module):
    """A module's settings without its weights, for models that read those of their blocks.

    One weight keeps its name, and is empty. So a loader of the whole model refuses our file,
    where it would otherwise make up the missing weights.
    """

    def __init__(self, module: nn.Module, weight: str) -> None:
        super().__init__()
        first, _, rest = weight.partition(".")
        if rest:
            self.add_module(first, _Shell(module.get_submodule(first), rest))
        elif first:
            self.register_buffer(first, torch.zeros(0))
        self.__dict__["_settings"] = module  # past nn.Module, which would adopt it

    def __getattr__(self, name: str) -> Any:
        try:
            return super().__getattr__(name)
        except AttributeError:
            if name.startswith("_"):
                raise
            return getattr(self._settings, name)


class StandIn(_Shell):
    """x ↦ x + M·x + m, where `bridge` has M as one matrix or as two thin ones, or x ↦ x.

    It keeps the block's place, so that the model's own code runs unchanged.
    """

    def __init__(self, block: nn.Module, form: Form, bridge: nn.Sequential | None = None) -> None:
        weight = next(iter(dict(block.named_parameters())), "")
        super().__init__(copy_with(block, lambda each: each.to("meta")), weight)
        self.form, self.bridge = form, bridge
        self.register_buffer(MARK, torch.tensor(form))
        self.to(next(block.parameters(), torch.empty(0)).device)  # or DataParallel refuses the net
        slots = (getattr(part, "layer_idx", None) for part in block.modules())
        self.cache_slot = next((slot for slot in slots if slot is not None), None)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        state = state_in([args, kwargs])
        for cache in (*args, *kwargs.values()):
            if self.cache_slot is not None and hasattr(cache, "get_seq_length"):
                # A language model asks its cache how many tokens have passed this block.
                blank = state[:, None, :, :1]
                getattr(cache, "self_attention_cache", cache).update(blank, blank, self.cache_slot)
        axis, entries, has_skip = self.form
        output = state if has_skip else torch.zeros_like(state)
        if self.bridge is not None:
            features = state if axis == -1 else state.movedim(axis, -1)
            change = self.bridge(features)
            output = output + (change if axis == -1 else change.movedim(-1, axis))
        return (output, *[None] * (entries - 1)) if entries else output


def bridge_of(matrices: list[Tensor], bias: Tensor) -> nn.Sequential:
    layers = [
        nn.Linear(each.shape[1], each.shape[0], bias=False, device="meta") for each in matrices
    ]
    for layer, matrix in zip(layers, matrices):
        layer.weight = nn.Parameter(matrix.contiguous())
    layers[-1].bias = nn.Parameter(bias)
    return nn.Sequential(*layers)


def shorter(model: nn.Module, stand_ins: Mapping[str, StandIn]) -> nn.Module:
    """A net of its own, which shares no weights with the model."""
    return deepcopy(copy_with(model, torch.detach, **stand_ins)).eval()


def save(model: nn.Module, path: str | PathLike) -> None:
    with replacing(Path(path)) as partial:
        safetensors.torch.save_model(model, str(partial))


def load_shortened(original: nn.Module, path: str | PathLike) -> nn.Module:
    """The net that `save` wrote. `original` gives its architecture, and may be untrained."""
    try:
        stand_ins = {}
        with safe_open(path, "pt") as file:
            names = file.keys()
            for name in (key.removesuffix(f".{MARK}") for key in names if key.endswith(MARK)):
                block = original.get_submodule(name)
                like = next(block.parameters(), next(original.parameters()))
                parts = [key for key in sorted(names) if key.startswith(f"{name}.bridge.")]
                matrices = [file.get_tensor(key).to(like) for key in parts if "weight" in key[-6:]]
                bias = [file.get_tensor(key).to(like) for key in parts if key.endswith("bias")]
                form = Form(*file.get_tensor(f"{name}.{MARK}").tolist())
                stand_ins[name] = StandIn(
                    block, form, bridge_of(matrices, *bias) if parts else None
                )
        model = shorter(original, stand_ins)
        safetensors.torch.load_model(model, path)
    except (OSError, SafetensorError, AttributeError, RuntimeError) as error:
        raise DepthboundError(f"cannot load {path} into this model: {error!s:.300}") from None
    return model
