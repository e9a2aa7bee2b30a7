"""Decodes sensor_msgs Image and CameraInfo, from rclpy or from anything with the same fields."""

from typing import Any

import numpy as np
from rosbags.image import ImageError
from rosbags.image.image import convert_color, to_cvtype

from mirror3d_ros.core.camera import Camera
from mirror3d_ros.errors import InputError

DEPTH_ENCODINGS = ("16UC1", "mono16", "32FC1")


def decode_colour(image: Any) -> np.ndarray:
    try:
        return convert_color(_pixels(image, "colour"), image.encoding, "rgb8")
    except ImageError:
        raise InputError(
            f"colour has the encoding {image.encoding!r}: use rgb8, bgr8, rgba8, bgra8, mono8, "
            "YUV 4:2:2 or Bayer"
        ) from None


def decode_depth(image: Any) -> np.ndarray:
    if image.encoding not in DEPTH_ENCODINGS:
        raise InputError(f"depth has the encoding {image.encoding!r}: use 16UC1, mono16 or 32FC1")
    return _pixels(image, "depth")


def decode_camera(info: Any, depth: Any, rectified: bool) -> Camera:
    """Return the camera that took the image `depth`."""
    if info.width and (info.width, info.height) != (depth.width, depth.height):
        raise InputError(
            f"camera_info is for {info.width}x{info.height} but depth is "
            f"{depth.width}x{depth.height}: use the camera_info of the registered depth"
        )
    k, p = list(map(float, info.k)), list(map(float, info.p))
    if rectified and p[0]:
        return Camera(fx=p[0], fy=p[5], cx=p[2], cy=p[6])
    if not k[0]:
        raise InputError("camera_info has no intrinsics (K is zero): calibrate the camera")
    if not rectified and info.distortion_model == "equidistant":
        raise InputError("fisheye images must be rectified first; then set `rectified` to true")
    return Camera(fx=k[0], fy=k[4], cx=k[2], cy=k[5], distortion=() if rectified else info.d)


def seconds(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def _pixels(image: Any, name: str) -> np.ndarray:
    _, _, kind, channels = to_cvtype(image.encoding)
    dtype = np.dtype(kind).newbyteorder(">" if image.is_bigendian else "<")
    row_bytes = image.width * channels * dtype.itemsize
    if not 0 < row_bytes <= image.step or not 0 < image.step * image.height <= len(image.data):
        raise InputError(
            f"the {name} image is empty or cut short: {len(image.data)} bytes for "
            f"{image.width}x{image.height} {image.encoding} with step {image.step}"
        )
    strides = (image.step, channels * dtype.itemsize, dtype.itemsize)
    pixels = np.ndarray((image.height, image.width, channels), dtype, image.data, strides=strides)
    return np.ascontiguousarray(pixels[..., 0] if channels == 1 else pixels, dtype=kind)
