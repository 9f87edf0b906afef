"""Presenters for the overview of all topics and the detail of one."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import polars as pl

from ....core import admin_units
from ....core.errors import InsufficientDataError
from ....core.formatting import format_list, format_number, format_percent, join_sentences
from ....core.i18n import t
from ....core.schema import build_period_start
from ....posts.presenters import timeline
from ....posts.presenters.naming import get_list_separator, get_stage_names, get_topic_names, translate_headers
from ....posts.quotations import MIN_NOTED_COUNT, load_quotations, select_quotations
from ....posts.schema import TOPICS_STEP, WORDS_STEP
from ....posts.selection import (
    ALL_POSTS,
    Selection,
    select_posts,
    select_top_posts,
    summarize_selection_sentiment,
    summarize_sentiment_by,
)
from ....rendering import palette
from ....rendering.blocks import (
    Axis,
    Block,
    Chart,
    Mark,
    Metric,
    MetricGroup,
    Quotes,
    Row,
    Section,
    Series,
    Table,
    Text,
)
from ....storage.results import Results

QUOTE_COUNT = 4
MAX_PLACE_COUNT, MIN_PLACE_POST_COUNT = 10, 5
#: With fewer posts, a topic has no negative share in the table, and is not reported as the most negative.
MIN_SENTIMENT_POST_COUNT = 20
#: A voice is quoted if it has this share of the weight of the topic's main voice.
MIN_VOICE_RATIO = 0.85


def get_topic_colour(topic: int | None) -> str:
    """Return the colour of `topic`. Beyond the palette's length, its colours repeat in a lighter tint."""
    if topic is None:
        return palette.POLARITY["neutral"]
    colour = palette.get_category_colour(topic - 1)
    if all(palette.get_category_colour(earlier) != colour for earlier in range(topic - 1)):
        return colour
    return "#" + "".join(f"{(channel + 255) // 2:02X}" for channel in palette.parse_rgb(colour))


def summarize_topic_sentiment(results: Results, selection: Selection) -> pl.DataFrame:
    """Return `compute_tendency` per topic with `share`, `name` and `words`, by descending post count."""
    words = results[TOPICS_STEP].read_table("topics", ["topic", "words"])
    summaries = summarize_sentiment_by(results, selection, "topic")
    total = summarize_selection_sentiment(results, selection)["posts"]
    summaries = summaries.join(words, on="topic").sort("posts", "topic", descending=[True, False])
    if summaries.is_empty():
        raise InsufficientDataError("topics.none_selected")
    return summaries.with_columns(
        share=pl.col("posts") / total, name=pl.col("topic").replace_strict(get_topic_names(results))
    )


def _find_most_negative_topic(summaries: pl.DataFrame) -> dict[str, Any] | None:
    """Return the most negative topic if its negative share significantly exceeds that of all topics."""
    overall_share = int(summaries["negative"].sum()) / int(summaries["posts"].sum())
    significant_topics = summaries.filter(
        pl.col("posts") >= MIN_SENTIMENT_POST_COUNT, pl.col("negative_low") > overall_share
    )
    return significant_topics.sort("negative_low").row(-1, named=True) if significant_topics.height else None


def _build_summary(summaries: pl.DataFrame) -> list[Block]:
    largest_topic, most_negative_topic = summaries.row(0, named=True), _find_most_negative_topic(summaries)
    lead = join_sentences(
        t("topics.lead", name=largest_topic["name"], share=format_percent(largest_topic["share"])),
        t(
            "topics.lead_negative",
            name=most_negative_topic["name"],
            share=format_percent(most_negative_topic["negative_share"]),
        )
        if most_negative_topic
        else "",
    )
    other_labels = [
        t("topics.with_share", name=name, share=format_percent(share))
        for name, share in summaries[1:4, ["name", "share"]].rows()
    ]
    return [Text(lead, "lead"), *([Text(t("topics.then", topics=format_list(other_labels)))] if other_labels else [])]


def _format_exclusion_note(results: Results, summaries: pl.DataFrame) -> str:
    hidden_count = results[TOPICS_STEP].read_table("fitted", ["topic"])["topic"].null_count()
    search_words = results[WORDS_STEP].scan_table("vocabulary").filter("search_word").collect()["word"]
    minimal_search_words = [
        word for word in search_words if not any(other in word for other in search_words if other != word)
    ]
    unassigned_share = max(0.0, 1 - float(summaries["share"].sum()))
    return join_sentences(
        t("topics.unassigned_note", share=format_percent(unassigned_share)) if round(unassigned_share, 3) else "",
        t("topics.hidden_note", n=hidden_count) if hidden_count else "",
        t("topics.search_note", words=format_list(minimal_search_words)) if minimal_search_words else "",
    )


def _build_topics_table(results: Results, summaries: pl.DataFrame, word_count: int, has_tendency: bool) -> Table:
    rows = summaries.select(
        topic="name",
        words=pl.col("words").list.head(word_count).list.join(get_list_separator()),
        posts="posts",
        share="share",
        negative=pl.when(pl.col("posts") >= MIN_SENTIMENT_POST_COUNT).then("negative_share"),
        p_tend="p_tend",
    )
    return Table(
        t("topics.table"),
        translate_headers(rows if has_tendency else rows.drop("p_tend")),
        percent=[t("topics.column.share"), t("topics.column.negative")],
        keys=[{"topic": topic} for topic in summaries["topic"]],
        note=_format_exclusion_note(results, summaries),
    )


def build_topic_timeline(
    results: Results, selection: Selection, summaries: pl.DataFrame, unit: timeline.TimeUnit
) -> list[Block]:
    """Build the stacked chart of posts per topic over time; empty for a single period."""
    table = timeline.compute_timeline(results, selection, unit)
    periods = table.select("time", seen=pl.col("posts").is_not_null())
    if periods.height < 2:
        return []
    posts, period_length = select_posts(results, selection), timeline.UNIT_DURATIONS[unit]
    posts = posts.filter("has_clock") if unit == "hour" else posts
    counts = posts.group_by(build_period_start(period_length), "topic").len().collect()
    times = periods["time"].to_list()
    series = []
    for topic, name in summaries.select("topic", "name").rows():
        topic_counts = periods.join(counts.filter(topic=topic), on="time", how="left", maintain_order="left")
        values = topic_counts.select(pl.when("seen").then(pl.col("len").fill_null(0))).to_series().to_list()
        keys = [{"topic": topic, "start": start, "end": start + period_length} for start in times]
        x = times if unit == "hour" else [start.date() for start in times]
        series.append(Series(name, x, values, "area", get_topic_colour(topic), keys=keys))
    spans = timeline.build_timeline_spans(
        results,
        times[0] + period_length / 2,
        times[-1] + period_length / 2,
        period_length / 2,
        timeline.build_break_spans(table, unit),
    )
    return [Chart(t(f"topics.river.{unit}"), series, y=Axis(t("topics.column.posts")), stacked=True, spans=spans)]


def _load_default_description(results: Results, topic: int) -> dict[str, Any]:
    """Return the stored row of `topic`; empty if the analyst renamed it, since its cues describe the default name."""
    topics = results[TOPICS_STEP].read_table("topics")
    return next(topics.filter(topic=topic, name=get_topic_names(results)[topic]).iter_rows(named=True), {})


def select_typical_posts(
    results: Results, selection: Selection, topic: int, count: int, excluded_texts: Sequence[str] = ()
) -> pl.DataFrame:
    """Return up to `count` quotations that support the name of `topic`, in the format of `select_quotations`."""
    typicality = pl.lit(results[TOPICS_STEP].read_table("assignments", ["typicality"])["typicality"])
    name, default = get_topic_names(results)[topic], _load_default_description(results, topic)
    posts = select_posts(results, selection.apply_filters(topic=topic))
    posts = posts.filter(pl.col("text_origin") != "news") if default.get("is_personal") else posts
    post_typicality = typicality.gather(pl.col("row"))
    prior = post_typicality.sqrt() + 0.01
    # News, criticism and other personal posts are three voices, and the topic's main one supports its name.
    voice = pl.when(text_origin="news").then(2).otherwise(pl.col("polarity").eq_missing("negative"))
    voice_weight = (prior / pl.col("copies").sqrt()).sum().over(voice)
    main_posts = posts.filter(voice_weight >= MIN_VOICE_RATIO * voice_weight.max())
    select_from = partial(
        select_quotations,
        count=count,
        subject=name,
        cues=default.get("cues", ()),
        prior=prior,
        excluded_texts=excluded_texts,
    )
    median_typicality = post_typicality.filter(post_typicality > 0).median()
    quotations = select_from(results, main_posts.filter(post_typicality >= median_typicality))
    return select_from(results, posts).head(1) if quotations.is_empty() else quotations


def build_topics_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the topics section of a report."""
    summaries = summarize_topic_sentiment(results, selection)
    most_negative_topic = _find_most_negative_topic(summaries)
    quoted_topics = dict.fromkeys(
        [*summaries["topic"].head(3), *([most_negative_topic["topic"]] if most_negative_topic else [])]
    )
    names = get_topic_names(results)
    posts: list[pl.DataFrame] = []
    for topic in quoted_topics:
        quoted_texts = [text for quotations in posts for text in quotations["text"]]
        quotations = select_typical_posts(results, selection, topic, 1, quoted_texts)
        posts.append(quotations.with_columns(note=pl.lit(names[topic])))
    timeline_blocks = build_topic_timeline(
        results, selection, summaries.head(8), timeline.list_time_units(results, selection)[0]
    )
    quotes = Quotes.from_posts(t("topics.typical"), pl.concat(posts))
    return Section(
        t("topics.title"),
        [*_build_summary(summaries), _build_topics_table(results, summaries, 6, has_tendency=False), *timeline_blocks]
        + ([quotes] if quotes.items else []),
    )


def build_topics_page(results: Results, selection: Selection, unit: timeline.TimeUnit) -> Section:
    """Build the content of the topics page."""
    summaries = summarize_topic_sentiment(results, selection)
    return Section(
        t("topics.title"),
        [
            *_build_summary(summaries),
            _build_topics_table(results, summaries, 10, has_tendency=True),
            *build_topic_timeline(results, selection, summaries, unit),
        ],
    )


def _summarize_topic_by(results: Results, selection: Selection, topic: int, column: str) -> pl.DataFrame:
    """Return `compute_tendency` of the posts of `topic` by `column`, with their `share` of each group."""
    totals = summarize_sentiment_by(results, selection, column).select(column, len="posts")
    summaries = summarize_sentiment_by(results, selection.apply_filters(topic=topic), column).join(
        totals, on=column, maintain_order="left"
    )
    return summaries.with_columns(share=pl.col("posts") / pl.col("len"))


def _build_breakdown_table(column: str, summaries: pl.DataFrame, names: list[str], topic: int) -> Table:
    rows = summaries.select(
        pl.Series(column, names), "posts", local_share="share", negative="negative_share", p_tend="p_tend"
    )
    return Table(
        t(f"topics.by.{column}"),
        translate_headers(rows),
        percent=[t("topics.column.local_share"), t("topics.column.negative")],
        keys=[{"topic": topic, column: value} for value in summaries[column]],
    )


def build_topic_detail_section(results: Results, selection: Selection, topic: int) -> Section:
    """Build the section on one topic: its words, its posts, and its share and sentiment by stage and place."""
    row = results[TOPICS_STEP].read_table("topics").row(by_predicate=pl.col("topic") == topic, named=True)
    topic_selection, name_by_stage = selection.apply_filters(topic=topic), get_stage_names(results)
    keys = [{"topic": topic, "words": word} for word in row["words"]]
    series = Series("", row["words"], row["weights"], "bar", get_topic_colour(topic), keys=keys)
    words_chart = Chart(t("topics.its_words"), [series], y=Axis(percent=True), horizontal=True)
    by_stage = _summarize_topic_by(results, selection.apply_filters(stage=None), topic, "stage")
    by_place = (
        _summarize_topic_by(results, selection, topic, "place")
        .filter(pl.col("posts") >= MIN_PLACE_POST_COUNT)
        .sort("posts", "place", descending=[True, False])
        .head(MAX_PLACE_COUNT)
    )
    tables: list[Block] = [
        _build_breakdown_table(column, summaries, names, topic)
        for column, summaries, names in (
            ("stage", by_stage, [name_by_stage[stage] for stage in by_stage["stage"]]),
            ("place", by_place, [admin_units.get_unit_label(place) for place in by_place["place"]]),
        )
        if names
    ]
    stage_words = (
        results[TOPICS_STEP].read_table("stage_words").filter(pl.col("topic") == topic, pl.col("words").list.len() > 0)
    )
    stage_word_columns = {
        t("topics.column.stage"): [name_by_stage.get(stage, "") for stage in stage_words["stage"]],
        t("topics.column.words"): stage_words["words"].list.join(get_list_separator()),
    }
    reposted_posts = select_posts(results, topic_selection).filter(pl.col("reposts") >= MIN_NOTED_COUNT)
    most_reposted_rows = select_top_posts(results, reposted_posts, QUOTE_COUNT, pl.col("reposts"), ["row"])["row"]
    quotes = [
        Quotes.from_posts(t("topics.typical"), select_typical_posts(results, selection, topic, QUOTE_COUNT)),
        Quotes.from_posts(
            t("topics.most_shared"), load_quotations(results, most_reposted_rows.to_list(), count_columns=["reposts"])
        ),
    ]
    blocks: list[Block] = [
        Row(
            [words_chart, Table(t("topics.wording"), pl.DataFrame(stage_word_columns))]
            if stage_words.height > 1
            else [words_chart]
        )
    ]
    blocks += [Row(tables)] if tables else []
    blocks += [Row(nonempty_quotes)] if (nonempty_quotes := [block for block in quotes if block.items]) else []
    return Section(t("topics.detail"), blocks)


def build_topic_model_section(results: Results) -> Section:
    """Build the section on the topic-count search and the model's quality metrics."""
    curve, metadata = results[TOPICS_STEP].read_table("curve"), results[TOPICS_STEP].metadata
    topic_counts, x_axis = curve["count"].to_list(), Axis(t("topics.model.count"))
    marks = [Mark(metadata["suggested"], t("topics.model.suggested"))]

    def build_metric_chart(title: str, *metrics: str) -> Chart:
        lines = [Series(t(f"topics.model.{name}"), topic_counts, curve[name].to_list()) for name in metrics]
        return Chart(t(f"topics.model.{title}"), lines, x_axis, marks=marks, note=t(f"topics.model.{title}_note"))

    cards = [
        Metric(t("topics.model.count"), format_number(results[TOPICS_STEP].read_table("fitted").height)),
        Metric(
            t("topics.model.fitted_on"), format_number(metadata["fitted_on"]), help=t("topics.model.fitted_on_help")
        ),
        Metric(
            t("topics.model.coherence"), format_number(metadata["coherence"], 2), help=t("topics.model.coherence_help")
        ),
        Metric(
            t("topics.model.diversity"), format_percent(metadata["diversity"], 0), help=t("topics.model.diversity_help")
        ),
        Metric(t("topics.model.unassigned"), format_percent(metadata["unassigned"])),
    ]
    curves = Row(
        [
            build_metric_chart("choice", "coherence", "diversity", "stability"),
            build_metric_chart("perplexity", "perplexity"),
        ]
    )
    return Section(t("topics.model.title"), [MetricGroup(cards), curves])
