"""Runs an event's steps, reusing every stored result whose key still matches."""

import errno
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from contextvars import copy_context
from dataclasses import replace
from functools import partial

from ..core.errors import InsufficientDataError, StepFailedError, UserError
from ..core.i18n import Message
from ..storage.event import Event
from ..storage.import_schema import IMPORT_STEP
from ..storage.recovery import save_recovery_record
from ..storage.results import PublishedRun, Results, StepOutput, StepParameters
from ..storage.settings_store import decode_settings
from ..storage.workspace import Workspace
from .pool import ExecutorPool
from .step import Step, build_cache_key
from .step_context import InputSnapshot, StepContext
from .step_graph import StepGraph

logger = logging.getLogger(__name__)

_MAX_CONCURRENT_STEPS = 2
#: Above this many posts, steps run one at a time, since each holds gigabytes.
_MAX_CONCURRENT_POST_COUNT = 5_000_000

#: Called with the step name, the completed fraction of the step, and the completed fraction of the run.
RunProgressCallback = Callable[[str, float, float], None]


class RunCancelled(BaseException):
    """Raised by a progress callback to stop the run. It is not an `Exception`, so steps do not catch it."""


def is_disk_full(error: BaseException) -> bool:
    """Return whether `error` was caused by a full disk."""
    # Polars reports the system's error only as text.
    return (
        getattr(error, "errno", None) == errno.ENOSPC
        or (isinstance(error, UserError) and error.message.key == "workflow.disk_full")
        or "(os error 28)" in str(error)
        or "(os error 112)" in str(error)
    )


def format_error(error: BaseException) -> Message:
    """Return the user-facing message for `error`, and log it if it is unexpected."""
    if isinstance(error, UserError):
        return error.message
    if is_disk_full(error):
        return Message("workflow.disk_full")
    if isinstance(error, MemoryError):
        return Message("workflow.out_of_memory")
    if isinstance(error, OSError) and error.filename:
        return Message(
            "workflow.file_problem", {"file": str(error.filename2 or error.filename), "cause": error.strerror}
        )
    logger.error("unexpected failure", exc_info=error)
    return Message("workflow.unexpected", {"error": type(error).__name__})


class _StepScheduler:
    """Runs steps once their inputs are ready, two at a time, so that a serial phase leaves no core idle."""

    def __init__(
        self,
        graph: StepGraph,
        workspace: Workspace,
        event: Event,
        steps: list[Step],
        pool: ExecutorPool,
        progress_callback: RunProgressCallback,
    ) -> None:
        self.workspace, self.event = workspace, event
        self.graph, self.steps, self.essential_steps = graph, steps, graph.essential_steps
        self.pool, self.progress_callback = pool, progress_callback
        self.snapshot = InputSnapshot.from_event(event)
        self.published = PublishedRun(sections=self.snapshot.sections, edition=graph.compute_version())
        self.results = replace(event.load_results(), published=self.published)
        #: The completed fraction of each running step, in start order.
        self.fraction_by_step: dict[str, float] = {}
        self.is_stopping = False

    def build_step_key(self, step: Step) -> str:
        """Return the cache key of `step`, from its revision, declared inputs and the keys of its input steps."""
        input_keys = [
            self.published.keys.get(name) for name in step.required_steps + self.snapshot.get_optional_steps(step)
        ]
        key_parts = self.snapshot.build_key_parts(step), input_keys, self.published.parameters.get(step.name)
        return build_cache_key(step.name, step.compute_revision(), *key_parts)

    def report_progress(self, step_name: str, fraction: float) -> None:
        """Record the completed `fraction` of a step and report overall progress. Raise `RunCancelled` if stopping."""
        if self.is_stopping:
            raise RunCancelled
        self.fraction_by_step[step_name] = fraction
        fractions = dict(self.fraction_by_step)
        oldest_step = next(iter(fractions))
        self.progress_callback(
            oldest_step,
            fractions[oldest_step],
            (len(self.published.seconds) + sum(fractions.values())) / len(self.steps),
        )

    def raise_failed_input(self, input_steps: Sequence[str]) -> None:
        """Raise `StepFailedError` for the first of `input_steps` that failed."""
        for name in input_steps:
            if self.results.has_failed(name):
                raise StepFailedError(name, self.published.failures[name])

    def compute_step(self, step: Step, key: str) -> None:
        """Run `step` and store its output, or the reason that its data is insufficient, under `key`."""
        report_progress = partial(self.report_progress, step.name)
        context = StepContext(step, self.workspace, self.event, self.snapshot, self.results, self.pool, report_progress)
        report_progress(0)
        try:
            for name in step.required_steps:
                self.results[name]
            self.event.store.put(key, step.run(context), context.dependency_keys)
        except InsufficientDataError as error:
            if step.name in self.essential_steps:
                raise
            # The missing data may be the output of a failed optional input.
            self.raise_failed_input(self.snapshot.get_optional_steps(step))
            self.event.store.put(key, StepOutput(), context.dependency_keys, unavailable_reason=error.message)

    def update_step(self, step: Step) -> None:
        """Compute `step` unless a valid result is cached, and record its key or failure and its duration."""
        start_time = time.perf_counter()
        try:
            self.raise_failed_input(step.required_steps)
            key = self.build_step_key(step)
            if not self.event.store.get_verified(key):
                self.compute_step(step, key)
            self.published.keys[step.name] = key
        except Exception as error:
            if step.name in self.essential_steps or is_disk_full(error):
                raise
            self.published.failures[step.name] = format_error(error)
        self.fraction_by_step.pop(step.name, None)
        self.published.seconds[step.name] = round(time.perf_counter() - start_time, 3)

    def get_max_concurrency(self) -> int:
        """Return the number of steps that may run at once."""
        import_result = self.event.store.get(key) if (key := self.published.keys.get(IMPORT_STEP)) else None
        post_count = import_result.metadata.get("posts", 0) if import_result else 0
        return 1 if post_count > _MAX_CONCURRENT_POST_COUNT else _MAX_CONCURRENT_STEPS

    def run_steps(self) -> None:
        """Run all steps in dependency order, those on the critical path first."""
        pending_steps = self.graph.sort_by_critical_path(self.steps)
        step_by_future: dict[Future[None], Step] = {}
        with ThreadPoolExecutor(_MAX_CONCURRENT_STEPS) as executor:
            try:
                while pending_steps or step_by_future:
                    unfinished_names = {step.name for step in (*pending_steps, *step_by_future.values())}
                    ready_steps = [
                        step
                        for step in pending_steps
                        if unfinished_names.isdisjoint(step.required_steps + step.optional_steps)
                    ]
                    for step in ready_steps[: max(0, self.get_max_concurrency() - len(step_by_future))]:
                        pending_steps.remove(step)
                        step_by_future[executor.submit(copy_context().run, self.update_step, step)] = step
                    for future in wait(step_by_future, return_when=FIRST_COMPLETED).done:
                        del step_by_future[future]
                        future.result()
            finally:
                self.is_stopping = True


def _ignore_progress(step: str, step_fraction: float, run_fraction: float) -> None:
    pass


def publish_edits(
    graph: StepGraph, workspace: Workspace, event: Event, progress_callback: RunProgressCallback = _ignore_progress
) -> bool:
    """Publish `graph.edit_targets` under the current labels and edits, and return whether anything was published.

    The other steps keep their published results until `run_pipeline` updates them. Those results still apply row by
    row, because nothing is published if the sources, the pipeline version or any other setting has changed.
    """
    with event.get_results_lock(), closing(ExecutorPool()) as pool:
        previous = event.load_results().published
        scheduler = _StepScheduler(graph, workspace, event, [], pool, progress_callback)
        published = scheduler.published
        changed_types = {
            settings_type
            for name in graph.default_targets
            for settings_type in graph.step_by_name[name].settings_types
            if decode_settings(settings_type, previous.sections) != decode_settings(settings_type, published.sections)
        }
        if previous.edition != published.edition or not changed_types <= set(graph.edit_settings_types):
            return False
        published.keys.update(previous.keys)
        published.parameters.update(previous.parameters)
        published.failures.update(previous.failures)
        scheduler.steps = [
            step
            for step in graph.plan_steps(graph.edit_targets)
            if step.name in {*graph.essential_steps, *graph.edit_targets} or changed_types & set(step.settings_types)
        ]
        outdated_steps = [
            step for step in scheduler.steps if scheduler.build_step_key(step) != previous.keys.get(step.name)
        ]
        if not outdated_steps or any(step.reads_sources or step.name not in previous.keys for step in outdated_steps):
            return False
        # Verifying the imported texts would take longer than the edit. The following run verifies them.
        scheduler.steps = [step for step in scheduler.steps if not step.reads_sources]
        try:
            scheduler.run_steps()
        except Exception:
            logger.warning("publishing the edits failed, so the complete run applies them", exc_info=True)
            return False
        if published.failures != previous.failures:
            return False
        event.publish_results(replace(published, is_partial=True))
    return True


def run_pipeline(
    graph: StepGraph,
    workspace: Workspace,
    event: Event,
    targets: Sequence[str] | None = None,
    progress_callback: RunProgressCallback = _ignore_progress,
    excluded_steps: Sequence[str] = (),
    parameters: Mapping[str, StepParameters] | None = None,
) -> Results:
    """Update `targets` (by default the whole analysis) and publish the results atomically.

    A full disk or the failure of an essential step raises, and the previous results stay published. Any other
    failure is recorded for its step, and the remaining steps continue. `excluded_steps` names optional inputs to
    skip. `parameters` holds the run parameters of on-demand steps, by step name.
    """
    steps = graph.plan_steps(graph.default_targets if targets is None else targets, excluded_steps)
    with event.get_results_lock(), closing(ExecutorPool()) as pool:
        save_recovery_record(event)
        scheduler = _StepScheduler(graph, workspace, event, steps, pool, progress_callback)
        scheduler.published.parameters.update(event.load_results().published.parameters, **(parameters or {}))
        scheduler.run_steps()
        # Steps that were not requested stay published while their cache keys are unchanged.
        for step in graph.step_by_name.values():
            if step not in steps and event.store.get_verified(key := scheduler.build_step_key(step)):
                scheduler.published.keys[step.name] = key
        if graph.on_publish:
            graph.on_publish(event, scheduler.results)
        event.publish_results(scheduler.published)
    return replace(scheduler.results, title=event.name)
