"""Presenters for the day-to-day evolution of opinion centres."""

from collections import Counter
from dataclasses import replace
from datetime import date, datetime

import polars as pl

from ....core.errors import InsufficientDataError
from ....core.formatting import format_date, format_list, format_number, join_sentences
from ....core.i18n import t
from ....posts.periods import MIN_COMPARISON_POST_COUNT
from ....posts.presenters.overview import MIN_TENDENCY_POST_COUNT
from ....posts.selection import Selection
from ....rendering import palette
from ....rendering.blocks import Axis, Block, Chart, Mark, Metric, MetricGroup, Row, Section, Series, Table, Text
from ....rendering.map_block import INCIDENT_COLOUR, Map, MapMarker, Route
from ....storage.results import Results
from ..queries import (
    IS_CENTRE,
    IS_HOT_OR_COLD_SPOT,
    EvolutionResult,
    HotspotResult,
    HotspotScope,
    build_day_filters,
    compute_hotspot_tendency,
    query_evolution,
    query_hotspots,
)
from ..schema import PATTERNS, Track
from .maps import build_area_map, build_incident_markers, compute_focus_bounds

PATTERN_COLOURS = dict(
    zip(
        PATTERNS,
        ("#E3BC1E", "#F7B57F", "#D5472B", "#EE8324", "#E8D2B8", "#DC93B5", "#A996CE", "#8FA3B5", "#C5CED6"),
        strict=True,
    )
)
_MAX_TRACK_COUNT, _MAX_MARK_COUNT = 6, 36


def _get_day_starts(days: list[date]) -> list[datetime]:
    return [build_day_filters(period_date)["start"] for period_date in days]


def _build_incident_marks(daily_hotspots: HotspotResult) -> list[Mark]:
    """Build one mark per day with incidents, numbered as in `build_incident_table`."""
    if daily_hotspots.incidents.is_empty():
        return []
    days = daily_hotspots.incidents.with_row_index(offset=1).group_by("date", maintain_order=True).agg(pl.col("index"))
    return [
        Mark(
            build_day_filters(period_date)["start"],
            "–".join(dict.fromkeys(map(str, (rows[0], rows[-1])))),
            colour=INCIDENT_COLOUR,
        )
        for period_date, rows in days.head(_MAX_MARK_COUNT).iter_rows()
    ]


def build_incident_table(incidents: pl.DataFrame) -> list[Block]:
    """Build the numbered table of `incidents`, or no block if there are none."""
    if incidents.is_empty():
        return []
    rows = incidents.with_row_index("number", 1).select(
        "number",
        date=pl.Series([format_date(period_date) for period_date in incidents["date"]]),
        place="where",
        what="what",
    )
    return [Table(t("geo.incidents"), rows.rename(lambda name: t(f"geo.column.{name}")))]


def build_centres_chart(daily_hotspots: HotspotResult) -> Chart:
    """Build the chart of hot spots per day by confidence level (figure 4 of the flood paper)."""
    levels = sorted(palette.HOT, reverse=True)
    counts = daily_hotspots.table.group_by("date", maintain_order=True).agg(
        (pl.col("level") == level).sum().alias(str(level)) for level in levels
    )
    days = counts["date"].to_list()
    series = [
        Series(
            t("geo.legend.hot", level=level),
            _get_day_starts(days),
            counts[str(level)].to_list(),
            "bar",
            palette.HOT[level],
        )
        for level in levels
    ]
    series = [
        replace(level_series, keys=[build_day_filters(period_date) for period_date in days]) for level_series in series
    ]
    return Chart(
        t("geo.per_day"), series, stacked=True, marks=_build_incident_marks(daily_hotspots), note=t("geo.per_day_note")
    )


def _list_leader_labels(daily_hotspots: HotspotResult, track: Track) -> list[str]:
    """Return the labels of the first and last leading areas, with up to two other top leaders between them."""
    leader_post_counts: Counter[str] = Counter()
    for cluster in track.clusters:
        leader_post_counts[cluster.leader] += cluster.members[cluster.leader]
    first, last = track.clusters[0].leader, track.clusters[-1].leader
    top_codes = [code for code, _ in leader_post_counts.most_common() if code not in (first, last)][:2]
    codes = [first, *(code for code in leader_post_counts if code in top_codes), last]
    return [daily_hotspots.areas[code].label for code in (codes if top_codes or first != last else [first])]


def _describe_track(daily_hotspots: HotspotResult, track: Track) -> str:
    first, last = (daily_hotspots.period_labels[track.clusters[index].day] for index in (0, -1))
    date_range = first if first == last else t("geo.range", start=first, end=last)
    leaders, shift = _list_leader_labels(daily_hotspots, track), ""
    if leaders[0] == leaders[-1]:
        # A track that ends where it began has not moved, whichever areas led in between.
        return t("geo.track.stayed", when=date_range, start=format_list(dict.fromkeys(leaders)))
    if track.direction:
        distance = format_number(round(track.distance_km, -1))
        shift = t("geo.track.shift", direction=t(f"geo.direction.{track.direction}"), km=distance)
    message_variant = "moved" if len(leaders) == 2 else "passed"
    return t(
        f"geo.track.{message_variant}",
        when=date_range,
        start=leaders[0],
        via=format_list(leaders[1:-1]),
        end=leaders[-1],
        shift=shift,
    )


def _describe_largest_tracks(evolution: EvolutionResult) -> list[str]:
    """Return a sentence on each of the two largest tracks, in time order."""
    largest_tracks = sorted(evolution.tracks[:2], key=lambda track: track.clusters[0].day)
    return [_describe_track(evolution.hotspots, track) for track in largest_tracks]


def describe_evolution(evolution: EvolutionResult) -> list[str]:
    """Return sentences on the largest track if its leading area changes, and on the largest later surge."""
    daily_hotspots = evolution.hotspots
    sentences = [
        _describe_track(daily_hotspots, track)
        for track in evolution.tracks[:1]
        if track.clusters[0].leader != track.clusters[-1].leader
    ]
    # Up to the peak day, every affected place surges.
    peak_date = max(daily_hotspots.post_counts, key=daily_hotspots.post_counts.__getitem__)
    surges = evolution.surges.filter(pl.col("date") > peak_date, pl.col("posts") >= MIN_COMPARISON_POST_COUNT)
    for period_date, code, posts, _ in surges.head(1).iter_rows():
        when, place = daily_hotspots.period_labels[period_date], daily_hotspots.areas[code].label
        sentences.append(t("geo.surge", when=when, place=place, n=format_number(posts)))
    return sentences


def _build_path_map(daily_hotspots: HotspotResult, cluster_tracks: list[Track], pattern_rows: pl.DataFrame) -> Map:
    """Build the map of each area's pattern, overlaid with the paths of the largest clusters."""
    colours = {code: PATTERN_COLOURS[pattern] for code, pattern in pattern_rows["adcode", "pattern"].iter_rows()}
    hover_texts = {
        code: f"{daily_hotspots.areas[code].label}\n{t(f'geo.pattern.{pattern}')}\n{t('geo.hot_days', n=days)}"
        for code, pattern, days in pattern_rows["adcode", "pattern", "days"].iter_rows()
    }
    legend = {
        t(f"geo.pattern.{name}"): colour for name, colour in PATTERN_COLOURS.items() if name in pattern_rows["pattern"]
    }
    routes = []
    end_markers: list[MapMarker] = []
    path_markers: list[MapMarker] = []
    for track in cluster_tracks[:_MAX_TRACK_COUNT]:
        if track.direction:
            routes.append(Route([(cluster.lon, cluster.lat) for cluster in track.clusters], palette.INK))
        for cluster in track.clusters:
            is_end = cluster is track.clusters[0] or (cluster is track.clusters[-1] and track.direction)
            name = (
                f"{daily_hotspots.period_labels[cluster.day]} {daily_hotspots.areas[cluster.leader].label}"
                if is_end
                else ""
            )
            (end_markers if is_end else path_markers).append(
                MapMarker(cluster.lon, cluster.lat, 0.03, palette.INK, name)
            )
    incident_markers = build_incident_markers(daily_hotspots, daily_hotspots.incidents)
    legend |= {t("geo.legend.incident"): INCIDENT_COLOUR} if incident_markers else {}
    areas = [daily_hotspots.areas[code] for code in pattern_rows["adcode"]]
    markers = [
        *incident_markers,
        *end_markers,
        *path_markers,
        *(MapMarker(area.lon, area.lat, 0, palette.INK, area.label) for area in areas),
    ]
    note = join_sentences(
        t("geo.paths_note", day=list(daily_hotspots.period_labels.values())[-1]), t("geo.not_standard")
    )
    return build_area_map(
        daily_hotspots,
        t("geo.paths"),
        colours,
        hover_texts,
        markers,
        compute_focus_bounds(daily_hotspots),
        routes=routes,
        legend=legend,
        note=note,
    )


def _build_table(
    title: str, rows: pl.DataFrame, keys: list[dict[str, object]], daily_hotspots: HotspotResult, note: str
) -> Table:
    row_keys = None if daily_hotspots.scope.granularity == "zone" else keys
    return Table(title, rows.rename(lambda name: t(f"geo.column.{name}")), digits=1, keys=row_keys, note=note)


def _build_track_table(daily_hotspots: HotspotResult, cluster_tracks: list[Track]) -> Table:
    def format_direction(compass_direction: str | None) -> str | None:
        return compass_direction and t(f"geo.direction.{compass_direction}")

    rows = [
        {
            "first": daily_hotspots.period_labels[track.clusters[0].day],
            "last": daily_hotspots.period_labels[track.clusters[-1].day],
            "route": " → ".join(_list_leader_labels(daily_hotspots, track)),
            "posts": track.post_count,
            "heading": format_direction(track.direction),
            "km": round(track.distance_km),
            "spread": format_direction(track.spread_direction),
        }
        for track in cluster_tracks
    ]
    keys: list[dict[str, object]] = [{"place": track.clusters[-1].leader} for track in cluster_tracks]
    table = pl.DataFrame(rows, schema_overrides={"heading": pl.String, "spread": pl.String})
    return _build_table(t("geo.tracks"), table, keys, daily_hotspots, t("geo.tracks_note"))


def _build_pattern_table(daily_hotspots: HotspotResult, pattern_rows: pl.DataFrame) -> Table:
    centre_rows = pattern_rows.filter("raised")
    rows = centre_rows.select(
        place=pl.Series([daily_hotspots.areas[code].label for code in centre_rows["adcode"]]),
        pattern=pl.Series([t(f"geo.pattern.{pattern}") for pattern in centre_rows["pattern"]]),
        days="days",
        first=pl.Series([daily_hotspots.period_labels[period_date] for period_date in centre_rows["first"]]),
        last=pl.Series([daily_hotspots.period_labels[period_date] for period_date in centre_rows["last"]]),
    )
    meanings = [t(f"geo.pattern_meaning.{name}") for name in PATTERNS if name in pattern_rows["pattern"]]
    return _build_table(
        t("geo.patterns"),
        rows,
        [{"place": code} for code in centre_rows["adcode"]],
        daily_hotspots,
        join_sentences(*meanings),
    )


def _build_surge_table(daily_hotspots: HotspotResult, surge_rows: pl.DataFrame) -> Block:
    if surge_rows.is_empty():
        return Text(t("geo.no_surges"), "note")
    rows = surge_rows.select(
        date=pl.Series([daily_hotspots.period_labels[period_date] for period_date in surge_rows["date"]]),
        place=pl.Series([daily_hotspots.areas[code].label for code in surge_rows["adcode"]]),
        posts="posts",
        usual="usual",
    )
    keys = [
        {"place": code, **build_day_filters(period_date)}
        for period_date, code in surge_rows["date", "adcode"].iter_rows()
    ]
    return _build_table(t("geo.surges"), rows, keys, daily_hotspots, t("geo.surges_note"))


def _build_sentiment_charts(results: Results, selection: Selection, daily_hotspots: HotspotResult) -> list[Block]:
    """Build charts of daily sentiment inside and outside hot spots (figure 7 of the flood paper)."""
    if daily_hotspots.scope.granularity == "zone":
        return []
    sentiments = compute_hotspot_tendency(results, selection, daily_hotspots)
    days = pl.DataFrame({"date": list(daily_hotspots.period_labels)})
    sentiments = sentiments.filter(pl.col("posts") >= MIN_TENDENCY_POST_COUNT)
    inside, outside = (
        days.join(sentiments.filter(predicate), on="date", how="left", maintain_order="left")
        for predicate in (pl.col("inside").is_not_null(), pl.col("inside").is_null())
    )
    if not inside["posts"].count():
        return []
    x, charts = _get_day_starts(list(daily_hotspots.period_labels)), []
    for column, low, high in (("p_tend", "low", "high"), ("negative_share", "negative_low", "negative_high")):
        band = inside[low].to_list(), inside[high].to_list()
        series = [
            Series(t("geo.inside"), x, inside[column].to_list(), "line", palette.HOT[99], *band),
            Series(t("geo.outside"), x, outside[column].to_list(), "dashed", palette.MUTED),
        ]
        axis = Axis(limits=(0, 1)) if column == "p_tend" else Axis(percent=True)
        charts.append(
            Chart(
                t(f"geo.tone.{column}"),
                series,
                y=axis,
                marks=_build_incident_marks(daily_hotspots),
                note=t(f"geo.tone_note.{column}"),
            )
        )
    return [Row(charts)]


def _build_summary_blocks(evolution: EvolutionResult) -> list[Block]:
    daily_hotspots = evolution.hotspots
    last = list(daily_hotspots.period_labels)[-1]
    current_centres = [
        daily_hotspots.areas[code].label for code in daily_hotspots.get_period_rows(last).filter(IS_CENTRE)["adcode"]
    ]
    per_day = daily_hotspots.table.group_by("date", maintain_order=True).agg(hot=(pl.col("level") > 0).sum())
    peak, max_hotspot_count = per_day.row(per_day["hot"].arg_max() or 0)
    metrics = [
        Metric(t("geo.ever"), format_number(int(evolution.patterns["raised"].sum())), help=t("geo.centres_help")),
        Metric(t("geo.peak"), daily_hotspots.period_labels[peak], t("geo.peak_note", n=max_hotspot_count)),
        Metric(
            t("geo.now"),
            format_number(len(current_centres)),
            format_list(current_centres[:4]) or daily_hotspots.period_labels[last],
        ),
        Metric(t("geo.surges"), format_number(evolution.surges.height), help=t("geo.surges_note")),
    ]
    return [Text(join_sentences(*_describe_largest_tracks(evolution)), "lead"), MetricGroup(metrics)]


def build_evolution_section(results: Results, selection: Selection, scope: HotspotScope) -> Section:
    """Build the section on tracks, patterns and surges. The selection must span at least two days."""
    evolution = query_evolution(results, selection, scope)
    daily_hotspots, cluster_tracks = evolution.hotspots, evolution.tracks
    if len(daily_hotspots.period_labels) < 2:
        raise InsufficientDataError("geo.one_day")
    surge_table = _build_surge_table(daily_hotspots, evolution.surges)
    if not cluster_tracks:
        return Section(t("geo.evolution"), [Text(t("geo.never"), "lead"), surge_table])
    return Section(
        t("geo.evolution"),
        [
            *_build_summary_blocks(evolution),
            build_centres_chart(daily_hotspots),
            *build_incident_table(daily_hotspots.incidents),
            _build_path_map(daily_hotspots, cluster_tracks, evolution.patterns),
            _build_track_table(daily_hotspots, cluster_tracks),
            Row([_build_pattern_table(daily_hotspots, evolution.patterns), surge_table]),
            *_build_sentiment_charts(results, selection, daily_hotspots),
        ],
    )


def build_export_layers(results: Results, selection: Selection, scope: HotspotScope) -> dict[str, pl.DataFrame]:
    """Build the GeoPackage layers: all areas over the selection, daily hot and cold spots, and cluster paths."""
    overall_hotspots = query_hotspots(results, selection, replace(scope, period_type="whole"))
    evolution = query_evolution(results, selection, scope)
    names = {code: area.name for code, area in overall_hotspots.areas.items()}
    area_columns = [
        pl.col("adcode").replace_strict(value_by_adcode, return_dtype=pl.String).alias(column)
        for column, value_by_adcode in (("name", names), ("outline", overall_hotspots.outlines))
    ]
    pattern_rows = evolution.patterns.select("adcode", "pattern", hot_days="days")
    paths = [
        {
            "first": track.clusters[0].day,
            "last": track.clusters[-1].day,
            "posts": track.post_count,
            "heading": track.direction or "",
            "spread": track.spread_direction or "",
            "line": [[cluster.lon, cluster.lat] for cluster in track.clusters],
        }
        for track in evolution.tracks
        if len(track.clusters) > 1
    ]
    return {
        "places": overall_hotspots.table.drop("whole")
        .join(pattern_rows, on="adcode", how="left")
        .with_columns(area_columns),
        "daily_spots": evolution.hotspots.table.filter(IS_HOT_OR_COLD_SPOT).with_columns(area_columns),
        "paths": pl.DataFrame(paths),
    }
