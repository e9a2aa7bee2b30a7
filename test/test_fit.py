import hashlib
import json
import math
import shutil
import subprocess
import sys
import time
from dataclasses import replace

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from helpers import CAMERA, command
from mirror3d_ros import Corrector
from mirror3d_ros.core import defaults, torchscript
from mirror3d_ros.core.model_file import checked_metadata, load_model
from mirror3d_training import checkpoint, cli
from mirror3d_training import fit as fitting
from mirror3d_training.data.batches import batches
from mirror3d_training.data.folder import read_split
from mirror3d_training.data.samples import Sample, Samples
from mirror3d_training.fine_tuning import adopt, read_weights
from mirror3d_training.networks import RealtimeNet, create
from mirror3d_training.recipe import Recipe
from mirror3d_training.team import Team

QUICK = ("--steps", "6", "--batch-size", "2", "--reuse", "2", "--no-pretrained", "--device", "cpu")


def train(*arguments):
    return cli.main([str(argument) for argument in arguments])


def with_validation(data, copy):
    """Copy the set, and give it its frame 1 again as the split `val`."""
    shutil.copytree(data, copy, ignore=shutil.ignore_patterns("run"))
    for path in copy.glob("*/1.*"):
        shutil.copy(path, path.with_stem("again"))
    rows = (copy / "frames.csv").read_text().splitlines()
    (copy / "frames.csv").write_text("\n".join([*rows, rows[2].replace("1,train", "again,val")]))
    return copy


@pytest.fixture(scope="module")
def run(data):
    options = "--arch", "realtime", "--workers", 1, *QUICK
    done = command("mirror3d-train", "fit", data, *options, "-o", data / "run")
    assert done.returncode == 0, done.stderr
    return data / "run"


def test_the_export_matches_the_network_and_runs(run, tmp_path, shot):
    assert train("export", run / "checkpoint.pt", "-o", tmp_path / "m.pt") == 0
    network = RealtimeNet(pretrained=False, slim=True).eval()
    network.load_state_dict(checkpoint.load(run).network)
    inputs = torch.rand(1, 3, 192, 256), 4 * torch.rand(1, 1, 192, 256)
    with torchscript.quiet(), torch.no_grad():
        exported = torchscript.load(tmp_path / "m.pt")(*inputs)
        torch.testing.assert_close(exported, network(*inputs), atol=1e-4, rtol=1e-4)
    model = load_model(tmp_path / "m.pt", torch.device("cpu"), half=False)
    on_cpu = tuple(map(torch.from_numpy, model.run(*(each.numpy() for each in inputs))))
    torch.testing.assert_close(on_cpu, exported, atol=1e-4, rtol=1e-4)
    result = Corrector(tmp_path / "m.pt").correct(shot.view.rgb, shot.depth, CAMERA)
    assert result.depth.shape == shot.depth.shape


def test_an_interrupted_run_resumes_to_the_same_weights(data, run, tmp_path, monkeypatch):
    save = checkpoint.save

    def save_then_stop(*arguments):
        save(*arguments)
        if checkpoint.load(tmp_path).step == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(fitting, "SAVING_SHARE", math.inf)
    monkeypatch.setattr(checkpoint, "save", save_then_stop)
    assert cli.main(["fit", str(data), *QUICK, "-o", str(tmp_path)]) == 130
    assert checkpoint.load(tmp_path).step == 3
    assert train("fit", data, *QUICK, "-o", tmp_path) == 0
    torch.testing.assert_close(checkpoint.load(tmp_path).network, checkpoint.load(run).network)


def test_a_killed_run_resumes_and_logs_each_step_once(data, run, tmp_path):
    labelled = with_validation(data, tmp_path / "data")
    again = tmp_path / "run"
    fit = ["fit", labelled, *QUICK, "--validate-every", "4", "--workers", "0", "-o", again]
    with subprocess.Popen([sys.executable, "-m", "mirror3d_training", *fit]) as doomed:
        while doomed.poll() is None and not (again / "checkpoint.pt").exists():
            time.sleep(0.01)
        doomed.kill()
    assert checkpoint.load(again).step == 4
    (again / ".checkpoint.pt.1.part").write_bytes(b"cut short")

    # In a new process, since TensorBoard may misorder logs that were begun in the same second.
    assert command("mirror3d-train", *fit).returncode == 0
    torch.testing.assert_close(checkpoint.load(again).network, checkpoint.load(run).network)
    assert sorted(path.name for path in again.iterdir()) == ["checkpoint.pt", "logs"]
    log = EventAccumulator(str(again / "logs")).Reload()
    steps = [event.step for event in log.Scalars("loss/mask")]
    assert steps == sorted(set(steps)) and steps[-1] == 6
    assert log.Scalars("validation/rmse.mirror")[-1].step == 6


def test_neither_another_recipe_nor_an_export_overwrites_a_run(data, run, tmp_path, capsys):
    before = (run / "checkpoint.pt").read_bytes()
    assert train("fit", data, *QUICK, "--seed", 1, "-o", run) == 1
    assert "holds a run with seed=0: repeat" in capsys.readouterr().err
    shutil.copy(run / "checkpoint.pt", tmp_path)
    assert train("export", tmp_path, "-o", run / "checkpoint.pt") == 1
    assert (run / "checkpoint.pt").read_bytes() == before


def test_the_network_learns_a_batch(data):
    torch.manual_seed(0)
    samples = Samples(read_split(data, "train"), RealtimeNet.input_shape, seed=0)
    batch = torch.utils.data.default_collate([samples[index] for index in range(2)])
    network = RealtimeNet(pretrained=False)
    optimizer, history = torch.optim.Adam(network.parameters(), 3e-3), []
    for _ in range(30):
        losses = network.losses(network.decode(*batch.inputs()), batch)
        optimizer.zero_grad()
        sum(losses.values()).backward()
        optimizer.step()
        history.append({name: loss.item() for name, loss in losses.items()})
    assert all(history[-1][name] < history[0][name] / 2 for name in ("mask", "overlap", "normal"))


def test_a_student_learns_from_its_teacher_and_remembers_which(data, tmp_path):
    brief = ("fit", data, *QUICK, "--steps", 2, "--batch-size", 1)
    teach = (*brief, "--arch", "teacher", "-o")
    assert train(*teach, tmp_path / "teacher") == 0
    assert train(*brief, "--teacher", tmp_path / "teacher", "-o", tmp_path / "taught") == 0
    assert train(*brief, "-o", tmp_path / "alone") == 0
    taught, alone = (checkpoint.load(tmp_path / name).network for name in ("taught", "alone"))
    assert taught.keys() == alone.keys()
    assert not torch.equal(taught["mask_head.0.weight"], alone["mask_head.0.weight"])

    assert train(*teach, tmp_path / "other", "--seed", 1) == 0
    assert train(*brief, "--teacher", tmp_path / "other", "-o", tmp_path / "taught") == 1
    assert train(*brief, "--teacher", tmp_path / "alone", "-o", tmp_path / "new") == 1


def test_a_larger_teacher_keeps_its_size_and_is_distilled(data, tmp_path, capsys):
    brief = ("fit", data, *QUICK, "--steps", 1, "--batch-size", 1)
    teacher, student = tmp_path / "teacher", tmp_path / "student"
    assert train(*brief, "--arch", "teacher", "--dino", "base", "-o", teacher) == 0
    assert train(*brief, "--teacher", teacher, "-o", student) == 0
    assert checkpoint.load(student).distillation["translate.2.bias"].shape == (768,)
    for option in "--teacher", "--start-from":
        assert train(*brief, option, teacher, "--dino", "small", "-o", tmp_path / "new") == 1
        assert "has DINOv2-base" in capsys.readouterr().err


def test_a_checkpoint_of_format_1_exports_and_resumes(data, tmp_path):
    """Built as that release built it, since a real one is too large to keep here."""
    network = RealtimeNet(pretrained=False)
    mixing = {w: torch.ones_like(w) for w in network.parameters() if min(w.shape[:2]) >= 8}
    mixing = {weight: velocity for weight, velocity in mixing.items() if weight.ndim == 4}
    adam = torch.optim.AdamW([w for w in network.parameters() if w not in mixing], weight_decay=0)
    sum(weight.sum() for weight in network.parameters()).backward()
    adam.step()
    layout = repr([(name, *weight.shape) for name, weight in network.state_dict().items()])
    assert hashlib.sha256(layout.encode()).hexdigest()[:16] == "65c1b9f7213db04b"
    recipe = {"arch": "realtime", "steps": 6, "batch_size": 2, "learning_rate": 2e-3, "seed": 0}
    stored = {
        "format": 1,
        "recipe": {**recipe, "pretrained": False},
        "frames": hashlib.sha256(b"0\n1\n2").hexdigest(),
        "step": 4,
        "network": network.state_dict(),
        "optimizer": {"velocities": list(mixing.values()), "adam": adam.state_dict()},
    }
    torch.save(stored, tmp_path / "checkpoint.pt")
    assert train("export", tmp_path, "-o", tmp_path / "m.pt") == 0
    assert train("fit", data, *QUICK, "--reuse", 1, "-o", tmp_path) == 0
    assert checkpoint.load(tmp_path).step == 6


def test_a_damaged_frame_is_named_and_skipped(data, tmp_path, capsys):
    spoilt = shutil.copytree(data, tmp_path / "data", ignore=shutil.ignore_patterns("run"))
    (spoilt / "depth/1.png").write_bytes(b"cut short")
    assert train("fit", spoilt, *QUICK, "--workers", 0, "-o", tmp_path / "run") == 0
    assert capsys.readouterr().err.count("1.png is damaged") == 1


def test_fine_tuning_starts_from_the_given_weights(data, run, tmp_path):
    gently = ("--start-from", run, "--learning-rate", 1e-9, "--seed", 1)
    assert train("fit", data, *QUICK, *gently, "-o", tmp_path) == 0
    weights = (checkpoint.load(each).network["mask_head.0.weight"] for each in (run, tmp_path))
    torch.testing.assert_close(*weights)


def test_a_full_network_is_slimmed_round_its_frozen_stem(data, tmp_path):
    recipe = Recipe("realtime", 1, 1, 1e-3, False, 0)
    full = create(recipe).state_dict()
    checkpoint.write(tmp_path / "checkpoint.pt", checkpoint.Checkpoint(recipe, "old", 1, full, {}))
    options = "--start-from", tmp_path, "--freeze-stem", "--workers", 0
    assert train("fit", data, *QUICK, *options, "-o", tmp_path / "kept") == 0
    assert train("fit", data, *QUICK, *options, "--slim", "-o", tmp_path / "slim") == 0
    kept, slim = (checkpoint.load(tmp_path / name).network for name in ("kept", "slim"))
    assert kept.keys() == full.keys()
    assert sum(map(torch.numel, slim.values())) < 0.6 * sum(map(torch.numel, full.values()))
    for name in ("stem.0.weight", "stem.1.running_mean", "stages.0.1.conv.weight"):
        assert torch.equal(slim[name], full[name])
    assert not torch.equal(slim["stages.1.0.conv.weight"], full["stages.1.0.conv.weight"])


def test_the_built_in_model_unfolds_into_a_network_that_answers_the_same(data):
    samples = Samples(read_split(data, "train"), RealtimeNet.input_shape, seed=0)
    start = read_weights("default")
    adopt(network := create(start.recipe), start.recipe, start, samples)
    inputs = torch.utils.data.default_collate([samples[100]]).inputs()
    with torchscript.quiet(), torch.no_grad():
        built_in = torchscript.load(defaults.MODEL)(*inputs)
        torch.testing.assert_close(network.eval()(*inputs), built_in, atol=1e-3, rtol=0)


def test_the_built_in_model_is_fine_tuned_in_mixed_precision(data, tmp_path, shot):
    brief = ("--steps", 2, "--batch-size", 2, "--precision", "bf16", "--workers", 1)
    assert train("fit", data, "--start-from", "default", *brief, "-o", tmp_path) == 0
    assert checkpoint.load(tmp_path).network["stem.1.num_batches_tracked"] == 0
    assert train("export", tmp_path, "-o", tmp_path / "m.pt") == 0
    result = Corrector(tmp_path / "m.pt").correct(shot.view.rgb, shot.depth, CAMERA)
    found, glass = result.mask > 0, shot.view.mask > 0
    assert (found & glass).sum() / (found | glass).sum() > 0.8


def test_a_tuning_of_the_last_release_resumes_though_the_built_in_model_has_changed(data, tmp_path):
    tune = ("fit", data, "--start-from", "default", "--steps", 2, "--batch-size", 2, "-o", tmp_path)
    assert train(*tune) == 0
    run = checkpoint.load(tmp_path)
    of_release_0_3 = "e9d9ec7ad174fb86719d9531987ec389ad23db2ef327696f5fbe86d703f87a1e"
    for start, status, step in [("another", 1, 1), (of_release_0_3, 0, 2)]:
        checkpoint.save(tmp_path, replace(run, step=1, recipe=replace(run.recipe, start=start)))
        assert train(*tune) == status
        assert checkpoint.load(tmp_path).step == step


def test_the_count_of_anchors_is_ablated_in_one_command(data, tmp_path, capsys):
    ablate = ("ablate", "--arch", "realtime", *QUICK, "--steps", 1, "--anchors", 3, 14, "-o")
    assert train(*ablate, tmp_path, data) == 1
    assert "--fold" in capsys.readouterr().err
    assert train(*ablate, tmp_path, with_validation(data, tmp_path / "data")) == 0
    assert "Seg-AP" in capsys.readouterr().out
    rows = json.loads((tmp_path / "scores.json").read_text())["rows"]
    assert [row["method"] for row in rows] == ["3 anchors", "14 anchors"]
    assert checkpoint.load(tmp_path / "anchors_14").network["normal_head.anchors"].shape == (14, 3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--arch paper --reuse 2", "--reuse does not apply"),
        ("--planercnn", "--planercnn does not apply"),
        ("--start-from default --arch paper", "--arch realtime"),
        ("--start-from default --anchors 5", "has 10 anchors"),
        ("--start-from missing.pt", "missing.pt"),
        ("--arch teacher --slim", "--slim does not apply"),
        ("--dino base", "--dino needs"),
        ("--arch paper --dino base", "--dino needs"),
        ("--mirror-share 60", "between 0 and 1"),
        ("--freeze-stem", "give --start-from"),
        ("--learning-rate nan", "above 0"),
    ],
)
def test_options_that_conflict_are_refused(data, tmp_path, capsys, options, cause):
    assert train("fit", data, *options.split(), "-o", tmp_path) == 1
    assert cause in capsys.readouterr().err


def test_export_averages_a_run_with_its_fine_tunings_only(data, run, tmp_path, capsys):
    tuned, stranger, model = tmp_path / "tuned", tmp_path / "stranger", tmp_path / "m.pt"
    assert train("fit", data, *QUICK, "--seed", 1, "--start-from", run, "-o", tuned) == 0
    assert train("export", run, tuned, "-o", model) == 0
    biases = [checkpoint.load(each).network["mask_head.0.bias"] for each in (run, tuned)]
    with torchscript.quiet():
        exported = torchscript.load(model).state_dict()["mask_head.0.bias"]
    assert not torch.equal(*biases)
    torch.testing.assert_close(exported, sum(biases) / 2)
    assert train("fit", data, *QUICK, "--seed", 1, "-o", stranger) == 0
    assert train("export", run, stranger, "-o", model) == 1
    assert "fine-tuned from one another" in capsys.readouterr().err


def test_a_diverged_run_is_not_saved(data, tmp_path, capsys):
    assert train("fit", data, *QUICK, "--learning-rate", 1e30, "-o", tmp_path) == 1
    assert "lower --learning-rate" in capsys.readouterr().err
    assert not (tmp_path / "checkpoint.pt").exists()


def test_a_batch_is_shown_again_flipped_with_what_was_made_from_it(data):
    samples = Samples(read_split(data, "train"), (96, 128), seed=0)
    recipe = Recipe("realtime", 2, 4, 1e-3, False, 0, reuse=2)
    first, second = batches(samples, recipe, 0, 0, Team(torch.device("cpu")), Sample.inputs)
    original, flipped = Sample(*first[:5]), Sample(*second[:5])
    assert original.mirror.any()
    assert torch.equal(flipped.mirror, original.mirror.flip(2))
    turned = original.normals.flip(2) * torch.tensor([-1, 1, 1])
    torch.testing.assert_close(flipped.normals, turned, equal_nan=True)
    torch.testing.assert_close(second[5:], flipped.inputs())


@pytest.mark.parametrize(("options", "dino"), [((), "small"), (("--dino", "base"), "base")])
def test_the_teacher_is_built_from_the_hub_and_finds_the_mirror(tmp_path, shot, options, dino):
    assert train("teacher", *options, "-o", tmp_path / "teacher.pt") == 0
    assert checked_metadata(tmp_path / "teacher.pt")["recipe"]["dino"] == dino
    result = Corrector(tmp_path / "teacher.pt").correct(shot.view.rgb, shot.depth, CAMERA)
    found, glass = result.mask > 0, shot.view.mask > 0
    assert (found & glass).sum() / (found | glass).sum() > 0.9


def test_the_built_in_teacher_is_distilled(data, tmp_path):
    brief = ("fit", data, *QUICK, "--steps", 1, "--batch-size", 1, "--teacher", "default")
    assert train(*brief, "-o", tmp_path / "run") == 0
    assert checkpoint.load(tmp_path / "run").distillation
    assert train(*brief, "--fold", "1/2", "-o", tmp_path / "leaky") == 1
