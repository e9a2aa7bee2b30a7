from types import SimpleNamespace

import numpy as np
import pytest

from mirror3d_ros import Camera, InputError
from mirror3d_ros.io.frame_table import read_frame_table
from mirror3d_ros.io.messages import decode_camera, decode_colour, decode_depth
from mirror3d_ros.io.pairing import COLOUR, DEPTH, Pairer


def image(pixels, encoding, padding=0, big=False):
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big else "<")).reshape(len(pixels), -1)
    rows = np.pad(rows.view(np.uint8), ((0, 0), (0, padding)))
    height, width = pixels.shape[:2]
    layout = {"step": rows.shape[1], "is_bigendian": big, "data": rows.tobytes()}
    return SimpleNamespace(height=height, width=width, encoding=encoding, **layout)


@pytest.mark.parametrize("seed", range(20))
def test_any_row_layout_decodes_to_the_same_pixels(seed):
    rng = np.random.default_rng(seed)
    shape, layout = rng.integers(1, 30, 2), (int(rng.integers(8)), bool(rng.integers(2)))
    bgra = rng.integers(256, size=(*shape, 4), dtype=np.uint8)
    rgb = bgra[..., 2::-1]
    for pixels, encoding in ((rgb, "rgb8"), (bgra[..., :3], "bgr8"), (bgra, "bgra8")):
        np.testing.assert_array_equal(decode_colour(image(pixels.copy(), encoding, *layout)), rgb)
    whole, real = rng.integers(65536, size=shape, dtype=np.uint16), rng.random(shape, np.float32)
    for pixels, encoding in ((whole, "16UC1"), (whole, "mono16"), (real, "32FC1")):
        np.testing.assert_array_equal(
            decode_depth(image(pixels, encoding, *layout)), pixels, strict=True
        )


@pytest.mark.parametrize(
    "change", [{"data": b"12"}, {"step": 2}, {"height": 2**31}, {"width": 0}, {"encoding": "rgb8"}]
)
def test_inconsistent_depth_is_refused(change):
    message = image(np.ones((4, 4), np.uint16), "16UC1")
    vars(message).update(change)
    with pytest.raises(InputError, match="depth"):
        decode_depth(message)


def test_rectified_chooses_between_p_and_k():
    k, p = [500, 0, 320, 0, 501, 240, 0, 0, 1], [490, 0, 321, 0, 0, 491, 241, 0, 0, 0, 1, 0]
    lens = (0.1, 0, 0, 0, 0)
    info = SimpleNamespace(width=640, height=480, k=k, p=p, d=lens, distortion_model="plumb_bob")
    assert decode_camera(info, info, rectified=True) == Camera(490, 491, 321, 241)
    assert decode_camera(info, info, rectified=False) == Camera(500, 501, 320, 240, lens)


@pytest.mark.parametrize("seed", range(20))
def test_pairs_stay_true_through_loss_lag_and_a_looping_bag(seed):
    rng = np.random.default_rng(seed)
    period = 1 / rng.choice([5, 30, 90])
    skew, lag = rng.uniform(-1, 1) * min(0.3 * period, 0.017), rng.uniform(-3, 3)
    pairer = Pairer(max_skew=0.02)
    for _ in range(2):
        kept = rng.random((2, 100)) > 0.15
        kept[:, :8] = True
        arrivals = sorted(
            (n + lag * s, s, n) for s in (COLOUR, DEPTH) for n in np.flatnonzero(kept[s])
        )
        pairs = [pairer.add(s, 100 + n * period + skew * s, n) for _, s, n in arrivals]
        assert list(filter(None, pairs)) == [(n, n) for n in np.flatnonzero(kept.all(0))]


@pytest.mark.parametrize(
    "text",
    [
        "name,fx,fy,cx,cy\na,519.5,519,304,228\n",
        "\ufeffName, FX, FY, CX, CY\r\n\r\na, 519.5, 519, 304, 228\r\n,,,,\r\n",
        "My camera\nname;fx;fy;cx;cy\na;519,5;519;304;228",
        '"cy"\t"cx"\t"fy"\t"fx"\t"name"\n228\t304\t519\t519.5\t"a"\n',
    ],
)
def test_frame_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "frames.csv").write_bytes(text.encode())
    rows = read_frame_table(tmp_path / "frames.csv")
    assert {name: row.camera for name, row in rows.items()} == {"a": Camera(519.5, 519, 304, 228)}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,519,5,519,304,228", "line 2: 6 cells"),
        ("a,519,,304,228", "line 2: fy is ''"),
        ("a,519,519,304,228\na,500,500,304,228", "line 3: frame a has an earlier"),
    ],
)
def test_ambiguous_frame_tables_are_refused(tmp_path, rows, message):
    (tmp_path / "frames.csv").write_text(f"name,fx,fy,cx,cy\n{rows}\n")
    with pytest.raises(InputError, match=message):
        read_frame_table(tmp_path / "frames.csv")
