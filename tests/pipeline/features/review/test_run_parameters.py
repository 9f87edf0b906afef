"""Requests reach the worker as run parameters, and its status is stored outside the settings."""

import io
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import polars as pl

from pipeline.features.registry import execute_run
from pipeline.features.review.schema import TRAIN_FILTER_STEP
from pipeline.features.review.settings import FilterTrainingRequest
from pipeline.features.sentiment.cache_status import load_cache_status
from pipeline.features.sentiment.settings import KindSettings
from pipeline.storage.workspace import Workspace
from tests.support import open_page

FORMAT_1_WORKSPACE = Path(__file__).parents[2] / "storage" / "stored" / "workspace-1-full.zip"


def test_worker_trains_opinion_filter_on_each_request(workspace, event):
    rows = [(f"我觉得服务太差了{index}", "opinion") for index in range(40)]
    rows += [(f"水位上涨{index}米", "none") for index in range(40)]
    buffer = io.BytesIO()
    pl.DataFrame(rows, ["text", "label"], orient="row").write_parquet(buffer)
    buffer.seek(0)
    request = FilterTrainingRequest(event.add_attachment("examples.parquet", buffer), KindSettings("nb"))
    sections, cache_keys = event.read_stored_sections(), []
    for parameters in ({"train_filter": request}, {"train_filter": request}, {}):
        workspace.run_queue.enqueue_run(event.id, list(parameters), parameters)
        execute_run(workspace, workspace.run_queue.claim_next_run())
        cache_keys.append(event.load_results().published.keys[TRAIN_FILTER_STEP])
    assert cache_keys[0] != cache_keys[1] == cache_keys[2]
    assert event.read_stored_sections() == sections

    app = open_page("labelling", event)
    app.session_state["task"] = "filter"
    app.run().button("filter.use").click().run()
    assert event.load_settings(KindSettings).trained.startswith("patterns-")


def test_migration_preserves_queued_request_and_cache_status(tmp_path):
    zipfile.ZipFile(FORMAT_1_WORKSPACE).extractall(tmp_path / "home")
    with closing(sqlite3.connect(tmp_path / "home" / "workspace.sqlite")) as connection, connection:
        connection.execute("DELETE FROM runs")
        connection.execute(
            "INSERT INTO runs (event, targets, state) SELECT id, json_array('train_model'), 'queued' FROM events"
        )
    workspace = Workspace()
    assert workspace.run_queue.claim_next_run().parameters["train_model"]["kind"] == "snownlp"
    assert "fast" in {model.name for model in load_cache_status(workspace).loaded}
    assert not workspace.database.fetch_rows(
        "SELECT name FROM sections WHERE name IN ('model_trial', 'model_training', 'model_cache')"
    )
