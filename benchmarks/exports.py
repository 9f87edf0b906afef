"""Synthetic exports of any size, for timing only: they have no true sentiment or topics."""

import glob
import io
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.core.errors import UserError
from pipeline.core.paths import SAMPLE_DATA_DIRECTORY
from pipeline.posts.importing.layouts import infer_column_mapping
from pipeline.storage.readers.tables import read_table

TEXT_COLUMN = "微博正文"
_CLAUSES_PER_POST = 6
_BATCH_SIZE = 250_000
#: A larger export is written as several files, each within the importer's size limit.
_BATCHES_PER_FILE = 20


@cache
def _read_demo_export(name: str) -> pl.DataFrame:
    with zipfile.ZipFile(SAMPLE_DATA_DIRECTORY / f"{name}.zip") as archive:
        return pl.read_csv(io.BytesIO(archive.read(f"{name}.csv")), infer_schema=False)


@cache
def read_real_texts(directory: Path) -> pl.Series:
    """Return the distinct raw texts of the exports in `directory`, sorted. Files without texts are ignored."""
    parts = []
    for path in sorted(directory.iterdir()):
        with suppress(UserError):
            table = read_table(path)
            if column := infer_column_mapping(table).get("text"):
                parts.append(table[column].drop_nulls())
    if not parts:
        raise ValueError(f"no file in {directory} has a text column")
    return pl.concat(parts).unique().sort()


def write_export(path: Path, row_count: int, seed: int, text_directory: Path | None = None) -> Path:
    """Write a weibo-search export with the flood demo's time distribution, and return `path`.

    Each text joins six random clauses from the demos, so that the texts are distinct. With `text_directory`, it is
    instead a whole post of the exports there, after one clause that makes it distinct.
    """
    rng = np.random.default_rng(seed)
    texts = pl.concat([_read_demo_export("flood")[TEXT_COLUMN], _read_demo_export("brand")[TEXT_COLUMN]])
    clauses = texts.str.extract_all(r"\p{Han}{5,24}[，。！？]").explode().drop_nulls().unique().sort()
    demo_timestamps = _read_demo_export("flood")["发布时间"].str.to_datetime().dt.epoch("s").to_numpy()
    timestamps = np.sort(rng.choice(demo_timestamps, row_count) + rng.integers(0, 3600, row_count))
    ids = ((timestamps - 8 * 3600 - 515483463) << 22) + np.arange(row_count) % (1 << 22)
    parent_ids = ids[(np.arange(row_count) * rng.random(row_count)).astype(int) // 50 * 50]
    author_ids = (row_count * rng.random(row_count) ** 2).astype(int)
    table = pl.DataFrame({"id": ids, "user_id": author_ids, "second": timestamps, "parent": parent_ids}).with_columns(
        pl.Series(name, rng.pareto(1.2, row_count).astype(int)) for name in ("转发数", "评论数", "点赞数")
    )
    for index, batch in enumerate(table.iter_slices(_BATCH_SIZE)):
        file_index, batch_index = divmod(index, _BATCHES_PER_FILE)
        part_path = path.with_suffix(f".part{file_index}.csv") if file_index else path
        with part_path.open("ab" if batch_index else "wb") as file:
            clause_columns = [
                clauses.gather(rng.integers(0, len(clauses), len(batch))) for _ in range(_CLAUSES_PER_POST)
            ]
            if text_directory:
                real_texts = read_real_texts(text_directory)
                clause_columns[1:] = [real_texts.gather(rng.integers(0, len(real_texts), len(batch)))]
            is_repost = pl.lit(pl.Series(rng.random(len(batch)) < 0.1)) & (pl.col("parent") != pl.col("id"))
            batch.select(
                "id",
                "user_id",
                pl.format("虚构用户{}", "user_id").alias("用户昵称"),
                pl.concat_str(map(pl.lit, clause_columns)).alias(TEXT_COLUMN),
                "转发数",
                "评论数",
                "点赞数",
                pl.from_epoch("second").dt.strftime("%Y-%m-%d %H:%M").alias("发布时间"),
                pl.when(is_repost).then("parent").alias("retweet_id"),
            ).write_csv(file, include_header=batch_index == 0)
    return path


def list_export_files(path: Path) -> list[Path]:
    """Return `path`, and the further files that `write_export` wrote for it."""
    return [path, *sorted(path.parent.glob(f"{glob.escape(path.stem)}.part*.csv"))]


def sample_texts(path: Path, sample_size: int) -> tuple[list[str], int]:
    """Return an evenly spaced sample of a weibo-search export's texts, and the export's row count."""
    texts = pl.scan_csv(list_export_files(path), infer_schema=False).select(pl.col(TEXT_COLUMN).fill_null(""))
    row_count = texts.select(pl.len()).collect().item()
    is_sampled = pl.col("index") % max(1, row_count // sample_size) == 0
    return texts.with_row_index().filter(is_sampled).collect(engine="streaming")[TEXT_COLUMN].to_list(), row_count
