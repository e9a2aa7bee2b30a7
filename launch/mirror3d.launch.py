"""Starts the node on a running camera driver's topics, and RViz on request."""

from pathlib import Path

import yaml
from ament_index_python import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

CONFIG = Path(get_package_share_directory("mirror3d"), "config")
CAMERAS = yaml.safe_load((CONFIG / "cameras.yaml").read_bytes())
INPUTS = {
    "color_topic": "color/image",
    "depth_topic": "depth/image",
    "camera_info_topic": "depth/camera_info",
}


def generate_launch_description() -> LaunchDescription:
    def argument(name: str, default: str, description: str) -> DeclareLaunchArgument:
        return DeclareLaunchArgument(name, default_value=default, description=description)

    return LaunchDescription(
        [
            DeclareLaunchArgument("camera", default_value="generic", choices=list(CAMERAS)),
            *(argument(name, "", "Replaces the camera's usual topic") for name in INPUTS),
            argument("params_file", "", "A copy of config/mirror3d.yaml with your settings"),
            argument("model", "", "A TorchScript file to use instead of the built-in model"),
            argument("device", "", "auto, cpu, cuda or cuda:N"),
            argument("namespace", "", "The node's namespace"),
            argument("use_sim_time", "false", "Follow /clock"),
            argument("rviz", "false", "Also start RViz"),
            OpaqueFunction(function=_nodes),
        ]
    )


def _nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    camera = CAMERAS[given["camera"]]
    remappings = [(topic, given[name] or camera[name]) for name, topic in INPUTS.items()]
    clock = {"use_sim_time": IfCondition(given["use_sim_time"]).evaluate(context)}
    # Later entries win.
    parameters: list[object] = [{**clock, "rectified": camera["rectified"]}]
    if given["params_file"]:
        parameters.append(Path(given["params_file"]).expanduser().resolve(strict=True))
    parameters += [
        {name: ParameterValue(given[name], value_type=str)}
        for name in ("model", "device")
        if given[name]
    ]
    node = Node(
        package="mirror3d",
        executable="node",
        namespace=given["namespace"] or None,
        parameters=parameters,
        remappings=remappings,
        output="screen",
    )
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        namespace=given["namespace"] or None,
        arguments=["-d", str(CONFIG / "mirror3d.rviz"), "-f", camera["frame"]],
        parameters=[clock],
        remappings=remappings,
        condition=IfCondition(given["rviz"]),
    )
    return [node, rviz]
