import os
from pathlib import Path

import pytest

from helpers import write_folder
from mirror3d_ros import Corrector
from mirror3d_ros.simulation.tour import bedroom, camera_for, shoot

# The hub's client overflows on a timeout of over 24 days, which some set to mean "never".
os.environ["HF_HUB_ETAG_TIMEOUT"] = "300"

USERS_OF_ROS = {"test_bench", "test_cameras", "test_node", "test_overlay", "test_poses"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give each file to one worker. Two workers might pick the same domain, so ROS gets one."""
    for item in items:
        name = item.path.stem
        item.add_marker(pytest.mark.xdist_group("ros" if name in USERS_OF_ROS else name))


@pytest.fixture(scope="session")
def corrector():
    return Corrector(device="cpu")


@pytest.fixture(scope="session")
def shot():
    """A 640x480 view of a mirror beside a doorway."""
    return shoot(bedroom(), 0.5, (480, 640))


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A labelled folder of three small frames."""
    shots = [shoot(bedroom(), at, (240, 320)) for at in (0, 0.5, 1)]
    return write_folder(tmp_path_factory.mktemp("set") / "data", shots, camera_for((240, 320)))


@pytest.fixture(scope="session")
def real_data():
    root = Path(os.environ.get("MIRROR3D_DATA", "/nonexistent"))
    if not root.is_dir():
        pytest.skip("MIRROR3D_DATA does not name a folder of real frames")
    return root
