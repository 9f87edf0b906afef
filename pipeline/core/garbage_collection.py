"""Tuning of Python's cyclic garbage collector for the processes that Guanchao starts."""

import atexit
import gc

_ALLOCATIONS_PER_COLLECTION = 100_000


def reduce_garbage_collection() -> None:
    """Collect less often, and not at exit. Imported modules and loaded dictionaries are large and never garbage."""
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)
