"""The errors that users can mend. Their text names the cause and is shown without a traceback."""


class Mirror3DError(Exception):
    """Base of every error below."""


class InputError(Mirror3DError, ValueError):
    """Images, intrinsics or settings that cannot be used."""


class ModelError(Mirror3DError):
    """A model that cannot be loaded or run."""
