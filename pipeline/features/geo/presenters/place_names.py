"""The place names that located the posts, for review."""

import polars as pl

from ....core import admin_units
from ....core.formatting import format_number, format_percent
from ....core.i18n import t
from ....posts.selection import select_posts
from ....rendering.blocks import Metric, MetricGroup, Section, Table, Text
from ....storage.results import Results

_MAX_WORD_COUNT = 300


def build_place_names_section(results: Results) -> Section:
    """Build the location coverage metrics and the table of the most frequent place names."""
    groups = (
        select_posts(results).group_by("place", "place_evidence").agg(posts=pl.len(), counties=pl.col("county").count())
    ).collect()
    post_count, located_count = int(groups["posts"].sum()), int(groups.drop_nulls("place")["posts"].sum())
    words = (
        groups.with_columns(word=pl.col("place_evidence").str.split(" ").list.unique())
        .explode("word")
        .drop_nulls("word")
        .group_by("word", "place")
        .agg(pl.sum("posts"))
        .sort("posts", "word", "place", descending=[True, False, False])
        .head(_MAX_WORD_COUNT)
    )
    rows = words.with_columns(pl.col("place").replace_strict(admin_units.get_unit_labels(), return_dtype=pl.String))
    share_per_post = 1 / max(post_count, 1)
    metrics = [
        Metric(t("geo.located"), format_number(located_count)),
        Metric(
            t("geo.unlocated.prefecture"),
            format_percent((post_count - located_count) * share_per_post),
            help=t("geo.unlocated_help"),
        ),
        Metric(t("geo.names.counties"), format_percent(int(groups["counties"].sum()) * share_per_post)),
    ]
    table = Table(
        t("geo.names.table"),
        rows.rename(lambda name: t(f"geo.column.{name}")),
        keys=[{"place": place, "place_name": word} for word, place in words["word", "place"].iter_rows()],
        note=t("geo.names.note"),
    )
    lead = Text(t("geo.names.lead", share=format_percent(located_count * share_per_post)), "lead")
    return Section(t("geo.names.table"), [lead, MetricGroup(metrics), *([table] if words.height else [])])
