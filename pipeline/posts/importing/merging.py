"""One row per distinct post, from the rows of all of an event's files.

Only numeric keys, the merge candidates and one time range of posts are in memory at once.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import polars as pl

from ...core.schema import COMPACT_STRINGS, IMPORTED_POST_SCHEMA
from ...storage.spool import Spool, attach_columns, iter_masked_rows
from .duplicates import merge_duplicates
from .identity import assign_post_ids
from .merge_candidates import collect_merge_keys, find_candidates
from .rows import SKIP_REASON
from .segments import hash_batch_rows, plan_segments

#: The approximate number of posts that are sorted in memory at once, and stored in one segment.
PARTITION_ROW_COUNT = 120_000
#: The columns of a skipped row. Its text is masked like any other.
SKIPPED_COLUMNS = ("source", "source_row", "reason", "id", "time", "author", "text")
_POST_COLUMNS = IMPORTED_POST_SCHEMA.names()[1:]


@dataclass(frozen=True)
class MergeResult:
    """Each row of each file is in exactly one of `posts` and `skipped`."""

    #: Segments in time order, which can be read once, while the spool is open. A stored one is given by its digest.
    posts: Iterator[pl.DataFrame | str]
    segment_digests: list[str]
    skipped: pl.DataFrame
    #: The `time`, `has_clock` and `truncated` columns of `posts`, in time order.
    times: pl.DataFrame
    #: The rows that hold a post, in their original order, with the id of that post as `post_id`.
    identified_batches: list[pl.LazyFrame]


def merge_batches(
    batches: Sequence[pl.LazyFrame], batch_keys: Sequence[str], spool: Spool, stored_digests: Container[str] = ()
) -> MergeResult:
    """Combine the rows of each post. Only `source` and `source_row` depend on the order of the files in `batches`.

    Equal `batch_keys` imply equal batches. The rows of a segment whose digest is in `stored_digests` are not loaded.
    """
    batches = [_add_table_index(batch) for batch in batches]
    keys = collect_merge_keys(batches)
    is_candidate, candidates, post_ids = _identify_candidates(batches, keys)
    parent_changes = _list_parent_changes(candidates, post_ids)
    merged_posts, duplicate_rows, renames = _merge_candidates(
        _replace_parents(candidates, parent_changes).with_columns(id=post_ids)
    )
    merged_posts = _rename_authors(merged_posts, renames).select(_POST_COLUMNS)
    is_unmerged = keys["is_post"] & ~is_candidate
    is_parent = is_unmerged & keys["id"].is_in(keys["parent"].drop_nulls().unique().implode()).fill_null(False)
    parent_parts = (merged_posts, *iter_masked_rows(batches, is_parent, ("id", "author")))
    parents = pl.concat(part.select("id", "author") for part in parent_parts)
    parents = _rename_authors(parents, renames).select(parent="id", found="author")
    skipped_columns = ("skip", "written_time", *(column for column in SKIPPED_COLUMNS if column != "reason"))
    skipped_parts = map(
        _format_skipped_rows, (duplicate_rows, *iter_masked_rows(batches, ~keys["is_post"], skipped_columns))
    )
    skipped = pl.concat(skipped_parts).sort("order").select(SKIPPED_COLUMNS)

    time_columns = ("time", "has_clock", "truncated")
    post_keys = pl.concat(
        [
            keys.select(*time_columns, "parent", content=hash_batch_rows(batches, batch_keys)).filter(is_unmerged),
            merged_posts.select(*time_columns, pl.col("parent").hash(), content=merged_posts.hash_rows()),
        ]
    )
    del keys
    changed_parents = parents.filter(pl.col("parent").is_in(parent_changes["new_parent"].implode()))
    plan = plan_segments(post_keys, parents, (parent_changes, renames, changed_parents), PARTITION_ROW_COUNT)
    is_loaded = pl.Series([digest not in stored_digests for digest in plan.digests]).gather(plan.segment_indices)
    unmerged_count = int(is_unmerged.sum())
    loaded_mask = is_unmerged.clone().scatter(is_unmerged.arg_true(), is_loaded[:unmerged_count])
    loaded_batches = chain(
        [merged_posts.filter(is_loaded[unmerged_count:])],
        (
            _rename_authors(_replace_parents(rows, parent_changes), renames)
            for rows in iter_masked_rows(batches, loaded_mask, (*_POST_COLUMNS, "table_index"))
        ),
    )
    partitions: dict[int, list[pl.LazyFrame]] = defaultdict(list)
    for posts in loaded_batches:
        posts = posts.select(*_POST_COLUMNS, partition=plan.find_segments(posts["time"]))
        for (index,), rows in posts.partition_by("partition", as_dict=True, include_key=False).items():
            partitions[index].append(spool.store_table(rows))
    segments = (
        _sort_partition(partitions[index], parents, offset) if index in partitions else digest
        for index, (digest, offset) in enumerate(zip(plan.digests, plan.offsets, strict=True))
    )

    changed_ids = candidates.select("order", post_id=post_ids).filter(post_ids != candidates["id"])
    post_id = pl.col("id")
    if changed_ids.height:
        batches = attach_columns(
            batches, pl.int_range(len(is_candidate), dtype=pl.UInt32, eager=True).to_frame("order")
        )
        post_id = pl.col("order").replace_strict(*changed_ids, default=post_id)
    return MergeResult(
        segments,
        plan.digests,
        skipped,
        post_keys.select(time_columns).sort("time"),
        [batch.filter(pl.col("skip").is_null()).with_columns(post_id=post_id) for batch in batches],
    )


def _rename_authors(posts: pl.DataFrame, renames: pl.DataFrame) -> pl.DataFrame:
    if renames.is_empty():
        return posts
    return posts.with_columns(pl.col("^(parent_)?author$").replace(renames["author"], renames["chosen"]))


def _add_table_index(batch: pl.LazyFrame) -> pl.LazyFrame:
    if "is_archived" in batch.collect_schema():
        # An archive's posts are already distinct, so it counts as one table whatever their sources.
        return batch.with_columns(table_index=pl.col("file").hash())
    return batch.with_columns(table_index=pl.struct("file", "source").hash(), is_archived=False)


def _identify_candidates(
    batches: Sequence[pl.LazyFrame], keys: pl.DataFrame
) -> tuple[pl.Series, pl.DataFrame, pl.Series]:
    """Return the mask of the candidate rows, those rows with their `order`, and the id of each one's post."""
    is_candidate = find_candidates(keys)
    while True:
        empty_tables = [batch.clear().with_row_index("order").collect() for batch in batches]
        candidates = pl.concat([*empty_tables, *iter_masked_rows(batches, is_candidate)], how="diagonal")
        post_ids = assign_post_ids(candidates) if candidates.height else candidates["id"]
        # An id that was derived to split a collision may already be the id of a row outside the candidates.
        new_ids = post_ids.filter(post_ids != candidates["id"])
        is_missed = keys["id"].is_in(new_ids.hash().implode()).fill_null(False) & ~is_candidate
        if not is_missed.any():
            return is_candidate, candidates, post_ids
        is_candidate |= is_missed


def _list_parent_changes(rows: pl.DataFrame, post_ids: pl.Series) -> pl.DataFrame:
    """Return `table_index`, `parent` and `new_parent` for each id whose rows in one table all took the same new id."""
    changes = rows.select("table_index", parent="id", new_parent=post_ids)
    changes = changes.filter(pl.col("parent").is_in(rows["id"].filter(rows["id"] != post_ids).implode())).unique()
    return changes.unique(["table_index", "parent"], keep="none").filter(pl.col("parent") != pl.col("new_parent"))


def _replace_parents(rows: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """Point each `parent` at the new id of the row that it names in its own table."""
    if changes.is_empty():
        return rows
    matches = rows.select("table_index", "parent").join(
        changes, on=["table_index", "parent"], how="left", maintain_order="left"
    )
    return rows.with_columns(parent=pl.coalesce(matches["new_parent"], "parent"))


def _merge_candidates(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Return one row per id, the other rows with their skip reason, and the `chosen` name of each renamed `author`."""
    # Numbers compare several times faster than text. Two ids that merely share a hash stay apart in `merge_duplicates`.
    is_repeated = rows["id"].hash().is_duplicated()
    duplicate_rows = rows.filter(is_repeated)
    merged = merge_duplicates(duplicate_rows) if duplicate_rows.height else duplicate_rows
    # A shared post shows an account under two names after a rename, or when it comes from another workspace.
    renames = duplicate_rows.select("id", "author").join(merged.select("id", chosen="author"), on="id")
    renames = renames.drop("id").filter(pl.col("author") != pl.col("chosen")).unique().unique("author", keep="none")
    reason = pl.when("beside_comment").then(pl.lit("comment_row")).otherwise(pl.lit("duplicate")).cast(SKIP_REASON)
    skipped_rows = duplicate_rows.join(merged, on="order", how="anti").with_columns(skip=reason)
    return pl.concat([rows.filter(~is_repeated), merged]), skipped_rows, renames


def _format_skipped_rows(rows: pl.DataFrame) -> pl.DataFrame:
    time = pl.coalesce("written_time", pl.col("time").dt.strftime("%Y-%m-%d %H:%M"))
    rows = rows.with_columns(reason=pl.col("skip").cast(pl.String), time=time).select("order", *SKIPPED_COLUMNS)
    return rows.with_columns(COMPACT_STRINGS)


def _sort_partition(parts: Sequence[pl.LazyFrame], parents: pl.DataFrame, offset: int) -> pl.DataFrame:
    """Return the posts of one time range, sorted, numbered from `offset` and with the authors of their parents."""
    posts = pl.concat([part.collect() for part in parts]).sort("time", "source_row", "is_comment", "id")
    known_parents = parents.filter(pl.col("parent").is_in(posts["parent"].drop_nulls().implode()))
    matches = posts.select("parent").join(known_parents, on="parent", how="left", maintain_order="left")
    return posts.with_columns(
        pl.col("own_text").fill_null(pl.col("text")), parent_author=pl.coalesce(matches["found"], "parent_author")
    ).with_row_index("row", offset)
