"""Times every feature through every interface, and prints a Markdown table: `python -m benchmarks`."""

import argparse
import os
import random
import tempfile
import time
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks import dashboard, end_to_end
from benchmarks.exports import write_export
from benchmarks.measure import Measurement
from pipeline.storage.workspace import Workspace

#: Each is a module with `run_benchmark(directory)`, which times one feature against its own baseline.
FEATURE_BENCHMARKS = (
    "ingest",
    "models",
    "review",
    "relevance",
    "geo",
    "topics",
    "forecast",
    "spread",
    "antecedents",
    "report",
)
#: These run once per export.
EXPORT_BENCHMARKS = ("command", "variants", "append", "pages", "crowd", "edits", "exports")
ALL_BENCHMARKS = ("start", *EXPORT_BENCHMARKS, *FEATURE_BENCHMARKS)
#: The benchmarks of the everyday actions, which have the targets of docs/performance.md.
DEFAULT_BENCHMARKS = ("start", "command", "append", "pages", "crowd", "edits", "ingest")
#: The default sizes, each with the benchmarks that have a target there. Any other size runs all the selected ones.
_BENCHMARKS_BY_SIZE = {
    2_000: ("command", "variants", "pages", "edits", "exports"),
    420_000: ("append",),
    2_000_000: ("command", "variants", "pages", "crowd", "edits", "exports"),
    20_000_000: ("command",),
}
#: The limit on the time for ten times the posts, from 2 million.
_MAX_SCALING_RATIO = 12


def _print_measurements(group: str, measurements: Iterable[Measurement]) -> list[Measurement]:
    printed_measurements = []
    for measurement in measurements:
        ratio = None if measurement.baseline is None else measurement.value / measurement.baseline
        baseline_text = (
            "" if ratio is None else f"{measurement.baseline_name}: {measurement.baseline:,.2f} {measurement.unit}"
        )
        target = ""
        if measurement.limit is not None:
            is_within_limit = (measurement.value if ratio is None else ratio) <= measurement.limit
            target = f"≤ {measurement.limit:g}: {'met' if is_within_limit else '**missed**'}"
        cells = (
            group,
            measurement.name,
            f"{measurement.value:,.2f} {measurement.unit}",
            baseline_text,
            f"{ratio:.3f}" if ratio else "",
        )
        print("|", " | ".join((*cells, target)), "|", flush=True)
        printed_measurements.append(measurement)
    return printed_measurements


def _benchmark_export(export_path: Path, directory: Path, benchmark_names: set[str]) -> float | None:
    """Benchmark one export. Return the duration of `analyze` in seconds, or None if it was not selected."""
    print_measurements = partial(_print_measurements, export_path.stem)
    workspace = Workspace(directory / "home")
    event = end_to_end.create_cli_event(workspace, export_path)
    analyze_seconds = refresh_seconds = None
    if "command" in benchmark_names:
        analyze_seconds = print_measurements(end_to_end.measure_cli(export_path, directory, workspace))[0].value
    elif benchmark_names - {"append"}:
        end_to_end.measure_command(
            workspace.root, "analyze", export_path, "--out", directory / "out", "--report", "none"
        )
    if "variants" in benchmark_names:
        print_measurements(end_to_end.measure_variants(export_path, directory, workspace))
    if "append" in benchmark_names:
        print_measurements(end_to_end.measure_append(export_path, directory))
    if benchmark_names & {"pages", "crowd"}:
        with dashboard.start_servers(workspace) as servers:
            if "pages" in benchmark_names:
                refresh_seconds = print_measurements(dashboard.measure_page_latency(servers, event))[0].value
            if "crowd" in benchmark_names:
                print_measurements(dashboard.measure_concurrent_latency(servers, workspace, event, export_path))
    if "edits" in benchmark_names:
        print_measurements(end_to_end.measure_edits(workspace, event, refresh_seconds))
    if "variants" in benchmark_names and "edits" in benchmark_names:
        print_measurements(end_to_end.measure_update_after_edits(workspace, event))
    if "exports" in benchmark_names:
        print_measurements(end_to_end.measure_exports(directory, event))
    return analyze_seconds


def main() -> None:
    """Run the selected benchmarks and print their measurements."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sizes", type=int, nargs="*", default=[2_000, 420_000, 2_000_000], help="add 20000000 to measure scaling"
    )
    parser.add_argument("--exports", type=Path, nargs="+", help="weibo-search CSV files to use instead, smallest first")
    parser.add_argument("--texts", type=Path, help="a directory of real exports, whose texts fill the generated ones")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a new one")
    parser.add_argument("--only", nargs="+", choices=ALL_BENCHMARKS, default=DEFAULT_BENCHMARKS)
    options = parser.parse_args()
    print(f"Seed {options.seed}, {os.cpu_count()} cores.\n\n| Input | Measure | Result | Baseline | Ratio | Target |")
    print("|---" * 6 + "|")
    start_time = time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch_directory:
        root = Path(scratch_directory)
        os.environ["GUANCHAO_HOME"] = str(root / "home")
        if "start" in options.only:
            _print_measurements(
                "", [Measurement("guanchao --help", end_to_end.measure_command(root, "--help")[0], limit=0.5)]
            )
            _print_measurements("demo", dashboard.measure_demo_startup(root / "empty"))
        previous_run: tuple[Path, float] | None = None
        for size_or_path in options.exports or options.sizes:
            benchmark_names = set(options.only) & set(_BENCHMARKS_BY_SIZE.get(size_or_path, EXPORT_BENCHMARKS))
            if not benchmark_names:
                continue
            with tempfile.TemporaryDirectory() as directory:
                is_synthetic = isinstance(size_or_path, int)
                export_path = (
                    write_export(Path(directory, f"{size_or_path:,}.csv"), size_or_path, options.seed, options.texts)
                    if is_synthetic
                    else size_or_path.resolve()
                )
                if seconds := _benchmark_export(export_path, Path(directory), benchmark_names):
                    if previous_run:
                        is_scaling_target = (previous_run[0].stem, size_or_path) == ("2,000,000", 20_000_000)
                        limit = _MAX_SCALING_RATIO if is_scaling_target else None
                        _print_measurements(
                            export_path.stem,
                            [Measurement("analyze", seconds, previous_run[1], f"at {previous_run[0].stem}", limit)],
                        )
                    previous_run = export_path, seconds
        for feature in (feature for feature in FEATURE_BENCHMARKS if feature in options.only):
            (root / feature).mkdir()
            arguments = (options.seed, options.texts) if feature == "ingest" else ()
            _print_measurements(
                feature, import_module(f"benchmarks.{feature}").run_benchmark(root / feature, *arguments)
            )
    print(f"\nThe run took {(time.perf_counter() - start_time) / 60:.1f} minutes.")


if __name__ == "__main__":
    main()
