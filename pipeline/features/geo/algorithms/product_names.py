"""Detection of place names that an export uses as the name of a dish or a brand, as 沙县 is for a snack chain."""

from collections.abc import Sequence

import polars as pl

from ....core.schema import COMPACT_STRINGS, PLACE_SCHEMA
from .context import HAS_PLACE_CONTEXT, HAS_PRODUCT_CONTEXT, HAS_VENUE_CONTEXT
from .mentions import LEFT_CONTEXT_LENGTH, RIGHT_CONTEXT_LENGTH

SAMPLE_SIZE, MAX_CANDIDATE_COUNT = 20_000, 20
#: A name denotes a product when this many distinct uses do, and this share of all its uses.
MIN_PRODUCT_USE_COUNT, MIN_PRODUCT_SHARE = 4, 0.3
#: Product uses must also outnumber uses in a place context by this factor.
MIN_PRODUCT_RATIO = 4


def find_product_names(places: pl.DataFrame, texts: pl.Series) -> list[str]:
    """Return the frequent `place_evidence` words of `places` that `texts`, a sample of the posts, use for a product."""
    evidence = places["place_evidence"].drop_nulls().value_counts(name="posts")
    candidates = evidence.filter(pl.col("posts") >= MIN_PRODUCT_USE_COUNT).sort(
        "posts", "place_evidence", descending=[True, False]
    )
    contexts = [
        texts.filter(texts.str.contains(name, literal=True))
        .str.splitn(name, 2)
        .struct.unnest()
        .select(
            name=pl.lit(name),
            before=pl.col("field_0").str.tail(LEFT_CONTEXT_LENGTH),
            after=pl.col("field_1").str.head(RIGHT_CONTEXT_LENGTH),
        )
        for name in candidates["place_evidence"].head(MAX_CANDIDATE_COUNT)
    ]
    if not contexts:
        return []
    product_count = pl.col("is_product").sum()
    uses = (
        pl.concat(contexts)
        .unique()
        .select("name", is_product=HAS_PRODUCT_CONTEXT, is_place=HAS_PLACE_CONTEXT & ~HAS_VENUE_CONTEXT)
    )
    verdicts = uses.group_by("name").agg(
        is_product=(product_count >= MIN_PRODUCT_USE_COUNT)
        & (product_count >= MIN_PRODUCT_SHARE * pl.len())
        & (product_count >= MIN_PRODUCT_RATIO * (pl.col("is_place") & ~pl.col("is_product")).sum())
    )
    return verdicts.filter("is_product")["name"].sort().to_list()


def remove_product_places(places: pl.DataFrame, texts: pl.LazyFrame, exempt_names: Sequence[str] = ()) -> pl.DataFrame:
    """Clear the place of posts whose only evidence is a product name without a place context.

    `texts` has the column `text`, with the rows of `places`. `exempt_names` always denote places.
    """
    sample = texts.gather_every(1 + places.height // SAMPLE_SIZE).select(COMPACT_STRINGS).collect()["text"].drop_nulls()
    if not (product_names := [name for name in find_product_names(places, sample) if name not in exempt_names]):
        return places
    name = pl.col("place_evidence")
    parts = pl.col("text").str.split(name)
    cleared_rows = (
        pl.concat([places.lazy(), texts], how="horizontal")
        .with_row_index("row")
        .filter(name.is_in(product_names))
        .select(
            "row",
            before=parts.list.first().str.tail(LEFT_CONTEXT_LENGTH),
            after=parts.list.get(1, null_on_oob=True).str.head(RIGHT_CONTEXT_LENGTH),
        )
        # `after` is null when the evidence comes from a check-in or a quoted post.
        .filter(pl.col("after").is_not_null() & (HAS_PRODUCT_CONTEXT | HAS_VENUE_CONTEXT | ~HAS_PLACE_CONTEXT))
        .collect()["row"]
    )
    return places.select(
        pl.when(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(cleared_rows.implode())).then(pl.col(*PLACE_SCHEMA))
    )
