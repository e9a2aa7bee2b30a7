"""`mirror3d bench`. No test here looks at how long anything took."""

import re

import pytest

from helpers import command
from mirror3d_ros.io.files import read_rgb


@pytest.mark.parametrize(
    ("part", "needs", "lines"),
    [
        ("correct", "torchvision", [r"tracked +640x480 +5 +[1-5] .* times faster .*R-CNN.* ms"]),
        ("node", "rclpy", [r"relay +640x480 +0 +\d", r"node +640x480 +5 +\d"]),
        ("files", "rosbags", [r"folder +640x480 +1 +\d", r"bag +640x480 +5 +\d"]),
        ("training", "mirror3d_training", [r"fit +\d", r"evaluate +\d"]),
    ],
)
def test_each_interface_is_timed(part, needs, lines):
    pytest.importorskip(needs)
    run = command("mirror3d", "bench", part, "--repeats", 1, "--sizes", 640)
    assert all(re.search(line, run.stdout) for line in lines), run.stdout + run.stderr


def test_the_bathrooms_map_loses_its_ghost_room_and_gains_its_mirror(tmp_path):
    pytest.importorskip("open3d", exc_type=ImportError)
    options = ("--rooms", "bathroom", "--sensors", "structured_light", "-o", tmp_path / "map.png")
    row = command("mirror3d", "bench", "mapping", *options).stdout.splitlines()[2].split()
    raw_ghosts, ghosts, _, _, mirror = (float(cell.rstrip("%")) for cell in row[2:7])
    assert raw_ghosts > 5
    assert ghosts < 0.05 * raw_ghosts
    assert mirror > 90
    red, green, _ = read_rgb(tmp_path / "map.png").astype(int).transpose(2, 0, 1)
    assert (red - green > 100).any()
