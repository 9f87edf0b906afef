"""End-to-end analysis of one export, through the command line and through Python."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import polars as pl
import psutil

from benchmarks.baselines import COMPETENT_STACK, measure_baseline_stacks
from benchmarks.exports import list_export_files, sample_texts
from benchmarks.measure import Measurement, estimate_jieba_seconds, measure_seconds
from pipeline.core.paths import PROJECT_ROOT
from pipeline.engine.step import build_cache_key
from pipeline.features import registry
from pipeline.features.archive.event_archive import export_event
from pipeline.posts.presenters.naming import get_topic_names, load_fitted_topics
from pipeline.posts.schema import POSTS_STEP
from pipeline.posts.settings import TopicEdits, TopicNames
from pipeline.reporting.export import generate_report_files
from pipeline.reporting.settings import REPORT_FORMATS
from pipeline.storage.event import Event, SourceFile
from pipeline.storage.files import compute_digest
from pipeline.storage.import_schema import IMPORT_STEP
from pipeline.storage.workspace import Workspace

#: Row count -> the maximum duration as a ratio to the competent stack, to J, and the maximum memory in GB.
_TARGETS = {2_000: (0.7, None, None), 2_000_000: (None, 0.15, 2.0), 20_000_000: (None, None, 8.0)}
_MAX_APPEND_RATIO = 0.15
#: The row counts of the exports on which the append target applies: about 400,000 posts plus 5%.
_APPEND_TARGET_ROW_COUNTS = range(400_000, 450_000)
#: `score` and the baseline stacks hold a whole export in memory.
_MAX_IN_MEMORY_ROW_COUNT = 1_000_000


def measure_command(workspace_directory: Path, *arguments: object) -> tuple[float, float]:
    """Run a CLI command. Return its duration in seconds and its process tree's peak resident memory in GB."""
    start, peak_memory = time.perf_counter(), 0
    command = [sys.executable, "-m", "pipeline.cli", *map(str, arguments)]
    process = psutil.Popen(
        command,
        cwd=PROJECT_ROOT,
        env={**os.environ, "GUANCHAO_HOME": str(workspace_directory)},
        stdout=subprocess.DEVNULL,
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak_memory = max(
                peak_memory, sum(member.memory_info().rss for member in (process, *process.children(recursive=True)))
            )
        with suppress(psutil.TimeoutExpired):
            process.wait(0.1)
    if process.returncode:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, peak_memory / 2**30


def create_cli_event(workspace: Workspace, export_path: Path) -> Event:
    """Create the event in which `analyze` caches its results, listed so that pages can open it."""
    return workspace.create_event(export_path.stem, event_id=build_cache_key("files", compute_digest(export_path)))


@cache
def _estimate_jieba_baseline(export_path: Path) -> tuple[float, int]:
    """Return J in seconds, and the row count of the export."""
    texts, row_count = sample_texts(export_path, 40_000)
    return estimate_jieba_seconds(texts, len(texts)) * row_count / len(texts), row_count


def measure_cli(export_path: Path, directory: Path, workspace: Workspace) -> Iterator[Measurement]:
    """Measure `analyze` with its Word report, and its steps, against their baselines."""
    jieba_seconds, row_count = _estimate_jieba_baseline(export_path)
    output_directory = directory / "out"
    max_stack_ratio, max_jieba_ratio, max_memory_gb = _TARGETS.get(row_count, (None, None, None))
    first_run_seconds, peak_memory = measure_command(
        workspace.root, "analyze", *list_export_files(export_path), "--out", output_directory
    )
    yield Measurement("analyze", first_run_seconds, jieba_seconds, "J", max_jieba_ratio)
    yield Measurement("analyze: peak memory", peak_memory, limit=max_memory_gb, unit="GB")
    if row_count <= _MAX_IN_MEMORY_ROW_COUNT:
        for name, seconds in measure_baseline_stacks(export_path, jieba_seconds).items():
            limit = max_stack_ratio if name == COMPETENT_STACK else None
            yield Measurement("analyze", first_run_seconds, seconds, name, limit)
    for step, seconds in json.loads((output_directory / "summary.json").read_bytes())["seconds"].items():
        if seconds > first_run_seconds / 50:
            yield Measurement(f"analyze: step {step}", seconds, jieba_seconds, "J")


def measure_variants(export_path: Path, directory: Path, workspace: Workspace) -> Iterator[Measurement]:
    """Measure the commands that have no target: `analyze` with cached results, and `score`."""
    (jieba_seconds, row_count), output_directory = _estimate_jieba_baseline(export_path), directory / "out"
    seconds, _ = measure_command(workspace.root, "analyze", export_path, "--out", output_directory)
    yield Measurement("analyze again, unchanged", seconds, jieba_seconds, "J")
    if row_count <= _MAX_IN_MEMORY_ROW_COUNT:
        seconds, _ = measure_command(workspace.root, "score", export_path, "--out", output_directory / "scores.csv")
        yield Measurement("score", seconds, jieba_seconds, "J")


def _split_export(export_path: Path, directory: Path) -> list[SourceFile]:
    """Split the export into two sources, the second 5% the size of the first."""
    table = pl.read_csv(export_path, infer_schema=False)
    split_index = round(table.height / 1.05)
    paths = [directory / "first.csv", directory / "more.csv"]
    table[:split_index].write_csv(paths[0])
    table[split_index:].write_csv(paths[1])
    return [SourceFile(path.name, compute_digest(path), path) for path in paths]


def measure_append(export_path: Path, directory: Path) -> Iterator[Measurement]:
    """Measure the first analysis of all but the last rows, and then their append, in one process like the worker."""
    workspace = Workspace(directory / "append-home")
    event, sources = workspace.create_event("append"), _split_export(export_path, directory)
    run_pipeline = partial(registry.run_pipeline, workspace, event)
    event.set_sources(sources[:1])
    first_run_seconds = measure_seconds(run_pipeline)
    event.set_sources(sources)
    seconds = measure_seconds(run_pipeline)
    has_target = event.load_results()[IMPORT_STEP].metadata["rows_read"] in _APPEND_TARGET_ROW_COUNTS
    yield Measurement("append 5%", seconds, first_run_seconds, "first run", _MAX_APPEND_RATIO if has_target else None)
    for step, step_seconds in event.load_results().published.seconds.items():
        if has_target and step_seconds > seconds / 10:
            yield Measurement(f"append 5%: step {step}", step_seconds, first_run_seconds, "first run")


def measure_edits(workspace: Workspace, event: Event, refresh_seconds: float | None) -> Iterator[Measurement]:
    """Measure the time from each edit until pages can read it.

    The baseline is `refresh_seconds`, the time to open a page. Without it, the limit is one second.
    """
    results = event.load_results()
    fitted_topics, topics = load_fitted_topics(results)[0], list(get_topic_names(results))
    post_id = results[POSTS_STEP].read_rows("posts", [0], ["id"]).item()

    def correct_post() -> bool:
        event.set_labels([(post_id, "polarity", "negative")])
        return registry.publish_edits(workspace, event)

    def rename_topic() -> bool:
        event.save_settings(fitted_topics.rename_topics(TopicNames(), topics[:1], "renamed"))
        return "renamed" in get_topic_names(event.load_results()).values()

    def merge_topics() -> bool:
        event.save_settings(fitted_topics.merge_topics(TopicEdits(), topics[:2]))
        return registry.publish_edits(workspace, event)

    # The correction is last: until the run that follows it, a merge would also have to update the topics for it.
    for name, edit in {
        "rename a topic": rename_topic,
        "merge topics": merge_topics,
        "correct a post": correct_post,
    }.items():
        start = time.perf_counter()
        if not edit():
            raise RuntimeError(f"the edit '{name}' was not published")
        yield Measurement(name, time.perf_counter() - start, refresh_seconds, "opening a page", 1)


def measure_update_after_edits(workspace: Workspace, event: Event) -> Iterator[Measurement]:
    """Measure the run that follows `measure_edits`."""
    yield Measurement(
        "update the other steps after the edits", measure_seconds(lambda: registry.run_pipeline(workspace, event))
    )


def measure_exports(directory: Path, event: Event) -> Iterator[Measurement]:
    """Measure the full report in each format, and the event archive."""
    for name in REPORT_FORMATS:
        seconds = measure_seconds(partial(generate_report_files, event.load_results(), [name]))
        yield Measurement(f"full report as {name}", seconds, limit=15 if name == "docx" else None)
    with (directory / "event.guanchao").open("wb") as file:
        yield Measurement("export the event", measure_seconds(lambda: export_event(event, file)))
