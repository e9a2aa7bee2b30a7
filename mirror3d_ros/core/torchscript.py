"""TorchScript's functions. `torch.jit` stopped naming them in 2.16, but their modules remain."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from torch.jit._freeze import freeze
from torch.jit._script import script
from torch.jit._serialization import load
from torch.jit._trace import trace

__all__ = ["freeze", "load", "quiet", "script", "trace"]


@contextmanager
def quiet() -> Iterator[None]:
    """Hide TorchScript's deprecation notices, which users can do nothing about."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=r".*torch\.jit\..*(deprecated|not supported)")
        yield
