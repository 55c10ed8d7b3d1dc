"""`shorten` beside published ways to drop blocks, and whether its guarantee holds."""

import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import trained_nets

import depthbound

CORES = 2
RIDGE, TOKENS = 0.02, 8000  # of the peers' bridge: a share of the diagonal, and for each block
DRAWS, DRAWN_ROWS, TOLERANCE = 200, 600, 0.05


def _states(model: Any, blocks: list, batches: list[dict]) -> dict:
    """For each block, the state before and after it on some tokens or pixels, without padding."""
    import torch

    found = defaultdict(list)

    def keep(block: Any, before: Any, after: Any) -> None:
        pair = torch.stack([before, after[0] if block.form.entries else after])
        pair = pair.movedim(2, -1) if block.form.axis == 1 else pair
        pair = pair[:, mask.bool()] if mask is not None else pair.flatten(1, -2)
        some = torch.randperm(pair.shape[1], generator=torch.Generator().manual_seed(0))
        found[block].append(pair[:, some[: TOKENS // len(batches)]])

    hooks = [
        model.get_submodule(block.name).register_forward_hook(
            lambda _, args, output, block=block: keep(block, args[0], output)
        )
        for block in blocks
    ]
    for batch in batches:
        mask = batch.get("attention_mask")
        model(**batch)
    for hook in hooks:
        hook.remove()
    return {block: torch.cat(pairs, dim=1) for block, pairs in found.items()}


def _ridge_bridge(before: Any, after: Any) -> Any:
    import torch

    from depthbound.shortening.stand_ins import bridge_of

    weights = 1 / before.norm(dim=1, keepdim=True).clamp(min=1e-6)
    rows = torch.nn.functional.pad(before, (0, 1), value=1) * weights
    gram = rows.T @ rows
    ridge = torch.diag(RIDGE * gram.diagonal() + 1e-9)
    solution = torch.linalg.solve(gram + ridge, rows.T @ ((after - before) * weights))
    return bridge_of([solution[:-1].T], solution[-1])


def _peers(model: Any, blocks: list, count: int, batches: list[dict]) -> dict[str, Any]:
    """ShortGPT is by Men et al. (2024), and the span by Gromov et al. (2024)."""
    import torch

    from depthbound.shortening.stand_ins import StandIn, shorter

    states = _states(model, blocks, batches)

    def similarity(span: list) -> float:
        return float(torch.cosine_similarity(states[span[0]][0], states[span[-1]][1]).mean())

    def without(removed: list, bridge: Any = None) -> Any:
        bridges = [bridge] + [None] * (len(removed) - 1)
        stand_ins = {
            block.name: StandIn(model.get_submodule(block.name), block.form, own)
            for block, own in zip(removed, bridges)
        }
        return shorter(model, stand_ins)

    spans = [blocks[start : start + count] for start in range(len(blocks) - count + 1)]
    span = max((each for each in spans if each[0].run == each[-1].run), key=similarity)
    return {
        "last": without(blocks[-count:]),
        "ShortGPT": without(sorted(blocks, key=lambda block: similarity([block]))[-count:]),
        "span": without(span),
        "span, bridged": without(span, _ridge_bridge(states[span[0]][0], states[span[-1]][1])),
    }


def _distances(model: Any, nets: dict[str, Any], batches: list[dict]) -> dict[str, np.ndarray]:
    """On each row: the KL divergence of logits, or the cosine distance of mean embeddings."""
    import torch

    def distances(original: Any, own: Any, mask: Any) -> Any:
        if "logits" in original:
            before, after = original.logits.log_softmax(-1), own.logits.log_softmax(-1)
            return (before.exp() * (before - after)).sum(-1).reshape(len(after), -1).mean(1)
        pooled = [(each.last_hidden_state * mask[..., None]).sum(1) for each in (original, own)]
        return 1 - torch.cosine_similarity(*pooled)

    found = defaultdict(list)
    for batch in batches:
        original = model(**batch)
        for name, net in nets.items():
            found[name] += distances(original, net(**batch), batch.get("attention_mask")).tolist()
    return {name: np.array(values) for name, values in found.items()}


def shortening(_: Path) -> Iterator[dict]:
    """The distance to the original's output on other rows, with a third of the blocks removed."""
    import torch

    from depthbound.shortening.batches import Reader
    from depthbound.shortening.blocks import find

    torch.set_num_threads(CORES)
    for name, load in trained_nets.NETS.items():
        model, batches, test_batches = load(name)
        began = time.perf_counter()
        short = depthbound.shorten(model, batches, verbose=False)
        seconds = time.perf_counter() - began
        blocks, depth = find(model, Reader(model)(batches[0]).take([0]), None)
        count = round(depth / 3)
        with torch.no_grad():
            peers = _peers(model, blocks, count, batches[: len(batches) // 3])
            nets = peers | {"ours": short.with_depth(depth - count).model}
            distances = _distances(model, nets, test_batches)
        means = {method: own.mean() for method, own in distances.items()}
        lead = distances[min(peers, key=means.__getitem__)] - distances["ours"]
        yield {
            "model": name.partition("/")[2],
            "removed": f"{count} of {depth}",
            **means,
            "over the best plain one": means["ours"] / min(list(means.values())[:3]),
            "lead, in standard errors": lead.mean() / lead.std(ddof=1) * len(lead) ** 0.5,
            "times as quick": short.scores.loc[depth - count, "speed"],
            "blocks at 0.02": short.depth,
            "wall s": seconds,
        }


def _small_net() -> tuple[Any, Any]:
    """Eight blocks trained on a curved border, and a function that draws labelled rows."""
    import torch
    from torch import nn

    class Block(nn.Sequential):
        def forward(self, state: Any) -> Any:
            return state + super().forward(state)

    def draw(rows: int) -> tuple[Any, Any]:
        points = torch.randn(rows, 4)
        border = points[:, 0] * points[:, 1] + torch.sin(2 * points[:, 2]) + 0.3 * torch.randn(rows)
        return points, (border > 0).long()

    torch.manual_seed(0)
    blocks = [Block(nn.Linear(16, 16), nn.Tanh(), nn.Linear(16, 16)) for _ in range(8)]
    model = nn.Sequential(nn.Linear(4, 16), *blocks, nn.Linear(16, 2))
    adam = torch.optim.Adam(model.parameters(), 3e-3)
    for points, labels in (draw(128) for _ in range(800)):
        adam.zero_grad()
        nn.functional.cross_entropy(model(points), labels).backward()
        adam.step()
    return model.requires_grad_(False), draw


def guarantee(_: Path, draws: int = DRAWS) -> Iterator[dict]:
    """Draws of 600 rows for a small net. Its true loss is taken on 100,000 further rows."""
    model, draw = _small_net()
    points, labels = draw(100_000)
    before = model(points).argmax(1)
    for has_labels, truth in {False: before, True: labels}.items():
        losses, depths = [], []
        for seed in range(draws):
            rows = draw(DRAWN_ROWS)[: 1 + has_labels]
            short = depthbound.shorten(model, [rows], TOLERANCE, random_state=seed, verbose=False)
            after = short.model(points).argmax(1)
            losses.append(
                float((before == truth).double().mean() - (after == truth).double().mean())
            )
            depths.append(short.depth)
        yield {
            "loss": "accuracy lost" if has_labels else "predictions that change",
            "blocks kept, of 8": np.mean(depths),
            "mean true loss, %": 100 * np.mean(losses),
            "draws past 5%, %": 100 * np.mean(np.array(losses) > TOLERANCE),
        }
