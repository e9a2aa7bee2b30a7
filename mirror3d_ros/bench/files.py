"""`mirror3d bench files`: the command `mirror3d correct`, on a folder and on a bag."""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from rosbags import rosbag2

from mirror3d_ros.bench.clips import Clip, clips
from mirror3d_ros.bench.timing import model_options, rate_and_start, seconds_of_command
from mirror3d_ros.io.bags.dialect import IMAGE, Dialect
from mirror3d_ros.io.files import write_png
from mirror3d_ros.simulation.drives import RATE


def run(args: argparse.Namespace) -> None:
    print(f"{'mirror3d correct':18}{'size':>10} mirrors  frames/s  start, s")
    for clip in clips(args.sizes, args.seed):
        for kind in WRITERS:
            figures = rate_and_start(partial(_time, args, kind, clip), args.repeats)
            print(f"{kind:18}{clip.label}{figures}", flush=True)
    print()


def _time(args: argparse.Namespace, kind: str, clip: Clip, count: int) -> float:
    intrinsics = ("--intrinsics", clip.camera.fx, clip.camera.fy, clip.camera.cx, clip.camera.cy)
    with TemporaryDirectory() as scratch:
        source, output = Path(scratch, "in"), Path(scratch, "out")
        WRITERS[kind](source, clip, count)
        words = (
            "correct",
            source,
            "-o",
            output,
            *intrinsics,
            *model_options(args),
            f"--precision={args.precision}",
        )
        return seconds_of_command("mirror3d_ros", *words)


def _write_folder(path: Path, clip: Clip, count: int) -> None:
    for index in range(count):
        for folder, image in zip(
            ("color", "depth"), clip.pairs[index % len(clip.pairs)], strict=True
        ):
            if index < len(clip.pairs):
                write_png(path / folder / f"{index}.png", image)
            else:
                (path / folder / f"{index}.png").symlink_to(f"{index % len(clip.pairs)}.png")


def _write_bag(path: Path, clip: Clip, count: int) -> None:
    dialect = Dialect(ros1=False)
    with rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP) as writer:
        topics = {
            encoding: writer.add_connection(f"/{name}/image_raw", IMAGE, typestore=dialect.store)
            for name, encoding in (("color", "rgb8"), ("depth", "16UC1"))
        }
        for index, pair in enumerate(clip.looped(count), RATE):
            time = index * 10**9 // RATE
            stamp = dialect.build(
                "builtin_interfaces/msg/Time", sec=time // 10**9, nanosec=time % 10**9
            )
            header = dialect.build("std_msgs/msg/Header", stamp=stamp, frame_id="camera")
            for (encoding, topic), pixels in zip(topics.items(), pair, strict=True):
                writer.write(topic, time, dialect.serialised_image(pixels, encoding, header))


WRITERS = {"folder": _write_folder, "bag": _write_bag}
