import json
import math

import numpy as np
import pytest
import torch
from torch.utils.data import default_collate

from helpers import command
from mirror3d_ros.core import torchscript
from mirror3d_training import checkpoint, cli
from mirror3d_training import fit as fitting
from mirror3d_training.data.folder import read_split
from mirror3d_training.data.instances import Epochs
from mirror3d_training.networks import create, restore
from mirror3d_training.networks.boxes import pasted, pooled
from mirror3d_training.recipe import Recipe, Variant

SHAPE = (64, 96)
QUICK = "--arch paper --input rgbd --planercnn --input-size 96x64 --steps 2 --batch-size 1"


def train(*arguments):
    return cli.main([str(argument) for argument in arguments])


def fit(data, run, *more):
    return train("fit", data, *QUICK.split(), "--no-pretrained", *more, "-o", run)


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    assert fit(data, folder, "--workers", 1) == 0
    assert train("export", folder, "-o", folder / "m.pt") == 0
    yield folder
    (folder / "checkpoint.pt").unlink()


def test_the_export_matches_the_network_with_and_without_mirrors(run):
    network = restore(checkpoint.load(run))
    inputs = torch.rand(1, 3, *SHAPE), 4 * torch.rand(1, 1, *SHAPE)
    with torchscript.quiet(), torch.no_grad():
        exported = torchscript.load(run / "m.pt")
        for bias, finds_any in ((5, True), (-50, False)):
            for each in (network, exported):
                each.class_head.bias.fill_(bias)
            masks, scores, normals = exported(*inputs)
            torch.testing.assert_close((masks, scores, normals), network(*inputs))
            assert masks.shape[1:] == SHAPE and (len(masks) > 0) == finds_any


def test_the_export_runs_where_only_the_runtime_is_imported(run, data, tmp_path):
    done = command("mirror3d", "correct", data, "--model", run / "m.pt", "-o", tmp_path)
    assert done.returncode == 0, done.stderr
    assert len(list(tmp_path.glob("depth/*.png"))) == 3


def test_an_interrupted_run_resumes_to_the_same_weights(run, data, tmp_path, monkeypatch):
    save = checkpoint.save

    def save_then_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
        patch.setattr(checkpoint, "save", save_then_stop)
        assert fit(data, tmp_path) == 130
    assert fit(data, tmp_path) == 0
    torch.testing.assert_close(checkpoint.load(tmp_path).network, checkpoint.load(run).network)
    (tmp_path / "checkpoint.pt").unlink()


def test_the_depth_decoder_gives_input_for_evaluate(run, data, tmp_path, capsys):
    frames = (data, "--split", "train")
    assert train("estimate", *frames, "--model", run / "m.pt", "-o", tmp_path) == 0
    capsys.readouterr()
    assert train("evaluate", *frames, "--uncorrected", "--input-depth", tmp_path, "--json") == 0
    figures = json.loads(capsys.readouterr().out)
    assert figures["skipped"] == [] and figures["rmse"]["other"] > 0
    assert train("estimate", *frames, "--model", run / "m.pt", "-o", tmp_path) == 1


def test_every_weight_gets_a_gradient_even_without_a_mirror(data):
    """Processes wait for each other's gradients, so none may be missing."""
    recipe = Recipe("paper", 1, 1, 1e-4, True, 0, variant=Variant(SHAPE, "rgb", "raw"))
    network = create(recipe)
    batch = default_collate([Epochs(read_split(data, "train"), recipe)[0]])
    for mirrors in (batch.mirrors, batch.mirrors * 0):
        network.zero_grad()
        losses = network.losses(batch._replace(mirrors=mirrors))
        sum(losses.values()).backward()
        assert all(math.isfinite(loss.item()) for loss in losses.values())
        assert all((losses[name] > 0) == mirrors.any() for name in ("mask", "anchor", "residual"))
        assert all((w.grad is not None) == w.requires_grad for w in network.parameters())


def test_an_epoch_shows_each_frame_once(data):
    recipe = Recipe("paper", 1, 1, 1e-4, False, 0, variant=Variant(SHAPE))
    epochs = Epochs(read_split(data, "train"), recipe)
    seen = [int(epochs[index].rgb.sum()) for index in range(12)]
    orders = {tuple(seen[first : first + 3]) for first in range(0, 12, 3)}
    assert len(orders) > 1 and all(len(set(order)) == 3 for order in orders)


@pytest.mark.parametrize("seed", range(5))
def test_a_box_of_any_size_is_cut_out_and_pasted_back_in_place(seed):
    """Each level holds its cells' x coordinates, so a shift of half a cell would show."""
    rng = np.random.default_rng(seed)
    (left, top), size = rng.integers(32, 64, 2), 32 << seed
    box = torch.tensor([[left, top, left + size, top + size]]).float()
    columns = [torch.arange(stride / 2, 640, stride) for stride in (4, 8, 16, 32)]
    levels = [each.expand(1, 1, len(each), -1) for each in columns]
    image = pasted(pooled(levels, [box], 14), box, 640, 640)[0]
    inside = torch.arange(left + size // 8, left + size * 7 // 8)
    torch.testing.assert_close(image[top + size // 2, inside], inside + 0.5, atol=0.01, rtol=0)
