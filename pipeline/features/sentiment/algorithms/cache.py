"""The in-process cache of loaded models. The dashboard has one worker, so all browser sessions share it."""

import gc
import os
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable

from ....core.progress import ProgressCallback, ignore_progress
from .. import model_store
from ..cache_status import LoadedModel, get_memory_budget
from ..settings import SentimentSettings
from . import catalogue
from .engine import Engine
from .ensemble import EnsembleEngine
from .fast import FastEngine


class ModelCache:
    """An LRU cache of engines with a memory budget. The most recently requested engine is never evicted."""

    def __init__(
        self,
        budget: Callable[[], int] = get_memory_budget,
        load: Callable[[SentimentSettings, ProgressCallback], Engine] = catalogue.load_engine,
    ) -> None:
        self._get_budget, self._load_engine = budget, load
        self._engines: OrderedDict[tuple[str, ...], Engine] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, settings: SentimentSettings, progress: ProgressCallback = ignore_progress) -> Engine:
        """Return the engine for `settings`, loading it if it is absent or stale."""
        name, revision = settings.model, model_store.get_model_revision(settings.model)
        key = (name, revision, settings.precision, *map("=".join, sorted(settings.labels.items())))
        with self._lock:
            if key not in self._engines:
                for stale_key in [cached_key for cached_key in self._engines if cached_key[0] == name]:
                    self._evict_engine(stale_key)
                self._engines[key] = self._load_engine(settings, progress)
            self._engines.move_to_end(key)
            while len(self._engines) > 1 and sum(engine.size for engine in self._engines.values()) > self._get_budget():
                self._evict_engine(next(iter(self._engines)))
            return self._engines[key]

    def _evict_engine(self, key: tuple[str, ...]) -> None:
        del self._engines[key]
        gc.collect()
        if "torch" in sys.modules:
            from .device_runner import release_memory

            release_memory()

    def list_loaded_models(self) -> list[LoadedModel]:
        """List the cached models, most recently used first."""
        with self._lock:
            return [
                LoadedModel(key[0], engine.device, engine.precision, engine.size, os.getpid())
                for key, engine in reversed(self._engines.items())
            ]


MODEL_CACHE = ModelCache()


def get_engine(model: str | SentimentSettings, progress: ProgressCallback = ignore_progress) -> Engine:
    """Return the cached engine for a model name, directory or settings."""
    return MODEL_CACHE.get(SentimentSettings(model) if isinstance(model, str) else model, progress)


def get_default_engine() -> Engine:
    """Return the engine that gives the default cascade's final scores."""
    return EnsembleEngine(get_engine("fast"), get_engine("bigru"))


def get_fast_engine() -> FastEngine:
    """Return the cached engine of the bundled `fast` model."""
    fast_engine = get_engine("fast")
    assert isinstance(fast_engine, FastEngine)
    return fast_engine
