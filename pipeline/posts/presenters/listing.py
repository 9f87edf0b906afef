"""Lists of posts, a page at a time."""

from datetime import timedelta
from typing import Any

import polars as pl

from ...core import admin_units
from ...core.formatting import format_date, format_datetime, format_list, format_number, join_sentences
from ...core.i18n import t
from ...core.label_values import EMOTIONS, POLARITIES
from ...rendering.blocks import QUOTE_COLUMNS, Quote, Table
from ...storage.results import Results
from ..quotations import has_engagement_counts
from ..schema import STAGES_STEP, TOPICS_STEP
from ..selection import ENGAGEMENT, Selection, load_posts_by_row, select_posts
from .naming import get_kind_names, get_stage_names, get_topic_names

_RANK_BY_ORDER = {
    "attention": ENGAGEMENT,
    "newest": pl.col("row").cast(pl.Int64),
    "oldest": -pl.col("row").cast(pl.Int64),
    "negative": -pl.col("sentiment"),
    "positive": pl.col("sentiment"),
}
#: Pagination limit; later posts are reachable only by filtering.
MAX_LISTED_POST_COUNT = 2000
MAX_TABLE_ROW_COUNT = 20_000
_COUNT_COLUMNS = ("reposts", "comments", "likes")
_VISIBLE_COLUMNS = (
    *QUOTE_COLUMNS,
    *_COUNT_COLUMNS,
    "quoted",
    "kind",
    "place",
    "county",
    "place_evidence",
    "copies",
    "corrected",
)


def list_sort_orders(results: Results) -> tuple[str, ...]:
    """Return the sort orders of a post list, the default first. Ordering by attention requires engagement counts."""
    return tuple(_RANK_BY_ORDER) if has_engagement_counts(results) else ("oldest", "newest", "negative", "positive")


def _filter_posts(results: Results, selection: Selection, rows: tuple[int, ...] | None) -> pl.LazyFrame:
    posts = select_posts(results, selection)
    return posts if rows is None else posts.filter(pl.col("row").is_in(rows))


def count_posts(results: Results, selection: Selection, rows: tuple[int, ...] | None = None) -> int:
    """Count the posts in `selection`, restricted to `rows` if given."""
    return int(_filter_posts(results, selection, rows).select(pl.len()).collect().item())


def format_selection(results: Results, selection: Selection) -> str:
    """Return the conditions of `selection` as display text; empty if it has none."""
    start, end = selection.start, selection.end
    parts = []
    if start and end:
        is_whole_days = start.hour == end.hour == 0
        edge_labels = (
            [format_date(start), format_date(end - timedelta(days=1))]
            if is_whole_days
            else [format_datetime(start), format_datetime(end)]
        )
        parts.append(" – ".join(dict.fromkeys(edge_labels)))
    if selection.stage is not None:
        parts.append(get_stage_names(results).get(selection.stage, ""))
    if selection.place:
        parts.append(admin_units.format_full_name(selection.place))
    if selection.place_name:
        parts.append(t("posts.named", name=selection.place_name))
    if selection.topic is not None:
        parts.append(get_topic_names(results).get(selection.topic, ""))
    parts.append(format_list(get_kind_names(results)[kind] for kind in selection.kinds))
    parts.append(format_list(t(f"posts.polarity.{polarity}") for polarity in selection.polarities))
    parts.append(t(f"posts.emotion.{selection.emotion}") if selection.emotion else "")
    voice = selection.text_origin or selection.account_type
    parts += [t(f"speakers.voice.{voice}") if voice else "", selection.institution or ""]
    parts.append(t("posts.holding", words=selection.words) if selection.words else "")
    return " · ".join(filter(None, parts))


def load_post_page(
    results: Results, selection: Selection, rows: tuple[int, ...] | None, order: str, page_index: int, page_size: int
) -> list[tuple[Quote, str | None]]:
    """Return each post on the zero-based page `page_index`, with the text that it quotes."""
    ranked_rows = _filter_posts(results, selection, rows).select("row", _rank=_RANK_BY_ORDER[order])
    page_rows = (
        ranked_rows.sort("_rank", "row", descending=[True, False]).slice(page_index * page_size, page_size).collect()
    )
    kind_names = get_kind_names(results)
    listed_posts = []
    for post in load_posts_by_row(results, page_rows["row"].to_list(), _VISIBLE_COLUMNS).iter_rows(named=True):
        notes = [kind_names[post["kind"]]]
        if place := post["county"] or post["place"]:
            evidence = post["place_evidence"]
            notes.append(
                t("posts.located", place=admin_units.get_unit_label(place), words=evidence)
                if evidence
                else admin_units.get_unit_label(place)
            )
        notes += [t(f"posts.count.{name}", n=format_number(post[name])) for name in _COUNT_COLUMNS if post[name]]
        notes += [t("posts.count.copies", n=format_number(post["copies"]))] if post["copies"] > 1 else []
        notes += [t("posts.corrected")] if post["corrected"] else []
        quote = Quote(**{name: post[name] for name in QUOTE_COLUMNS}, note=" · ".join(notes))
        listed_posts.append((quote, post["quoted"]))
    return listed_posts


def build_posts_table(results: Results, selection: Selection) -> Table:
    """Build a spreadsheet table of the selected posts with the highest engagement, in time order."""
    ranked_rows = (
        select_posts(results, selection).select("row", _rank=ENGAGEMENT).sort("_rank", "row", descending=[True, False])
    )
    posts = load_posts_by_row(results, ranked_rows.head(MAX_TABLE_ROW_COUNT).collect()["row"].sort().to_list())
    labels_by_column: dict[str, dict[Any, str]] = {
        "kind": get_kind_names(results),
        "polarity": {polarity: t(f"posts.polarity.{polarity}") for polarity in POLARITIES},
        "emotion": {emotion: t(f"posts.emotion.{emotion}") for emotion in EMOTIONS},
        "place": admin_units.get_unit_labels(),
        "stage": get_stage_names(results) if STAGES_STEP in results else {},
        "topic": get_topic_names(results) if TOPICS_STEP in results else {},
    }
    rows = posts.select(
        pl.col("time") if posts["has_clock"].all() else pl.col("time").dt.date(),
        "author",
        "text",
        *(
            pl.Series(column, map(value_labels.get, posts[column]), pl.String)
            for column, value_labels in labels_by_column.items()
        ),
        *_COUNT_COLUMNS,
        "source",
        "source_row",
    )
    note = join_sentences(t("shell.synthetic") if results.is_synthetic else "", format_selection(results, selection))
    return Table(results.title, rows.rename(lambda column: t(f"posts.field.{column}")), note=note)
