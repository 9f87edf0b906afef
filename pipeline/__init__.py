"""Guanchao's analysis pipeline, independent of the user interface."""

import os

# Work is parallelized by batch. Additional BLAS threads oversubscribe the cores and make small matrix products ten
# times slower under load. The variable must be set before numpy is first imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# On Linux, polars' jemalloc returns freed pages after 0.5 s, so each batch would fault them in again. Few arenas keep
# the retained pages reusable by all threads, and a longer delay raises the peak memory. The variable must be set
# before polars is first imported.
_JEMALLOC_OPTIONS = f"dirty_decay_ms:3000,narenas:{max(1, (os.cpu_count() or 1) // 2)}"
os.environ.setdefault("_RJEM_MALLOC_CONF", _JEMALLOC_OPTIONS)
