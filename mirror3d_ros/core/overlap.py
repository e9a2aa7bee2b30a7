"""Does two things at once. A network releases the interpreter, on a CPU as on a GPU."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")


def together(here: Callable[[], A], aside: Callable[[], B], helper: Executor | None) -> tuple[A, B]:
    """Without a `helper`, do them in turn."""
    try:
        job = helper.submit(aside) if helper else None
    except RuntimeError:  # A camera's thread may outlive the main one, but executors do not.
        job = None
    if job is None:
        return here(), aside()
    try:
        return here(), job.result()
    finally:
        job.exception()  # Even after a failure, the next frame must find the helper done.
