"""Progress reporting by long computations."""

from collections.abc import Callable

#: Called with the completed and total amounts of work. It may raise, to cancel.
ProgressCallback = Callable[[float, float], None]


def ignore_progress(done: float, total: float) -> None:
    """Discard a progress update."""
