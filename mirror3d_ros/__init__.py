"""Finds mirrors in RGB-D frames and puts their depth where the glass is."""

from importlib import import_module
from typing import TYPE_CHECKING

from mirror3d_ros.errors import InputError, Mirror3DError, ModelError

__all__ = ["Camera", "Corrector", "InputError", "Mirror", "Mirror3DError", "ModelError", "Result"]

if TYPE_CHECKING:
    from mirror3d_ros.core.camera import Camera
    from mirror3d_ros.core.corrector import Corrector
    from mirror3d_ros.core.result import Mirror, Result
else:
    _HOMES = {"Camera": "camera", "Corrector": "corrector", "Mirror": "result", "Result": "result"}

    def __getattr__(name: str) -> type:
        # Importing torch takes seconds, which --help and a mistyped path should not wait for.
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.core.{_HOMES[name]}"), name)
