"""Importing files as the step does, without a workspace."""

import csv
import io
import json
from pathlib import Path

import polars as pl

from pipeline.posts.importing.exports import read_exports
from pipeline.posts.importing.merging import merge_batches
from pipeline.posts.importing.preparation import collect_account_names, prepare_posts
from pipeline.posts.importing.settings import ImportSettings
from pipeline.storage.spool import Spool

EXPORTS_DIRECTORY = Path(__file__).parent / "exports"
EXPECTED = json.loads((EXPORTS_DIRECTORY / "expected.json").read_text(encoding="utf-8"))
SECRET = "test"


def read_export(path, **settings):
    return read_exports([(path, path.name)], ImportSettings(**settings), Spool())


def prepare_file(path, **settings):
    rows = read_export(path, **settings).collect_rows()
    return prepare_posts(collect_account_names(rows.lazy(), SECRET), rows)


def merge_files(files):
    """Return the posts and skipped rows of the prepared `files`."""
    batches = [rows.lazy().with_columns(file=pl.lit(index, pl.UInt32)) for index, rows in enumerate(files)]
    merged = merge_batches(batches, list(map(str, range(len(batches)))), Spool())
    return pl.concat(merged.posts), merged.skipped


def import_files(*paths, **settings):
    """Return the posts and skipped rows of `paths`, asserting that they sum to the rows read."""
    files = [prepare_file(path, **settings) for path in paths]
    posts, skipped = merge_files(files)
    assert posts.height + skipped.height == sum(rows.height for rows in files)
    return posts, skipped


def format_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def write_export(path, rows, encoding="utf-8", **dialect):
    path.write_bytes((rows if isinstance(rows, str) else format_csv(rows, **dialect)).encode(encoding))
    return path


def read_fixture_rows(name="weibo_search_21col.csv"):
    with (EXPORTS_DIRECTORY / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))
