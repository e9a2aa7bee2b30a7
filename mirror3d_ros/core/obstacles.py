"""Finds the holes that belong to something in front of a mirror: dark clothes, or a near body."""

from dataclasses import dataclass

import cv2
import numpy as np

from mirror3d_ros.core.frame import Grid, Window
from mirror3d_ros.core.pixels import SQUARE, grown, opened, shrunk

COLOUR_EDGE = 24
SPILL_SHARE = 0.12
RIM_SHARE = 0.35
FAMILIAR_SHARE = 0.7
CHANGED_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Novelty:
    """How each grid pixel compares with what the mirrors showed before. It may be neither."""

    familiar: np.ndarray
    changed: np.ndarray


def obstacle_holes(
    grid: Grid,
    window: Window,
    glass: np.ndarray,
    in_front: np.ndarray,
    novelty: Novelty | None = None,
    doubted: np.ndarray | None = None,
) -> np.ndarray:
    """Return the holes on the glass that must stay, and perhaps some beside it.

    Such a hole keeps its colour as it runs on past the mirror's edge, is rimmed by near depth, or
    has just changed its look. Where the network `doubted` the glass, its colour need not be even.
    """
    holes = ~grid.measured[window]
    unexplained = holes & ~novelty.familiar[window] if novelty else holes
    changed = holes & novelty.changed[window] if novelty else np.zeros_like(holes)
    if not (shrunk(unexplained, 1) & glass).any():
        return changed
    within, near = grown(glass, 6), grown(in_front, 3) if in_front.any() else in_front
    outside, at_bottom = ~within, window[0].stop == len(grid.metres)
    # Most holes lie wholly within the mirror and touch nothing, so their colours need no look.
    telling = outside | near | changed
    telling[-1] |= at_bottom
    telling &= opened(holes, 1)
    if not (telling.any() and (telling & grown(within, 1)).any()):
        return changed
    even = cv2.morphologyEx(grid.grey[window], cv2.MORPH_GRADIENT, SQUARE) < COLOUR_EDGE

    def obstacles(candidates: np.ndarray) -> np.ndarray:
        patches = opened(candidates, 1)
        count, labels = cv2.connectedComponents(patches.view(np.uint8), connectivity=4)

        def share(part: np.ndarray, whole: np.ndarray = patches) -> np.ndarray:
            owners = labels[whole]
            totals = np.maximum(np.bincount(owners, minlength=count), 1)
            return np.bincount(owners, part[whole], count) / totals

        stays = share(outside) > SPILL_SHARE
        stays |= share(near, patches & ~shrunk(patches, 1)) > RIM_SHARE
        if at_bottom:
            # The mirror may have no lower edge in view, and bodies come up from there.
            stays[labels[-1][labels[-1] > 0]] = True
        if novelty:
            stays &= share(unexplained) > 1 - FAMILIAR_SHARE
            stays |= share(changed) > CHANGED_SHARE
        return stays.take(labels.astype(np.intp)) if stays.any() else np.zeros_like(holes)

    found = obstacles(holes & even)
    if doubted is not None and (unexplained & doubted & glass).any():
        found |= obstacles(unexplained & doubted)
    return changed | (grown(found, 2) & holes) if found.any() else changed
