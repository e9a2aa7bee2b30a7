"""Judges a known mirror in a frame where the network is not sure of it."""

import numpy as np

from mirror3d_ros.core.floor import floor_through
from mirror3d_ros.core.pixels import share
from mirror3d_ros.core.regions import LIKELY
from mirror3d_ros.core.tracking.track import Track, Verdict
from mirror3d_ros.core.tracking.view import View

MOST_CONTRADICTION = 0.5
MOST_SOLID = 0.9
MOST_NEW_LEAK = 0.45
MOST_FLOOR = 0.5
FAIR_SIZES = (0.005, 0.4)
"""The shares of the image at which the network should see a mirror."""


def judge(view: View, track: Track, belief: np.ndarray) -> Verdict:
    if view.edge_on:
        return Verdict.UNDECIDED
    plane, visible = view.mirror.plane, view.extent & ~view.in_front
    # A door has opened, the mirror has been covered, or its frame has gone.
    if (
        view.folded(plane).contradiction() > MOST_CONTRADICTION
        or share(view.on_plane, visible) > MOST_SOLID
        or view.leak() > track.usual_leak + MOST_NEW_LEAK
    ):
        return Verdict.REFUTED
    if floor_through(view.grid, view.window, visible, view.on_plane, plane) > MOST_FLOOR:
        return Verdict.DOUBTED
    if belief[view.window][visible].mean() > LIKELY:
        return Verdict.LIKELY
    size = np.count_nonzero(visible) / view.grid.metres.size
    fair = FAIR_SIZES[0] < size < FAIR_SIZES[1] and share(visible, view.extent) > 0.7
    return Verdict.MISSED if fair else Verdict.UNDECIDED
