"""Presenters for the ledger of excluded posts, on its page and in reports."""

import polars as pl

from ...core.formatting import format_list, format_number, format_percent, join_sentences
from ...core.i18n import t
from ...posts.schema import RELEVANCE_STEP
from ...posts.selection import load_posts_by_row
from ...rendering.blocks import QUOTE_COLUMNS, Block, Metric, MetricGroup, Quote, Table, Text
from ...storage.import_schema import IMPORT_STEP
from ...storage.results import Results
from .queries import count_exclusions, list_copy_groups

MAX_LISTED_GROUP_COUNT = 400
_MAX_LISTED_KEYWORD_COUNT = 4


def format_no_event_warning(results: Results) -> str:
    """Return the warning that the posts share no subject; empty if they do."""
    return t("relevance.no_event") if results[RELEVANCE_STEP].metadata["lacks_event"] else ""


def format_exclusion_note(results: Results) -> str:
    """Return one sentence with the number of excluded posts per reason."""
    counts = count_exclusions(results)
    if not counts:
        return t("relevance.nothing_excluded")
    reasons = format_list(
        t("relevance.reason_count", reason=t(f"relevance.reason.{reason}"), n=format_number(count))
        for reason, count in sorted(counts.items(), key=lambda item: -item[1])
    )
    return t("relevance.note", n=format_number(sum(counts.values())), reasons=reasons)


def build_exclusion_table(results: Results) -> Table:
    """Build the table of each exclusion reason's definition, post count and share of the imported posts."""
    counts, post_count = count_exclusions(results), results[IMPORT_STEP].metadata["posts"]
    columns = {
        t("relevance.column.reason"): [t(f"relevance.reason.{reason}") for reason in counts],
        t("relevance.column.posts"): list(counts.values()),
        t("relevance.column.share"): [count / post_count for count in counts.values()],
        t("relevance.column.definition"): [t(f"relevance.definition.{reason}") for reason in counts],
    }
    return Table(t("relevance.table"), pl.DataFrame(columns), percent=[t("relevance.column.share")])


def build_exclusion_summary(results: Results) -> list[Block]:
    """Build the blocks that reconcile imported and counted posts, and name the event's keywords."""
    post_count, excluded_count = results[IMPORT_STEP].metadata["posts"], sum(count_exclusions(results).values())
    counts = {"imported": post_count, "counted": post_count - excluded_count, "excluded": excluded_count}
    keywords = results[RELEVANCE_STEP].metadata["keywords"][:_MAX_LISTED_KEYWORD_COUNT]
    method = join_sentences(
        t("relevance.keywords", words=format_list(keywords)) if keywords else t("relevance.promotion_only"),
        t("relevance.retained"),
    )
    lead = t("relevance.lead", **{name: format_number(count) for name, count in counts.items()})
    metrics = [
        Metric(t(f"relevance.metric.{name}"), format_number(count), format_percent(count / post_count))
        for name, count in counts.items()
    ]
    warning = format_no_event_warning(results)
    return [
        Text(lead if excluded_count else t("relevance.nothing_excluded"), "lead"),
        *([Text(warning, "warning")] if warning else []),
        Text(method),
        MetricGroup(metrics),
        *([build_exclusion_table(results)] if excluded_count else []),
    ]


def load_examples(results: Results, reason: str | None, words: str = "") -> list[tuple[Quote, str | None]]:
    """Return one post per group of `list_copy_groups`, with the text that it quotes."""
    groups = list_copy_groups(results, reason, MAX_LISTED_GROUP_COUNT, words)
    posts = load_posts_by_row(results, groups["row"].to_list(), [*QUOTE_COLUMNS, "quoted"])
    return [
        (
            Quote(
                **{name: post[name] for name in QUOTE_COLUMNS},
                note=t("posts.count.copies", n=format_number(post_count)) if post_count > 1 else "",
            ),
            post["quoted"],
        )
        for post, post_count in zip(posts.iter_rows(named=True), groups["post_count"], strict=True)
    ]
