"""Hot spots, their evolution and regional counts for a selection, over the nation or inside its selected region."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Any, Literal

import polars as pl

from ...core.admin_units import AdminLevel, AdminUnit, find_unit, load_units
from ...core.errors import InsufficientDataError
from ...core.formatting import CHINA_TIMEZONE, format_date
from ...core.schema import POST_DATE
from ...posts.periods import format_selected_days
from ...posts.presenters.naming import get_stage_names
from ...posts.schema import HOTSPOTS_STEP
from ...posts.selection import ALL_POSTS, Selection, select_posts
from ...posts.tendency import compute_tendency
from ...storage.results import Results
from .algorithms.evolution import classify_patterns, detect_surges, track_clusters
from .algorithms.hotspots import compute_hotspots, count_posts_by_group
from .algorithms.weights import build_spatial_weights
from .population import build_populations
from .schema import Track
from .settings import HotspotSettings, MapFiles, Measure
from .shapes import load_outlines
from .zones import ZONE_INPUT_COLUMNS, assign_zones, build_zone_units

Granularity = Literal["prefecture", "county", "zone"]
PeriodType = Literal["date", "stage", "whole"]
#: Above this many areas a map takes the coarse outlines.
_MAX_FINE_OUTLINE_AREAS = 60
#: An event belongs to a city or province that holds this share of its located posts.
DOMINANT_SHARE = 0.6
#: A city's own map needs this many posts that name one of its counties.
_MIN_COUNTY_POST_COUNT = 10
#: A hot spot whose own count is raised. Sentences name only these.
IS_CENTRE = (pl.col("level") > 0) & pl.col("raised")
IS_HOT_OR_COLD_SPOT = (pl.col("level") > 0) | (pl.col("cold_level") > 0)


@dataclass(frozen=True)
class HotspotScope:
    """The period type, measure and spatial granularity of a hot spot query."""

    period_type: PeriodType = "whole"
    measure: Measure = "posts"
    #: By default the first of `list_granularities`.
    granularity: Granularity | None = None


DEFAULT_SCOPE = HotspotScope()


@dataclass(frozen=True)
class HotspotResult:
    """Gi* results with the areas, outlines and incidents needed to present them."""

    scope: HotspotScope
    region: AdminUnit | None
    areas: dict[str, AdminUnit]
    outlines: dict[str, str]
    #: The analyst's outlines for shipped units, by adcode.
    outline_overrides: dict[str, str]
    #: The output of `compute_hotspots`, whose period column is named `scope.period_type`.
    table: pl.DataFrame
    #: Per period: the label, and the number of selected posts, including unlocated ones.
    period_labels: dict[Any, str]
    post_counts: dict[Any, int]
    incidents: pl.DataFrame

    def get_period_rows(self, period: Any) -> pl.DataFrame:
        """Return the rows of `period`, sorted by descending post count."""
        return self.table.filter(pl.col(self.scope.period_type) == period).sort(
            "posts", "adcode", descending=[True, False]
        )

    @property
    def peak_period(self) -> Any:
        """The period with the most posts."""
        posts = self.table.group_by(self.scope.period_type, maintain_order=True).agg(pl.sum("posts"))
        return posts[self.scope.period_type][posts["posts"].arg_max() or 0]

    def build_period_filters(self, period: Any) -> dict[str, Any]:
        """Return the `Selection` fields that restrict it to `period`."""
        if self.scope.period_type == "date":
            return build_day_filters(period)
        return {"stage": period} if self.scope.period_type == "stage" else {}


@dataclass(frozen=True)
class EvolutionResult:
    """Daily hot spots with the results of `track_clusters`, `classify_patterns` and `detect_surges`."""

    hotspots: HotspotResult
    tracks: list[Track]
    patterns: pl.DataFrame
    surges: pl.DataFrame


def build_day_filters(period_date: date) -> dict[str, Any]:
    """Return the `start` and `end` filters that span `period_date` in China time."""
    start = datetime.combine(period_date, time(), CHINA_TIMEZONE)
    return {"start": start, "end": start + timedelta(days=1)}


def load_map_file(results: Results, file_type: str) -> pl.DataFrame | None:
    """Load the attachment named by the `MapFiles` field `file_type`, or return None if it is unset."""
    name = getattr(results.load_current_settings(MapFiles), file_type)
    return pl.read_parquet(results.get_attachment_path(name), glob=False) if name else None


def get_map_region(selection: Selection) -> AdminUnit | None:
    """Return the province or prefecture to map, or None for the nation."""
    selected_unit = find_unit(selection.place) if selection.place else None
    return find_unit(selected_unit.prefecture) if selected_unit and selected_unit.level == "county" else selected_unit


def find_dominant_city(results: Results, selection: Selection) -> str | None:
    """Return the adcode of the city whose county map shows the selected posts best, unless a place is selected."""
    if selection.place:
        return None
    counts = (
        select_posts(results, selection)
        .drop_nulls("place")
        .group_by("place")
        .agg(posts=pl.len(), county_posts=pl.col("county").count(), counties=pl.col("county").drop_nulls().n_unique())
        .filter(
            pl.col("posts") >= DOMINANT_SHARE * pl.sum("posts"),
            pl.col("county_posts") >= _MIN_COUNTY_POST_COUNT,
            pl.col("counties") > 1,
        )
    )
    return next(iter(counts.collect()["place"]), None)


def list_granularities(results: Results, selection: Selection) -> list[Granularity]:
    """Return the granularities available for `selection`, the default first."""
    region = get_map_region(selection)
    granularities: list[Granularity] = [] if region and region.level == "prefecture" else ["prefecture"]
    granularities += ["county"] if region else []
    return [*granularities, "zone"] if results.load_current_settings(MapFiles).boundaries else granularities


def get_outline_overrides(zones: pl.DataFrame | None) -> dict[str, str]:
    """Return the uploaded outlines that override bundled ones, by adcode."""
    return {} if zones is None else dict(zones.select("replaces", "outline").drop_nulls().iter_rows())


def _count_posts_by_area(
    posts: pl.LazyFrame, period_type: PeriodType, granularity: Granularity, zones: pl.DataFrame | None
) -> pl.DataFrame:
    period = {"date": POST_DATE, "stage": pl.col("stage"), "whole": pl.col("counted").is_not_null().alias("whole")}[
        period_type
    ]
    if zones is not None and granularity == "zone":
        counts = count_posts_by_group(posts, period, *ZONE_INPUT_COLUMNS)
        return counts.with_columns(assign_zones(counts, zones))
    return count_posts_by_group(posts, period, pl.col("county" if granularity == "county" else "place").alias("adcode"))


def _load_population(results: Results, areas: list[AdminUnit], zones: pl.DataFrame | None) -> dict[str, float]:
    population = build_populations(load_map_file(results, "population"), zones)
    if not any(area.adcode in population for area in areas):
        raise InsufficientDataError("geo.no_population")
    return population


def query_hotspots(results: Results, selection: Selection, scope: HotspotScope = DEFAULT_SCOPE) -> HotspotResult:
    """Return Gi* for `selection` and `scope`, reusing the stored table for the unfiltered daily query."""
    region, zones = get_map_region(selection), load_map_file(results, "boundaries")
    granularity = scope.granularity or list_granularities(results, selection)[0]
    outline_overrides = get_outline_overrides(zones)
    level: AdminLevel = "county" if granularity == "county" else "prefecture"
    candidate_areas = (
        build_zone_units(zones) if zones is not None and granularity == "zone" else load_units(level).values()
    )
    areas = [area for area in candidate_areas if not region or region.adcode in (area.province, area.prefecture)]
    posts = select_posts(results, selection.apply_filters(place=region.adcode if region else None))
    counts = _count_posts_by_area(posts, scope.period_type, granularity, zones).drop_nulls(scope.period_type)
    if counts.is_empty():
        raise InsufficientDataError("posts.none")
    if not counts["adcode"].is_in([area.adcode for area in areas]).any():
        raise InsufficientDataError(
            "geo.no_places" if granularity == "prefecture" else f"geo.no_places_in.{granularity}"
        )
    settings = results.load_settings(HotspotSettings)
    if (selection, scope.period_type, scope.measure, granularity) == (Selection(), "date", "posts", "prefecture"):
        table = results[HOTSPOTS_STEP].read_table("hotspots")
    else:
        population = _load_population(results, areas, zones) if scope.measure == "per_head" else None
        table = compute_hotspots(counts, scope.period_type, areas, settings, scope.measure, population)
    area_outlines = load_outlines(level, len(areas) > _MAX_FINE_OUTLINE_AREAS) | outline_overrides
    if zones is not None:
        area_outlines |= dict(zones.select("zone", "outline").iter_rows())
    periods = table[scope.period_type].unique(maintain_order=True).to_list()
    if scope.period_type == "date":
        period_labels: dict[Any, str] = {
            period_date: format_date(period_date, include_year=periods[0].year != periods[-1].year)
            for period_date in periods
        }
    elif scope.period_type == "stage":
        period_labels = get_stage_names(results)
    else:
        period_labels = {True: format_selected_days(results, selection)}
    incidents = load_map_file(results, "incidents")
    return HotspotResult(
        HotspotScope(scope.period_type, scope.measure, granularity),
        region,
        {area.adcode: area for area in areas},
        {area.adcode: area_outlines[area.adcode] for area in areas},
        outline_overrides,
        table,
        {period: period_labels[period] for period in periods},
        dict(counts.group_by(scope.period_type).agg(pl.sum("posts")).iter_rows()),
        pl.DataFrame() if incidents is None else _assign_incident_periods(incidents, posts, scope.period_type),
    )


def _assign_incident_periods(incidents: pl.DataFrame, posts: pl.LazyFrame, period_type: PeriodType) -> pl.DataFrame:
    """Assign each incident its period in the column `period_type`. A day that spans two stages belongs to both."""
    days = posts.select(POST_DATE, "stage", whole=True).unique().collect()
    if period_type == "date":
        return incidents.filter(pl.col("date").is_between(days["date"].min(), days["date"].max()))
    return incidents.join(days.select("date", period_type).unique(), on="date", maintain_order="left")


def list_centre_adcodes(results: Results, selection: Selection = ALL_POSTS) -> list[str]:
    """Return the adcodes of the selection's centres, by descending post count."""
    return query_hotspots(results, selection).get_period_rows(True).filter(IS_CENTRE)["adcode"].to_list()


def query_evolution(results: Results, selection: Selection, scope: HotspotScope = DEFAULT_SCOPE) -> EvolutionResult:
    """Return the day-to-day evolution of the hot spots of `selection`. `scope.period_type` is ignored."""
    hotspots = query_hotspots(results, selection, replace(scope, period_type="date"))
    areas = list(hotspots.areas.values())
    tracks = track_clusters(hotspots.table, areas, build_spatial_weights(areas, results.load_settings(HotspotSettings)))
    return EvolutionResult(hotspots, tracks, classify_patterns(hotspots.table), detect_surges(hotspots.table))


def compute_hotspot_tendency(results: Results, selection: Selection, daily_hotspots: HotspotResult) -> pl.DataFrame:
    """Return the sentiment tendency by `date` and `inside`, which is true in a hot spot and null elsewhere."""
    area = pl.col("county" if daily_hotspots.scope.granularity == "county" else "place")
    hot_rows = daily_hotspots.table.filter(pl.col("level") > 0).select("date", "adcode", inside=True)
    posts = select_posts(results, selection).select(POST_DATE, "polarity", "sentiment", adcode=area)
    return compute_tendency(posts.join(hot_rows.lazy(), on=["date", "adcode"], how="left"), "date", "inside")


def count_posts_by_author_province(results: Results, selection: Selection) -> pl.DataFrame:
    """Return `posts` and `negative` counts with the author's IP province (`adcode`) and the mentioned one (`about`)."""
    code_by_short_name = {province.short_name: code for code, province in load_units("province").items()}
    province = (
        pl.col("ip_region")
        .str.extract(f"({'|'.join(code_by_short_name)})")
        .replace_strict(code_by_short_name, default=None)
    )
    mentioned_province = (pl.col("place").str.head(2) + "0000").alias("about")
    pairs = (
        select_posts(results, selection)
        .group_by("ip_region", "place")
        .agg(posts=pl.len(), negative=(pl.col("polarity") == "negative").sum())
    )
    return pairs.collect().with_columns(mentioned_province, adcode=province)
