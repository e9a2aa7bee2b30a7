"""The flow of one frame. The node, the command line and the benchmarks all run this."""

import math
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

from mirror3d_ros.core import defaults
from mirror3d_ros.core.camera import Camera
from mirror3d_ros.core.canvas import canvas_for
from mirror3d_ros.core.fill import filled
from mirror3d_ros.core.frame import Grid, check_frame
from mirror3d_ros.core.motion import checked_pose
from mirror3d_ros.core.network import Inputs, Network, Prediction
from mirror3d_ros.core.overlap import Helper, in_turn
from mirror3d_ros.core.regions import find_regions
from mirror3d_ros.core.result import Mirror, Result
from mirror3d_ros.core.sightings import Sighting, paper_sightings, weighed_sightings
from mirror3d_ros.core.tracking.tracker import Tracker
from mirror3d_ros.core.upright import Upright
from mirror3d_ros.errors import InputError

STAGES = ("network", "planes", "fill")


class Corrector:
    """Finds mirrors and corrects their depth. Use one for each camera, from one thread.

    `model` is a TorchScript file, or None for the built-in one. `device` is "auto" (CUDA if there
    is one), "cpu", "cuda" or "cuda:N". A mirror that scores under `min_score` is left alone.
    `rotation` is the clockwise turn, in degrees, that would set the images upright. Without
    `detect`, only remembered mirrors are corrected. The `method` "paper" places each mirror as the
    paper does, at the mean depth of a border of `border_width` pixels. The `precision` "float16"
    is for GPUs.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        device: str = "auto",
        min_score: float = defaults.MIN_SCORE,
        *,
        rotation: int = 0,
        detect: bool = True,
        precision: str = "float32",
        method: str = "geometry",
        border_width: float = defaults.BORDER_WIDTH,
    ) -> None:
        if not 0 <= min_score <= 1:
            raise InputError(f"min_score must lie between 0 and 1, not {min_score}")
        if method not in defaults.METHODS or not border_width > 0:
            raise InputError("method must be geometry or paper, and border_width above 0")
        if precision not in defaults.PRECISIONS:
            raise InputError(f"precision must be one of {', '.join(defaults.PRECISIONS)}")
        self.min_score, self.detect = min_score, detect
        self._upright, self._method, self._border_width = Upright(rotation), method, border_width
        self._network = Network(Path(model or defaults.MODEL).expanduser(), str(device), precision)
        self._tracker, self._canvas = Tracker(), canvas_for(self._network.device)
        self._helper = Helper()

    @property
    def device(self) -> str:
        return str(self._network.device)

    def correct(
        self,
        rgb: np.ndarray,
        depth: np.ndarray,
        camera: Camera,
        stamp: float | None = None,
        pose: np.ndarray | None = None,
    ) -> Result:
        """Correct one frame of uint8 RGB and registered depth, leaving the inputs as they are.

        Depth is uint16 millimetres or float32 metres. With a `stamp` in seconds, mirrors are
        tracked from frame to frame; without one, the frame stands alone. `pose` is the 4x4 matrix
        from the optical frame to a fixed one. Without it, motion comes from the frames.
        """
        check_frame(rgb, depth, camera)
        if (stamp is None and pose is not None) or not math.isfinite(stamp or 0):
            raise InputError("stamp must be a finite number of seconds, and a pose needs one")
        pose = None if pose is None else self._upright.pose(checked_pose(pose))
        camera = self._upright.camera(camera, depth.shape)
        rgb, depth = self._upright.image(rgb), self._upright.image(depth)

        start = perf_counter()
        grid = Grid.of(rgb, depth, camera)
        # Shrinking comes first: beside the helper, it would keep waiting for the interpreter.
        inputs = self._network.inputs(rgb, depth) if self.detect else None
        if stamp is None or self._method == "paper":
            predictions, predicted = self._predicted(inputs), perf_counter()
            sightings = self._alone(grid, predictions)
        else:
            follow = partial(self._tracker.follow, grid, stamp, pose)
            beside = self.detect and self._tracker.has_mirrors
            both = self._helper.together if beside else in_turn
            predictions, outlook = both(partial(self._predicted, inputs, beside), follow)
            predicted = perf_counter()
            sightings = self._tracker.update(
                grid, outlook, predictions, self.min_score, learn=inputs is not None
            )
        placed = perf_counter()

        result = self._upright.undone(filled(depth, grid, sightings, self._canvas))
        seconds = predicted - start, placed - predicted, perf_counter() - placed
        result.seconds.update(zip(STAGES, seconds, strict=True))
        return result

    def known_mirrors(self) -> list[Mirror]:
        """Return the confirmed mirrors, in the frame of the poses. Any thread may ask."""
        return self._tracker.known()

    def remember(self, mirrors: Iterable[Mirror]) -> None:
        """Replace the known mirrors. These are corrected in frames with a pose, and never lost."""
        if self._method == "paper":
            raise InputError("the method paper tracks nothing, so it cannot use known mirrors")
        self._tracker.remember(list(mirrors))

    def _predicted(self, inputs: Inputs | None, beside: bool = False) -> list[Prediction]:
        return self._network.predict(inputs, beside) if inputs else []

    def _alone(self, grid: Grid, predictions: list[Prediction]) -> list[Sighting]:
        regions = find_regions(predictions, grid.shape, self.min_score)
        if self._method == "paper":
            return list(paper_sightings(grid, regions, self._border_width))
        return list(weighed_sightings(grid, regions, self.min_score))
