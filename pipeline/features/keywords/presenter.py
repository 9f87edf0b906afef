"""Presenters for frequent, rising and co-occurring words."""

from dataclasses import replace
from datetime import datetime, time, timedelta

import polars as pl

from ...core.formatting import (
    CHINA_TIMEZONE,
    MISSING_VALUE_TEXT,
    format_date,
    format_datetime,
    format_list,
    format_number,
    join_sentences,
)
from ...core.i18n import t
from ...posts.presenters.naming import get_list_separator, get_stage_names, get_topic_names, translate_headers
from ...posts.schema import ALL_STAGES
from ...posts.selection import ALL_POSTS, Selection, summarize_sentiment_by
from ...rendering import palette
from ...rendering.blocks import Block, Chart, Cloud, Heatmap, Link, Network, Node, Row, Section, Series, Table, Text
from ...rendering.network_layout import compute_node_positions, select_strongest_links
from ...storage.results import Results
from ..topics.presenters.topics import get_topic_colour
from .queries import WordStatistics, count_burst_posts, load_word_statistics, query_related_words
from .schema import COMPARED_POLARITIES, MIN_BURST_POST_COUNT

MAX_BAR_COUNT, MATRIX_WORD_COUNT, MAX_BURST_COUNT = 20, 15, 30
#: The lead sentence and a report name a word of one polarity from this many posts, and a burst from twice as many.
MIN_NOTABLE_POST_COUNT = 10
#: A report lists the positive words only if this share of the posts is positive.
MIN_POSITIVE_SHARE = 0.1
#: A report lists the words of up to this many of the busiest days, each with this fraction of the maximum count.
MAX_REPORT_DAY_COUNT, MIN_REPORT_DAY_RATIO = 7, 0.1


def _build_click_keys(words: pl.Series) -> list[dict[str, str]]:
    return [{"words": word} for word in words]


def _get_leading_words(statistics: WordStatistics) -> pl.Series:
    return statistics.get_stage_table("keywords").filter(method="tfidf")["word"].head(4)


def build_words_summary(statistics: WordStatistics) -> list[Block]:
    """Build the lead paragraph and the note on how words are counted."""
    top_words = _get_leading_words(statistics)
    is_notable = ~pl.col("word").is_in(top_words.implode()) & (pl.col("posts") >= MIN_NOTABLE_POST_COUNT)
    negative_words = statistics.get_stage_table("leaning").filter(is_notable, polarity="negative")["word"]
    bursts = statistics.tables["bursts"].filter(is_notable, pl.col("posts") >= 2 * MIN_NOTABLE_POST_COUNT)
    lead = join_sentences(
        t("topics.words.lead", words=format_list(top_words)),
        t("topics.words.lead_negative", words=format_list(negative_words.head(3))) if len(negative_words) else "",
        *(
            t("keywords.burst", word=word, day=format_date(start))
            for start, word in bursts["period", "word"].head(1).rows()
        ),
    )
    sampling_note = t("topics.words.sampled", n=format_number(statistics.sample_size)) if statistics.sample_size else ""
    return [Text(lead, "lead"), Text(join_sentences(t("topics.words.counting"), sampling_note), "note")]


def _build_keyword_cloud(statistics: WordStatistics) -> Cloud:
    words = statistics.get_stage_table("keywords").filter(method="tfidf")
    word_polarities = statistics.get_stage_table("leaning").select("word", "polarity").rows()
    colours = dict.fromkeys(words["word"], palette.MUTED) | {
        word: palette.POLARITY[polarity] for word, polarity in word_polarities
    }
    return Cloud(
        t("topics.words.cloud"), dict(words.select("word", "weight").rows()), colours, t("topics.words.cloud_note")
    )


def _build_polarity_clouds(statistics: WordStatistics) -> list[Block]:
    clouds = [
        Cloud(
            t(f"topics.words.{polarity}"),
            dict(words.select("word", "posts").rows()),
            dict.fromkeys(words["word"], palette.POLARITY[polarity]),
        )
        for polarity in COMPARED_POLARITIES
        if (words := statistics.get_stage_table("leaning").filter(polarity=polarity)).height
    ]
    return [Row(clouds)] if clouds else []


def _build_daily_table(daily_words: pl.DataFrame, word_count: int, is_descending: bool) -> list[Table]:
    words = {
        polarity: pl.col("word").filter(pl.col("polarity") == polarity).head(word_count).str.join(get_list_separator())
        for polarity in COMPARED_POLARITIES
    }
    days = daily_words.group_by("date").agg(**words).sort("date", descending=is_descending)
    rows = days.select(
        pl.Series(t("topics.column.date"), [format_date(date) for date in days["date"]], pl.String),
        *(
            pl.col(polarity).replace("", MISSING_VALUE_TEXT).alias(t(f"topics.words.{polarity}"))
            for polarity in COMPARED_POLARITIES
        ),
    )
    starts = [datetime.combine(date, time(), CHINA_TIMEZONE) for date in days["date"]]
    keys = [{"start": start, "end": start + timedelta(days=1)} for start in starts]
    return [Table(t("topics.words.daily"), rows, keys=keys, note=t("topics.words.daily_note"))] if days.height else []


def _build_bursts_table(
    results: Results,
    selection: Selection,
    statistics: WordStatistics,
    table_name: str,
) -> list[Block]:
    bursts = statistics.tables[table_name].head(MAX_BURST_COUNT).sort("period", descending=True, maintain_order=True)
    bursts = bursts.with_columns(
        posts=pl.Series(count_burst_posts(results, selection, bursts, statistics.bin_hours), dtype=pl.Int64)
    )
    # A word of a quoted text is counted for every repost, but those posts do not contain it and cannot be listed.
    bursts = bursts.filter(pl.col("posts") >= MIN_BURST_POST_COUNT)
    period_labels = [
        format_date(start) if statistics.bin_hours == 24 else format_datetime(start) for start in bursts["period"]
    ]
    rows = bursts.select(
        "word", pl.Series("time", period_labels, pl.String), "posts", share_then="share", share_before="earlier_share"
    )
    keys = [
        {"words": word, "start": start, "end": start + timedelta(hours=statistics.bin_hours)}
        for start, word in bursts.select("period", "word").rows()
    ]
    percent_columns = [t("topics.column.share_then"), t("topics.column.share_before")]
    table = Table(
        t(f"topics.words.{table_name}"),
        translate_headers(rows),
        percent_columns,
        keys=keys,
        note=t("topics.words.bursts_note"),
    )
    return [table] if bursts.height else []


def _build_hashtags_table(statistics: WordStatistics) -> list[Block]:
    hashtags = statistics.get_stage_table("hashtags")
    rows = translate_headers(hashtags.select(hashtag="word", posts="posts", negative="negative_share"))
    table = Table(
        t("topics.words.hashtags"), rows, [t("topics.column.negative")], keys=_build_click_keys(hashtags["word"])
    )
    return [table] if hashtags.height else []


def _build_stage_keywords_table(results: Results, statistics: WordStatistics, word_count: int) -> list[Block]:
    name_by_stage = get_stage_names(results)
    words = {
        method: pl.col("word").filter(pl.col("method") == method).head(word_count).str.join(get_list_separator())
        for method in ("tfidf", "textrank")
    }
    stages = (
        statistics.tables["keywords"].filter(pl.col("stage") != ALL_STAGES).group_by("stage").agg(**words).sort("stage")
    )
    rows = translate_headers(stages.with_columns(pl.col("stage").replace_strict(name_by_stage, return_dtype=pl.String)))
    keys = [{"stage": stage} for stage in stages["stage"]]
    return [Table(t("topics.words.by_stage"), rows, keys=keys)] if stages.height > 1 else []


def _build_busiest_days_table(results: Results, selection: Selection, statistics: WordStatistics) -> list[Table]:
    """Build the table of the busiest days' words except the leading ones, if several days have negative words."""
    days = summarize_sentiment_by(results, selection, timedelta(days=1))
    has_positive_words = days.select(pl.sum("positive") >= MIN_POSITIVE_SHARE * pl.sum("posts")).item()
    days = days.filter(pl.col("posts") >= MIN_REPORT_DAY_RATIO * pl.max("posts"))
    dates = days.top_k(MAX_REPORT_DAY_COUNT, by=["posts", "time"])["time"].dt.date()
    words = statistics.tables["daily"].filter(
        pl.col("date").is_in(dates.implode()),
        pl.col("posts") >= MIN_NOTABLE_POST_COUNT,
        ~pl.col("word").is_in(_get_leading_words(statistics).implode()),
        (pl.col("polarity") == "negative") | has_positive_words,
    )
    negative_day_count = words.filter(polarity="negative")["date"].n_unique()
    tables = _build_daily_table(words, 5, is_descending=False) if negative_day_count > 1 else []
    return [replace(table, note=t("keywords.daily_note")) for table in tables]


def build_words_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the words section of a report: the lead, the cloud, and the words of the busiest days."""
    statistics = load_word_statistics(results, selection)
    blocks = [build_words_summary(statistics)[0], _build_keyword_cloud(statistics)]
    return Section(t("topics.words.title"), [*blocks, *_build_busiest_days_table(results, selection, statistics)])


def build_hot_words_blocks(statistics: WordStatistics) -> list[Block]:
    """Build the word clouds per polarity and the table of daily words."""
    return [
        *_build_polarity_clouds(statistics),
        *_build_daily_table(statistics.tables["daily"], 10, is_descending=True),
    ] or [Text(t("topics.words.no_sides"), "note")]


def build_rising_words_blocks(results: Results, selection: Selection) -> list[Block]:
    """Build the tables of word bursts, hashtags and hashtag bursts."""
    statistics = load_word_statistics(results, selection)
    word_blocks = _build_bursts_table(results, selection, statistics, "bursts")
    hashtag_blocks = _build_bursts_table(results, selection, statistics, "hashtag_bursts")
    row_blocks = [*word_blocks, *_build_hashtags_table(statistics)]
    return [
        *([] if word_blocks or hashtag_blocks else [Text(t("topics.words.no_bursts"))]),
        *([Row(row_blocks)] if row_blocks else []),
        *hashtag_blocks,
    ]


def build_keywords_blocks(results: Results, statistics: WordStatistics) -> list[Block]:
    """Build the keyword cloud, the TF-IDF and TextRank charts and the table of keywords by stage."""
    charts = []
    for method in ("tfidf", "textrank"):
        words = statistics.get_stage_table("keywords").filter(method=method).head(MAX_BAR_COUNT)
        weights = (words["weight"] / words["weight"].max()).to_list() if words.height else []
        series = Series(
            "", words["word"].to_list(), weights, "bar", palette.PRIMARY, keys=_build_click_keys(words["word"])
        )
        charts.append(
            Chart(t(f"topics.column.{method}"), [series], horizontal=True, note=t(f"topics.words.{method}_note"))
        )
    return [_build_keyword_cloud(statistics), Row(charts), *_build_stage_keywords_table(results, statistics, 10)]


def build_cooccurrence_blocks(results: Results, statistics: WordStatistics) -> list[Block]:
    """Build the co-occurrence network and heatmap."""
    pairs, name_by_topic = statistics.get_stage_table("cooccurrence"), get_topic_names(results)
    diagonal = pairs.filter(pl.col("word") == pl.col("other"))
    pair_counts = pairs["posts"].to_numpy().reshape(diagonal.height, diagonal.height)
    link_strengths = select_strongest_links(pair_counts)
    nodes = [
        Node(
            word,
            get_topic_colour(topic),
            x,
            y,
            post_count,
            t("topics.words.node", word=word, n=format_number(post_count)),
            {"words": word},
        )
        for (word, post_count, topic), (x, y) in zip(
            diagonal.select("word", "posts", "topic").rows(),
            compute_node_positions(link_strengths).tolist(),
            strict=True,
        )
    ]
    links = [
        Link(row_index, column_index, int(pair_counts[row_index, column_index]))
        for row_index in range(diagonal.height)
        for column_index in range(row_index)
        if link_strengths[row_index, column_index]
    ]
    legend = {name: get_topic_colour(topic) for topic, name in name_by_topic.items() if topic in diagonal["topic"]}
    top_words = diagonal["word"].head(MATRIX_WORD_COUNT).to_list()
    cells = [
        [
            None if row_index == column_index else int(pair_counts[row_index, column_index])
            for column_index in range(len(top_words))
        ]
        for row_index in range(len(top_words))
    ]
    return [
        Network(t("topics.words.network"), nodes, links, legend, t("topics.words.network_note")),
        Heatmap(t("topics.words.matrix"), top_words, top_words, cells, note=t("topics.words.matrix_note")),
    ]


def build_related_words_table(results: Results, words: tuple[str, ...]) -> Table:
    """Build the table of words similar to `words`, for extending a search or a filter."""
    similar_words = query_related_words(results, words)
    rows = translate_headers(similar_words)
    return Table(
        t("topics.related.table", words=format_list(words)),
        rows,
        keys=_build_click_keys(similar_words["word"]),
        note=t("topics.related.note"),
    )
