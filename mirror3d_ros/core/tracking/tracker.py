"""Follows mirrors through a sequence. `docs/tracking.md` explains the rules."""

import itertools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mirror3d_ros.core.algebra import lengths
from mirror3d_ros.core.frame import Grid
from mirror3d_ros.core.motion import inverse
from mirror3d_ros.core.network import Prediction
from mirror3d_ros.core.obstacles import Novelty
from mirror3d_ros.core.pixels import share
from mirror3d_ros.core.regions import Region, find_regions, glass_belief
from mirror3d_ros.core.result import Mirror
from mirror3d_ros.core.sightings import Sighting, weighed_sightings
from mirror3d_ros.core.tracking import estimate
from mirror3d_ros.core.tracking.backdrop import Backdrop
from mirror3d_ros.core.tracking.locator import Locator
from mirror3d_ros.core.tracking.matching import Match, merged, sighted_mirror
from mirror3d_ros.core.tracking.outline import perhaps_in_view
from mirror3d_ros.core.tracking.track import Track, Verdict
from mirror3d_ros.core.tracking.verdict import judge
from mirror3d_ros.core.tracking.view import View

LONGEST_GAP = 1.0
"""Seconds over which odometry may match frames."""
LONGEST_PAUSE = 60.0
"""Seconds. A longer gap between stamps is a jump in time."""
DRIFT_SECONDS = 10.0
"""How long odometry alone is trusted to bring a mirror back into view."""
MOST_TRACKS = 256
SURE = 0.93
"""A sighting with this score is corrected at once, even if it is sudden."""
SETTLED_SUPPORT = 0.6
LEAST_SURPRISE = 0.15
SHORTEST_ROUND = 3
"""Frames. Steady mirrors take turns to be measured, so that no frame pays for them all."""
BODY_SHARE = 0.2


class Outlook(NamedTuple):
    """What is known of a frame before the network has seen it."""

    placed: bool
    matches: list[Match]
    novelty: Novelty | None


class Tracker:
    """Call `follow` and then `update` for each frame."""

    def __init__(self) -> None:
        self._ids = itertools.count(1)
        self._fixed: list[Track] = []
        self._loose: list[Track] = []
        """In the frame of the odometry, while no pose is given."""
        self._locator, self._backdrop = Locator(), Backdrop()
        self._stamp, self._turn = -np.inf, 0

    def known(self) -> list[Mirror]:
        return [
            track.mirror for track in self._fixed if track.confirmed and track.alive(self._stamp)
        ]

    def remember(self, mirrors: list[Mirror]) -> None:
        self._fixed = [Track.of_stored(mirror) for mirror in mirrors]
        self._ids = itertools.count(max([next(self._ids), *(m.id + 1 for m in mirrors)]))

    @property
    def has_mirrors(self) -> bool:
        return bool(self._tracks)

    @property
    def _tracks(self) -> list[Track]:
        return self._fixed if self._locator.anchored else self._loose

    def follow(self, grid: Grid, stamp: float, pose: np.ndarray | None) -> Outlook:
        """Move the camera on, and lay the known mirrors over the frame. This needs no network."""
        pause, self._stamp = stamp - self._stamp, stamp
        if not 0 <= pause <= LONGEST_PAUSE:
            self._fixed = [track for track in self._fixed if track.stored]
        recent = pause >= 0 and stamp - self._locator.stamp <= LONGEST_GAP
        if pose is not None or not recent:
            self._restart(grid, pose, follows=recent)
        elif not (self._tracks and self._advance(grid)):
            return Outlook(placed=False, matches=[], novelty=None)
        self._prune()
        matches = self._in_view(grid)
        novelty = self._backdrop.compare(grid, self._locator.step) if matches else None
        return Outlook(True, matches, novelty)

    def update(
        self,
        grid: Grid,
        outlook: Outlook,
        predictions: list[Prediction],
        min_score: float,
        learn: bool,
    ) -> list[Sighting]:
        """Return the mirrors to correct, nearest first. Without `learn`, none is moved."""
        regions, matches = find_regions(predictions, grid.shape, min_score), outlook.matches
        if not outlook.placed:
            # One bad frame must not cost the memory, but a new mirror cannot wait.
            if self._tracks and not regions:
                return []
            # With no mirror to follow, the odometry runs only once one is in sight.
            if self._tracks or not (regions and self._advance(grid)):
                self._restart(grid, None, follows=False)
        if not (matches or regions):
            self._backdrop = Backdrop()
            return []
        novelty = outlook.novelty or self._backdrop.compare(grid, self._locator.step)
        fresh = [each for each in regions if _is_news(each, matches, novelty)]
        for seen in weighed_sightings(grid, fresh, min_score):
            rest: Sighting | None = seen
            for match in matches:
                rest = rest and match.take(grid, rest, novelty.changed)
            matches += self._born(grid, rest) if rest else []
        belief = glass_belief(predictions, grid.shape)
        return self._shown(grid, merged(grid, matches), belief, novelty, learn)

    def _advance(self, grid: Grid) -> bool:
        """Return whether odometry could place the frame."""
        in_view = [track.mirror for track in self._tracks if track.last_seen == self._locator.stamp]
        return self._locator.advance(grid, self._stamp, in_view)

    def _restart(self, grid: Grid, pose: np.ndarray | None, follows: bool) -> None:
        self._loose = []
        self._locator.place(grid, self._stamp, pose, follows)

    def _in_view(self, grid: Grid) -> list[Match]:
        if not self._tracks:
            return []
        to_camera, matches = inverse(self._locator.pose), []
        spheres = np.array([track.mirror.sphere for track in self._tracks])
        for index in perhaps_in_view(spheres, to_camera, grid):
            track = self._tracks[index]
            mirror = track.mirror.moved(to_camera)
            if mirror.offset > 0.01 and (match := Match(grid, track, mirror)).inside.any():
                matches.append(match)
        return matches

    def _born(self, grid: Grid, seen: Sighting) -> list[Match]:
        if (mirror := sighted_mirror(grid, seen)) is None:
            return []
        mirror = replace(mirror, id=next(self._ids))
        sudden = self._locator.step is not None and seen.score < SURE
        self._tracks.append(Track(mirror.moved(self._locator.pose), sudden=sudden))
        match = Match(grid, self._tracks[-1], mirror)
        match.sighted[seen.window], match.score = seen.glass, seen.score
        return [match]

    def _shown(
        self, grid: Grid, matches: list[Match], belief: np.ndarray, novelty: Novelty, learn: bool
    ) -> list[Sighting]:
        shown, taken, background = [], np.zeros(grid.shape, bool), grid.measured.copy()
        known, due = np.zeros_like(taken), self._next_in_turn(matches)
        for match in sorted(matches, key=lambda each: lengths(each.mirror.outline).min()):
            view = View.of(grid, match, taken)
            background[view.window] &= ~view.in_front
            if match is not due and _as_expected(match, view):
                verdict, mirror = Verdict.SIGHTED, match.mirror
            else:
                view = view.widened(belief if match.score else None)
                verdict = _verdict(match, view, belief)
                mirror = self._learned(match, view, verdict) if learn else match.mirror
            if verdict is not Verdict.HIDDEN:
                match.track.last_seen = self._stamp
            if match.track.weigh(verdict, detecting=learn):
                glass = view.glass(belief, novelty)
                shown.append(Sighting(mirror.score, mirror.plane, view.window, glass, mirror))
                taken[view.window] |= glass
            known |= match.inside
        self._backdrop.keep(taken | background, belief * known)
        return shown

    def _next_in_turn(self, matches: list[Match]) -> Match | None:
        self._turn = (self._turn + 1) % max(SHORTEST_ROUND, len(matches))
        return matches[self._turn] if self._turn < len(matches) else None

    def _learned(self, match: Match, view: View, verdict: Verdict) -> Mirror:
        """Amend the track by this view, and return its mirror in the camera's frame."""
        track, mirror, pose = match.track, match.mirror, self._locator.pose
        track.settled = track.steady = False
        if verdict in (Verdict.HIDDEN, Verdict.REFUTED) or view.edge_on:
            return mirror
        plane = mirror.plane
        if fit := view.measured():
            track.settled = fit.support > SETTLED_SUPPORT
            surprise = estimate.surprise_at(fit, plane)
            track.steady = track.trusted and surprise < LEAST_SURPRISE
            track.cost = estimate.updated(track.cost, fit, surprise, pose)
            plane = estimate.best_plane(track.cost, pose)
        if verdict is Verdict.SIGHTED and (track.settled or not track.confirmed):
            track.usual_leak = view.leak()
        score = match.score or mirror.score
        mirror = Mirror(mirror.id, score, plane.normal, plane.offset, view.outline(plane))
        track.mirror = mirror.moved(pose)
        return mirror

    def _prune(self) -> None:
        earliest = self._stamp - DRIFT_SECONDS
        self._loose = [t for t in self._loose if t.alive(self._stamp) and t.last_seen > earliest]
        self._fixed = [track for track in self._fixed if track.alive(self._stamp)]
        learned = [track for track in self._tracks if not track.stored]
        for _ in range(len(learned) - MOST_TRACKS):
            learned.remove(oldest := min(learned, key=lambda track: track.last_seen))
            self._tracks.remove(oldest)


def _as_expected(match: Match, view: View) -> bool:
    """Return whether the network sees a steady mirror, and nothing new of it."""
    return match.track.steady and match.score > 0 and not (match.sighted.any() or view.hidden)


def _verdict(match: Match, view: View, belief: np.ndarray) -> Verdict:
    if view.hidden:
        return Verdict.HIDDEN
    return Verdict.SIGHTED if match.score else judge(view, match.track, belief)


def _is_news(region: Region, matches: list[Match], novelty: Novelty) -> bool:
    if any(match.covers(region) for match in matches):
        return False
    # The network may take the hole of a body, and the doorway behind it, for a mirror.
    return share(novelty.changed[region.window], region.pixels) < BODY_SHARE
