import numpy as np
import pytest
import torch

from helpers import command, write_folder
from mirror3d_ros import Corrector
from mirror3d_ros.core.network import quiet_torchscript
from mirror3d_ros.simulation.tour import bedroom, camera_for, shoot
from mirror3d_training import checkpoint, cli
from mirror3d_training import fit as fitting
from mirror3d_training.data.augment import random_view
from mirror3d_training.data.folder import read_split
from mirror3d_training.data.samples import Samples
from mirror3d_training.networks import RealtimeNet
from mirror3d_training.synthesis.insertion import insert
from mirror3d_training.synthesis.layout import find_layout
from mirror3d_training.synthesis.placement import Kind

SHAPE = (240, 320)
QUICK = ("--steps", "4", "--batch-size", "2", "--no-pretrained", "--device", "cpu")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    shots = [shoot(bedroom(), at, SHAPE) for at in (0, 0.5, 1)]
    return write_folder(tmp_path_factory.mktemp("set") / "data", shots, camera_for(SHAPE))


@pytest.fixture(scope="module")
def run(data):
    done = command(
        "mirror3d-train",
        "fit",
        data,
        "--arch",
        "realtime",
        "--workers",
        1,
        *QUICK,
        "-o",
        data / "run",
    )
    assert done.returncode == 0, done.stderr
    return data / "run"


def test_the_export_matches_the_network_and_runs(run, tmp_path, shot):
    assert command("mirror3d-train", "export", run, "-o", tmp_path / "m.pt").returncode == 0
    network = RealtimeNet(pretrained=False).eval()
    network.load_state_dict(checkpoint.load(run).network)
    inputs = torch.rand(1, 3, 192, 256), 4 * torch.rand(1, 1, 192, 256)
    with quiet_torchscript(), torch.no_grad():
        exported = torch.jit.load(tmp_path / "m.pt")(*inputs)
        torch.testing.assert_close(exported, network(*inputs), atol=1e-4, rtol=1e-4)
    result = Corrector(tmp_path / "m.pt").correct(shot.view.rgb, shot.depth, camera_for((480, 640)))
    assert result.depth.shape == shot.depth.shape


def test_an_interrupted_run_resumes_to_the_same_weights(data, run, tmp_path, monkeypatch):
    save = checkpoint.save

    def save_then_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "CHECKPOINT_STEPS", 2)
    monkeypatch.setattr(checkpoint, "save", save_then_stop)
    assert cli.main(["fit", str(data), *QUICK, "-o", str(tmp_path)]) == 130
    assert checkpoint.load(tmp_path).step == 2
    assert command("mirror3d-train", "fit", data, *QUICK, "-o", tmp_path).returncode == 0
    torch.testing.assert_close(checkpoint.load(tmp_path).network, checkpoint.load(run).network)


def test_another_recipe_does_not_overwrite_a_run(data, run):
    before = (run / "checkpoint.pt").read_bytes()
    refused = command("mirror3d-train", "fit", data, *QUICK, "--seed", 1, "-o", run)
    assert "choose another -o" in refused.stderr
    assert (run / "checkpoint.pt").read_bytes() == before


def test_the_network_learns_a_batch(data):
    torch.manual_seed(0)
    samples = Samples(read_split(data, "train"), RealtimeNet.input_shape, seed=0)
    batch = torch.utils.data.default_collate([samples[index] for index in range(2)])
    network = RealtimeNet(pretrained=False)
    optimizer, history = torch.optim.Adam(network.parameters(), 3e-3), []
    for _ in range(30):
        losses = network.losses(batch)
        optimizer.zero_grad()
        sum(losses.values()).backward()
        optimizer.step()
        history.append({name: loss.item() for name, loss in losses.items()})
    assert all(history[-1][name] < history[0][name] / 2 for name in ("mask", "overlap", "normal"))


def test_samples_have_holes_in_mirrors_and_outside_them(data):
    samples = Samples(read_split(data, "train"), RealtimeNet.input_shape, seed=0)
    drawn = [samples[index] for index in range(40)]
    assert all(sample.depth.isfinite().all() and sample.depth.min() >= 0 for sample in drawn)
    lost = [(s.depth[s.mirror] == 0).float().mean() for s in drawn if s.mirror.any()]
    assert max(lost) > 0.9
    assert min(lost) < 0.1
    assert any((sample.depth[~sample.mirror] == 0).float().mean() > 0.2 for sample in drawn)


@pytest.mark.parametrize("seed", range(8))
def test_augmentation_keeps_the_geometry_true(data, seed):
    frame = read_split(data, "train")[0].load(320)
    view, rotation = random_view(frame, (192, 256), np.random.default_rng(seed))
    wall = find_layout(frame).transformed(rotation).walls[0]
    assert wall.normal @ view.normals[0] > 0.995
    assert (np.abs(wall.distance(view.points)) < 0.04).mean() > 0.15


@pytest.mark.parametrize("kind", Kind)
def test_only_inserted_mirrors_are_labelled(data, kind):
    frame, donor = (record.load(320) for record in read_split(data, "train")[:2])
    layout = find_layout(frame)
    edits = [insert(frame, layout, kind, donor, np.random.default_rng(seed)) for seed in range(20)]
    edits = [edit for edit in edits if edit is not frame]
    assert edits
    for edit in edits:
        added = edit.mask != frame.mask
        assert added.any() == (kind is Kind.MIRROR) == (len(edit.normals) > len(frame.normals))
        assert (edit.rgb != frame.rgb).any()
