"""Finding, from numeric keys alone, the rows that may be the same post as another row.

Only these rows are loaded with their texts and compared, so the cost of a merge follows the overlap of the files.
"""

from collections.abc import Sequence

import polars as pl

from . import ids
from .identity import DAY, HAS_COMPARABLE_AUTHOR, MINUTE


def collect_merge_keys(batches: Sequence[pl.LazyFrame]) -> pl.DataFrame:
    """Return one row of fixed-width keys for each row of `batches`."""

    def hash_values(column: str) -> pl.Expr:
        return pl.when(pl.col(column).is_not_null()).then(pl.col(column).hash())

    parts = []
    for batch in batches:
        keys = batch.select(
            "id", "time", "has_clock", "truncated", "table_index", hash_values("parent"),
            # A collision of these shorter hashes only adds a candidate.
            *(hash_values(column).cast(pl.UInt32, wrap_numerical=True) for column in ("author", "account")),
            is_post=pl.col("skip").is_null(), has_comparable_author=HAS_COMPARABLE_AUTHOR,
        ).collect()  # fmt: skip
        parts.append(
            keys.with_columns(id=pl.when("is_post").then(pl.col("id").hash()), is_exact=ids.is_exact_mid(keys["id"]))
        )
    return pl.concat(parts)


def find_candidates(keys: pl.DataFrame) -> pl.Series:
    """Return a mask of the rows that `assign_post_ids` can compare: those with a shared id, and all of their blocks."""
    is_post = pl.col("is_post")
    keys = keys.with_columns(is_candidate=is_post & _find_duplicates(keys["id"]))
    # Rows that share an id may receive derived ids, which can match any other.
    keys = keys.with_columns(may_match=is_post & (pl.col("is_candidate") | ~pl.col("is_exact")))
    mask = keys["is_candidate"]
    has_several_tables = keys["table_index"].min() != keys["table_index"].max()
    for period, needs_undated in ((MINUTE, False), (DAY, True)):
        conditions = [pl.col("may_match"), *([~pl.col("has_clock")] if needs_undated else [])]
        if not all(keys.select((is_post & condition).any()).item() for condition in conditions):
            continue
        for column in ("author", "account"):
            if keys[column].null_count() < keys.height:
                blocks = keys.select(pl.when(is_post).then(period * 2**32 + pl.col(column))).to_series()
                mask |= _select_blocks(keys, blocks, conditions)
        if has_several_tables and keys.select((is_post & ~pl.col("has_comparable_author")).any()).item():
            blocks = keys.select(pl.when(is_post).then(period)).to_series()
            differs = pl.col("table_index") != pl.col("table_index").first()
            mask |= _select_blocks(keys, blocks, [*conditions, ~pl.col("has_comparable_author"), differs])
    return mask


def _find_duplicates(values: pl.Series) -> pl.Series:
    """Whether each value is repeated; false for null. Sorting needs a fraction of the memory of a hash table."""
    sorted_values = values.drop_nulls().sort()
    repeated_values = sorted_values.filter(sorted_values == sorted_values.shift())
    return values.is_in(repeated_values.implode()).fill_null(False)


def _select_blocks(keys: pl.DataFrame, blocks: pl.Series, conditions: Sequence[pl.Expr]) -> pl.Series:
    """Whether each row is in a block of several rows, in which each of `conditions` holds for at least one."""
    selected_blocks = (
        keys.with_columns(block=blocks)
        .filter(_find_duplicates(blocks))
        .group_by("block")
        .agg(is_selected=pl.all_horizontal(condition.any() for condition in conditions))
        .filter("is_selected")["block"]
    )
    return blocks.is_in(selected_blocks.implode()).fill_null(False)
