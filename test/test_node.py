"""The installed node, as a separate process, over real topics."""

import os
import shutil
import signal
import subprocess
from dataclasses import asdict

import numpy as np
import pytest
import yaml
from PIL import Image

from helpers import CAMERA, ROOT, command

rclpy = pytest.importorskip("rclpy")

from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data  # noqa: E402
from visualization_msgs.msg import Marker  # noqa: E402

from mirror3d_ros.io.messages import decode_depth  # noqa: E402
from mirror3d_ros.ros.conversions import image_message  # noqa: E402
from mirror3d_ros.ros.parameters import Parameters  # noqa: E402
from mirror3d_ros.ros.transport import isolate, use_large_image_profile  # noqa: E402
from rig import NODE, running  # noqa: E402

CAMERAS = yaml.safe_load((ROOT / "config/cameras.yaml").read_text())


@pytest.fixture(scope="module", autouse=True)
def private_network():
    isolate()
    use_large_image_profile()
    rclpy.init(args=[])
    yield
    rclpy.shutdown()


@pytest.fixture(scope="module")
def rig():
    with running("--params-file", ROOT / "config/mirror3d.yaml", "-p", "device:=cpu") as rig:
        yield rig


def test_publishes_what_the_library_gives(rig, shot, corrector):
    (_, depth, info), out = rig.answer(lambda: rig.frame(shot))
    expected = corrector.correct(shot.view.rgb, shot.depth, CAMERA)
    assert (out["depth/image"].encoding, out["mask"].encoding) == (depth.encoding, "mono8")
    np.testing.assert_allclose(decode_depth(out["depth/image"]), expected.depth, atol=1)
    assert out["mask"].data.tobytes() == expected.mask.tobytes()
    assert out["depth/camera_info"] == info
    (mirror,), (truth,) = out["mirrors"].mirrors, expected.mirrors
    np.testing.assert_allclose(mirror.plane, [*truth.normal, truth.offset], atol=1e-3)
    assert mirror.centre.z == pytest.approx(truth.centre[2], abs=1e-3)
    assert len(mirror.outline) == len(truth.outline)

    markers = {marker.type: marker for marker in out["markers"].markers}
    assert all(m.id == mirror.id and m.lifetime.nanosec == 5e8 for m in markers.values())
    pane, (tail, tip) = markers[Marker.TRIANGLE_LIST], markers[Marker.ARROW].points
    assert 0 < pane.color.a < 1
    assert len(pane.points) == 3 * (len(mirror.outline) - 2)
    arrow = np.array([tip.x - tail.x, tip.y - tail.y, tip.z - tail.z])
    np.testing.assert_allclose(arrow / np.linalg.norm(arrow), truth.normal, atol=1e-3)
    assert rig.status("correcting", lambda: rig.frame(shot)).level == b"\x00"


def test_float_depth_and_bgra_with_skewed_stamps(rig, shot):
    metres = np.where(shot.depth, shot.depth / 1000, np.nan).astype(np.float32)

    def frame():
        colour, depth, info = rig.frame(shot)
        colour.header.stamp.nanosec = abs(colour.header.stamp.nanosec - 8_000_000)
        bgra = shot.view.rgb[..., [2, 1, 0, 0]]
        return (
            image_message(bgra, "bgra8", colour.header),
            image_message(metres, "32FC1", depth.header),
            info,
        )

    _, out = rig.answer(frame)
    outside = np.frombuffer(out["mask"].data, np.uint8).reshape(metres.shape) == 0
    assert out["depth/image"].encoding == "32FC1"
    assert decode_depth(out["depth/image"])[outside].tobytes() == metres[outside].tobytes()
    assert not outside.all()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda c, d, i: setattr(d, "data", d.data[:100]), "cut short"),
        (lambda c, d, i: setattr(c, "encoding", "jpeg"), "encoding 'jpeg'"),
        (lambda c, d, i: setattr(c, "height", 240), "640x240 but depth is 640x480"),
        (lambda c, d, i: setattr(i, "width", 848), "camera_info is for 848x480"),
        (lambda c, d, i: (i.k.fill(0), i.p.fill(0)), "no intrinsics"),
        (lambda c, d, i: setattr(d.header, "frame_id", "infrared"), "registration"),
        (lambda c, d, i: setattr(c.header.stamp, "sec", 1), "max_skew"),
        (lambda c, d, i: setattr(c.header, "stamp", type(c.header.stamp)()), "zero stamp"),
    ],
)
def test_bad_frames_are_explained_and_survived(rig, shot, spoil, cause):
    headers = []

    def bad_frame():
        frame = rig.frame(shot)
        spoil(*frame)
        headers.append(frame[1].header)
        return frame

    assert rig.status(cause, bad_frame).level != b"\x00"
    # The first may still be paired with the last good camera_info.
    assert not any(image.header in headers[1:] for image in rig.heard["depth/image"])
    rig.answer(lambda: rig.frame(shot))


def test_a_flood_is_dropped_down_to_the_newest_frame(rig, shot):
    rig.answer(lambda: rig.frame(shot))
    flood = [rig.frame(shot) for _ in range(60)]
    for frame in flood:
        rig.send(frame)
    rig.until(lambda: rig.heard["mirrors"][-1].header == flood[-1][1].header)
    headers = [frame[1].header for frame in flood]
    assert sum(message.header in headers for message in rig.heard["mirrors"]) < len(flood)


def test_silence_is_explained_until_a_latched_camera_info_comes(shot):
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    with running(qos=latched) as rig:
        rig.status("color/image has a publisher, but nothing arrives")
        rig.status("no intrinsics yet", lambda: [*rig.frame(shot)[:2], None])
        rig.send([None, None, rig.frame(shot)[2]])
        rig.answer(lambda: [*rig.frame(shot)[:2], None])
        assert "no intrinsics yet" in rig.interrupt()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_follows_a_best_effort_camera_and_stops_cleanly(shot, number):
    with running("-p", "marker_lifetime:=2", qos=qos_profile_sensor_data) as rig:
        _, out = rig.answer(lambda: rig.frame(shot))
        assert out["markers"].markers[0].lifetime.sec == 2
        os.kill(rig.process.pid, number)
        log = rig.interrupt(number)
        assert rig.process.returncode == 0
        assert "Traceback" not in log
        assert "deprecated" not in log


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("model:=/absent.pt", "does not exist"),
        ("min_score:=80", "between 0 and 1"),
        ("threads:=two", "int"),
    ],
)
def test_a_bad_setting_ends_it_with_one_line(setting, cause):
    run = subprocess.run(
        [NODE, "--ros-args", "-p", setting], capture_output=True, text=True, timeout=60
    )
    assert run.returncode == 1
    (line,) = run.stderr.splitlines()
    assert cause in line


def test_the_parameter_file_holds_every_default():
    text = (ROOT / "config/mirror3d.yaml").read_text().replace("# rectified:", "rectified:")
    assert yaml.safe_load(text)["/**"]["ros__parameters"] == asdict(Parameters())


@pytest.mark.skipif(not shutil.which("ros2"), reason="needs a full ROS 2, with `ros2 launch`")
@pytest.mark.parametrize("camera", CAMERAS)
def test_launch_starts_it_and_ctrl_c_stops_it(shot, camera):
    topics = [CAMERAS[camera][f"{name}_topic"] for name in ("color", "depth", "camera_info")]
    with running(f"camera:={camera}", "device:=cpu", launch=True, topics=topics) as rig:
        rig.answer(lambda: rig.frame(shot))
        assert "process has finished cleanly" in rig.interrupt()


def test_demo(tmp_path):
    run = command("mirror3d", "demo", "--frames", 12, "-o", tmp_path / "demo.gif")
    assert run.returncode == 0, run.stderr
    row = next(line for line in run.stdout.splitlines() if "RMSE on the mirror" in line)
    before, after = map(float, row.split()[-2:])
    assert after < before / 10
    assert Image.open(tmp_path / "demo.gif").width > 800
