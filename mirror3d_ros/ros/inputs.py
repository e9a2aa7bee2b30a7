"""Subscriptions that adopt their publishers' QoS."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

QUEUE = 5


class Input:
    """Best effort loses large images, but reliable hears nothing from a best-effort publisher."""

    def __init__(
        self,
        node: Node,
        kind: type,
        topic: str,
        callback: Callable[[Any], None],
        reliability: str,
        latched: bool = False,
    ) -> None:
        """With `latched`, also fetch what a transient-local publisher sent earlier."""
        self.topic: str = node.resolve_topic_name(topic)
        self.received = 0
        self._node, self._reliability, self._latched = node, reliability, latched

        def receive(message: Any) -> None:
            self.received += 1
            callback(message)

        self._subscribe = lambda qos: node.create_subscription(kind, topic, receive, qos)
        self._qos = self._suited_to(self._offers())
        self._subscription = self._subscribe(self._qos)

    def follow_publishers(self) -> None:
        offers = self._offers()
        if offers and (qos := self._suited_to(offers)) != self._qos:
            self._node.destroy_subscription(self._subscription)
            self._qos, self._subscription = qos, self._subscribe(qos)

    def explain_silence(self) -> str:
        offers = self._offers()
        if not offers:
            return f"nothing publishes {self.topic}: start the camera driver, or remap the topic"
        if self._reliability == "reliable" and _any_best_effort(offers):
            return f"{self.topic} is published best effort: set `reliability` to auto"
        if self._qos.reliability == ReliabilityPolicy.BEST_EFFORT:
            return (
                f"nothing arrives on {self.topic}: if the camera is running, best effort is losing "
                "its messages, so make the driver reliable or give it config/fastdds.xml"
            )
        return f"{self.topic} has a publisher, but nothing arrives: check the camera"

    def _offers(self) -> list[QoSProfile]:
        return [info.qos_profile for info in self._node.get_publishers_info_by_topic(self.topic)]

    def _suited_to(self, offers: list[QoSProfile]) -> QoSProfile:
        qos = QoSProfile(depth=QUEUE)
        following = self._reliability == "auto"
        if self._reliability == "best_effort" or (following and _any_best_effort(offers)):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if self._latched and {o.durability for o in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        return qos


def _any_best_effort(offers: list[QoSProfile]) -> bool:
    return any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers)
