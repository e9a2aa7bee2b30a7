"""Assembles the three input topics into frames."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from mirror3d_ros.io.messages import seconds
from mirror3d_ros.io.pairing import COLOUR, DEPTH, Pairer
from mirror3d_ros.ros.inputs import Input
from mirror3d_ros.ros.parameters import Parameters

FOLLOW_PERIOD = 0.25


@dataclass(frozen=True)
class Frame:
    colour: Image
    depth: Image
    info: CameraInfo
    arrived: float = field(default_factory=time.monotonic)


class FrameSource:
    def __init__(
        self, node: Node, parameters: Parameters, deliver: Callable[[Frame], None]
    ) -> None:
        self._deliver, self._max_skew = deliver, parameters.max_skew
        self._pairer = Pairer[Image](parameters.max_skew)
        self._info: CameraInfo | None = None
        self._pair: tuple[Image, Image] | None = None
        reliability = parameters.reliability
        self._images = [
            Input(node, Image, topic, partial(self._on_image, stream), reliability)
            for stream, topic in ((COLOUR, "color/image"), (DEPTH, "depth/image"))
        ]
        self._calibration = Input(
            node, CameraInfo, "depth/camera_info", self._on_info, reliability, latched=True
        )
        # A steady clock keeps running while simulated time stands still.
        node.create_timer(
            FOLLOW_PERIOD, self._follow, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def explain_silence(self) -> str:
        """Return why no frame would have been complete since the last call."""
        causes = [image.explain_silence() for image in self._images if not image.received]
        for image in self._images:
            image.received = 0
        if self._info is None:
            causes.append(f"no intrinsics yet: {self._calibration.explain_silence()}")
        if causes:
            return "; ".join(causes)
        if 0 in self._pairer.latest:
            return "colour or depth has a zero stamp, so they cannot be paired: mend the driver"
        return (
            f"colour and depth stamps never come within {self._max_skew:g} s of each other: "
            "switch on the driver's synchronisation, or raise `max_skew`"
        )

    def _follow(self) -> None:
        for each in (*self._images, self._calibration):
            each.follow_publishers()

    def _on_image(self, stream: int, image: Image) -> None:
        self._pair = self._pairer.add(stream, seconds(image.header.stamp), image) or self._pair
        self._flush()

    def _on_info(self, info: CameraInfo) -> None:
        self._info = info
        self._flush()

    def _flush(self) -> None:
        if self._pair and self._info is not None:
            self._deliver(Frame(*self._pair, self._info))
            self._pair = None
