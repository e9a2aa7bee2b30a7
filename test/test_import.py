import pickle
import zlib
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import torch

from mirror3d_ros.core import torchscript
from mirror3d_training import checkpoint, cli

ANCHORS = np.float32([[0.6, 0, -0.7], [-0.5, 0.1, -0.8], [0.1, 0, 0.9]])


def layers():
    """Yield each layer of the authors' model: its name, its weight's shape, and if it is normed."""
    yield "backbone.bottom_up.stem.conv1", (64, 3, 7, 7), True
    wide = 64
    for stage, blocks in enumerate((3, 4, 6, 3), 2):
        narrow = 16 << stage
        yield f"backbone.bottom_up.res{stage}.0.shortcut", (4 * narrow, wide, 1, 1), True
        for block in (f"backbone.bottom_up.res{stage}.{number}" for number in range(blocks)):
            yield f"{block}.conv1", (narrow, wide, 1, 1), True
            yield f"{block}.conv2", (narrow, narrow, 3, 3), True
            yield f"{block}.conv3", (wide := 4 * narrow, narrow, 1, 1), True
        yield f"backbone.fpn_lateral{stage}", (256, wide, 1, 1), False
        yield f"backbone.fpn_output{stage}", (256, 256, 3, 3), False
    heads = {
        "proposal_generator.rpn_head.conv": (256, 256, 3, 3),
        "proposal_generator.rpn_head.objectness_logits": (3, 256, 1, 1),
        "proposal_generator.rpn_head.anchor_deltas": (12, 256, 1, 1),
        "roi_heads.box_head.fc1": (1024, 12544),
        "roi_heads.box_head.fc2": (1024, 1024),
        "roi_heads.box_predictor.cls_score": (2, 1024),
        "roi_heads.box_predictor.bbox_pred": (4, 1024),
        "roi_heads.box_predictor.anchor_normal_score": (4, 1024),
        "roi_heads.box_predictor.anchor_parameter": (12, 1024),
        **{f"roi_heads.mask_head.mask_fcn{number}": (256, 256, 3, 3) for number in (1, 2, 3, 4)},
        "roi_heads.mask_head.deconv": (256, 256, 2, 2),
        "roi_heads.mask_head.predictor": (1, 256, 1, 1),
        "depth_predictor.depth_pred": (1, 64, 3, 3),
    }
    for level, size in enumerate([(128, 128), *[(128, 256)] * 3, (64, 256)], 1):
        heads |= {f"depth_predictor.conv{level}.0": (128, 256, 3, 3)}
        heads |= {f"depth_predictor.conv{level}.1": (128,)}
        heads |= {f"depth_predictor.deconv{level}.1": (*size, 3, 3)}
        heads |= {f"depth_predictor.deconv{level}.2": size[:1]}
    yield from ((name, shape, False) for name, shape in heads.items())


def noise(name, shape):
    """From -1 to 1, and the same in every version of NumPy."""
    bits = np.random.PCG64(zlib.crc32(name.encode())).random_raw(shape)
    return torch.from_numpy(bits.astype(np.float32) / np.float32(2**63) - 1)


def random_weights():
    weights = {
        "pixel_mean": torch.tensor([103.53, 116.28, 123.675]).view(3, 1, 1),
        "pixel_std": torch.ones(3, 1, 1),
    }
    for name, shape, normed in layers():
        gain = 0.03 if "stem" in name else 0.3 if "deltas" in name or "conv3" in name else 2
        weights[f"{name}.weight"] = noise(name, shape) * gain / np.prod(shape[1:]) ** 0.5
        parts = {"bias": 0, "weight": 1, "running_mean": 0, "running_var": 1}
        parts = {f"norm.{part}": usual for part, usual in parts.items()} if normed else {"bias": 0}
        for part, usual in parts.items():
            weights[f"{name}.{part}"] = usual + 0.1 * noise(name + part, shape[0])
    weights["roi_heads.box_predictor.anchor_normal_score.bias"][-1] = -3
    return weights


def convert(folder, stored):
    torch.save(stored, folder / "theirs.pth")
    np.save(folder / "anchors.npy", ANCHORS)
    paths = [folder / "theirs.pth", "--anchor-normals", folder / "anchors.npy"]
    return cli.main(
        ["import", *map(str, [*paths, "--input-size", "128x96", "-o", folder / "m.pt"])]
    )


def test_an_imported_model_answers_as_detectron2_does_and_can_be_fine_tuned(data, tmp_path):
    """The expected values are those of the authors' model on Detectron2 0.6, with these weights."""
    stored = {"model": random_weights(), "scheduler": {"unknown to torch": Fraction(1, 3)}}
    assert convert(tmp_path, stored) == 0
    with torchscript.quiet(), torch.no_grad():
        colour = noise("image", (1, 3, 96, 128)).abs()
        masks, scores, normals = torchscript.load(tmp_path / "m.pt")(colour, colour[:, :1])
    assert scores[:3].tolist() == pytest.approx([0.98343, 0.98291, 0.98083], abs=1e-4)
    assert masks[:3].sum((1, 2)).tolist() == pytest.approx([820.21, 1310.43, 768.87], rel=1e-3)
    # Theirs faces away from the camera.
    assert (-normals[0]).flatten().tolist() == pytest.approx([0.4619, -0.7984, 0.3863], abs=1e-3)

    brief = ["--steps", "1", "--batch-size", "1", "--input-size", "64x64", "-o", str(tmp_path)]
    assert cli.main(["fit", str(data), "--start-from", str(tmp_path / "m.pt"), *brief]) == 0
    tuned = checkpoint.load(tmp_path)
    assert tuned.recipe.variant.early_stride and tuned.recipe.anchors == len(ANCHORS)
    for name in ("theirs.pth", "m.pt", "checkpoint.pt"):
        (tmp_path / name).unlink()


def test_anchors_of_another_count_are_refused(tmp_path, capsys):
    weights = {"roi_heads.box_predictor.anchor_normal_score.bias": torch.zeros(11)}
    assert convert(tmp_path, {"model": weights}) == 1
    assert "needs 10 anchors" in capsys.readouterr().err


class Touching:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_code_in_a_checkpoint_is_not_run(tmp_path, capsys):
    assert convert(tmp_path, {"model": {}, "trainer": Touching(tmp_path / "ran")}) == 1
    assert "theirs.pth" in capsys.readouterr().err
    assert not (tmp_path / "ran").exists() and not (tmp_path / "m.pt").exists()


@pytest.mark.parametrize("content", [b"", b"<html>", pickle.dumps({"model": {}}, 2)])
def test_another_kind_of_file_is_named(tmp_path, capsys, content):
    (tmp_path / "x.pth").write_bytes(content)
    np.save(tmp_path / "anchors.npy", ANCHORS)
    paths = [tmp_path / "x.pth", "--anchor-normals", tmp_path / "anchors.npy"]
    assert cli.main(["import", *map(str, paths), "-o", str(tmp_path / "m.pt")]) == 1
    assert "x.pth is damaged" in capsys.readouterr().err
