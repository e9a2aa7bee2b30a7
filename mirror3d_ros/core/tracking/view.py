"""Measures a known mirror again in a new frame, with or without the network's help."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mirror3d_ros.core.algebra import length
from mirror3d_ros.core.border import Fit, refit_plane, rings
from mirror3d_ros.core.depth import sides
from mirror3d_ros.core.frame import Grid, Window
from mirror3d_ros.core.glass import POSSIBLE, extended
from mirror3d_ros.core.obstacles import Novelty, obstacle_holes
from mirror3d_ros.core.pixels import grown, reached, share, shrunk
from mirror3d_ros.core.plane import Plane
from mirror3d_ros.core.reflection import Folded, sharpened
from mirror3d_ros.core.regions import LIKELY, window_round
from mirror3d_ros.core.result import Mirror
from mirror3d_ros.core.tracking.matching import Match
from mirror3d_ros.core.tracking.outline import corners_of, enclosing

FEWEST_PIXELS = 12
LEAST_SUPPORT = 0.3
STEEPEST = np.cos(np.radians(70))
"""Seen more nearly edge-on, a mirror is corrected but teaches nothing."""


@dataclass(frozen=True, eq=False)
class View:
    """A known mirror, laid over one frame. The images cover `window`."""

    grid: Grid
    mirror: Mirror
    window: Window
    inside: np.ndarray
    """Within the known outline, and not on a nearer mirror."""
    behind: np.ndarray
    in_front: np.ndarray
    on_plane: np.ndarray
    extent: np.ndarray
    """With what this frame adds to the outline."""

    @classmethod
    def of(cls, grid: Grid, match: Match, taken: np.ndarray) -> View:
        """`taken` is other mirrors' glass, over the whole grid."""
        mirror, window, (behind, in_front, on_plane) = match.mirror, match.window, match.sides
        if match.sighted.any():
            window = window_round(match.inside | match.sighted)
            behind, in_front, on_plane = grid.sides(window, mirror.plane)
        free = ~taken[window]
        inside = match.inside[window] & free
        extent = inside | (match.sighted[window] & free)
        return cls(grid, mirror, window, inside, behind & free, in_front, on_plane, extent)

    def widened(self, sure_belief: np.ndarray | None) -> View:
        """Add what lies behind the plane, if the mirror's edge hems it in: it is more glass."""
        beyond = self.behind & ~self.extent
        beyond &= ~reached(_inner_edges(self.window, self.grid.shape), beyond)
        if sure_belief is not None:
            # The image's edge may hem in a doorway too, so a network that is sure has a say.
            beyond &= sure_belief[self.window] > POSSIBLE
        more = reached(grown(self.extent & self.behind, 1), beyond)
        return replace(self, extent=self.extent | more)

    @property
    def hidden(self) -> bool:
        return int(np.count_nonzero(self.extent & ~self.in_front)) < FEWEST_PIXELS

    @cached_property
    def edge_on(self) -> bool:
        ahead = self.grid.rays[self.window][::4, ::4][self.extent[::4, ::4]].sum(0)
        return bool(-ahead @ self.mirror.normal <= STEEPEST * length(ahead))

    def glass(self, belief: np.ndarray, novelty: Novelty) -> np.ndarray:
        belief = belief[self.window]
        glass = extended(self.extent, belief, self.behind) & ~self.in_front
        doubted = belief < LIKELY
        return glass & ~obstacle_holes(
            self.grid, self.window, glass, self.in_front, novelty, doubted
        )

    def folded(self, plane: Plane) -> Folded:
        return Folded.of(self.grid, self.window, self.extent, plane)

    def measured(self) -> Fit | None:
        """Return the plane that the border and the reflection give, starting from the known one."""
        border = refit_plane(self.grid, self.window, rings(self.extent), self.mirror.plane)
        if border is None or border.support < LEAST_SUPPORT:
            return None
        return replace(border, plane=sharpened(self.grid, border, self.folded(border.plane)))

    def outline(self, plane: Plane) -> np.ndarray:
        """Return the outline, less the corners now seen to be wall, and with the glass now seen."""
        known = self.mirror.outline
        seen = self.grid.depth_at(known)
        behind, in_front = sides(seen, known[:, 2])
        kept = known[(seen == 0) | behind | in_front]
        # Drawing the outline rounds it, so only the depth or the network may move it outwards.
        pixels = (shrunk(self.inside, 1) & ~self.on_plane) | (self.extent & self.behind)
        pixels |= self.extent & ~(self.inside | self.in_front | self.on_plane)
        outline = enclosing(
            np.vstack([kept, corners_of(pixels, self.window, self.grid, plane)]), plane
        )
        return outline if len(outline) >= 3 else known

    def leak(self) -> float:
        """Return the share of the surround that lies behind the plane."""
        return share(self.behind, grown(self.extent, 4) & ~self.extent)


def _inner_edges(window: Window, shape: tuple[int, ...]) -> np.ndarray:
    """Return the window's outermost pixels, except those on the edge of the image."""
    rows, columns = window
    edges = np.zeros((rows.stop - rows.start, columns.stop - columns.start), bool)
    edges[0], edges[-1] = rows.start > 0, rows.stop < shape[0]
    edges[:, 0] |= columns.start > 0
    edges[:, -1] |= columns.stop < shape[1]
    return edges
