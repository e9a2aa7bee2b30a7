"""`mirror3d correct`: files in, files out. Reading and writing overlap with the correcting."""

import argparse
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

import mirror3d_ros
from mirror3d_ros import Camera, InputError, Result
from mirror3d_ros.io import frame_table
from mirror3d_ros.io.files import read_depth, read_rgb, write_png
from mirror3d_ros.io.folder import Pair, find_pairs, result_paths, write_result
from mirror3d_ros.io.picture import before_and_after

AHEAD = 4
SEQUENCE_RATE = 30
Item = TypeVar("Item")
Value = TypeVar("Value")
Images = tuple[np.ndarray, np.ndarray]


def run(args: argparse.Namespace) -> None:
    pairs = _pairs(args.input, args.depth)
    cameras = _cameras(args, pairs)
    _protect_inputs(args.output, pairs)
    corrector = _corrector(args)
    faults: list[str] = []

    def corrected(pool: ThreadPoolExecutor) -> Iterator[tuple[str, Images, Result]]:
        for index, reading in enumerate(_ahead(pool, _read, pairs)):
            name, stamp = pairs[index].name, index / SEQUENCE_RATE if args.sequence else None
            try:
                rgb, depth = reading.result()
                yield name, (rgb, depth), corrector.correct(rgb, depth, cameras[name], stamp)
            except (InputError, OSError) as error:
                faults.append(f"frame {name}: {error}")
                progress.update()

    def write(frame: tuple[str, Images, Result]) -> bool:
        name, images, result = frame
        write_result(args.output, name, result)
        if args.pictures:
            write_png(args.output / "pictures" / f"{name}.png", before_and_after(*images, result))
        return bool(result.mirrors)

    with_mirrors = 0
    progress = tqdm(total=len(pairs), unit="frame", disable=len(pairs) == 1, leave=False)
    with progress, ThreadPoolExecutor(AHEAD) as pool:
        for writing in _ahead(pool, write, corrected(pool)):
            with_mirrors += writing.result()
            progress.update()
    if done := len(pairs) - len(faults):
        print(f"Wrote {done} of {len(pairs)} frames to {args.output}; {with_mirrors} with mirrors.")
    if faults:
        _report(faults)


def _pairs(source: Path, depth: Path | None) -> list[Pair]:
    for path in filter(None, (source, depth)):
        if not path.exists():
            raise InputError(f"{path} does not exist")
    if source.is_dir() == bool(depth):
        raise InputError("give a folder alone, or a colour image and then its depth image")
    return [Pair(source.stem, source, depth)] if depth else find_pairs(source)


def _cameras(args: argparse.Namespace, pairs: list[Pair]) -> dict[str, Camera]:
    if args.intrinsics:
        return dict.fromkeys((pair.name for pair in pairs), Camera(*args.intrinsics))
    table = args.input / frame_table.FILE_NAME
    if not table.is_file():
        raise InputError("the intrinsics are missing: give --intrinsics FX FY CX CY")
    rows = frame_table.read_frame_table(table)
    if unlisted := [pair.name for pair in pairs if pair.name not in rows]:
        raise InputError(
            f"{table} has no intrinsics for frame {unlisted[0]}: add a row of that name"
        )
    return {name: row.camera for name, row in rows.items()}


def _protect_inputs(output: Path, pairs: list[Pair]) -> None:
    inputs = {path.resolve() for pair in pairs for path in (pair.colour, pair.depth)}
    targets = {path.resolve() for pair in pairs for path in result_paths(output, pair.name)}
    foreign_depth = any(output.glob("depth/*.png")) and not (output / "mirrors").is_dir()
    if inputs & targets or foreign_depth:
        raise InputError(
            f"{output} holds depth images that would be overwritten: choose another -o"
        )


def _corrector(args: argparse.Namespace) -> "mirror3d_ros.Corrector":
    import torch  # Slow to import, so not before the paths have been checked.

    # The image codecs make better use of the other cores.
    torch.set_num_threads(max(1, torch.get_num_threads() // 2))
    return mirror3d_ros.Corrector(args.model, args.device, args.min_score)


def _read(pair: Pair) -> Images:
    return read_rgb(pair.colour), read_depth(pair.depth)


def _ahead(
    pool: ThreadPoolExecutor, work: Callable[[Item], Value], items: Iterable[Item]
) -> Iterator[Future[Value]]:
    """Yield the work in order, with only a few items in memory."""
    pending = deque[Future[Value]]()
    for item in items:
        pending.append(pool.submit(work, item))
        if len(pending) > AHEAD:
            yield pending.popleft()
    yield from pending


def _report(faults: list[str]) -> None:
    """Name one frame for each cause, since a wrong setting fails every frame alike."""
    causes: dict[str, list[str]] = {}
    for fault in faults:
        causes.setdefault(fault.partition(": ")[2], []).append(fault)
    lines = [
        first + (f" (and {len(others)} more frames)" if others else "")
        for first, *others in causes.values()
    ]
    raise InputError("\n".join(lines))
