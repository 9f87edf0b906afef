"""Posts that the analyst chose for quotation. They are stored as label keys, which stay valid after an append."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from ..core.digests import hash_text
from ..posts.quotation_scores import MAX_SEARCHED_LENGTH
from ..posts.quotations import load_quotations, select_quotations
from ..posts.schema import POSTS_STEP
from ..posts.selection import Selection, load_posts_by_row, select_posts
from ..rendering.blocks import QUOTE_COLUMNS, Quote, Quotes, Section
from ..storage import label_keys
from ..storage.event import Event
from ..storage.import_schema import IMPORT_STEP
from ..storage.results import Results
from ..text.excerpts import list_excerpts
from .context import ReportContext
from .settings import PinnedPosts

SUGGESTION_COUNT = 8


def get_post_keys(results: Results, post_ids: Sequence[str]) -> tuple[str, ...]:
    """Return the label key of each of `post_ids`."""
    return tuple(label_keys.get_label_keys(pl.Series(post_ids, dtype=pl.String), results[IMPORT_STEP]))


def resolve_post_ids(results: Results, keys: Sequence[str]) -> list[str]:
    """Return the current post id of each of the label `keys`, in order."""
    labels = pl.DataFrame({"id": keys}, schema={"id": pl.String}).with_row_index("field")
    return label_keys.resolve_labels(labels, results[IMPORT_STEP]).sort("field")["id"].to_list()


def load_quotes_by_id(
    results: Results, post_ids: Sequence[str], excerpt_digests: Mapping[str, str] | None = None
) -> list[Quote]:
    """Return a quotation of each of `post_ids` that still exists, in order.

    `excerpt_digests` selects a post's excerpt by its digest; the default is its most quotable one.
    """
    if not post_ids:
        return []
    matches = results[POSTS_STEP].scan_table("posts", ["id", "row"]).filter(pl.col("id").is_in(post_ids)).collect()
    row_by_id = dict(matches.iter_rows())
    rows = [row_by_id[post_id] for post_id in dict.fromkeys(post_ids) if post_id in row_by_id]
    excerpts = {quote.id: quote for quote in Quotes.from_posts("", load_quotations(results, rows)).items}
    # A post without a quotable excerpt is quoted whole, because the analyst chose it.
    posts = Quotes.from_posts("", load_posts_by_row(results, rows, QUOTE_COLUMNS)).items
    quotes = []
    for post in posts:
        quote, digest = excerpts.get(post.id, post), (excerpt_digests or {}).get(post.id)
        candidates = [post.text, *list_excerpts(post.text[:MAX_SEARCHED_LENGTH])] if digest else []
        quotes.append(replace(quote, text=next((text for text in candidates if hash_text(text) == digest), quote.text)))
    return quotes


def suggest_quotes(
    results: Results, selection: Selection, rows: Sequence[int] | None, replaced_id: str | None, words: str
) -> list[Quote]:
    """Return quotations from the posts in `selection` that contain `words`.

    Without `words`, they come from `rows` if given, or else share the polarity and topic of the post `replaced_id`.
    """
    posts = select_posts(results, selection.apply_filters(words=words) if words else selection)
    if not words and rows is not None:
        posts = posts.filter(pl.col("row").is_in(rows))
    elif not words and replaced_id:
        replaced_post = results[POSTS_STEP].scan_table("posts").filter(id=replaced_id).select("polarity", "topic")
        posts = posts.join(replaced_post, on=["polarity", "topic"], how="semi", nulls_equal=True)
    if not posts.select(pl.len()).collect().item():
        return []
    return list(Quotes.from_posts("", select_quotations(results, posts, SUGGESTION_COUNT, subject=words)).items)


def list_pinned_ids(results: Results, pinned_posts: PinnedPosts) -> list[str]:
    """Return the current ids of `pinned_posts`, in the order of pinning."""
    return resolve_post_ids(results, pinned_posts.keys) if pinned_posts.keys else []


def set_post_pinned(event: Event, results: Results, post_id: str, is_pinned: bool) -> None:
    """Pin or unpin the post `post_id`."""
    aliases = label_keys.get_key_aliases(pl.Series([post_id]), results[IMPORT_STEP])[post_id]
    event.update_settings(
        PinnedPosts,
        lambda stored: PinnedPosts((*(key for key in stored.keys if key not in aliases), *aliases[: int(is_pinned)])),
    )


def load_pinned_quotes(context: ReportContext) -> list[Quote]:
    """Return the pinned posts that the report's period contains."""
    results, period = context.results, context.period
    quotes = load_quotes_by_id(results, list_pinned_ids(results, results.load_current_settings(PinnedPosts)))
    is_whole_event = context.plan.kind in ("briefing", "full")
    return [quote for quote in quotes if is_whole_event or period.start <= quote.time < period.end]


def build_pinned_section(context: ReportContext) -> Section:
    """Build the section of pinned posts; it has no blocks if there are none."""
    quotes = load_pinned_quotes(context)
    return Section("", [Quotes("", quotes, key="posts")] if quotes else [])
