"""Middleware settings. They take effect only before `rclpy.init`."""

import os
from pathlib import Path

import rclpy
from ament_index_python import get_package_share_directory

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
"""Up to Jazzy, Fast DDS reads the first; from Kilted, the second."""
PRIVATE_DOMAINS = range(64, 100)


def large_image_profile() -> dict[str, str]:
    """Return the environment that gives Fast DDS room for images, unless it is configured."""
    configured = any(
        os.environ.get(name) for name in (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
    )
    if configured or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists():
        return {}
    # Given both variables, Kilted loads the file twice and logs errors. ROS_DISTRO may be unset,
    # so it is recognised by a class that it added.
    after_jazzy = hasattr(rclpy, "InitContextManager")
    # The usual profile's UDP transport would undo Humble's restriction to the loopback interface.
    # Kilted ignores the variable.
    confined = os.environ.get("ROS_LOCALHOST_ONLY") == "1" and not after_jazzy
    name = "fastdds_localhost.xml" if confined else "fastdds.xml"
    profile = Path(get_package_share_directory("mirror3d"), "config", name)
    return {PROFILE_VARIABLES[after_jazzy]: str(profile)}


def use_large_image_profile() -> None:
    os.environ.update(large_image_profile())


def isolate() -> None:
    """Keep this process and its children on this machine, and out of any real robot's domain."""
    domains = [n for n in PRIVATE_DOMAINS if str(n) != os.environ.get("ROS_DOMAIN_ID")]
    os.environ["ROS_DOMAIN_ID"] = str(domains[os.getpid() % len(domains)])
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "CYCLONEDDS_URI", *PROFILE_VARIABLES):
        os.environ.pop(name, None)
