"""One mirror's life: how sure we are of it, and where it is in the fixed frame."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from mirror3d_ros.core.result import Mirror

CONFIRMED, ESTABLISHED, MOST_EVIDENCE = 3.0, 10.0, 150.0
"""In sightings."""
KEPT_IF_REFUTED = 0.7
PATIENCE = 2.0
"""Seconds for which an unconfirmed mirror may be out of view."""


class Verdict(Enum):
    """What one frame says of a mirror."""

    SIGHTED = auto()
    LIKELY = auto()
    """The network sees it, but is not sure."""
    UNDECIDED = auto()
    """The network has no fair view."""
    MISSED = auto()
    DOUBTED = auto()
    """It looks like a doorway."""
    REFUTED = auto()
    HIDDEN = auto()


GAINS = {
    Verdict.SIGHTED: 1,
    Verdict.LIKELY: -0.05,
    Verdict.UNDECIDED: -0.05,
    Verdict.MISSED: -0.1,
    Verdict.DOUBTED: -1,
    Verdict.REFUTED: -1,
    Verdict.HIDDEN: 0,
}


@dataclass(eq=False)
class Track:
    mirror: Mirror
    last_seen: float = -np.inf
    cost: np.ndarray = field(default_factory=lambda: np.zeros((4, 4)))
    """Of each plane, summed over the views so far: see `estimate.py`."""
    evidence: float = 0.0
    confirmed: bool = False
    sudden: bool = False
    """It appeared where the frame before showed none, so it waits to be confirmed."""
    stored: bool = False
    """The user gave it, so evidence can set it aside but never delete it."""
    settled: bool = False
    """Its border last lay on its plane."""
    steady: bool = False
    """Its last measurement brought no surprise, so the next can wait for its turn."""
    dissent: int = 0
    """Recent sightings that found another plane."""
    usual_leak: float = 1.0
    """How much of its surround lies behind its plane: little on a wall, most on a stand."""

    @classmethod
    def of_stored(cls, mirror: Mirror) -> Track:
        return cls(mirror, evidence=ESTABLISHED, confirmed=True, stored=True)

    @property
    def trusted(self) -> bool:
        """Whether its plane is past challenge. A young one's may be a first frame's bad guess."""
        return self.settled and self.evidence >= ESTABLISHED

    def alive(self, now: float) -> bool:
        awaited = self.confirmed or now - self.last_seen < PATIENCE
        return self.stored or (awaited and self.evidence > 0)

    def weigh(self, verdict: Verdict, detecting: bool) -> bool:
        """Add one frame's verdict. Return whether to correct the mirror in that frame."""
        gain = GAINS[verdict]
        if verdict is Verdict.REFUTED:
            self.evidence *= KEPT_IF_REFUTED
        elif self.stored or (self.confirmed and not detecting):
            gain = verdict is not Verdict.HIDDEN
        elif not self.confirmed and verdict is not Verdict.SIGHTED:
            gain = min(gain, -0.3)
        elif verdict in (Verdict.LIKELY, Verdict.UNDECIDED) and self.evidence >= ESTABLISHED:
            gain = 0
        self.evidence = min(max(self.evidence + gain, 0), MOST_EVIDENCE)
        self.confirmed |= self.evidence >= CONFIRMED
        if not self.confirmed:
            return verdict in (Verdict.SIGHTED, Verdict.LIKELY) and not self.sudden
        return verdict is not Verdict.HIDDEN and self.evidence > 0
