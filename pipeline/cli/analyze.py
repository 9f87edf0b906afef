"""`guanchao analyze`: run the pipeline on files and write the results to a directory.

Results are cached in the workspace under the first file's digest, so a repeated run, or one with an additional
file, is fast.
"""

import json
import sys
import time
from argparse import Namespace
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from contextvars import copy_context
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from ..core.csv_format import encode_csv
from ..core.errors import StepFailedError
from ..core.formatting import format_number
from ..core.i18n import get_language, t
from ..core.memory_allocation import retain_freed_memory
from ..core.schema import SCORE_SCHEMA
from ..engine.step import build_cache_key
from ..features import registry
from ..features.attention.queries import get_attention_level
from ..features.chronology import queries as chronology_queries
from ..features.chronology.schema import CHRONOLOGY_STEP
from ..features.chronology.settings import AutomaticName
from ..features.concerns.queries import build_concerns_export
from ..features.forecast.schema import FORECAST_STEP
from ..features.help.queries import EXPORT_COLUMNS, build_export_table
from ..features.help.schema import HELP_STEP
from ..posts.importing.settings import ImportSettings
from ..posts.presenters.overview import compute_headline_statistics
from ..posts.schema import HOTSPOTS_STEP, POSTS_STEP, STAGES_STEP, TOPICS_STEP, WINDOW_STEP
from ..posts.selection import select_posts
from ..posts.tendency import compute_tendency
from ..posts.window.queries import get_window_result
from ..reporting.settings import ReportPlan
from ..storage import files
from ..storage.event import MAX_NAME_LENGTH, SourceFile
from ..storage.import_schema import IMPORT_STEP
from ..storage.output_files import write_output_files
from ..storage.readers.tables import check_file_limits
from ..storage.results import PublishedRun, Result, Results, StepId, StepOutput
from ..storage.staging import remove_stale_staging
from ..storage.workspace import Workspace
from . import shared_options
from .report_process import render_reports, start_report_process

#: By file name: the step and table it comes from, and the columns that it always has.
_CSV_TABLES: dict[str, tuple[StepId, str, str]] = {
    "hotspots.csv": (HOTSPOTS_STEP, "hotspots", "date adcode posts z p level level_uncorrected cold_level"),
    "stages.csv": (STAGES_STEP, "stages", "stage start end posts p_tend"),
    "topics.csv": (TOPICS_STEP, "topics", "topic words share name"),
    "backtest.csv": (FORECAST_STEP, "backtest", "series time horizon model actual forecast low high"),
}
_DATETIME_FORMAT = "%Y-%m-%dT%H:%M:%S%:z"
_SUMMARY_FILE_NAME = "summary.json"
#: Part of the cache key of the output files. Increment it when their format changes.
_OUTPUT_VERSION = 6
_INTERNAL_COLUMNS = (
    "row",
    "own_text",
    "relayed",
    "relevant",
    *(name for name in SCORE_SCHEMA if name.startswith("p_")),
)


def _encode_table(results: Results, step: StepId, table_name: str, columns: str) -> bytes:
    """Return the `columns` of a step's table as CSV; only the header if `step` has no result."""
    table = pl.DataFrame(schema=columns.split())
    if result := results.get(step):
        table = result.read_table(table_name)
        if step == STAGES_STEP:
            stage_sentiment = compute_tendency(select_posts(results), "stage").select("stage", "p_tend")
            table = table.join(stage_sentiment, on="stage", how="left", maintain_order="left")
    table = table.select(columns.split()).with_columns(pl.selectors.list().list.join(" "))
    return encode_csv(table, datetime_format=_DATETIME_FORMAT)


def _encode_help_requests(results: Results) -> bytes:
    """Return help.csv; only its header when the step gave no result, which `summary.json` then explains."""
    table = build_export_table(results) if HELP_STEP in results else pl.DataFrame(schema=EXPORT_COLUMNS)
    return encode_csv(table, datetime_format=_DATETIME_FORMAT)


def _encode_chronology(results: Results) -> bytes:
    """Return chronology.csv; only its header when the step gave no result."""
    table = pl.DataFrame(schema=chronology_queries.EXPORT_COLUMNS)
    if CHRONOLOGY_STEP in results:
        table = chronology_queries.build_export_table(results)
    return encode_csv(table, datetime_format=_DATETIME_FORMAT)


def _build_summary(results: Results) -> dict[str, Any]:
    import_result = results[IMPORT_STEP]
    gaps = [
        {"start": start.isoformat(), "end": end.isoformat()}
        for start, end in get_window_result(results).read_table("gaps", ["start", "end"]).rows()
    ]
    summary = {**import_result.metadata, "gaps": gaps}
    if window := results.get(WINDOW_STEP):
        summary["window"] = window.metadata
    if POSTS_STEP in results:
        headline_metrics = compute_headline_statistics(results)
        summary["headline"] = {
            **headline_metrics.tone,
            **{name: value for name, value in vars(headline_metrics).items() if name != "tone"},
        }
    return summary


def _build_outputs(results: Results) -> StepOutput:
    is_analysed = POSTS_STEP in results
    result = results[POSTS_STEP] if is_analysed else results[IMPORT_STEP]
    posts = result.scan_table("posts").drop(_INTERNAL_COLUMNS, strict=False)
    file_contents = {_SUMMARY_FILE_NAME: json.dumps(_build_summary(results)).encode()}
    if is_analysed:
        file_contents |= {name: _encode_table(results, *source) for name, source in _CSV_TABLES.items()}
        file_contents["chronology.csv"] = _encode_chronology(results)
        file_contents["help.csv"] = _encode_help_requests(results)
        file_contents["concerns.csv"] = encode_csv(build_concerns_export(results))
    return StepOutput({"posts": posts.with_columns(pl.selectors.enum().cast(pl.String))}, files=file_contents)


def _load_outputs(results: Results, cache_key: str) -> Result:
    return results.store.get_verified(cache_key) or results.store.put(cache_key, _build_outputs(results))


def _render_reports(
    results: Results, workspace: Workspace, options: Namespace, executor: Executor | None
) -> dict[str, bytes]:
    """Return the report in each requested format, by file name. It carries the current date, so it is never cached."""
    if not (options.report and POSTS_STEP in results):
        return {}
    reports = render_reports(results, options.report, ReportPlan(options.report_kind), workspace, executor)
    return {f"report.{suffix}": content for suffix, content in reports.items()}


def _write_outputs(
    outputs: Result, reports: dict[str, bytes], output_directory: Path, seconds: dict[str, float], results: Results
) -> None:
    summary = json.loads(outputs.get_file_path(_SUMMARY_FILE_NAME).read_bytes())
    summary |= {
        "seconds": seconds,
        "unavailable": {step: str(reason) for step, reason in results.get_unavailable_reasons().items()},
    }
    if POSTS_STEP in results:
        # An export without a common event has no computed level.
        summary["attention_level"] = get_attention_level(results) or "normal"
    summary["failed"] = sorted(results.published.failures)
    cached_files = {name: outputs.get_file_path(name) for name in outputs.manifest.checksums}
    write_output_files(
        output_directory,
        {**cached_files, **reports, _SUMMARY_FILE_NAME: json.dumps(summary, ensure_ascii=False, indent=2).encode()},
    )


def _show_progress(step: str, step_fraction: float, run_fraction: float) -> None:
    if sys.stderr.isatty():
        print(f"\r{run_fraction:4.0%} {t(f'workflow.step.{step}'):<36}", end="\r", file=sys.stderr)


def run_command(options: Namespace) -> None:
    """Analyse `options.files` and write the outputs to `options.out`. Exit with status 1 if a step failed."""
    if options.is_main_program:
        retain_freed_memory()
    options.out.mkdir(parents=True, exist_ok=True)
    workspace = Workspace()
    remove_stale_staging()
    for path in options.files:
        check_file_limits(path)
    sources = [SourceFile(path.name, files.compute_digest(path), path) for path in options.files]
    event_name = options.name or options.files[0].stem[:MAX_NAME_LENGTH]
    event = workspace.create_event(event_name, event_id=build_cache_key("files", sources[0].digest), listed=False)
    # A spawned process imports the main module again, which a program that calls `main` may not allow.
    needs_process = options.is_main_program and not options.until
    executor = start_report_process(options.files, options.report) if needs_process else None
    with executor or nullcontext(), event.get_results_lock():
        event.rename(event_name)
        event.save_settings(AutomaticName("" if options.name else event.name))
        event.set_sources(sources)
        for source in event.list_sources():
            if source.duplicate_name:
                print(t("ingest.note.numbered_name", path=source.path, name=source.name), file=sys.stderr)
        event.save_settings(ImportSettings(options.year, options.crawled_at, options.date_order, options.comments))
        event.save_settings(shared_options.build_sentiment_settings(options))
        event.save_settings(shared_options.build_kind_settings(options))
        results = registry.run_pipeline(workspace, event, [options.until] if options.until else None, _show_progress)
        if options.until:
            results = replace(
                results,
                published=PublishedRun({IMPORT_STEP: results.published.keys[IMPORT_STEP]}, results.published.seconds),
            )
        start_time = time.perf_counter()
        cache_key = build_cache_key("outputs", _OUTPUT_VERSION, results.published.keys, event_name, get_language())
        # The tables are written by polars, which releases the GIL for the report.
        with ThreadPoolExecutor(1) as output_executor:
            outputs_future = output_executor.submit(copy_context().run, _load_outputs, results, cache_key)
            reports = _render_reports(results, workspace, options, executor)
            outputs = outputs_future.result()
        seconds = {**results.published.seconds, "outputs": round(time.perf_counter() - start_time, 3)}
        _write_outputs(outputs, reports, options.out, seconds, results)
    for step, reason in results.get_unavailable_reasons().items():
        message = (
            StepFailedError(step, reason) if results.has_failed(step) else f"{t(f'workflow.step.{step}')}: {reason}"
        )
        print(message, file=sys.stderr)
    import_metadata = results[IMPORT_STEP].metadata
    print(
        t(
            "commands.analysed",
            rows=format_number(import_metadata["rows_read"]),
            posts=format_number(import_metadata["posts"]),
            folder=options.out,
        )
    )
    if results.published.failures:
        sys.exit(1)
