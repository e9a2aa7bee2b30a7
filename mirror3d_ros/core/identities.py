"""Keeps a mirror's id from one frame of a sequence to the next."""

import itertools
from dataclasses import replace

import numpy as np

from mirror3d_ros.core.result import Mirror

FORGET_SECONDS = 0.5
MOST_TURN = np.cos(np.radians(25))
MOST_SHIFT = 0.5
"""Metres that a mirror's centre may move between sightings."""


class Identities:
    def __init__(self) -> None:
        self._unused = itertools.count(1)
        self._sightings: dict[int, tuple[float, np.ndarray, np.ndarray]] = {}

    def assign(self, mirrors: list[Mirror], stamp: float) -> list[Mirror]:
        """Reuse the id of the nearest recent mirror that faced the same way, if there is one."""
        recent = {
            known: sighting
            for known, sighting in self._sightings.items()
            if 0 <= stamp - sighting[0] <= FORGET_SECONDS
        }
        centres = [mirror.centre for mirror in mirrors]
        pairs = sorted(
            (float(np.linalg.norm(centres[index] - centre)), index, known)
            for index, mirror in enumerate(mirrors)
            for known, (_, centre, normal) in recent.items()
            if mirror.normal @ normal > MOST_TURN
        )
        ids: dict[int, int] = {}
        for shift, index, known in pairs:
            if shift < MOST_SHIFT and index not in ids and known not in ids.values():
                ids[index] = known
        named = [replace(m, id=ids.get(i) or next(self._unused)) for i, m in enumerate(mirrors)]
        seen = {m.id: (stamp, centre, m.normal) for m, centre in zip(named, centres, strict=True)}
        self._sightings = recent | seen
        return named
