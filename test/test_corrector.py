"""The Python interface, with the built-in model."""

import cv2
import numpy as np
import pytest
import torch

from helpers import CAMERA, FixedAnswer, degrees_between, save_model
from mirror3d_ros import Camera, Corrector, InputError, Mirror, ModelError
from mirror3d_ros.core import defaults, torchscript
from mirror3d_ros.simulation.sensors import SENSORS
from mirror3d_ros.simulation.tour import bedroom, camera_for, shoot


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("shape", [(480, 640), (720, 1280), (241, 323)])
def test_finds_the_mirror_and_leaves_the_doorway_open(corrector, sensor, shape):
    shot = shoot(bedroom(), 0.4, shape, sensor)
    result = corrector.correct(shot.view.rgb, shot.depth, camera_for(shape))
    (mirror,), glass = result.mirrors, shot.view.mask > 0
    assert degrees_between(mirror.normal, shot.view.planes[0].normal) < 3
    assert (np.abs(result.depth / 1000 - shot.view.true_depth)[glass] < 0.06).mean() > 0.9
    away = cv2.dilate(glass.view(np.uint8), np.ones((shape[0] // 15,) * 2)) == 0
    np.testing.assert_array_equal(result.depth[away], shot.depth[away])


@pytest.mark.parametrize("seed", range(30))
def test_promises_hold_on_spoilt_frames(corrector, shot, seed):
    rng = np.random.default_rng(seed)
    depth = shot.depth.copy() if seed % 3 == 0 else shot.depth / np.float32(1000)
    odd = (
        [0, 1, 600, 65535] if seed % 3 == 0 else [0, -1, 0.6, np.nan, np.inf, -np.inf, 3e38, 1e-40]
    )
    for value in odd:
        top, left, height, width = rng.integers(1, (480, 640, 120, 120))
        depth[top : top + height, left : left + width] = value
        depth[rng.random(depth.shape) < 0.002] = value
    before = depth.copy()
    with np.errstate(invalid="raise", over="raise", divide="raise"):
        result = corrector.correct(shot.view.rgb, depth, CAMERA)

    assert depth.tobytes() == before.tobytes()
    assert (result.depth.dtype, result.mask.dtype) == (depth.dtype, np.uint8)
    assert result.depth[result.mask == 0].tobytes() == depth[result.mask == 0].tobytes()
    valid = (depth > 0) & np.isfinite(depth)
    assert (result.depth[valid] <= depth[valid]).all()
    assert (result.depth[valid] > 0).all()
    assert (result.depth[depth == -np.inf] == -np.inf).all()
    assert set(np.unique(result.mask)) - {0} == set(range(1, len(result.mirrors) + 1))
    for mirror in result.mirrors:
        assert np.linalg.norm(mirror.normal) == pytest.approx(1, abs=1e-5)
        assert mirror.normal @ mirror.centre == pytest.approx(-mirror.offset, abs=1e-3)
        assert mirror.offset > 0


def test_millimetres_and_metres_agree(corrector, shot):
    whole = corrector.correct(shot.view.rgb, shot.depth, CAMERA)
    real = corrector.correct(shot.view.rgb, shot.depth / np.float32(1000), CAMERA)
    assert whole.mask.any()
    np.testing.assert_array_equal(whole.mask, real.mask)
    np.testing.assert_allclose(whole.depth / 1000, real.depth, atol=0.001)


def test_memory_layout_makes_no_difference(corrector, shot):
    bgr = np.ascontiguousarray(shot.view.rgb[..., ::-1])
    odd = corrector.correct(bgr[..., ::-1], np.asfortranarray(shot.depth), CAMERA)
    np.testing.assert_array_equal(
        odd.depth, corrector.correct(shot.view.rgb, shot.depth, CAMERA).depth
    )


@pytest.mark.parametrize("shape", [(16, 16), (16, 1000), (8192, 16)])
def test_the_smallest_and_thinnest_frames_can_be_tracked(shape):
    camera = Camera(max(shape), max(shape), shape[1] / 2, shape[0] / 2)
    pane = np.array([[-9, -9, 1], [9, -9, 1], [9, 9, 1], [-9, 9, 1]], float)
    known = Corrector(device="cpu")
    known.remember([Mirror(1, 1.0, np.array([0.0, 0, -1]), 1.0, pane)])
    rgb, depth = np.zeros((*shape, 3), np.uint8), np.full(shape, 3000, np.uint16)
    assert np.median(known.correct(rgb, depth, camera, 0.0, np.eye(4)).depth) == 1000


def test_a_frame_without_depth_comes_back_as_it_was(corrector, shot):
    result = corrector.correct(shot.view.rgb, np.zeros_like(shot.depth), CAMERA)
    assert not result.depth.any()
    assert result.mirrors == []


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rgb, depth: (rgb[:240, :320], depth, CAMERA), "320x240 but depth is 640x480"),
        (lambda rgb, depth: (rgb[..., 0], depth, CAMERA), "colour must be uint8"),
        (lambda rgb, depth: (None, depth, CAMERA), "not NoneType"),
        (lambda rgb, depth: (rgb, depth / 1000, CAMERA), "not float64"),
        (lambda rgb, depth: (rgb[:8], depth[:8], CAMERA), "16 to 8192"),
        (lambda rgb, depth: (rgb, depth, None), "intrinsics are missing"),
        (lambda rgb, depth: (rgb, depth, Camera(0, 0, 0, 0)), "positive focal"),
        (lambda rgb, depth: (rgb, depth, Camera(0.8, 1.1, 0.5, 0.5)), "in pixels"),
        (lambda rgb, depth: (rgb, depth, Camera(1400, 1400, 960, 540)), "do not suit"),
    ],
)
def test_unusable_input_is_named(corrector, shot, spoil, message):
    with pytest.raises(InputError, match=message):
        corrector.correct(*spoil(shot.view.rgb, shot.depth))


def test_unusable_models_are_named(tmp_path):
    (tmp_path / "cut.pt").write_bytes(defaults.MODEL.read_bytes()[:100_000])
    (tmp_path / "empty.pt").touch()
    flipped = bytearray(defaults.MODEL.read_bytes())
    flipped[len(flipped) // 2] ^= 1
    (tmp_path / "flipped.pt").write_bytes(flipped)
    torch.save({"weights": torch.ones(3)}, tmp_path / "checkpoint.pt")
    save_model(tmp_path / "future.pt", FixedAnswer([np.ones((4, 4))], [(0, 0, -1)]), version=2)
    save_model(tmp_path / "nan.pt", FixedAnswer([np.full((4, 4), np.nan)], [(0, 0, -1)]))
    save_model(tmp_path / "flat.pt", FixedAnswer([np.ones((4, 4))], [(0, -1)]))
    causes = {"absent": "does not exist", "future": "format 2", "nan": "finite", "flat": "outputs"}
    causes |= dict.fromkeys(["cut", "empty", "flipped", "checkpoint"], "damaged")
    for name, cause in causes.items():
        with pytest.raises(ModelError, match=f"{name}.pt.*{cause}"):
            Corrector(tmp_path / f"{name}.pt")


def test_an_absent_device_is_named():
    with pytest.raises(InputError, match="'cuda:99' is not available"):
        Corrector(device="cuda:99")


def test_the_model_is_small_and_tied_to_no_device():
    assert defaults.MODEL.stat().st_size <= 20e6
    with torchscript.quiet():
        graph = str(torchscript.load(defaults.MODEL).inlined_graph)
    assert "aten::_convolution" in graph
    assert "Device" not in graph
