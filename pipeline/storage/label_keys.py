"""The keys that labels are stored under, which stay with their posts when post ids change.

A post's id changes when its file is read differently, or when another export supplies its Weibo id or full text. A
row of an uploaded file never changes. So each row is registered, permanently, under the id that its post had
when the row was first imported, and that id is the post's label key.
"""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from ..core.errors import UserError
from . import files
from .results import Result
from .spool import attach_columns, collect_columns

#: The import result's table of the label keys that differ from their post's id. A post that was once counted as
#: several has several keys; new labels go under the one with `is_primary`.
LABEL_KEYS_TABLE = "label_keys"
_SCHEMA = pl.Schema({"label_key": pl.String(), "id": pl.String(), "is_primary": pl.Boolean()})
_REGISTRY_SCHEMA = pl.Schema({"row_key": pl.UInt64(), "label_key": pl.String()})


def compute_row_keys(rows: pl.DataFrame, sources: Sequence[tuple[str, str]]) -> pl.Series:
    """Return an integer key per row that depends only on its file's digest, its table and its `source_row`.

    `sources` holds the digest and name of each `file` index of `rows`. The rows of a table are consecutive.
    """
    table_indices = rows.select(pl.col("file").rle_id() + pl.col("source").rle_id()).to_series().rle_id()
    table_keys = []
    for file_index, source in rows.filter(table_indices.is_first_distinct()).select("file", "source").rows():
        digest, file_name = sources[file_index]
        table_keys.append(
            int.from_bytes(hashlib.sha256((digest + source.removeprefix(file_name)).encode()).digest()[:7]) << 7
        )
    row_keys = pl.Series(table_keys, dtype=pl.UInt64).gather(table_indices) + rows["source_row"].cast(pl.UInt64) * 2
    # A comment may share its row with its post, and then comes second.
    return (row_keys + (~row_keys.is_first_distinct()).cast(pl.UInt64)).alias("row_key")


def register_rows(registry_path: Path, batches: Sequence[pl.LazyFrame]) -> pl.DataFrame:
    """Add the rows of `batches` to the registry at `registry_path`. Return the `LABEL_KEYS_TABLE` rows of their posts.

    A row has `row_key`, the `id` of its post, and an `inherited_key` (or null) from an archive or format 1.
    """
    try:
        registry = (
            pl.scan_parquet(registry_path.read_bytes())
            if registry_path.exists()
            else _REGISTRY_SCHEMA.to_frame().lazy()
        )
        entry_hashes = registry.select("row_key", label_hash=pl.col("label_key").hash()).collect(engine="streaming")
    except pl.exceptions.PolarsError as error:
        raise UserError("archive.damaged_registry", file=str(registry_path)) from error
    rows = pl.concat(batches)
    inherited_entries = rows.select("row_key", label_key="inherited_key").drop_nulls().collect(engine="streaming")
    if inherited_entries.height:
        inherited_entries = inherited_entries.join(entry_hashes, on="row_key", how="anti", maintain_order="left")
        registry = pl.concat([registry, inherited_entries.lazy()])
        entry_hashes.vstack(inherited_entries.select("row_key", label_hash=pl.col("label_key").hash()), in_place=True)
    is_registered, renamed_row_keys = _match_entries(
        collect_columns(batches, "row_key", pl.col("id").hash()), entry_hashes
    )
    new_entries = pl.concat(attach_columns(batches, is_registered.to_frame("is_registered")))
    is_new, label_key = ~pl.col("is_registered"), pl.col("id")
    differing_keys = _SCHEMA.to_frame()
    if len(renamed_row_keys):
        # Every other post has its id as its only key, which no other post claims.
        is_renamed = pl.col("row_key").is_in(renamed_row_keys.implode())
        affected_ids = pl.concat(
            [registry.filter(is_renamed).select(id="label_key"), rows.filter(is_renamed).select("id")]
        ).collect(engine="streaming")["id"]
        is_affected = pl.col("id").is_in(affected_ids.implode())
        affected_rows = rows.filter(is_affected).select("row_key", "id").collect(engine="streaming")
        entries = registry.filter(pl.col("row_key").is_in(affected_rows["row_key"].implode())).collect(
            engine="streaming"
        )
        differing_keys = _assign_keys(affected_rows, entries)
        primary_keys = differing_keys.filter("is_primary")
        label_key = label_key.replace(primary_keys["id"], primary_keys["label_key"])
        unregistered_rows = affected_rows.select("row_key", label_key=label_key).join(
            entries, on=_REGISTRY_SCHEMA.names(), how="anti"
        )
        is_new = is_new & ~is_affected | pl.col("row_key").is_in(unregistered_rows["row_key"].implode())
    new_entries = new_entries.filter(is_new).select("row_key", label_key=label_key)
    if inherited_entries.height or new_entries.head(1).collect(engine="streaming").height:
        with files.reserve_temporary_path(registry_path.parent) as temporary_path:
            with temporary_path.open("wb") as file:
                pl.concat([registry, new_entries]).sink_parquet(file, compression="lz4", statistics=False)
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(registry_path)
    return differing_keys


def _match_entries(row_hashes: pl.DataFrame, entry_hashes: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """Return whether each row has a registry entry, and the keys of the rows that have one under another id."""
    if entry_hashes.is_empty():
        return pl.repeat(False, row_hashes.height, eager=True), entry_hashes["row_key"]
    # A binary search needs less memory than a join. Row keys are unique.
    rows = row_hashes.with_row_index().sort("row_key")
    positions = rows["row_key"].search_sorted(entry_hashes["row_key"]).clip(upper_bound=rows.height - 1)
    has_row = rows["row_key"].gather(positions) == entry_hashes["row_key"]
    is_renamed = has_row & (rows["id"].gather(positions) != entry_hashes["label_hash"])
    registered_indices = rows["index"].gather(positions.filter(has_row))
    is_registered = np.zeros(rows.height, bool)
    is_registered[registered_indices.to_numpy()] = True
    return pl.Series(is_registered), entry_hashes["row_key"].filter(is_renamed)


def _assign_keys(rows: pl.DataFrame, registry: pl.DataFrame) -> pl.DataFrame:
    """Return the label keys of the posts of `rows` that differ from their ids."""
    # The earliest entry decides which post owns a key, and which key is a post's primary one.
    assigned_keys = registry.join(rows, on="row_key", maintain_order="left").filter(
        pl.col("label_key").is_first_distinct()
    )
    assigned_keys = assigned_keys.select("label_key", "id", is_primary=pl.col("id").is_first_distinct())
    new_posts = rows.join(assigned_keys, on="id", how="anti", maintain_order="left").filter(
        pl.col("id").is_first_distinct()
    )
    collision_mask = pl.col("id").is_in(
        assigned_keys.filter(pl.col("label_key") != pl.col("id"))["label_key"].implode()
    )
    new_key = pl.when(collision_mask).then(pl.concat_str("id", "row_key", separator="/")).otherwise("id")
    keys = pl.concat([assigned_keys, new_posts.select(label_key=new_key, id="id", is_primary=True)])
    return keys.filter(pl.col("label_key") != pl.col("id"))


def inherit_format_1_keys(batches: Sequence[pl.LazyFrame], import_result: Result | None) -> Sequence[pl.LazyFrame]:
    """Fill `inherited_key` with each row's post id in `import_result`, if that has format 1, which had no registry."""
    if (
        import_result is None
        or LABEL_KEYS_TABLE in import_result.manifest.tables
        or not import_result.verify_checksums()
    ):
        return batches
    rows = pl.concat(batches).collect()
    position_columns = ["source", "source_row", "is_comment"]
    posts = import_result.read_table("posts", [*position_columns, "time", "id"])
    # Two files may have the same name; `time` then disambiguates their rows.
    candidate_ids = [
        rows.select(*columns, is_unique=pl.struct(columns).is_unique())
        .join(posts.unique(columns, keep="none"), on=columns, how="left", maintain_order="left")
        .select(pl.when("is_unique").then("id"))
        .to_series()
        for columns in (position_columns, [*position_columns, "time"])
    ]
    return [rows.with_columns(pl.coalesce("inherited_key", *candidate_ids)).lazy()]


def _read_keys(import_result: Result | None) -> pl.DataFrame:
    return (
        import_result.read_table(LABEL_KEYS_TABLE)
        if import_result and LABEL_KEYS_TABLE in import_result.manifest.tables
        else _SCHEMA.to_frame()
    )


def get_label_keys(post_ids: pl.Series, import_result: Result | None) -> pl.Series:
    """Return the primary label key of each of `post_ids`."""
    primary_keys = _read_keys(import_result).filter("is_primary")
    return post_ids.replace(primary_keys["id"], primary_keys["label_key"])


def get_key_aliases(post_ids: pl.Series, import_result: Result | None) -> dict[str, list[str]]:
    """Return every key that may hold a label of each of `post_ids`, the primary key first."""
    keys = _read_keys(import_result)
    keys = keys.filter(pl.col("id").is_in(post_ids.implode()) | pl.col("label_key").is_in(post_ids.implode()))
    assigned_keys = set(keys["label_key"])
    aliases = {post_id: [] if post_id in assigned_keys else [post_id] for post_id in post_ids}
    for label_key, post_id, is_primary in keys.iter_rows():
        if post_id in aliases:
            aliases[post_id].insert(0 if is_primary else len(aliases[post_id]), label_key)
    # An id that no current post has, such as one from a page drawn before the last run, is its own key.
    return {post_id: post_keys or [post_id] for post_id, post_keys in aliases.items()}


def resolve_labels(labels: pl.DataFrame, import_result: Result | None) -> pl.DataFrame:
    """Replace the label keys in `id` with the post ids of `import_result`. A primary key's label takes precedence."""
    if labels.is_empty() or (keys := _read_keys(import_result)).is_empty():
        return labels
    ranked_labels = labels.rename({"id": "label_key"}).join(keys, on="label_key", how="left")
    # A key that equals its post's id is not listed: it ranks between a listed primary key and the other listed keys.
    ranked_labels = ranked_labels.with_columns(
        id=pl.coalesce("id", "label_key"), rank=pl.col("is_primary").cast(pl.Float32)
    )
    ranked_labels = ranked_labels.sort("id", "field", -pl.col("rank").fill_null(0.5), "label_key")
    return ranked_labels.unique(["id", "field"], keep="first", maintain_order=True).select(labels.columns)
