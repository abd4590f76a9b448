"""The errors that gbviz raises on purpose."""


class GbvizError(ValueError):
    """Bad input. The message is one plain line that names the cause."""


class CancelledError(Exception):
    """Raised by a progress callback to abandon the work that called it."""
