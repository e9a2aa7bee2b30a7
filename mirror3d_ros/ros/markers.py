"""Draws each mirror for RViz: a translucent pane, its edge and its normal."""

import numpy as np
from geometry_msgs.msg import Vector3
from rclpy.duration import Duration
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from mirror3d_ros.core.result import Mirror
from mirror3d_ros.ros.conversions import points

NORMAL_LENGTH = 0.35
LIFT = 0.025
"""Metres between the glass and its pane, so that the corrected cloud does not flicker through."""
STYLES = {
    "pane": (Marker.TRIANGLE_LIST, (1.0, 1.0, 1.0), (0.0, 0.75, 1.0, 0.65)),
    "edge": (Marker.LINE_STRIP, (0.015, 0.0, 0.0), (0.0, 0.9, 1.0, 1.0)),
    "normal": (Marker.ARROW, (0.02, 0.05, 0.08), (1.0, 0.6, 0.0, 1.0)),
}


def markers_message(mirrors: list[Mirror], header: Header, lifetime: float) -> MarkerArray:
    markers = []
    for mirror in mirrors:
        for part, vertices in _shapes(mirror).items():
            kind, (x, y, z), (r, g, b, a) = STYLES[part]
            marker = Marker(
                header=header, ns=part, id=mirror.id, type=kind, points=points(vertices)
            )
            marker.scale, marker.color = Vector3(x=x, y=y, z=z), ColorRGBA(r=r, g=g, b=b, a=a)
            marker.lifetime = Duration(seconds=lifetime).to_msg()
            if kind == Marker.TRIANGLE_LIST:
                # RViz lights a pane without these, which turns it grey. It multiplies the alphas.
                marker.colors = [marker.color] * len(vertices)
            markers.append(marker)
    return MarkerArray(markers=markers)


def _shapes(mirror: Mirror) -> dict[str, np.ndarray]:
    corners, centre = mirror.outline + LIFT * mirror.normal, mirror.centre
    fan = [(0, index, index + 1) for index in range(1, len(corners) - 1)]
    return {
        "pane": corners[np.ravel(fan)],
        "edge": np.vstack([corners, corners[0]]),
        "normal": np.stack([centre, centre + NORMAL_LENGTH * mirror.normal]),
    }
