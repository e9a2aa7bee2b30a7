"""Matches what the network sees in a frame to the known mirrors that fall there."""

from __future__ import annotations

import itertools
from dataclasses import replace

import numpy as np

from mirror3d_ros.core.depth import tolerance
from mirror3d_ros.core.frame import Grid
from mirror3d_ros.core.pixels import opened, reached, share
from mirror3d_ros.core.plane import Plane
from mirror3d_ros.core.regions import Region, window_round
from mirror3d_ros.core.result import Mirror
from mirror3d_ros.core.sightings import Sighting
from mirror3d_ros.core.tracking.outline import corners_of, drawn, enclosing
from mirror3d_ros.core.tracking.track import Track

OVERLAP = 0.3
COVERED = 0.9
ANOTHER_MIRROR = 0.3
"""The relative difference in depth from which two planes cannot be one mirror's."""
AGREEMENT = 3.0
"""In tolerances."""
MOST_DISSENT = 3
SMALLEST_REST = 0.01
"""Of the image."""


class Match:
    """A track that falls on the grid, and what the network says of it."""

    def __init__(self, grid: Grid, track: Track, mirror: Mirror) -> None:
        self.track, self.sighted, self.score = track, np.zeros(grid.shape, bool), 0.0
        self._lay(grid, mirror)

    def _lay(self, grid: Grid, mirror: Mirror) -> None:
        """The mirror is in the camera's frame. `inside` covers the grid, and `sides` the window."""
        self.mirror, self.inside = mirror, drawn(mirror.outline, grid)
        self.window = window_round(self.inside)
        self.sides = grid.sides(self.window, mirror.plane)

    def covers(self, region: Region) -> bool:
        """Take the region as a sighting if it adds nothing new, which saves fitting its plane."""
        if not self.track.trusted or share(self.inside[region.window], region.pixels) < COVERED:
            return False
        self.score = max(self.score, region.score)
        return True

    def take(self, grid: Grid, seen: Sighting, changed: np.ndarray) -> Sighting | None:
        """Take what is this mirror's, and return any rest. A better plane wins if it persists."""
        glass = np.zeros_like(self.inside)
        glass[seen.window] = seen.glass
        distance, agrees = self._compared(grid, glass, seen.plane)
        if distance > ANOTHER_MIRROR:
            return seen
        track, self.score = self.track, max(self.score, seen.score)
        track.dissent = max(track.dissent + (-1 if agrees or track.trusted else 1), 0)
        if track.dissent >= MOST_DISSENT and (mirror := sighted_mirror(grid, seen)):
            track.cost, track.dissent, agrees = np.zeros((4, 4)), 0, True
            self._lay(grid, replace(mirror, id=self.mirror.id))
        if not agrees:
            return None
        if not track.confirmed:
            self.sighted |= glass & ~changed
            return None
        # Across a wall or a body, the network may have joined a doorway to the mirror.
        window = seen.window
        behind = grid.sides(window, self.mirror.plane).behind
        opening = seen.glass & (behind | ~grid.measured[window]) & ~changed[window]
        joined = reached(self.inside[window], opening)
        self.sighted[window] |= joined
        rest = opened(opening & ~joined, 2)
        return replace(seen, glass=rest) if rest.sum() > SMALLEST_REST * glass.size else None

    def absorbs(self, grid: Grid, other: Match) -> bool:
        """Take in a younger track of the same glass, as when somebody stood before its middle."""
        if other.track.stored or not self._compared(grid, other.inside, other.mirror.plane)[1]:
            return False
        corners = np.vstack([self.mirror.outline, other.mirror.outline])
        self._lay(grid, replace(self.mirror, outline=enclosing(corners, self.mirror.plane)))
        self.sighted |= other.sighted
        self.score, other.track.evidence = max(self.score, other.score), 0
        return True

    def _compared(self, grid: Grid, pixels: np.ndarray, plane: Plane) -> tuple[float, bool]:
        """Return how far off this mirror the pixels lie on their plane, and whether they agree."""
        shared = np.count_nonzero(self.inside & pixels)
        if not shared or shared < OVERLAP * min(map(np.count_nonzero, (self.inside, pixels))):
            return np.inf, False
        rays = grid.rays.reshape(-1, 3)[np.flatnonzero(pixels)[::16]]
        ours, theirs = (
            np.minimum(each.depth_along(rays), 99) for each in (self.mirror.plane, plane)
        )
        gaps = np.abs(ours - theirs)
        return float(np.mean(gaps / theirs)), bool(
            np.mean(gaps < AGREEMENT * tolerance(theirs)) > 0.8
        )


def sighted_mirror(grid: Grid, seen: Sighting) -> Mirror | None:
    plane = seen.plane
    outline = enclosing(corners_of(seen.glass, seen.window, grid, plane), plane)
    return Mirror(0, seen.score, plane.normal, plane.offset, outline) if len(outline) > 2 else None


def merged(grid: Grid, matches: list[Match]) -> list[Match]:
    """The matches come oldest first."""
    absorbed: list[Match] = []
    for older, younger in itertools.combinations(matches, 2):
        if older not in absorbed and younger not in absorbed and older.absorbs(grid, younger):
            absorbed.append(younger)
    return [match for match in matches if match not in absorbed]
