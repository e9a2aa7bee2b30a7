"""The path that a GPU takes. All of it that can run without one is run here too."""

import cv2
import numpy as np
import pytest
import torch

from helpers import CAMERA
from mirror3d_ros import Camera, Corrector
from mirror3d_ros.bench.clips import clip
from mirror3d_ros.core import corrector as correcting
from mirror3d_ros.core import network
from mirror3d_ros.core.canvas import DeviceCanvas, HostCanvas
from mirror3d_ros.core.fill import filled
from mirror3d_ros.core.frame import Grid
from mirror3d_ros.core.plane import Plane
from mirror3d_ros.core.shrinking import shrunk_arrays, shrunk_tensors
from mirror3d_ros.core.sightings import Sighting

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_cuda)]
EVERYWHERE = slice(0, None), slice(0, None)


def share_within_a_centimetre(ours, theirs):
    return (np.abs(ours.depth.astype(int) - theirs.depth) <= 10).mean()


def assert_matches(*correctors):
    # Enough frames for a GPU's graphs to be recorded and replayed, and then a change of size.
    for frames in (clip(640, 1, seed=100), clip(1280, 1, seed=100)):
        for pair in frames.pairs[:6]:
            ours, theirs = (each.correct(*pair, frames.camera) for each in correctors)
            assert share_within_a_centimetre(ours, theirs) > 0.998


def random_frame(rng, shape, dtype):
    depth = np.kron(rng.uniform(0.5, 6, (20, 20)), np.ones(np.add(shape, 19) // 20))
    depth = (depth[: shape[0], : shape[1]] * (1000 if dtype == np.uint16 else 1)).astype(dtype)
    for odd in [0, 40000, 65535] if dtype == np.uint16 else [0, -1, np.nan, np.inf, -np.inf]:
        depth[rng.random(shape) < 0.02] = odd
    camera = Camera(shape[1], shape[1], shape[1] / 2, shape[0] / 2, (0.1, -0.05, 0, 0))
    return depth, Grid.of(np.zeros((*shape, 3), np.uint8), depth, camera)


def random_sighting(rng, grid):
    glass = np.zeros(grid.metres.shape, bool)
    (top, left), (height, width) = rng.integers(glass.shape), rng.integers(1, 150, 2)
    glass[top : top + height, left : left + width] = True
    plane = Plane.through(np.array([0, 0, rng.uniform(1, 3)]), np.r_[rng.normal(0, 1, 2), -1])
    return Sighting(1, plane, EVERYWHERE, glass)


@pytest.mark.parametrize("device", DEVICES)
def test_tensors_are_filled_as_arrays_are(device):
    rng, canvas = np.random.default_rng(0), DeviceCanvas(torch.device(device))
    for shape in [(120, 160), (481, 643), (720, 1280)]:
        for dtype in [np.uint16] * 2 + [np.float32] * 2:
            depth, grid = random_frame(rng, shape, dtype)
            sightings = [random_sighting(rng, grid) for _ in range(4)]
            ours, theirs = (filled(depth, grid, sightings, each) for each in (canvas, HostCanvas()))
            assert ours.depth.dtype == dtype
            assert ours.mask.any()
            assert ours.depth[ours.mask == 0].tobytes() == depth[ours.mask == 0].tobytes()
            same = ours.mask == theirs.mask
            assert same.mean() > 0.9999
            step = 1 if dtype == np.uint16 else 1e-3
            np.testing.assert_allclose(ours.depth[same] * 1.0, theirs.depth[same], atol=step)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("shape", [(60, 80), (192, 256), (481, 643), (300, 1280), (1536, 2048)])
def test_tensors_are_shrunk_as_arrays_are(shot, device, shape):
    rng, rgb = np.random.default_rng(0), cv2.resize(shot.view.rgb, shape[::-1])
    for dtype in np.uint16, np.float32:
        depth, _ = random_frame(rng, shape, dtype)
        colour, metres = shrunk_tensors(rgb, depth, (192, 256), torch.device(device))
        expected = shrunk_arrays(rgb, depth, (192, 256))
        assert np.abs(colour.cpu().numpy() - expected[0]).mean() < 1 / 255
        torch.testing.assert_close(metres.cpu().numpy(), expected[1])


def test_a_mirror_that_another_hides_leaves_no_gap_in_the_labels():
    depth = np.full((240, 320), 5000, np.uint16)
    grid = Grid.of(np.zeros((240, 320, 3), np.uint8), depth, Camera(300, 300, 160, 120))
    left, right = (np.zeros(depth.shape, bool) for _ in range(2))
    left[50:100, 50:100] = right[50:100, 200:250] = True
    sightings = [
        Sighting(1, Plane(np.array([0, 0, -1], "f"), offset), EVERYWHERE, glass)
        for offset, glass in [(1, left), (2, left), (3, right)]
    ]
    result = filled(depth, grid, sightings, HostCanvas())
    assert [(mirror.id, mirror.offset) for mirror in result.mirrors] == [(1, 1), (2, 3)]
    assert (result.mask[75, 75], result.mask[75, 225], result.mask.max()) == (1, 2, 2)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_painting_never_reads_a_pixel_back(dtype):
    """That would break a CUDA graph. The device "meta" holds no values, so it raises."""
    rng, canvas = np.random.default_rng(0), DeviceCanvas(torch.device("meta"))
    depth, grid = random_frame(rng, (48, 64), dtype)
    canvas.begin(depth, grid.camera)
    canvas.paint(1, EVERYWHERE, np.ones(depth.shape, bool), random_sighting(rng, grid).plane)
    with pytest.raises(NotImplementedError, match="meta"):
        canvas.finish()


def test_a_result_outlives_the_next_frame(corrector, shot, monkeypatch):
    monkeypatch.setattr(correcting, "canvas_for", DeviceCanvas)
    on_tensors = Corrector(device="cpu")
    first = on_tensors.correct(shot.view.rgb, shot.depth, CAMERA)
    assert on_tensors.correct(shot.view.rgb[:, ::-1], shot.depth[:, ::-1], CAMERA).mirrors
    usual = corrector.correct(shot.view.rgb, shot.depth, CAMERA)
    assert share_within_a_centimetre(first, usual) > 0.9999
    assert (first.mask == usual.mask).mean() > 0.9999


def test_a_frame_that_is_shrunk_as_on_a_gpu_comes_out_the_same(corrector, monkeypatch):
    def as_on_gpu(*frame):
        return [each.numpy() for each in shrunk_tensors(*frame, torch.device("cpu"))]

    monkeypatch.setattr(network, "shrunk_arrays", as_on_gpu)
    assert_matches(Corrector(device="cpu"), corrector)


def test_float16_matches_float32(corrector, shot):
    ours = Corrector(device="cpu", precision="float16").correct(shot.view.rgb, shot.depth, CAMERA)
    theirs = corrector.correct(shot.view.rgb, shot.depth, CAMERA)
    assert ours.mirrors[0].score == pytest.approx(theirs.mirrors[0].score, abs=0.02)
    assert ours.mirrors[0].score != theirs.mirrors[0].score
    assert share_within_a_centimetre(ours, theirs) > 0.995


@needs_cuda
@pytest.mark.parametrize("precision", ["float32", "float16"])
def test_cuda_is_chosen_and_matches_the_cpu(corrector, precision):
    on_gpu = Corrector(precision=precision)
    assert on_gpu.device == "cuda"
    assert_matches(on_gpu, corrector)
