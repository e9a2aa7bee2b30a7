"""Plays frames to the real node, in another process, as a camera driver would."""

import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import rclpy
from mirror3d.msg import MirrorArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from mirror3d_ros.core.camera import Camera
from mirror3d_ros.core.result import Mirror, Result
from mirror3d_ros.errors import Mirror3DError
from mirror3d_ros.io.messages import decode_depth, seconds
from mirror3d_ros.ros.conversions import image_message, info_message
from mirror3d_ros.ros.transport import isolate, use_large_image_profile

START_TIMEOUT = 90.0
Pair = tuple[np.ndarray, np.ndarray]


@dataclass
class Delivery:
    """One frame sent, and what came back. Times are `time.perf_counter`'s."""

    sent: float
    received: float | None = None
    replies: dict[str, Image | MirrorArray] = field(default_factory=dict)

    def result(self) -> Result | None:
        if len(self.replies) < 3:
            return None
        mask = self.replies["mask"]
        mirrors = [
            Mirror(
                m.id,
                m.score,
                m.plane[:3],
                m.plane[3],
                np.array([(p.x, p.y, p.z) for p in m.outline]),
            )
            for m in self.replies["mirrors"].mirrors
        ]
        labels = np.frombuffer(mask.data, np.uint8).reshape(mask.height, mask.width)
        return Result(decode_depth(self.replies["depth/image"]), labels, mirrors)


def replay(
    pairs: Sequence[Pair], camera: Camera, rate: float, ros_args: list[str]
) -> list[Delivery]:
    """Send RGB and millimetre depth at `rate`, once the node has answered a first frame."""
    isolate()
    use_large_image_profile()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        with _node_process(ros_args) as process:
            driver, deadline = _Driver(camera), time.monotonic() + START_TIMEOUT
            while not driver.wait(0.5, driver.send(pairs[0]).result):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise Mirror3DError("the node did not start; its own message is above")
            deliveries, start = [], time.perf_counter()
            for count, pair in enumerate(pairs, 1):
                deliveries.append(driver.send(pair))
                driver.wait(start + count / rate - time.perf_counter())
            driver.wait(2, deliveries[-1].result)
            return deliveries
    finally:
        rclpy.shutdown()


@contextmanager
def _node_process(ros_args: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-m", "mirror3d_ros", "node", "--ros-args", *ros_args]
    with subprocess.Popen([*command, "--log-level", "fatal"]) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)


class _Driver:
    def __init__(self, camera: Camera) -> None:
        self._node, self._executor = Node("simulated_camera"), SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._camera, self._deliveries = camera, dict[float, Delivery]()
        self._colour = self._node.create_publisher(Image, "color/image", 5)
        self._depth = self._node.create_publisher(Image, "depth/image", 5)
        self._info = self._node.create_publisher(CameraInfo, "depth/camera_info", 5)
        for kind, topic in ((Image, "depth/image"), (Image, "mask"), (MirrorArray, "mirrors")):
            self._node.create_subscription(kind, f"mirror3d/{topic}", self._receiver(topic), 10)

    def send(self, pair: Pair) -> Delivery:
        header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id="camera")
        colour, depth = (
            image_message(pair[0], "rgb8", header),
            image_message(pair[1], "16UC1", header),
        )
        self._info.publish(info_message(self._camera, pair[1].shape, header))
        delivery = self._deliveries[seconds(header.stamp)] = Delivery(time.perf_counter())
        self._colour.publish(colour)
        self._depth.publish(depth)
        return delivery

    def wait(self, duration: float, done: Callable[[], object] = bool) -> bool:
        end = time.perf_counter() + duration
        while not done() and (left := end - time.perf_counter()) > 0:
            self._executor.spin_once(timeout_sec=left)
        return bool(done())

    def _receiver(self, topic: str) -> Callable[[Image | MirrorArray], None]:
        def receive(message: Image | MirrorArray) -> None:
            if delivery := self._deliveries.get(seconds(message.header.stamp)):
                delivery.replies[topic] = message
                if topic == "depth/image":
                    delivery.received = time.perf_counter()

        return receive
