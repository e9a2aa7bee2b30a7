"""The node's publishers. Each message is built only while somebody listens."""

from collections.abc import Callable
from copy import copy
from typing import Any

from mirror3d.msg import MirrorArray
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from visualization_msgs.msg import MarkerArray

from mirror3d_ros.core.result import Result
from mirror3d_ros.ros.conversions import image_message, mirrors_message
from mirror3d_ros.ros.markers import markers_message

QUEUE = 5


class Outputs:
    def __init__(self, node: Node, marker_lifetime: float) -> None:
        self._marker_lifetime = marker_lifetime
        self._depth = node.create_publisher(Image, "~/depth/image", QUEUE)
        self._info = node.create_publisher(CameraInfo, "~/depth/camera_info", QUEUE)
        self._mask = node.create_publisher(Image, "~/mask", QUEUE)
        self._mirrors = node.create_publisher(MirrorArray, "~/mirrors", QUEUE)
        self._markers = node.create_publisher(MarkerArray, "~/markers", QUEUE)

    def publish(self, result: Result, depth: Image, info: CameraInfo) -> None:
        header, info = depth.header, copy(info)
        info.header = header
        _offer(self._depth, lambda: image_message(result.depth, depth.encoding, header))
        _offer(self._info, lambda: info)
        _offer(self._mask, lambda: image_message(result.mask, "mono8", header))
        _offer(self._mirrors, lambda: mirrors_message(result.mirrors, header))
        _offer(
            self._markers, lambda: markers_message(result.mirrors, header, self._marker_lifetime)
        )


def _offer(publisher: Any, build: Callable[[], Any]) -> None:
    if publisher.get_subscription_count():
        publisher.publish(build())
