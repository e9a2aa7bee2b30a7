"""Does two things at once. A network releases the interpreter, on a CPU as on a GPU."""

import os
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")


class Helper:
    def __init__(self) -> None:
        # One for each process, since a thread does not survive a fork.
        self._threads = defaultdict[int, ThreadPoolExecutor](lambda: ThreadPoolExecutor(1))

    def together(self, here: Callable[[], A], aside: Callable[[], B]) -> tuple[A, B]:
        try:
            job = self._threads[os.getpid()].submit(aside)
        except RuntimeError:  # A camera's thread may outlive the main one, but executors do not.
            return in_turn(here, aside)
        try:
            return here(), job.result()
        finally:
            job.exception()  # Even after a failure, the next frame must find the helper done.


def in_turn(first: Callable[[], A], second: Callable[[], B]) -> tuple[A, B]:
    return first(), second()
