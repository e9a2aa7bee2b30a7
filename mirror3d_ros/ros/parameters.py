"""The node's parameters. `config/mirror3d.yaml` lists the same ones for users."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from mirror3d_ros.core import defaults
from mirror3d_ros.errors import InputError

RELIABILITIES = ("auto", "reliable", "best_effort")


def _parameter(default: Any, description: str, low: float = 0, high: float = math.inf) -> Any:
    return field(default=default, metadata={"description": description, "range": (low, high)})


@dataclass(frozen=True)
class Parameters:
    model: str = _parameter("", "A TorchScript file; empty for the built-in model")
    device: str = _parameter("auto", "auto, cpu, cuda or cuda:N")
    threads: int = _parameter(1, "CPU threads for the network", 1, 256)
    min_score: float = _parameter(defaults.MIN_SCORE, "Less certain mirrors are left alone", 0, 1)
    rectified: bool = _parameter(True, "False applies camera_info's distortion")
    max_skew: float = _parameter(0.02, "Seconds by which colour and depth stamps may differ")
    check_frame_ids: bool = _parameter(True, "Refuse colour and depth whose frame_ids differ")
    reliability: str = _parameter("auto", "Of the inputs: auto, reliable or best_effort")
    marker_lifetime: float = _parameter(0.5, "Seconds until a marker expires", 0.01, 3600)


def declare_parameters(node: Node) -> Parameters:
    values = {}
    for each in fields(Parameters):
        # Dynamic typing lets users write 1 for 1.0.
        descriptor = ParameterDescriptor(
            description=each.metadata["description"], read_only=True, dynamic_typing=True
        )
        value = node.declare_parameter(each.name, each.default, descriptor).value
        kind: type = type(each.default)
        low, high = each.metadata["range"]
        if type(value) is not kind and (kind, type(value)) != (float, int):
            raise InputError(
                f"parameter {each.name} must be of type {kind.__name__}, not {value!r}"
            )
        if kind in (int, float) and not low <= value <= high:
            raise InputError(
                f"parameter {each.name} must lie between {low} and {high}, not {value}"
            )
        values[each.name] = kind(value)
    if values["reliability"] not in RELIABILITIES:
        raise InputError(f"parameter reliability must be one of {', '.join(RELIABILITIES)}")
    return Parameters(**values)
