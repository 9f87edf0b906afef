"""Presenters for a period's opinion centres, a city's summary and the authors' regions."""

from dataclasses import replace
from typing import Any

import polars as pl

from ....core import admin_units
from ....core.errors import InsufficientDataError
from ....core.formatting import format_list, format_number, format_percent, join_sentences
from ....core.i18n import t
from ....posts.event_type import get_event_type
from ....posts.periods import format_selected_days
from ....posts.presenters import overview, timeline
from ....posts.presenters.tone import MIN_GROUP_POST_COUNT
from ....posts.selection import ALL_POSTS, Selection, select_posts, summarize_selection_sentiment
from ....rendering import palette
from ....rendering.blocks import (
    Block,
    Chart,
    Metric,
    MetricGroup,
    Row,
    Section,
    Series,
    Table,
    Text,
    build_section_or_warning,
)
from ....rendering.map_block import LAND_COLOUR, Map, MapMarker, Shape
from ....storage.results import Results
from ...keywords.queries import load_word_statistics
from ...topics.presenters.topics import summarize_topic_sentiment
from ..queries import (
    DOMINANT_SHARE,
    IS_CENTRE,
    HotspotResult,
    count_posts_by_author_province,
    find_dominant_city,
    get_outline_overrides,
    load_map_file,
    query_evolution,
    query_hotspots,
)
from ..shapes import load_outlines
from .evolution import build_incident_table, describe_evolution
from .labels import place_labels
from .maps import (
    NATIONAL_BOUNDS,
    assign_choropleth_colours,
    build_hotspot_map,
    build_national_map,
    compute_focus_bounds,
    format_area_role,
    select_period_incidents,
)

#: Gi* can hardly reach significance over fewer areas than this.
_MIN_AREA_COUNT = 30
_MAX_LISTED_CENTRES = 4
#: Places with fewer posts rank last by posts per head, since their rate is mostly noise.
_MIN_RATE_POST_COUNT = 5
#: A report lists a place that has `MIN_GROUP_POST_COUNT` posts and this share of the located posts.
_MIN_LISTED_SHARE = 0.01


def format_centres_summary(hotspots: HotspotResult, period: Any) -> str:
    """Return a sentence naming the centres of `period`, or the most mentioned places if there are none."""
    rows, measure = hotspots.get_period_rows(period), hotspots.scope.measure
    period_prefix = "" if hotspots.scope.period_type == "whole" else t("geo.when", when=hotspots.period_labels[period])
    centre_rows = rows.filter(IS_CENTRE).sort("value", descending=True, maintain_order=True)
    names = [
        hotspots.areas[code].label
        for code in (centre_rows if centre_rows.height else rows.filter(pl.col("posts") > 0))["adcode"]
    ]
    if not centre_rows.height and measure == "per_head":
        leading_rows = rows.filter(pl.col("value") > 0).sort(
            pl.col("posts") >= _MIN_RATE_POST_COUNT, "value", descending=True
        )
        places = format_list(hotspots.areas[code].label for code in leading_rows["adcode"].head(3))
        return period_prefix + (t("geo.lead.none.per_head", places=places) if places else t("geo.no_population"))
    basis = t(f"geo.basis.{hotspots.scope.granularity}")
    if not centre_rows.height:
        message_variant = "few" if len(hotspots.areas) < _MIN_AREA_COUNT else "posts" if measure == "posts" else "other"
        share = format_percent(int(rows["posts"].head(3).sum()) / int(rows["posts"].sum()))
        return period_prefix + t(
            f"geo.lead.none.{message_variant}", places=format_list(names[:3]), share=share, basis=basis
        )
    places = (
        t("geo.and_more", places=format_list(names[:_MAX_LISTED_CENTRES]), n=len(names))
        if len(names) > _MAX_LISTED_CENTRES
        else format_list(names)
    )
    share = format_percent(int(centre_rows["posts"].sum()) / int(rows["posts"].sum()))
    return period_prefix + t(f"geo.lead.{measure}", places=places, share=share, basis=basis)


def _compute_coverage(hotspots: HotspotResult, period: Any) -> tuple[int, float]:
    """Return the located post count of `period` and the unlocated share of its selected posts."""
    located_count = int(hotspots.get_period_rows(period)["posts"].sum())
    return located_count, 1 - located_count / hotspots.post_counts[period]


def _build_metrics(hotspots: HotspotResult, period: Any) -> MetricGroup:
    rows, (located_count, unlocated_share) = hotspots.get_period_rows(period), _compute_coverage(hotspots, period)
    centre_rows, top_row = rows.filter(IS_CENTRE), rows.row(0, named=True)
    surrounding_count = rows.filter(pl.col("level") > 0).height - centre_rows.height
    return MetricGroup(
        [
            Metric(
                t("geo.centres"),
                format_number(centre_rows.height),
                t("geo.around", n=surrounding_count),
                t("geo.centres_help"),
            ),
            Metric(
                t("geo.top"),
                hotspots.areas[top_row["adcode"]].label,
                t("geo.hover_posts", n=format_number(top_row["posts"])),
            ),
            Metric(t("geo.located"), format_number(located_count), t("geo.in_places", n=(rows["posts"] > 0).sum())),
            Metric(
                t(f"geo.unlocated.{hotspots.scope.granularity}"),
                format_percent(unlocated_share),
                help=t("geo.unlocated_help"),
            ),
        ]
    )


def _build_ranking_table(hotspots: HotspotResult, period: Any, include_statistics: bool) -> Table:
    rows = hotspots.get_period_rows(period).filter(pl.col("posts") > 0)
    columns: dict[str, pl.Expr | pl.Series] = {
        "place": pl.Series([hotspots.areas[code].label for code in rows["adcode"]]),
        "posts": pl.col("posts"),
        "share": pl.col("posts") / pl.sum("posts"),
        "negative_share": pl.when(pl.col("posts") >= MIN_GROUP_POST_COUNT).then(pl.col("negative") / pl.col("posts")),
        **({"help": pl.col("help")} if rows["help"].sum() else {}),
        "role": pl.Series([format_area_role(row) for row in rows.iter_rows(named=True)]),
    }
    if (measure := hotspots.scope.measure) in ("negative_share", "per_head"):
        columns["shrunk" if measure == "negative_share" else measure] = pl.col("value")
    columns |= {"z": pl.col("z")} if include_statistics else {}
    return Table(
        t("geo.ranking"),
        rows.select(**{t(f"geo.column.{name}"): column for name, column in columns.items()}),
        percent=[t(f"geo.column.{name}") for name in ("share", "negative_share", "shrunk") if name in columns],
        keys=None if hotspots.scope.granularity == "zone" else [{"place": code} for code in rows["adcode"]],
        note=t("geo.ranking_note"),
    )


def build_period_blocks(hotspots: HotspotResult, period: Any, shaded: bool, focused: bool) -> list[Block]:
    """Build the map page's blocks for `period`."""
    details: list[Block] = [_build_metrics(hotspots, period)]
    if len(hotspots.areas) < _MIN_AREA_COUNT:
        details.append(Text(t("geo.few_areas", n=len(hotspots.areas)), "note"))
    if hotspots.scope.measure == "per_head":
        unrated_rows = hotspots.get_period_rows(period).filter(pl.col("posts") > 0, pl.col("value").is_null())
        places = format_list(hotspots.areas[code].label for code in unrated_rows["adcode"].head(_MAX_LISTED_CENTRES))
        missing_note = t("geo.population_missing", n=unrated_rows.height, places=places) if places else ""
        details.append(Text(join_sentences(t("geo.population_source"), missing_note), "note"))
    details += [
        *build_incident_table(select_period_incidents(hotspots, period)),
        _build_ranking_table(hotspots, period, True),
    ]
    map_block = build_hotspot_map(hotspots, period, shaded, compute_focus_bounds(hotspots) if focused else None)
    return [Text(format_centres_summary(hotspots, period), "lead"), map_block, *details]


def build_period_map(results: Results, selection: Selection = ALL_POSTS) -> Map:
    """Build the hot spot map of all selected posts as one period: that of their city, if one dominates."""
    place = selection.place or find_dominant_city(results, selection)
    return build_hotspot_map(query_hotspots(results, selection.apply_filters(place=place)), True)


def _build_detail_map(results: Results, selection: Selection, hotspots: HotspotResult) -> list[Block]:
    """Build the map of the city or province with at least `DOMINANT_SHARE` of the located posts, if any."""
    rows = hotspots.get_period_rows(True)
    provinces = rows.group_by(pl.col("adcode").str.head(2) + "0000").agg(pl.sum("posts")).sort("posts", descending=True)
    for code, posts in () if hotspots.region else (rows["adcode", "posts"].row(0), provinces.row(0)):
        if posts >= DOMINANT_SHARE * int(rows["posts"].sum()):
            try:
                detail = query_hotspots(results, selection.apply_filters(place=code))
            except InsufficientDataError:
                return []
            return [build_hotspot_map(detail, True)]
    return []


def build_regions_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the report section on opinion centres."""
    hotspots, evolution = query_hotspots(results, selection), query_evolution(results, selection)
    located_count, unlocated_share = _compute_coverage(hotspots, True)
    has_multiple_days = len(evolution.hotspots.period_labels) > 1
    body = join_sentences(
        t("geo.coverage", n=format_number(located_count), share=format_percent(unlocated_share)),
        *(describe_evolution(evolution) if has_multiple_days else ()),
    )
    maps = _build_detail_map(results, selection, hotspots) or [build_hotspot_map(hotspots, True)]
    blocks = [Text(format_centres_summary(hotspots, True), "lead"), Text(body), *maps]
    table = _build_ranking_table(hotspots, True, include_statistics=False)
    rows = table.rows.filter(
        pl.col(t("geo.column.posts")) >= max(MIN_GROUP_POST_COUNT, _MIN_LISTED_SHARE * located_count)
    )
    # The lead sentence names the centres, and the help section counts the requests by area.
    table = replace(table, rows=rows.drop(t("geo.column.role"), t("geo.column.help"), strict=False), keys=None)
    return Section(t("geo.title"), [*blocks, *([table] if len(rows) > 1 else [])])


def _build_topic_and_word_blocks(results: Results, selection: Selection, place_names: list[str]) -> list[Block]:
    def build_topics_section() -> Section:
        topic_sentiments = summarize_topic_sentiment(results, selection).head(6)
        return Section(
            "",
            [
                overview.build_polarity_bar_chart(
                    t("geo.card.topics"), topic_sentiments, topic_sentiments["name"].to_list()
                )
            ],
        )

    def build_words_section() -> Section:
        top_words = load_word_statistics(results, selection).get_stage_table("keywords").filter(method="tfidf")
        top_words = top_words.filter(~pl.col("word").is_in(place_names)).head(10)
        top_words = top_words.sort("uses", descending=True, maintain_order=True)
        keys = [{"words": word} for word in top_words["word"]]
        bars = Series(
            t("geo.card.uses"),
            top_words["word"].to_list(),
            top_words["uses"].to_list(),
            "bar",
            palette.PRIMARY,
            keys=keys,
        )
        return Section("", [Chart(t("geo.card.words"), [bars], horizontal=True)])

    return [
        *build_section_or_warning("", build_topics_section).blocks,
        *build_section_or_warning("", build_words_section).blocks,
    ]


def build_city_section(results: Results, selection: Selection) -> Section:
    """Build the volume, tendency, topics and keywords of `selection.place`."""
    posts, name = select_posts(results, selection), admin_units.get_unit_label(selection.place or "")
    sentiment_summary = summarize_selection_sentiment(results, selection)
    if not sentiment_summary["posts"]:
        raise InsufficientDataError("geo.card.empty", place=name)
    words = posts.select(word=pl.col("place_evidence").str.split(" ")).head(20_000).explode("word").drop_nulls()
    evidence = words.group_by("word").len().sort("len", "word", descending=[True, False]).collect()
    metrics = [
        Metric(
            t("geo.column.posts"), format_number(sentiment_summary["posts"]), format_selected_days(results, selection)
        ),
        overview.build_negative_share_metric(sentiment_summary),
        overview.build_tendency_metric(sentiment_summary),
    ]
    if get_event_type(results) != "brand":
        help_count = posts.select((pl.col("kind") == "help").sum()).collect().item()
        metrics.append(Metric(t("geo.column.help"), format_number(help_count)))
    unit = timeline.list_time_units(results, selection)[0]
    time_series = timeline.compute_timeline(results, selection, unit)
    return Section(
        name,
        [
            MetricGroup(metrics),
            Row(
                [
                    overview.build_volume_chart(results, time_series, unit),
                    overview.build_tendency_chart(results, time_series, unit),
                ]
            ),
            Row(_build_topic_and_word_blocks(results, selection, evidence["word"].to_list())),
            Text(t("geo.card.evidence", words=format_list(evidence["word"].head(10))), "note"),
        ],
    )


def build_author_regions_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the comparison of authors' IP provinces with the provinces that their posts mention."""
    provinces = admin_units.load_units("province")
    counts = count_posts_by_author_province(results, selection)
    known_region_counts, post_count = counts.drop_nulls("adcode"), pl.col("posts")
    if known_region_counts.is_empty():
        raise InsufficientDataError("geo.speakers.none")
    mention_counts = counts.drop_nulls("about").group_by(adcode="about").agg(about=post_count.sum())
    rows = (
        known_region_counts.group_by("adcode")
        .agg(post_count.sum(), pl.sum("negative"))
        .join(mention_counts, on="adcode", how="full", coalesce=True)
        .fill_null(0)
        .sort("posts", "adcode", descending=[True, False])
    )
    posts, names = dict(rows["adcode", "posts"].iter_rows()), [provinces[code].label for code in rows["adcode"]]
    located_counts = known_region_counts.drop_nulls("about")
    outside_share = (
        located_counts.select((post_count * (pl.col("about") != pl.col("adcode"))).sum() / post_count.sum()).item()
        if located_counts.height
        else None
    )
    sentence = join_sentences(
        t("geo.speakers.lead", places=format_list(names[: min(3, known_region_counts["adcode"].n_unique())])),
        "" if outside_share is None else t("geo.speakers.outside", share=format_percent(outside_share)),
    )
    outline_overrides = get_outline_overrides(load_map_file(results, "boundaries"))
    colours, legend = assign_choropleth_colours(posts, format_number)
    shapes = [
        Shape(
            code,
            outline_overrides.get(code, outline),
            colours.get(code, LAND_COLOUR),
            f"{provinces[code].label}\n{hover}",
        )
        for code, outline in load_outlines("province", True).items()
        for hover in [t("geo.hover_posts", n=format_number(posts.get(code, 0)))]
    ]
    labels = [
        MapMarker(province_unit.lon, province_unit.lat, 0, LAND_COLOUR, province_unit.label)
        for province_unit in map(provinces.__getitem__, posts)
    ]
    missing_share = 1 - int(known_region_counts["posts"].sum()) / int(counts["posts"].sum())
    note = join_sentences(t("geo.speakers.note", share=format_percent(missing_share)), t("geo.not_standard"))
    table = rows.select(
        province=pl.Series(names),
        speaking=post_count,
        speaking_share=post_count / post_count.sum(),
        about_share=pl.when(pl.sum("about") > 0).then(pl.col("about") / pl.sum("about")),
        negative_share=pl.when(post_count > 0).then(pl.col("negative") / post_count),
    ).rename(lambda name: t(f"geo.column.{name}"))
    return Section(
        t("geo.speakers.title"),
        [
            Text(sentence, "lead"),
            build_national_map(
                t("geo.speakers.map"),
                shapes,
                outline_overrides,
                spots=place_labels(labels, NATIONAL_BOUNDS),
                legend=legend,
                note=note,
            ),
            Table(t("geo.speakers.table"), table, percent=table.columns[2:]),
        ],
    )
