"""The architectures, by the name that `--arch` takes."""

from mirror3d_training.networks.realtime import RealtimeNet

ARCHITECTURES = {"realtime": RealtimeNet}
