"""Each preset against an imitation of its driver, as that driver's source describes it."""

import os
import shutil
import sys
from dataclasses import dataclass, replace
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from helpers import CAMERA, ROOT

pytest.importorskip("rclpy")

import rclpy
from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data, qos_profile_system_default
from std_msgs.msg import Header

from mirror3d_ros.io.messages import decode_depth
from mirror3d_ros.ros.conversions import image_message, info_message
from mirror3d_ros.ros.launching import ARGUMENTS, read_presets
from mirror3d_ros.ros.transport import PROFILE_VARIABLES, large_image_profile
from rig import OK, Rig, mask_of, resized, running, started

PRESETS = read_presets(ROOT / "config/cameras.yaml")
LENS = (0.3, -0.1, 0.001, -0.001, 0.02, 0.05, -0.02, 0.01)
CONVERSIONS = {"rgb8": cv2.COLOR_RGBA2RGB, "bgr8": cv2.COLOR_RGB2BGR, "bgra8": cv2.COLOR_RGB2BGRA}
needs_launch = pytest.mark.skipif(
    not shutil.which("ros2"), reason="needs a full ROS 2, with `ros2 launch`"
)


@dataclass(frozen=True)
class Driver:
    topics: str
    frame_id: str
    shape: tuple
    encoding: str = "rgb8"
    qos: object = 10
    skew: float = 0
    lens: tuple = ()
    distorted: bool = False

    def connection(self):
        return {"topics": self.topics.split(), "qos": self.qos}

    def frames(self, rig, shot):
        camera = replace(CAMERA.resized(shot.depth.shape, self.shape), distortion=self.lens)
        pixels = cv2.cvtColor(resized(shot.view.rgb, self.shape), CONVERSIONS[self.encoding])
        depth = resized(shot.depth, self.shape)

        def frame():
            now = rig.node.get_clock().now()
            early, late = (
                Header(stamp=stamp.to_msg(), frame_id=self.frame_id)
                for stamp in (now, now + Duration(seconds=self.skew))
            )
            return (
                image_message(pixels, self.encoding, early),
                image_message(depth, "16UC1", late),
                info_message(camera, self.shape, late),
            )

        return frame

    def check(self, rig, shot):
        (_, sent, info), out = rig.answer(self.frames(rig, shot))
        before, after, glass = (
            decode_depth(sent),
            decode_depth(out["depth/image"]),
            mask_of(out) > 0,
        )
        np.testing.assert_array_equal(after[~glass], before[~glass])
        assert out["depth/camera_info"] == info
        truth = resized(shot.view.mask, self.shape) > 0
        assert (glass & truth).sum() > 0.8 * (glass | truth).sum()
        # The new depth lies on the plane only along the rays of the right lens model.
        lens = self.lens if self.distorted else ()
        camera = replace(CAMERA.resized(shot.depth.shape, self.shape), distortion=lens)
        changed, (mirror,) = after != before, out["mirrors"].mirrors
        points = camera.rays(self.shape)[changed] * after[changed, None] / 1000
        assert np.abs(points @ mirror.plane[:3] + mirror.plane[3]).max() < 0.002


DRIVERS = {
    "realsense": Driver(
        "/camera/camera/color/image_raw /camera/camera/aligned_depth_to_color/image_raw "
        "/camera/camera/aligned_depth_to_color/camera_info",
        "camera_color_optical_frame",
        (720, 1280),
        qos=qos_profile_system_default,
    ),
    "azure_kinect": Driver(
        "/rgb/image_raw /depth_to_rgb/image_raw /depth_to_rgb/camera_info",
        "rgb_camera_link",
        (1536, 2048),
        "bgra8",
        qos=1,
        skew=0.008,
        lens=LENS,
        distorted=True,
    ),
    "kinect2": Driver(
        "/kinect2/qhd/image_color_rect /kinect2/qhd/image_depth_rect /kinect2/qhd/camera_info",
        "kinect2_rgb_optical_frame",
        (540, 960),
        "bgr8",
        qos=5,
        lens=LENS[:5],
    ),
    "openni2": Driver(
        "/camera/rgb/image_raw /camera/depth/image_raw /camera/depth/camera_info",
        "camera_rgb_optical_frame",
        (480, 640),
        qos=1,
        skew=0.016,
    ),
    "orbbec": Driver(
        "/camera/color/image_raw /camera/depth/image_raw /camera/depth/camera_info",
        "camera_color_optical_frame",
        (720, 1280),
        skew=0.001,
        lens=LENS,
        distorted=True,
    ),
}


@pytest.mark.parametrize("name", sorted(PRESETS.keys() - {"generic"}))
def test_a_preset_suits_its_driver_whether_reliable_or_not(shot, name):
    preset, driver = PRESETS[name], DRIVERS[name]
    words = ["-p", f"rectified:={preset.rectified}"]
    for topic, target in preset.remappings({key: value[0] for key, value in ARGUMENTS.items()}):
        words += ["-r", f"{topic}:={target}"]
    with running(*words, **driver.connection()) as rig:
        driver.check(rig, shot)
        rig.restart_camera(driver.topics.split(), qos=qos_profile_sensor_data)
        driver.check(rig, shot)


def test_a_driver_without_the_profile_works_if_reliable_and_is_explained_if_not():
    with running(kinds=[]) as rig:
        plain = {key: value for key, value in os.environ.items() if key not in PROFILE_VARIABLES}
        camera = (sys.executable, ROOT / "test/plain_camera.py", rig.namespace)
        with started(*camera, "RELIABLE", "1536", "2048", env=plain):
            rig.until(lambda: any(message.mirrors for message in rig.heard["mirrors"]))
            assert rig.heard["mask"][0].width == 2048
        with started(*camera, "BEST_EFFORT", "1536", "2048", env=plain):
            assert rig.status("give the driver config/fastdds.xml").level != OK


@pytest.mark.skipif(hasattr(rclpy, "InitContextManager"), reason="Kilted ignores the variable")
def test_a_driver_that_is_confined_to_localhost_gets_a_profile_too(monkeypatch):
    with running(kinds=[]) as rig:
        monkeypatch.setenv("ROS_LOCALHOST_ONLY", "1")
        for name in PROFILE_VARIABLES:
            monkeypatch.delenv(name, raising=False)
        [profile] = large_image_profile().values()
        assert [each.text for each in ElementTree.parse(profile).iterfind(".//{*}type")] == ["SHM"]
        camera = (sys.executable, ROOT / "test/plain_camera.py", rig.namespace)
        with started(
            *camera, "BEST_EFFORT", "1536", "2048", env=os.environ | large_image_profile()
        ):
            rig.until(lambda: len(rig.heard["mask"]) >= 5)


def test_a_camera_on_its_side(shot):
    camera = replace(CAMERA, cx=CAMERA.cy, cy=639 - CAMERA.cx)
    rgb, depth, truth = map(np.rot90, (shot.view.rgb, shot.depth, shot.view.mask > 0))
    with running("-p", "rotation:=90") as rig:

        def frame():
            header = rig.frame(shot)[0].header
            images = image_message(rgb, "rgb8", header), image_message(depth, "16UC1", header)
            return *images, info_message(camera, depth.shape, header)

        glass = mask_of(rig.answer(frame)[1]) > 0
    assert (glass & truth).sum() > 0.8 * (glass | truth).sum()


@needs_launch
@pytest.mark.parametrize("name", DRIVERS)
def test_launch_starts_it_and_ctrl_c_stops_it(shot, name):
    driver, arguments = DRIVERS[name], (f"camera:={name}", "device:=cpu")
    with running(*arguments, launch="mirror3d.launch.py", **driver.connection()) as rig:
        driver.check(rig, shot)
        assert "process has finished cleanly" in rig.interrupt()


@needs_launch
def test_a_rig_starts_one_node_for_each_camera(shot, tmp_path):
    (tmp_path / "rig.yaml").write_text(
        "cameras:\n"
        "  - {namespace: left, camera: openni2, topic_prefix: /left_xtion, rotation: 0}\n"
        "  - {namespace: right}\n"
    )
    left = DRIVERS["openni2"].topics.replace("/camera/", "/left_xtion/").split()
    with running(f"rig:={tmp_path / 'rig.yaml'}", launch="rig.launch.py") as launched:
        for namespace, camera in (("left", {"topics": left}), ("right", {})):
            with Rig(namespace, launched.process) as rig:
                rig.restart_camera(**camera)
                rig.answer(lambda rig=rig: rig.frame(shot))
        assert launched.interrupt().count("process has finished cleanly") == 2
