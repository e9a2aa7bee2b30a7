"""A trained teacher without its frozen backbone, which is large and comes from the model hub."""

from dataclasses import replace
from pathlib import Path

from mirror3d_ros.errors import InputError
from mirror3d_training import checkpoint
from mirror3d_training.checkpoint import Checkpoint
from mirror3d_training.networks.teacher import create_backbone
from mirror3d_training.recipe import DINO

PREFIX = "dino."


def built_in_head(dino: str | None) -> Path:
    return Path(__file__).with_name("teacher_heads") / f"{dino or DINO}.pt"


def read_teacher(source: str, dino: str | None) -> Checkpoint:
    """Read a run's folder, or "default": the built-in teacher with this size of DINOv2."""
    path = Path(source).expanduser()
    if source == "default" and not path.exists():
        return with_backbone(checkpoint.read(built_in_head(dino)))
    return checkpoint.load(path)


def without_backbone(trained: Checkpoint) -> Checkpoint:
    if trained.recipe.arch != "teacher" or not trained.recipe.pretrained:
        raise InputError("only a run of `--arch teacher` with pretrained weights has a head")
    head = {
        name: weight.half() if weight.ndim == 4 and weight.numel() > 1000 else weight
        for name, weight in trained.network.items()
        if not name.startswith(PREFIX)
    }
    return replace(trained, network=head, optimizer={})


def with_backbone(head: Checkpoint) -> Checkpoint:
    backbone = create_backbone(head.recipe.dino, pretrained=True)
    return replace(head, network=head.network | backbone.state_dict(prefix=PREFIX))
