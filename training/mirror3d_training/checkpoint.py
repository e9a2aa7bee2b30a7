"""A run's one file, `checkpoint.pt`: all that is needed to resume or export it."""

import hashlib
import pickle
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import torch

from mirror3d_ros.errors import InputError, ModelError
from mirror3d_ros.io.files import replacing
from mirror3d_training.recipe import Recipe

FILE_NAME = "checkpoint.pt"
FORMAT_VERSION = 5


@dataclass(frozen=True)
class Checkpoint:
    recipe: Recipe
    frames: str
    """A digest of the training frames' names."""
    step: int
    network: dict[str, Any]
    optimizer: dict[str, Any]
    distillation: dict[str, Any] = field(default_factory=dict)

    @property
    def is_model(self) -> bool:
        """Whether this was read from a model file, which does not name its frames."""
        return not self.frames

    def digest(self) -> str:
        weights = (weight.numpy().tobytes() for weight in self.network.values())
        return hashlib.sha256(b"".join(weights)).hexdigest()


def save(run: Path, checkpoint: Checkpoint) -> None:
    write(run / FILE_NAME, checkpoint)


def load(run: Path) -> Checkpoint:
    if not file_of(run).is_file():
        raise ModelError(f"{run} has no {FILE_NAME}: give the folder that `fit -o` wrote")
    return read(file_of(run))


def file_of(run: Path) -> Path:
    """A run is named by its folder, or by the file in it."""
    return run if run.name == FILE_NAME and run.is_file() else run / FILE_NAME


def remove_drafts(run: Path) -> None:
    """Remove what a run left that was killed while it saved."""
    for draft in run.glob(f".{FILE_NAME}.*.part"):
        draft.unlink()


def write(path: Path, checkpoint: Checkpoint) -> None:
    stored = {"format": FORMAT_VERSION, **vars(checkpoint), "recipe": asdict(checkpoint.recipe)}
    with replacing(path) as draft:
        torch.save(stored, draft)


def read(path: Path) -> Checkpoint:
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        if (version := stored.pop("format")) > FORMAT_VERSION:
            raise ModelError(f"{path} has checkpoint format {version}: upgrade mirror3d_training")
        return Checkpoint(**{**stored, "recipe": Recipe.from_dict(stored["recipe"])})
    except (RuntimeError, OSError, EOFError, KeyError, TypeError, pickle.UnpicklingError) as error:
        raise ModelError(f"{path} is damaged or is not a Mirror3D checkpoint") from error


def average(runs: list[Checkpoint]) -> Checkpoint:
    """Return the last run with the mean weights of all, which must descend from one run."""
    digests = [run.digest() for run in runs]
    origins = {
        run.recipe.start or digest
        for run, digest in zip(runs, digests, strict=True)
        if run.recipe.start not in digests
    }
    if len(origins) != 1:
        raise InputError("only runs that were fine-tuned from one another can be averaged")
    means = {
        name: torch.stack([run.network[name] for run in runs]).double().mean(0).to(weight.dtype)
        for name, weight in runs[-1].network.items()
    }
    return replace(runs[-1], network=means)
