"""Reports on /diagnostics and in the log how the node is doing, and why when it is silent."""

import statistics
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

PERIOD = 1.0
PATIENCE = 2.5
"""Seconds without a frame before the log is told. Discovery and slow cameras need that long."""


@dataclass
class _Period:
    start: float = field(default_factory=time.monotonic)
    delays: list[float] = field(default_factory=list)
    dropped: int = 0
    failed: int = 0
    fault: str = ""


class Health:
    def __init__(self, node: Node, device: str, explain_silence: Callable[[], str]) -> None:
        self._node, self._device, self._explain_silence = node, device, explain_silence
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 5)
        self._lock, self._period = threading.Lock(), _Period()
        self._mirrors, self._last_frame, self._logged = 0, time.monotonic(), ""
        node.create_timer(PERIOD, self._report, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def corrected(self, delay: float, mirrors: int) -> None:
        with self._lock:
            self._period.delays.append(delay)
            self._mirrors, self._last_frame = mirrors, time.monotonic()

    def dropped(self) -> None:
        with self._lock:
            self._period.dropped += 1

    def failed(self, fault: str) -> None:
        with self._lock:
            self._period.failed += 1
            self._period.fault, self._last_frame = fault, time.monotonic()

    def _report(self) -> None:
        with self._lock:
            period, self._period = self._period, _Period()
        now, silence = time.monotonic(), self._explain_silence()
        if period.fault:
            level = DiagnosticStatus.WARN if period.delays else DiagnosticStatus.ERROR
            message = period.fault
        elif period.delays:
            level, message = DiagnosticStatus.OK, "correcting"
        elif now - self._last_frame > PATIENCE:
            level, message = DiagnosticStatus.ERROR, silence
        else:
            level, message = DiagnosticStatus.WARN, "waiting for frames"
        if period.fault or period.delays or level == DiagnosticStatus.ERROR:
            self._log_once(level, message)

        values = {
            "device": self._device,
            "rate_hz": f"{len(period.delays) / (now - period.start):.1f}",
            "delay_ms": f"{1000 * statistics.median(period.delays):.1f}" if period.delays else "",
            "dropped": str(period.dropped),
            "failed": str(period.failed),
            "mirrors": str(self._mirrors if period.delays else 0),
        }
        status = DiagnosticStatus(
            level=level,
            name=self._node.get_fully_qualified_name().lstrip("/"),
            message=message,
            hardware_id=self._device,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def _log_once(self, level: bytes, message: str) -> None:
        if message == self._logged:
            return
        self._logged = message
        if level == DiagnosticStatus.OK:
            self._node.get_logger().info(message)
        else:
            self._node.get_logger().error(message)
