import io
import zipfile
from pathlib import Path

import polars as pl

from pipeline.features.archive.event_archive import import_event
from pipeline.features.registry import run_pipeline
from pipeline.storage.workspace import Workspace

FORMAT_1_ARCHIVE = Path(__file__).parents[2] / "storage/stored/event-1.guanchao"


def test_names_in_a_format_1_archive_are_masked_on_import(tmp_path):
    content = io.BytesIO()
    with zipfile.ZipFile(FORMAT_1_ARCHIVE) as original, zipfile.ZipFile(content, "w") as archive:
        for name in original.namelist():
            entry_bytes = original.read(name)
            if name.endswith(".imported.parquet"):
                buffer = io.BytesIO()
                posts = pl.read_parquet(io.BytesIO(entry_bytes))
                posts.with_columns(pl.col("text", "own_text") + "，联系张建国〔电话〕").write_parquet(buffer)
                entry_bytes = buffer.getvalue()
            archive.writestr(name, entry_bytes)
    workspace = Workspace(tmp_path)
    event, _ = import_event(workspace, content, "old.guanchao")
    posts = run_pipeline(workspace, event, ["import"])["import"].read_table("posts")
    assert posts.height > 0
    assert posts["text"].str.ends_with("联系〔姓名〕〔电话〕").all()
    assert not posts["own_text"].str.contains("张建国").any()
