"""Shortening trained PyTorch nets."""

import os
import re
import runpy
import subprocess
import sys
from copy import deepcopy

import numpy as np
import pytest
from harness import ROOT

import depthbound
from depthbound import DepthboundError

pytestmark = pytest.mark.slow
KINDS = {  # and what each loses
    "classifier": "of predictions change",
    "branches": "of predictions change",
    "in_place_images": "of predictions change",
    "padded_embedder": "cosine distance",
    "tagger": "of predictions change",
    "gpt2": "next-token accuracy",
    "qwen": "next-token accuracy",
}


@pytest.fixture(autouse=True)
def _imports(require):
    """Not at the top, where the quick tests would wait for them."""
    global torch, nn, small_nets, call
    try:
        import small_nets
        import torch
        from small_nets import call
        from torch import nn
    except ModuleNotFoundError:
        require(False, "PyTorch and transformers")
    torch.manual_seed(0)
    torch.set_num_threads(1)


def shortest_but_one(short):
    return short.with_depth(short.scores.index[-2])


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("kind", KINDS)
def test_an_idle_block_goes_and_the_original_is_untouched(kind, precision):
    model, batches, container, blocks = getattr(small_nets, kind)()
    model.to(getattr(torch, precision))
    weights, given = deepcopy(model.state_dict()), deepcopy(batches)
    short = depthbound.shorten(model, batches)

    assert f"{container}.{small_nets.IDLE}" in short.removed
    assert re.match(rf"({short.depth} of|All) {blocks} blocks .*: .*{KINDS[kind]}", short.verdict)
    assert short.scores.loc[blocks - 1, "loss"] == pytest.approx(0, abs=0.005)
    assert short.scores["weights"].is_monotonic_decreasing and short.scores["speed"].iloc[-1] > 0
    assert {weight.dtype for weight in short.model.parameters()} == {getattr(torch, precision)}
    assert sum(w.numel() for w in short.model.parameters()) == short.scores["weights"][short.depth]
    for weight in short.model.parameters():
        weight.detach().zero_()
    assert model.training and all(weight.grad is None for weight in model.parameters())
    torch.testing.assert_close((model.state_dict(), batches), (weights, given), rtol=0, atol=0)


@pytest.mark.parametrize("kind", KINDS)
def test_the_net_is_saved_loaded_tuned_and_exported(kind, tmp_path):
    import onnxruntime

    model, batches, *_ = getattr(small_nets, kind)()
    short, batch = shortest_but_one(depthbound.shorten(model, batches)), batches[0]
    assert any("bridge" in name for name, _ in short.model.named_parameters())
    before = call(short.model, batch).detach()
    call(short.model, batch).square().mean().backward()
    assert all(weight.grad is not None for weight in short.model.parameters())
    torch.optim.SGD(short.model.parameters(), 0.01).step()
    tuned = call(short.model, batch).detach()
    assert not torch.equal(before, tuned)

    short.save(tmp_path / "net.safetensors")
    untrained = getattr(small_nets, kind)().model
    loaded = depthbound.load_shortened(untrained, tmp_path / "net.safetensors")
    assert torch.equal(call(loaded, batch), tuned)

    args, kwargs = small_nets.arguments(batch)
    kwargs |= {"use_cache": False} if kind in ("gpt2", "qwen") else {}
    program = torch.export.export(loaded, args, kwargs)
    output = program.module()(*deepcopy(args), **kwargs)
    torch.testing.assert_close(getattr(output, "logits", output), tuned, rtol=1e-3, atol=1e-3)
    torch.onnx.export(program, f=tmp_path / "net.onnx", verbose=False)
    session = onnxruntime.InferenceSession(tmp_path / "net.onnx")
    parts = [part.numpy() for part in (*args, *kwargs.values()) if torch.is_tensor(part)]
    found = session.run(None, dict(zip((each.name for each in session.get_inputs()), parts)))
    np.testing.assert_allclose(found[0], tuned, rtol=1e-3, atol=1e-3)


def test_a_new_process_loads_it(tmp_path):
    model, batches, *_ = small_nets.classifier()
    short = shortest_but_one(depthbound.shorten(model, batches))
    short.save(tmp_path / "net")
    code = """import depthbound, small_nets, sys, torch
print(depthbound.load_shortened(small_nets.classifier().model, sys.argv[1])(torch.ones(1, 6)))"""
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
    command = [sys.executable, "-c", code, tmp_path / "net"]
    printed = subprocess.check_output(command, env=environment, text=True)
    assert printed.strip() == str(short.model(torch.ones(1, 6)))
    with pytest.raises(DepthboundError, match="cannot load"):
        depthbound.load_shortened(small_nets.branches().model, tmp_path / "net")


def test_the_loader_of_transformers_refuses_it_and_does_not_make_up_weights(tmp_path):
    model, batches, *_ = small_nets.gpt2()
    short = depthbound.shorten(model, batches)
    short.model.save_pretrained(tmp_path)
    with pytest.raises(RuntimeError, match="mismatch"):
        type(model).from_pretrained(tmp_path)
    loaded = depthbound.load_shortened(model, tmp_path / "model.safetensors")
    assert torch.equal(call(loaded, batches[0]), call(short.model, batches[0]))


@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.parametrize("kind", ["gpt2", "qwen"])
def test_a_language_model_without_its_first_block_generates_with_its_cache(kind, beams):
    model, batches, container, _ = getattr(small_nets, kind)(idle=0)
    short = depthbound.shorten(model, batches).with_depth(2)
    assert f"{container}.0" in short.removed
    prompt = torch.tensor([[0, 0, 5, 6], [1, 2, 3, 4]])
    options = {"attention_mask": prompt > 0, "min_new_tokens": 8, "max_new_tokens": 8}
    cached, plain = (
        short.model.generate(prompt, use_cache=uses, num_beams=beams, pad_token_id=0, **options)
        for uses in (True, False)
    )
    assert torch.equal(cached, plain) and cached.shape == (2, 12)


def test_a_stand_in_lies_on_the_device_of_its_block():
    from depthbound.shortening.blocks import Form
    from depthbound.shortening.stand_ins import StandIn

    block = small_nets.Block(nn.Linear(4, 4, device="meta"))
    parts = StandIn(block, Form(-1, 0, True)).state_dict().values()
    assert [part.device.type for part in parts] == ["meta", "meta"]


@pytest.mark.parametrize(("axis", "expected"), [(-1, [5, 0, 2]), (1, [1, 0, 1])])
def test_tokens_weigh_by_their_slope_and_pixels_alike(axis, expected):
    from depthbound.shortening.blocks import Form
    from depthbound.shortening.bridges import _weights

    slopes = torch.tensor([[3.0, -4], [0, 0], [0, -2]])
    assert _weights(slopes, Form(axis, 0, True)).tolist() == expected


def test_a_bridge_does_the_work_of_linear_blocks_with_fewer_weights():
    def block():
        return small_nets.Block(nn.Linear(8, 32), nn.Linear(32, 8))

    model = nn.Sequential(nn.Linear(8, 8), block(), block(), block(), nn.Linear(8, 4))
    points = torch.randn(2000, 8)
    short = depthbound.shorten(model, [points], 0.1)
    plain = nn.Sequential(model[0], model[-1])
    errors = [(net(points) - model(points)).norm() for net in (short.model, plain)]
    assert short.depth == 0 and errors[0] < 0.2 * errors[1]


@pytest.mark.parametrize("kind", ["classifier", "tagger", "gpt2", "padded_embedder"])
def test_each_loss_is_what_a_user_would_measure(kind):
    model, batches, *_ = getattr(small_nets, kind)()
    short = shortest_but_one(depthbound.shorten(model.eval(), batches, tolerance=0.9))
    losses = []
    for batch in batches:
        before, after = call(model, batch), call(short.model, batch)
        if kind == "padded_embedder":
            losses.append(1 - torch.cosine_similarity(before, after))
        elif kind == "gpt2":
            hits = [(each.argmax(-1)[:, :-1] == batch[:, 1:]).float() for each in (before, after)]
            losses.append((hits[0] - hits[1]).mean(1))
        else:
            differs = (before.argmax(-1) != after.argmax(-1)).reshape(len(before), -1)
            real = batch["attention_mask"] if kind == "tagger" else torch.ones_like(differs)
            losses.append((differs * real).sum(1) / real.sum(1))
    losses = torch.cat(losses).detach().numpy()
    error = float(losses.std()) / len(losses) ** 0.5
    assert short.scores.loc[short.depth, "loss"] == pytest.approx(losses.mean(), abs=2.5 * error)


def test_what_lies_in_the_padding_and_how_long_it_is_do_not_matter():
    model, batches, *_ = small_nets.tagger()

    def padded(batch):
        mask = nn.functional.pad(batch["attention_mask"], (0, 20))
        tokens = nn.functional.pad(batch["input_ids"], (0, 20))
        return {"input_ids": tokens.masked_fill(mask == 0, 7), "attention_mask": mask, "text": "a"}

    one, other = (depthbound.shorten(model, each) for each in (batches, list(map(padded, batches))))
    np.testing.assert_allclose(one.scores["distance"], other.scores["distance"], 0.01, 1e-6)


def test_a_shuffling_loader_with_labels_and_a_stream():
    from torch.utils.data import DataLoader, TensorDataset

    model, batches, *_ = small_nets.classifier()
    points = torch.cat(batches)
    loader = DataLoader(TensorDataset(points, model(points).argmax(1)), 50, shuffle=True)
    with torch.inference_mode():
        short = depthbound.shorten(model, loader, tolerance=0.9)
    assert "the accuracy falls by at most 90 points" in short.verdict
    assert short.scores["rows"].iloc[0] == pytest.approx(0.68 * len(points), abs=1)
    assert "1.2" in depthbound.shorten(model, iter(batches)).removed


def test_the_rows_that_judge_are_no_others():
    from depthbound.shortening.batches import Reader
    from depthbound.shortening.rows import Rows

    loader = torch.utils.data.DataLoader(torch.arange(5000.0)[:, None], 70, shuffle=True)
    rows = Rows(loader, Reader(nn.Linear(1, 1)), 0)
    fitting, searching = rows.sample(40, 0.3)
    others = [pair for batches in rows.others(100) for pair in batches]
    assert [sum(batch.rows for batch in use) for use in (fitting, searching)] == [300, 25]
    assert sum(batch.rows for batch, is_marked in others if is_marked) == pytest.approx(120, abs=20)
    every = torch.cat(
        [batch.first for batch in (*fitting, *searching, *(batch for batch, _ in others))]
    )
    assert sorted(every[:, 0].tolist()) == list(range(5000))


def test_too_few_rows_and_how_many_would_do():
    model, batches, *_ = small_nets.classifier()
    short = depthbound.shorten(model, [batches[0][:30]])
    assert (
        not short.removed
        and f"too few to certify any shorter net, and about {short.rows_needed} rows"
        in short.verdict
    )
    assert depthbound.shorten(model, [torch.randn(short.rows_needed, 6)]).removed
    assert not depthbound.shorten(model, [torch.randn(int(0.85 * short.rows_needed), 6)]).removed
    with pytest.raises(DepthboundError, match=r"too few .* needs about 2\d0 "):
        depthbound.shorten(model, [torch.randn(3, 6)])


def test_no_block_can_go_and_the_figure():
    model, batches, *_ = small_nets.classifier()
    for block in model[1]:
        nn.init.normal_(block[-1].weight)
    short = depthbound.shorten(model, batches)
    assert short.verdict.startswith("No block can go. With 3 of 4 blocks, at most ")
    assert torch.equal(short.model(batches[0]), model(batches[0])) and not short.rows_needed
    assert short.with_depth(2).verdict.startswith("With 2 of 4 blocks, at most ")
    losses, _ = short.plot()
    np.testing.assert_array_equal(losses.lines[1].get_ydata(), short.scores["limit"])


@pytest.mark.parametrize(
    "blocks", ["1", ["1.1", "1.2"], lambda model: model[1], lambda model: model[1][1:3]]
)
def test_named_blocks(blocks):
    model, batches, *_ = small_nets.classifier()
    short = depthbound.shorten(model, batches, blocks=blocks(model) if callable(blocks) else blocks)
    assert "1.2" in short.removed and short.scores.index[0] in (2, 4)


@pytest.mark.parametrize("last", ["Identity", "Sigmoid"])
def test_one_output_decides_between_two_classes(last):
    model, batches, *_ = small_nets.classifier()
    model[-1] = nn.Sequential(nn.Linear(16, 1), getattr(nn, last)())
    model[-1][0].bias.data -= model[-1][0](model[:-1](batches[0])).median().detach()
    with pytest.raises(DepthboundError, match="one number for each row"):
        depthbound.shorten(model, batches)
    short = depthbound.shorten(model, batches, task="classification")
    assert short.scores["loss"][3] == 0 < short.scores["loss"][0]


def test_a_device_may_round_a_batch_more_coarsely_than_one_row():
    model, batches, *_ = small_nets.classifier()
    model.register_forward_hook(lambda _, __, output: output * (1.004 if len(output) > 1 else 1))
    assert "1.2" in depthbound.shorten(model, batches).removed


def test_bad_input_names_its_cause():
    model, batches, *_ = small_nets.classifier()
    points, tagger = batches[0], small_nets.tagger()
    layers = nn.Sequential(*(nn.TransformerEncoderLayer(6, 2, 8) for _ in range(2)))
    plain = nn.Sequential(nn.Linear(6, 6), nn.ReLU(), nn.Linear(6, 6), nn.ReLU(), nn.Linear(6, 2))
    for cause, (own, given, options) in {
        "torch.nn.Module": (print, batches, {}),
        "between 0 and 1": (model, batches, {"tolerance": 2}),
        "fails on the first row": (model, [points[:, :5]], {}),
        "is empty": (model, [], {}),
        r"pass \[batch\]": (model, points, {}),
        "Tokenise": (model, ["some text"], {}),
        "has NaN": (model, [*batches, points * torch.nan], {}),
        "whole numbers below 3": (model, [(points, points[:, 0])], {}),
        "labels of shape": (model, [(points, torch.zeros(3))], {}),
        "every batch should have labels": (model, [points, (points, torch.zeros(60))], {}),
        "inputs or labels": (tagger.model, [tuple(tagger.batches[0].values())], {}),
        "batch_first": (layers, [torch.randn(9, 20, 6)], {}),
        "no repeated residual blocks": (plain, batches, {}),
        "no module 'nothing'": (model, batches, {"blocks": "nothing"}),
        "task should be": (model, batches, {"task": "tagging?"}),
    }.items():
        with pytest.raises(DepthboundError, match=cause):
            depthbound.shorten(own, given, **options)


def test_the_guarantee_holds_in_a_short_simulation(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    for row in runpy.run_path(ROOT / "benchmarks/shortening.py")["guarantee"](None, draws=20):
        assert row["draws past 5%, %"] <= 10 and row["blocks kept, of 8"] < 7


def test_the_docs_examples(tmp_path, monkeypatch):
    import transformers

    tagger = small_nets.tagger()
    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", lambda _: tagger.model.bert)
    monkeypatch.setattr(
        transformers.AutoTokenizer, "from_pretrained", lambda _: lambda batch, **_: batch
    )
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/shortening.md").read_text("utf-8")
    names = {"batches_of_sentences": tagger.batches}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, names)
    assert names["short"].removed and (tmp_path / "short.onnx").exists()


def test_nothing_else_loads_pytorch():
    code = "from depthbound import *; import sys; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
