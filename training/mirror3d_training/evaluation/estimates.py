"""A folder of depth that another method estimated or completed, to be corrected and scored."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mirror3d_ros.core.depth import FARTHEST, to_metres
from mirror3d_ros.errors import InputError
from mirror3d_ros.io.files import read_image
from mirror3d_training.data.record import Record, existing, nearest
from mirror3d_training.data.sources import Nyu, first_nyu_number

SUFFIXES = (".png", ".npy", ".tif", ".tiff")


@dataclass(frozen=True)
class Estimates:
    folder: Path
    units_per_metre: float | None = None
    """By default, whole numbers are in the set's own unit and floats are metres."""
    first_nyu: int = 0

    @classmethod
    def of(cls, folder: Path, units_per_metre: float | None, records: list[Record]) -> "Estimates":
        nyu = [record.name for record in records if record.shape == Nyu.shape]
        return cls(folder, units_per_metre, first_nyu_number(folder, nyu))

    def path(self, record: Record) -> Path | None:
        """Find the file that is named like the frame or like its depth, in its scene's folder."""
        is_nyu = record.shape == Nyu.shape
        names = [str(int(record.name) + self.first_nyu) if is_nyu else record.name]
        if isinstance(record.depth, Path) and (scene := record.name.rpartition("/")[0]):
            stem = record.depth.stem
            names += [f"{scene}/{stem}", f"{scene}/{stem.removesuffix('_mesh_depth')}"]
        return existing(*(self.folder / f"{name}{end}" for name in names for end in SUFFIXES))

    def read(self, record: Record, shape: tuple[int, ...]) -> np.ndarray:
        """Return metres at the frame's size."""
        path = self.path(record)
        if path is None:
            raise InputError(f"{self.folder} has no depth for frame {record.name}")
        depth = np.squeeze(_read_array(path) if path.suffix == ".npy" else read_image(path))
        if depth.ndim != 2 or depth.dtype.kind not in "uif" or depth.itemsize == 1:
            raise InputError(
                f"{path} must be one channel of 16-bit or float depth, "
                f"but holds {depth.dtype} with shape {depth.shape}"
            )
        default = 1 if depth.dtype.kind == "f" else record.units_per_metre
        scaled = depth.astype(np.float32) / np.float32(self.units_per_metre or default)
        readings = scaled[(scaled > 0) & np.isfinite(scaled)]
        if len(readings) and (typical := np.median(readings)) > FARTHEST:
            raise InputError(
                f"{path} reads as {typical:.0f} m deep: give its units in a metre as --input-scale"
            )
        metres = to_metres(scaled)
        # Interpolation suits a dense estimate, but would invent depth at the edge of a hole.
        return cv2.resize(metres, shape[1::-1]) if metres.all() else nearest(metres, shape)


def _read_array(path: Path) -> np.ndarray:
    try:
        return np.load(path)
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not a NumPy array of depth: {error}") from None
