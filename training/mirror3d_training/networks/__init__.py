"""The architectures, by the name that `--arch` takes."""

import torch

from mirror3d_training.checkpoint import Checkpoint
from mirror3d_training.networks.paper import PaperNet
from mirror3d_training.networks.realtime import RealtimeNet
from mirror3d_training.networks.teacher import TeacherNet
from mirror3d_training.recipe import Recipe

Network = RealtimeNet | PaperNet


def create(recipe: Recipe, download: bool = False) -> Network:
    """Return an untrained network. `download` fetches its backbone's pretrained weights."""
    if recipe.arch == "teacher":
        return TeacherNet(download, recipe.anchors, recipe.dino)
    if not recipe.variant:
        return RealtimeNet(download, recipe.anchors, recipe.slim)
    network = PaperNet(recipe.variant, download, recipe.anchors)
    if recipe.pretrained:
        network.pyramid.keep_basics()
    return network


def load_weights(network: Network, trained: Checkpoint) -> None:
    # An export also holds the buffers that follow from its input's size.
    network.load_state_dict({name: trained.network[name] for name in network.state_dict()})


def restore(trained: Checkpoint) -> Network:
    """Return a checkpoint's network, ready for inference."""
    network = create(trained.recipe)
    load_weights(network, trained)
    return network.eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
