"""Small PyTorch nets of each kind, with rows for them. In each, block 2 does nothing."""

from typing import NamedTuple

import torch
import transformers
from torch import nn

IDLE, ROWS = 2, 480


class Example(NamedTuple):
    model: nn.Module
    batches: list
    container: str  # of the blocks
    blocks: int = 4


class Block(nn.Sequential):
    def forward(self, state):
        return state + super().forward(state)


class InPlaceBlock(nn.Sequential):
    def forward(self, state):
        change = super().forward(state)
        change += state
        return change.relu_()


class Branches(nn.Module):
    """The caller adds each block to the state."""

    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList(nn.Sequential(*_two_layers()) for _ in range(4))
        self.stem, self.head = nn.Linear(6, 16), nn.Linear(16, 3)

    def forward(self, inputs):
        state = self.stem(inputs)
        for block in self.blocks:
            state = state + 0.5 * block(state)
        return self.head(state)


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        layer = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True, norm_first=True)
        self.tokens = nn.Embedding(50, 16)
        self.encoder = nn.TransformerEncoder(layer, 4, enable_nested_tensor=False)

    def forward(self, tokens, padding_mask):
        states = self.encoder(self.tokens(tokens), src_key_padding_mask=padding_mask)
        return states.masked_fill(padding_mask[..., None], 0).sum(dim=1)


def _two_layers():
    return nn.Linear(16, 32), nn.ReLU(inplace=True), nn.Linear(32, 16)


def silence(*layers):
    for layer in layers:
        for weight in layer.parameters():
            nn.init.zeros_(weight)


def _tokens():
    """With padding."""
    mask = torch.arange(12) < torch.randint(3, 13, (ROWS, 1))
    return torch.randint(1, 50, (ROWS, 12)) * mask, mask.long()


def _named(**parts):
    return [dict(zip(parts, own)) for own in zip(*(part.split(60) for part in parts.values()))]


def classifier():
    blocks = nn.Sequential(*(Block(*_two_layers()) for _ in range(4)))
    silence(blocks[IDLE][-1])
    model = nn.Sequential(nn.Linear(6, 16), blocks, nn.Linear(16, 3))
    return Example(model, list(torch.randn(ROWS, 6).split(60)), "1")


def branches():
    silence((model := Branches()).blocks[IDLE][-1])
    return Example(model, [torch.randn(ROWS, 6)], "blocks")


def in_place_images():
    def stage(channels):
        def convolution():
            return nn.Conv2d(channels, channels, 3, padding=1), nn.BatchNorm2d(channels)

        parts = ((*convolution(), nn.ReLU(inplace=True), *convolution()) for _ in range(3))
        return nn.Sequential(*(InPlaceBlock(*each) for each in parts))

    first = nn.ReLU(inplace=True), nn.Conv2d(3, 4, 3), nn.ReLU(inplace=True), stage(4)
    second = nn.Conv2d(4, 8, 2, stride=2), nn.ReLU(inplace=True), stage(8)
    model = nn.Sequential(*first, *second, nn.Flatten(), nn.Linear(8 * 9, 5))
    silence(model[6][IDLE][-1])
    return Example(model, list(torch.randn(ROWS, 3, 8, 8).split(60)), "6", blocks=6)


def padded_embedder():
    model, (tokens, mask) = Encoder(), _tokens()
    silence(model.encoder.layers[IDLE].self_attn.out_proj, model.encoder.layers[IDLE].linear2)
    return Example(model, list(zip(tokens.split(60), (mask == 0).split(60))), "encoder.layers")


_SIZES = {"vocab_size": 50, "hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2}
_SIZES["initializer_range"] = 0.3


def tagger():
    config = transformers.BertConfig(**_SIZES, intermediate_size=32, num_labels=4)
    model, (tokens, mask) = transformers.BertForTokenClassification(config), _tokens()
    idle = model.bert.encoder.layer[IDLE]
    silence(idle.attention.output.dense, idle.output.dense)
    return Example(model, _named(input_ids=tokens, attention_mask=mask), "bert.encoder.layer")


def gpt2(idle=IDLE):
    config = transformers.GPT2Config(**_SIZES, bos_token_id=0, eos_token_id=0)
    model = transformers.GPT2LMHeadModel(config)
    silence(model.transformer.h[idle].attn.c_proj, model.transformer.h[idle].mlp.c_proj)
    return Example(model, list(torch.randint(50, (ROWS, 12)).split(60)), "transformer.h")


def qwen(idle=IDLE):
    config = transformers.Qwen2Config(**_SIZES, intermediate_size=32, num_key_value_heads=1)
    model, (tokens, mask) = transformers.Qwen2ForCausalLM(config), _tokens()
    silence(model.model.layers[idle].self_attn.o_proj, model.model.layers[idle].mlp.down_proj)
    labels = tokens.masked_fill(mask == 0, -100)
    batches = _named(input_ids=tokens, attention_mask=mask, labels=labels)
    return Example(model, batches, "model.layers")


def arguments(batch):
    if isinstance(batch, dict):
        return (), {name: part.clone() for name, part in batch.items() if name != "labels"}
    return tuple(part.clone() for part in (batch if isinstance(batch, tuple) else [batch])), {}


def call(model, batch):
    args, kwargs = arguments(batch)
    output = model(*args, **kwargs)
    return getattr(output, "logits", output)
