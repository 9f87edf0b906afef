"""Every step declares the assets that it reads, and a changed asset invalidates its caches."""

import functools
import io
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePath

from pipeline.core.paths import ASSETS_DIRECTORY
from pipeline.engine import runner
from pipeline.engine.step_graph import StepGraph
from pipeline.features.registry import STEP_GRAPH
from pipeline.features.sentiment.algorithms.cache import MODEL_CACHE
from tests.support import build_sample_csv


def list_declared_assets(step):
    return {path for pattern in step.assets for path in ASSETS_DIRECTORY.glob(pattern)}


def test_every_asset_pattern_matches_a_file():
    for step in STEP_GRAPH.step_by_name.values():
        for pattern in step.assets:
            assert any(ASSETS_DIRECTORY.glob(pattern)), (step.name, pattern)


def list_cached_functions():
    """Steps import their modules lazily, so the list grows during a run."""
    prefixes = ("pipeline.core.admin_units", "pipeline.text", "pipeline.posts", "pipeline.features")
    modules = [module for name, module in list(sys.modules.items()) if name.startswith(prefixes)]
    return [
        item
        for module in modules
        for item in vars(module).values()
        if type(item) is functools._lru_cache_wrapper and item.__module__ == module.__name__
    ]


def test_no_step_reads_an_undeclared_asset(workspace, monkeypatch):
    """Native readers bypass `open`, so the test records every conversion of a path to a string."""
    paths_by_step, running_steps, convert_path = defaultdict(set), [], PurePath.__str__

    def record_path(path):
        text = convert_path(path)
        if running_steps:
            paths_by_step[running_steps[-1]].add(text)
        return text

    def run_with_empty_caches(step, context):
        for function in list_cached_functions():
            function.cache_clear()
        MODEL_CACHE._engines.clear()
        running_steps.append(step)
        try:
            return step.run(context)
        finally:
            running_steps.pop()

    steps = [
        replace(step, run=functools.partial(run_with_empty_caches, step)) for step in STEP_GRAPH.step_by_name.values()
    ]
    event = workspace.create_event("assets")
    event.add_source("export.csv", io.BytesIO(build_sample_csv()))
    with monkeypatch.context() as patch:
        patch.setattr(runner, "_MAX_CONCURRENT_STEPS", 1)
        patch.setattr(PurePath, "__str__", record_path)
        targets = [*STEP_GRAPH.default_targets, "lexicon", "word_vectors"]
        assert not runner.run_pipeline(StepGraph(steps, []), workspace, event, targets).published.failures

    assets = {path for path in ASSETS_DIRECTORY.rglob("*") if path.is_file() and path.parent.name != "messages"}
    assets_by_step = {step: assets.intersection(map(Path, paths)) for step, paths in paths_by_step.items()}
    assert ASSETS_DIRECTORY / "geo" / "gazetteer.parquet" in assets_by_step[STEP_GRAPH.step_by_name["place"]]
    undeclared_assets = [
        f"{step.name}: {path.relative_to(ASSETS_DIRECTORY)}"
        for step, paths in assets_by_step.items()
        for path in sorted(paths - list_declared_assets(step))
    ]
    assert not undeclared_assets, "\n".join(undeclared_assets)
