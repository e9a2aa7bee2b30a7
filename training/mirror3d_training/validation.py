"""Scores a run as the node would use it: exported, and inside a `Corrector`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from mirror3d_ros import Corrector
from mirror3d_ros.core.twin import runs_twins
from mirror3d_ros.errors import InputError
from mirror3d_training.checkpoint import Checkpoint
from mirror3d_training.data.damage import warn
from mirror3d_training.data.folder import Record
from mirror3d_training.evaluation.scores import score, summarise
from mirror3d_training.export import export


def validate(trained: Checkpoint, records: list[Record], device: torch.device) -> dict[str, float]:
    """Return the figures of `evaluate`."""
    with TemporaryDirectory() as folder:
        export(trained, model := Path(folder, "model.pt"), with_twin=runs_twins(device))
        corrector = Corrector(model, str(device))
    try:
        return {name: figure.mean for name, figure in summarise(score(records, corrector)).items()}
    except InputError as error:
        warn(f"training goes on without validation: {error}")
        return {}
