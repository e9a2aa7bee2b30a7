"""Image messages and files: whatever drivers send, and whatever can go wrong on the way."""

import struct
import tracemalloc
import zlib
from contextlib import suppress
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from helpers import CAMERA
from mirror3d_ros import InputError
from mirror3d_ros.io.files import read_depth, read_rgb
from mirror3d_ros.io.messages import decode_colour, decode_depth, decode_frame, depth_encoding
from recordings import camera_info, compressed, compressed_depth, image

SEEDS = pytest.mark.parametrize("seed", range(20))
ORANGE = np.full((16, 24, 3), (220, 120, 30), np.uint8)


def assert_identical(actual, expected):
    # NumPy's own `strict` needs 1.24.
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(actual, expected)


def random_depth(rng):
    shape = rng.integers(1, 40, 2)
    depth = rng.integers(2 ** rng.integers(1, 17), size=shape, dtype=np.uint16)
    return depth * (rng.random(shape) < rng.choice([0, 0.05, 0.5, 0.95, 1]))


@SEEDS
def test_any_row_layout_decodes_to_the_same_pixels(seed):
    rng = np.random.default_rng(seed)
    shape, layout = rng.integers(1, 30, 2), (int(rng.integers(8)), bool(rng.integers(2)))
    rgba = rng.integers(256, size=(*shape, 4), dtype=np.uint8)
    for encoding in ("rgb8", "bgr8", "rgba8", "bgra8"):
        pixels = rgba[..., ["rgba".index(channel) for channel in encoding[:-1]]].copy()
        np.testing.assert_array_equal(
            decode_colour(image(pixels, encoding, *layout)), rgba[..., :3]
        )
    grey = decode_colour(image(rgba[..., 0].copy(), "mono8", *layout))
    np.testing.assert_array_equal(grey, rgba[..., [0, 0, 0]])
    whole, real = rng.integers(65536, size=shape, dtype=np.uint16), rng.random(shape, np.float32)
    real.flat[rng.integers(real.size, size=4)] = 0, np.nan, np.inf, -np.inf
    for pixels, encoding in ((whole, "16UC1"), (whole, "mono16"), (real, "32FC1")):
        depth = decode_depth(message := image(pixels, encoding, *layout))
        assert_identical(depth, pixels)
        assert depth_encoding(message, depth) == encoding


@pytest.mark.parametrize("seed", range(5))
def test_yuv_and_bayer_keep_their_colours(seed):
    r, g, b = rgb = np.random.default_rng(seed).integers(256, size=3)
    bt601 = np.array([[66, 129, 25], [-38, -74, 112], [112, -94, -18]])
    y, u, v = np.rint(bt601 @ rgb / 256) + (16, 128, 128)
    messages = [
        image(np.tile(np.uint8(pair), (8, 4, 1)), encoding, padding=seed)
        for encoding, pair in {"yuv422": [[u, y], [v, y]], "yuv422_yuy2": [[y, u], [y, v]]}.items()
    ]
    for order in ("rggb", "bggr", "gbrg", "grbg"):
        cell = np.uint8([{"r": r, "g": g, "b": b}[name] for name in order]).reshape(2, 2)
        mosaic, encoding = np.tile(cell, (4, 4)), f"bayer_{order}8"
        messages += [
            image(mosaic, encoding),
            compressed(mosaic, ".png", f"{encoding}; png compressed "),
        ]
    for message in messages:
        np.testing.assert_allclose(decode_colour(message), np.full((8, 8, 3), rgb), atol=2)


@pytest.mark.parametrize(
    ("stored", "suffix", "description"),
    [
        (ORANGE[..., ::-1], ".jpg", "rgb8; jpeg compressed bgr8"),
        (ORANGE[..., ::-1], ".jpg", "jpeg"),
        (ORANGE[..., ::-1], ".png", "bgra8; png compressed bgr8"),
        (ORANGE[..., ::-1] * np.uint16(257), ".png", "rgb16; png compressed bgr16"),
        (ORANGE[..., ::-1], ".tiff", "bgr8; tiff compressed "),
        (ORANGE, ".tiff", "rgb8; tiff compressed "),
    ],
)
def test_compressed_colour(stored, suffix, description):
    np.testing.assert_allclose(
        decode_colour(compressed(stored, suffix, description)), ORANGE, atol=2
    )


@SEEDS
def test_compressed_depth_is_exact_in_millimetres_and_close_in_metres(seed):
    rng = np.random.default_rng(seed)
    for codec in ("", "png", "rvl", "rvl", "rvl"):
        depth = random_depth(rng)
        assert_identical(decode_depth(compressed_depth(depth, codec)), depth)
        metres = np.where(depth, rng.uniform(0.3, 9.9, depth.shape), np.nan).astype(np.float32)
        decoded = decode_depth(message := compressed_depth(metres, codec))
        np.testing.assert_allclose(decoded, metres, rtol=1e-3)
        assert depth_encoding(message, decoded) == "32FC1"
    bare = compressed(depth, ".tiff", "16UC1; tiff compressed")
    np.testing.assert_array_equal(decode_depth(bare), depth)


def test_rvl_worked_by_hand():
    # 2 holes, 2 readings, +1000 (zigzag 0o3720), -1 (zigzag 1), 1 hole, 0 readings.
    data = bytes(12) + struct.pack("<4I", 5, 1, 0x228AF311, 0)
    message = SimpleNamespace(format="16UC1; compressedDepth rvl", data=data)
    assert decode_depth(message).tolist() == [[0, 0, 1000, 999, 0]]


def test_the_largest_cameras_fit():
    depth = np.zeros((3072, 4096), np.uint16)
    depth[-1, -2:] = 65535, 1
    for message in (image(depth, "16UC1"), compressed_depth(depth), compressed_depth(depth, "rvl")):
        assert np.array_equal(decode_depth(message), depth)


def spoilable(rng):
    depth = rng.integers(1, 5000, (20, 30), dtype=np.uint16)
    colour = rng.integers(256, size=(20, 30, 3), dtype=np.uint8)
    depths = [image(depth, "16UC1"), compressed_depth(depth), compressed_depth(depth, "rvl")]
    colours = [image(colour, "rgb8"), *(compressed(colour, s, s[1:]) for s in (".jpg", ".png"))]
    return [(decode_depth, each) for each in depths] + [(decode_colour, each) for each in colours]


@SEEDS
def test_truncated_messages_are_refused(seed):
    rng = np.random.default_rng(seed)
    for decode, message in spoilable(rng):
        # A PNG's last bytes hold no pixels.
        message.data = message.data[: seed if seed < 5 else rng.integers(len(message.data) - 20)]
        with pytest.raises(InputError):
            decode(message)


@SEEDS
def test_corrupt_messages_give_an_image_or_a_refusal(seed):
    rng = np.random.default_rng(seed)
    for decode, message in spoilable(rng):
        intact = np.frombuffer(message.data, np.uint8)
        for reach in (30, 200, len(intact)) * 3:
            message.data = intact.copy()
            message.data[rng.integers(reach, size=3)] = rng.integers(256, size=3)
            with suppress(InputError):
                assert decode(message).dtype == (np.uint8 if decode is decode_colour else np.uint16)


@pytest.mark.parametrize(
    "change", [{"data": b"12"}, {"step": 2}, {"height": 2**31}, {"width": 0}, {"encoding": "rgb8"}]
)
def test_inconsistent_depth_is_refused(change):
    message = image(np.ones((4, 4), np.uint16), "16UC1")
    vars(message).update(change)
    with pytest.raises(InputError, match="depth"):
        decode_depth(message)


def test_mistaken_streams_are_named():
    depth = np.ones((4, 5), np.uint16)
    mistakes = [
        (decode_colour, image(depth, "16UC1"), "use rgb8"),
        (decode_colour, compressed_depth(depth), "is it the depth topic"),
        (decode_colour, image(np.ones((4, 5, 2), np.uint8), "yuv422"), "size"),
        (
            decode_depth,
            compressed(ORANGE[..., 0], ".jpg", "16UC1; jpeg compressed mono8"),
            "16-bit",
        ),
        (decode_depth, compressed_depth(depth, "zstd"), "png or rvl"),
    ]
    for decode, message, cause in mistakes:
        with pytest.raises(InputError, match=cause):
            decode(message)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [8193, 12_000, 30_000, 65_000])
def test_bombs_are_refused_before_they_are_unpacked(tmp_path, side):
    png = bytearray(cv2.imencode(".png", np.zeros((8, 8), np.uint16))[1])
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    jpeg = bytearray(cv2.imencode(".jpg", ORANGE)[1])
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, side, side)
    (tmp_path / "a.png").write_bytes(png)
    (tmp_path / "a.jpg").write_bytes(jpeg)
    rvl = struct.pack("<12x3I", side, side, 0)
    bombs = [
        (read_depth, tmp_path / "a.png"),
        (read_rgb, tmp_path / "a.jpg"),
        (decode_colour, SimpleNamespace(format="jpeg", data=jpeg)),
        (decode_depth, SimpleNamespace(format="16UC1; compressedDepth", data=bytes(12) + png)),
        (decode_depth, SimpleNamespace(format="16UC1; compressedDepth rvl", data=rvl)),
    ]
    tracemalloc.start()
    try:
        for decode, bomb in bombs:
            with pytest.raises(InputError, match="8192 pixels at most"):
                decode(bomb)
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("larger", [(960, 1280), (968, 1296), (1536, 2048)])
def test_larger_colour_is_shrunk_whichever_image_the_info_describes(larger):
    rgb, shape = np.zeros((*larger, 3), np.uint8), (480, 640)
    rgb[: larger[0] // 2, : larger[1] // 2] = 255
    images = image(rgb, "rgb8"), image(np.ones(shape, np.uint16), "16UC1")
    for size in (shape, larger):
        info = camera_info(CAMERA.resized(shape, size), size)
        small, _, camera = decode_frame(*images, info, rectified=True)
        assert (small.shape[:2], (small[..., 0] > 127).sum()) == (shape, 240 * 320)
        np.testing.assert_allclose(camera.matrix, CAMERA.matrix)


def test_unaligned_realsense_depth_is_not_taken_for_the_same_view(corrector):
    colour = image(np.zeros((720, 1280, 3), np.uint8), "rgb8")
    depth = image(np.ones((480, 848), np.uint16), "16UC1")
    with pytest.raises(InputError, match="registered"):
        corrector.correct(*decode_frame(colour, depth, camera_info(CAMERA, (480, 848)), True))
