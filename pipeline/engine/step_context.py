"""The context of a running step: its declared inputs, caches and parallel execution."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar, get_args

import msgspec
import polars as pl

from ..storage import label_keys
from ..storage.event import Event, LabelOrigin, SourceFile
from ..storage.import_schema import IMPORT_STEP
from ..storage.results import MetadataT, Result, Results, StepId, StepOutput
from ..storage.settings_store import SettingsT, decode_settings
from ..storage.workspace import Workspace
from . import batches
from .pool import ExecutorPool, ExecutorType
from .step import Step, build_cache_key

T = TypeVar("T")
R = TypeVar("R")

#: The number of posts whose texts a step holds in memory at once.
CHUNK_ROW_COUNT = 240_000


def _collect_slice(table: pl.LazyFrame, chunk_offset: int, offset: int, length: int) -> pl.DataFrame:
    return table.slice(chunk_offset + offset, length).collect(engine="streaming")


@dataclass(frozen=True)
class InputSnapshot:
    """An event's inputs at the start of a run. Edits made during the run apply to the next one."""

    sources: list[SourceFile]
    sections: dict[str, str]
    labels: Mapping[LabelOrigin, pl.DataFrame]

    @classmethod
    def from_event(cls, event: Event) -> "InputSnapshot":
        """Read the current sources, settings and labels of `event`."""
        labels = {origin: event.read_stored_labels(origin) for origin in get_args(LabelOrigin)}
        return cls(event.list_sources(), event.read_stored_sections(), labels)

    def get_optional_steps(self, step: Step) -> tuple[StepId, ...]:
        """Return the optional inputs that `step` uses under these settings."""
        return (
            step.optional_steps
            if step.uses_optional_steps is None
            or step.uses_optional_steps(decode_settings(step.settings_types[0], self.sections))
            else ()
        )

    def build_key_parts(self, step: Step) -> list[object]:
        """Return the settings, fingerprint, sources and labels that belong in the cache key of `step`."""
        return [
            [decode_settings(settings_type, self.sections) for settings_type in step.settings_types],
            step.fingerprint and step.fingerprint(decode_settings(step.settings_types[0], self.sections)),
            [(source.name, source.digest) for source in self.sources if step.reads_sources],
            [self.labels[origin].rows() for origin in step.label_origins],
        ]


@dataclass
class StepContext:
    """The argument of a step function. Reading an input that the step does not declare raises `LookupError`."""

    step: Step
    workspace: Workspace
    _event: Event
    _snapshot: InputSnapshot
    _results: Results
    _pool: ExecutorPool
    _progress_callback: Callable[[float], None]
    #: The store's entries that this step read or wrote in addition to its own result.
    dependency_keys: list[str] = field(default_factory=list)
    _batch_caches: dict[str, batches.BatchCache] = field(default_factory=dict)
    #: The start and length of the current chunk, as fractions of the step.
    _progress_span: tuple[float, float] = (0.0, 1.0)

    def _require_declared(self, item: object, declared_items: Sequence[object]) -> None:
        if item not in declared_items:
            raise LookupError(f"step {self.step.name} does not declare {item}, so its cache key would omit it")

    def __getitem__(self, step: StepId[MetadataT]) -> Result[MetadataT]:
        """Return the result of `step`, which must be in `required_steps`."""
        self._require_declared(step, self.step.required_steps)
        return self._results[step]

    def get(self, step: StepId[MetadataT]) -> Result[MetadataT] | None:
        """Return the result of `step`, which must be in `optional_steps`, or None if it has none."""
        self._require_declared(step, self._snapshot.get_optional_steps(self.step))
        return self._results.get(step)

    def load_previous_results(self) -> Results:
        """Return the results that were published before this run, so that a step can reuse its own earlier fit.

        They are not part of the cache key. The caller must check that what it reuses still applies.
        """
        return self._event.load_results()

    def load_reusable_result(self, fit_key: str) -> Result | None:
        """Return this step's previously published result, if it is intact and its metadata has this `fit_key`."""
        key = self.load_previous_results().published.keys.get(self.step.name)
        result = self._event.store.get(key) if key else None
        return result if result and result.metadata.get("fit_key") == fit_key and result.verify_checksums() else None

    def load_settings(self, settings_type: type[SettingsT]) -> SettingsT:
        """Return the `settings_type` values as of the start of the run."""
        self._require_declared(settings_type, self.step.settings_types)
        return decode_settings(settings_type, self._snapshot.sections)

    def load_parameters(self, parameters_type: type[T]) -> T:
        """Return the run parameters that this step was requested with."""
        return msgspec.convert(self._results.published.parameters[self.step.name].values, parameters_type)

    def read_labels(self, origin: LabelOrigin = "correction") -> pl.DataFrame:
        """Return the labels of `origin`, under the current post ids."""
        self._require_declared(origin, self.step.label_origins)
        return label_keys.resolve_labels(self._snapshot.labels[origin], self._results[IMPORT_STEP])

    def get_published_import(self) -> Result | None:
        """Return the import result that was published before this run, if any. It is not part of the cache key."""
        return self._event.get_published_import()

    def register_rows(self, batches: Sequence[pl.LazyFrame]) -> pl.DataFrame:
        """Record the imported rows in `batches` and return their label keys; see `label_keys.register_rows`."""
        self._require_declared(True, [self.step.reads_sources])
        if not self._event.row_registry_path.exists():
            batches = label_keys.inherit_format_1_keys(batches, self.get_published_import())
        return label_keys.register_rows(self._event.row_registry_path, batches)

    def list_sources(self) -> list[SourceFile]:
        """Return the event's source files as of the start of the run."""
        self._require_declared(True, [self.step.reads_sources])
        return self._snapshot.sources

    def get_attachment_path(self, name: str) -> Path:
        """Return the path of the event's attachment `name`."""
        return self._event.get_attachment_path(name)

    def report_progress(self, completed: float, total: float) -> None:
        """Report that `completed` of `total` units are finished.

        A cancelled run raises here, so call it regularly.
        """
        start, length = self._progress_span
        self._progress_callback(start + length * (min(1.0, completed / total) if total else 1.0))

    def _iter_offsets(self, table: pl.LazyFrame) -> Iterator[int]:
        """Yield the offset of each chunk of `table`, to which `report_progress` refers until the next one."""
        row_count = max(1, table.select(pl.len()).collect().item())
        for offset in range(0, row_count, CHUNK_ROW_COUNT):
            self._progress_span = offset / row_count, min(CHUNK_ROW_COUNT, row_count - offset) / row_count
            self.report_progress(0, 1)
            yield offset
        self._progress_span = 0.0, 1.0

    def iter_chunks(self, table: pl.LazyFrame, *columns: str | pl.Expr) -> Iterator[pl.DataFrame]:
        """Yield the row-wise `columns` of the stored `table` in at least one chunk of up to `CHUNK_ROW_COUNT` rows.

        Until the next chunk is requested, `report_progress` refers to the current one.
        """
        for offset in self._iter_offsets(table):
            yield table.slice(offset, CHUNK_ROW_COUNT).select(columns).collect(engine="streaming")

    def _register_cache_key(self, name: str, *key_parts: object) -> str:
        self.dependency_keys.append(
            build_cache_key(f"{self.step.name}.{name}", self.step.compute_revision(), *key_parts)
        )
        return self.dependency_keys[-1]

    def compute_cached(self, name: str, key: object, compute: Callable[[], StepOutput]) -> Result:
        """Return the cached partial result for `name` and `key` (JSON values), calling `compute` on a cache miss."""
        cache_key = self._register_cache_key(name, key)
        return self._event.store.get_verified(cache_key) or self._event.store.put(cache_key, compute())

    def map_posts(
        self,
        inputs: pl.DataFrame,
        function: batches.BatchFunction,
        key: object = (),
        *,
        name: str = "posts",
        executor_type: ExecutorType = "threads",
        batch_size: int = 20_000,
        progress: Callable[[int, int], None] | None = None,
    ) -> pl.DataFrame:
        """Apply the row-wise `function` to `inputs` in batches, skipping cached rows.

        `key` (JSON values or settings) must cover everything that `function` depends on apart from its rows. To bound
        memory, call it once per chunk of `iter_chunks`.
        """
        return self._get_batch_cache(name, key, inputs.columns).map_rows(
            inputs.hash_rows(),
            inputs.slice,
            function,
            self._pool,
            executor_type,
            batch_size,
            progress or self.report_progress,
        )

    def map_stored_posts(
        self,
        result: Result,
        columns: Sequence[str],
        function: batches.BatchFunction,
        key: object = (),
        *,
        name: str = "posts",
        executor_type: ExecutorType = "threads",
        batch_size: int = 20_000,
        rows: slice = slice(None),
    ) -> pl.DataFrame:
        """Return `map_posts` of `columns` of the table `posts` of `result`, one chunk at a time.

        Rows are looked up by their stored hashes, so only the texts of uncached rows are read. `rows` selects a
        consecutive range.
        """
        cache = self._get_batch_cache(name, key, columns)
        posts, hashes = result.scan_table("posts", columns)[rows], result.scan_hashes("posts", columns)[rows]
        return pl.concat(
            cache.map_rows(
                hashes.slice(offset, CHUNK_ROW_COUNT).collect().hash_rows(),
                partial(_collect_slice, posts, offset),
                function,
                self._pool,
                executor_type,
                batch_size,
                self.report_progress,
            )
            for offset in self._iter_offsets(posts)
        )

    def _get_batch_cache(self, name: str, key: object, columns: Sequence[str]) -> batches.BatchCache:
        # Polars' hashes may change between its releases.
        cache_key = self._register_cache_key(name, key, columns, pl.__version__)
        if cache_key not in self._batch_caches:
            self._batch_caches[cache_key] = batches.BatchCache(self._event.store.root / cache_key)
        return self._batch_caches[cache_key]

    def map(
        self, function: Callable[[T], R], items: Iterable[T], executor_type: ExecutorType = "threads"
    ) -> Iterator[R]:
        """Yield `function(item)` for `items` in order, in parallel and without caching."""
        return self._pool.map(function, items, executor_type)
