"""Join the model-made labels in assets/labels/event_posts.csv to posts imported from the public data directory."""

from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from pipeline.core.paths import ASSETS_DIRECTORY
from pipeline.features.registry import run_pipeline
from pipeline.posts.importing.settings import ImportSettings
from pipeline.storage.import_schema import IMPORT_STEP
from pipeline.storage.workspace import Workspace

LABELS_PATH = ASSETS_DIRECTORY / "labels" / "event_posts.csv"
ROW_KEY = ["source", "source_row", "is_comment"]


def import_posts(path: Path) -> pl.DataFrame:
    """Return the posts and comments of the export at `path`, as the import step produces them."""
    with TemporaryDirectory() as directory, path.open("rb") as file:
        workspace = Workspace(Path(directory))
        event = workspace.create_event(path.name)
        event.add_source(path.name, file)
        event.save_settings(ImportSettings(comments=True))
        return run_pipeline(workspace, event, [IMPORT_STEP])[IMPORT_STEP].read_table("posts")


def load_event_labels(data_directory: Path) -> pl.DataFrame:
    """Return every post of the labelled exports with `sample, polarity, relevance, is_help`, null where unlabelled."""
    labels = pl.read_csv(LABELS_PATH)
    posts = pl.concat(import_posts(data_directory / source) for source in labels["source"].unique(maintain_order=True))
    return posts.join(labels, on=ROW_KEY, how="left", validate="1:1", maintain_order="left")
