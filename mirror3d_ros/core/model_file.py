"""Opens a TorchScript Mirror3DNet. `docs/models.md` defines the file format."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import torch

from mirror3d_ros.core import torchscript
from mirror3d_ros.core.scripted import Scripted
from mirror3d_ros.core.twin import TWIN_FILE, runs_twins, twins
from mirror3d_ros.errors import ModelError

METADATA_FILE = "mirror3d.json"
FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Model:
    run: Callable[..., list[np.ndarray]]
    run_beside: Callable[..., list[np.ndarray]]
    """The same, for when another thread needs a core."""
    input_shape: tuple[int, int]


def checked_metadata(path: Path) -> Any:
    """Also test the file's checksums, since torch skips them and would run damaged weights."""
    with ZipFile(path) as archive:
        if archive.testzip():
            raise BadZipFile
    return json.loads(_extra(path, METADATA_FILE))


def _extra(path: Path, name: str) -> bytes:
    """Return one of TorchScript's extra files, or nothing if the model lacks it."""
    with ZipFile(path) as archive:
        entries = [each for each in archive.namelist() if each.endswith(f"/extra/{name}")]
        return archive.read(entries[0]) if entries else b""


def load_model(path: Path, device: torch.device, half: bool) -> Model:
    if not path.is_file():
        raise ModelError(f"the model {path} does not exist")
    try:
        metadata = checked_metadata(path)
        if metadata["format"] != FORMAT_VERSION:
            raise ModelError(f"{path} has model format {metadata['format']}: upgrade mirror3d")
        if "torchvision" in metadata.get("requires", ()):
            _register_mask_rcnn_operators(path)
        shape = int(metadata["input_height"]), int(metadata["input_width"])
        if runs_twins(device) and not half and (twin := _extra(path, TWIN_FILE)):
            return Model(*twins(twin), shape)
        module = _frozen(path, device, half)
        scripted = Scripted(module, device, half, bool(metadata.get("fixed_shapes")))
        return Model(scripted, scripted, shape)
    except (RuntimeError, ValueError, LookupError, TypeError, BadZipFile) as error:
        raise ModelError(
            f"the model {path} is damaged, or was not written by `mirror3d-train export`"
        ) from error


def _register_mask_rcnn_operators(path: Path) -> None:
    try:
        import_module("torchvision")
    except ImportError as error:
        raise ModelError(f"the model {path} needs torchvision: pip install torchvision") from error


def _frozen(path: Path, device: torch.device, half: bool) -> torch.nn.Module:
    """With `half`, the filters are rounded to float16 once, which spares autocast that work."""
    with torchscript.quiet():
        module = torchscript.load(path, map_location=device).eval()
        for weight in module.parameters():
            if half and weight.ndim > 1:
                weight.data = weight.data.half()
        return torchscript.freeze(module)
