"""A camera driver and a consumer, for a node that runs in another process."""

import itertools
import os
import signal
import subprocess
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

from ament_index_python import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from mirror3d.msg import MirrorArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from helpers import CAMERA
from mirror3d_ros.ros.conversions import image_message, info_message

NODE = Path(get_package_prefix("mirror3d"), "lib/mirror3d/node")
INPUTS = ("color/image", "depth/image", "depth/camera_info")
OUTPUTS = {
    "depth/image": Image,
    "depth/camera_info": CameraInfo,
    "mask": Image,
    "mirrors": MirrorArray,
    "markers": MarkerArray,
}
TIMEOUT = 60
_namespaces = (f"rig_{os.getpid()}_{number}" for number in itertools.count())


@contextmanager
def running(*arguments, launch=False, qos=5, topics=INPUTS):
    namespace = next(_namespaces)
    words = [NODE, "--ros-args", "-r", f"__ns:=/{namespace}"]
    if launch:
        words = ["ros2", "launch", "mirror3d", "mirror3d.launch.py", f"namespace:={namespace}"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*words, *arguments], start_new_session=True, **pipes) as process:
        rig = Rig(namespace, process, qos, topics)
        try:
            yield rig
        finally:
            rig.node.destroy_node()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


class Rig:
    def __init__(self, namespace, process, qos, topics):
        self.namespace, self.process = namespace, process
        self.node, self.executor = Node("rig", namespace=namespace), SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.heard = defaultdict(list)
        kinds = zip((Image, Image, CameraInfo), topics, strict=True)
        self.publishers = [self.node.create_publisher(kind, topic, qos) for kind, topic in kinds]
        for topic, kind in OUTPUTS.items():
            self.node.create_subscription(kind, f"mirror3d/{topic}", self.heard[topic].append, 50)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def _on_diagnostics(self, report):
        self.heard["status"] += [
            s for s in report.status if s.name.startswith(self.namespace + "/")
        ]

    def frame(self, shot):
        """Return colour, depth and camera_info, each with its own header."""
        stamp = self.node.get_clock().now()
        a, b, c = (Header(stamp=stamp.to_msg(), frame_id="optical") for _ in range(3))
        images = [image_message(shot.view.rgb, "rgb8", a), image_message(shot.depth, "16UC1", b)]
        return [*images, info_message(CAMERA, shot.depth.shape, c)]

    def send(self, frame):
        for publisher, message in reversed(list(zip(self.publishers, frame, strict=True))):
            if message is not None:
                publisher.publish(message)

    def until(self, condition, make_frame=None):
        """Keep sending frames until the condition holds."""
        deadline = time.monotonic() + TIMEOUT
        while not (outcome := condition()):
            assert self.process.poll() is None, self.process.stdout.read()
            assert time.monotonic() < deadline, self.heard["status"][-1:]
            if make_frame:
                self.send(make_frame())
            pause = time.monotonic() + 0.1
            while time.monotonic() < pause:
                self.executor.spin_once(timeout_sec=0.02)
        return outcome

    def answer(self, make_frame):
        """Return a frame made by this call, and each output topic's message for it."""
        sent = []

        def remembered():
            sent.append(make_frame())
            return sent[-1]

        def complete():
            for frame in sent:
                replies = {
                    topic: message
                    for topic in OUTPUTS
                    for message in self.heard[topic]
                    if _header(message) == frame[1].header
                }
                if len(replies) == len(OUTPUTS):
                    return frame, replies
            return None

        return self.until(complete, remembered)

    def status(self, text, make_frame=None):
        self.heard["status"].clear()
        return self.until(
            lambda: [s for s in self.heard["status"] if text in s.message], make_frame
        )[0]

    def interrupt(self, number=signal.SIGINT):
        os.killpg(self.process.pid, number)
        return self.process.communicate(timeout=TIMEOUT)[0]


def _header(message):
    if isinstance(message, MarkerArray):
        return message.markers[0].header if message.markers else None
    return message.header
