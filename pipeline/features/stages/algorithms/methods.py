"""The five methods of dividing an event into stages. Each returns the start and phase of every stage."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from ....core.array_types import FloatArray
from ....core.errors import InsufficientDataError
from ....core.schema import TIME_DTYPE, TIMEZONE_NAME
from ....posts.settings import Phase, StageDefinition, StageSettings
from ..manual_stages import normalize_manual_stages
from .change_points import fit_segment_levels
from .life_cycle import label_life_cycle
from .volume import ImportCoverage, bin_post_counts, choose_bin_hours

STAGES_SCHEMA = pl.Schema(
    {
        "stage": pl.Int32(),
        "phase": pl.String(),
        "name": pl.String(),  # set by the analyst; empty for a detected stage
        "start": TIME_DTYPE,
        "end": TIME_DTYPE,  # exclusive
        "posts": pl.Int64(),
        "provisional": pl.Boolean(),
        "wave": pl.Int32(),  # from 1; each resurgence starts the next
    }
)
#: Coefficient of variation within a stage. It is higher for hourly bins, whose diurnal profile is assumed.
DAILY_VARIATION, HOURLY_VARIATION = 0.1, 0.18
#: A resurgence is a wider collection if its share of off-topic posts reaches this value and this multiple of the
#: outbreak's. Renewed interest adds posts about the event, whereas a wider crawl adds passing mentions too.
MIN_COLLECTION_OFF_TOPIC_SHARE, MIN_COLLECTION_OFF_TOPIC_RATIO = 0.2, 2.0
_PHASE_START_WEEKS: tuple[tuple[int, Phase], ...] = ((0, "outbreak"), (1, "spread"), (3, "stable"))


def _get_midnight(day: date) -> datetime:
    return datetime.combine(day, time(), ZoneInfo(TIMEZONE_NAME))


def _detect_stages(
    starts: list[datetime], counts: FloatArray, exposure: FloatArray, variation: float
) -> list[StageDefinition]:
    return [
        StageDefinition(starts[bin_index], phase)
        for bin_index, phase in label_life_cycle(fit_segment_levels(counts, exposure, variation))
    ]


def segment_by_volume(times: pl.Series, coverage: ImportCoverage) -> list[StageDefinition]:
    """Detect stages from change points in the post count, adjusted for the diurnal profile and coverage gaps."""
    bins = bin_post_counts(times, coverage, choose_bin_hours(times, coverage.has_clock))
    variation = DAILY_VARIATION if bins.bin_hours == 24 else HOURLY_VARIATION
    return _detect_stages(bins.starts.to_list(), bins.counts, bins.exposure, variation)


def remove_collection_waves(
    stages: list[StageDefinition], times: pl.Series, off_topic_times: pl.Series
) -> list[StageDefinition]:
    """Return `stages` without the later waves that a wider collection explains. Both series of times are sorted."""
    starts = pl.Series([stage.start for stage in stages], dtype=TIME_DTYPE)
    counts, off_topic_counts = (
        np.diff(series.search_sorted(starts).to_numpy(), append=len(series)) for series in (times, off_topic_times)
    )
    waves = np.cumsum([stage.phase == "resurgence" for stage in stages])
    # Any wave's decline has a high off-topic share, so only its rise and plateau are compared.
    is_active = np.array([stage.phase in ("outbreak", "resurgence", "spread") for stage in stages])
    shares = np.bincount(waves, off_topic_counts * is_active) / np.bincount(
        waves, (counts + off_topic_counts) * is_active
    ).clip(1)
    min_share = max(MIN_COLLECTION_OFF_TOPIC_SHARE, MIN_COLLECTION_OFF_TOPIC_RATIO * shares[0])
    return [stage for stage, wave in zip(stages, waves, strict=True) if not wave or shares[wave] < min_share]


def segment_by_centres(
    times: pl.Series, coverage: ImportCoverage, hotspots: pl.DataFrame | None
) -> list[StageDefinition]:
    """Detect stages from change points in the daily number of opinion centres, as in the flood paper."""
    if hotspots is None or not (hotspots["level"] > 0).any():
        raise InsufficientDataError("topics.stages.no_centres")
    centre_counts = dict(hotspots.group_by("date").agg((pl.col("level") > 0).sum()).iter_rows())
    starts = bin_post_counts(times, coverage, 24).starts.to_list()
    counts = np.array([centre_counts.get(start.date(), 0) for start in starts], float)
    # A day's centres are counted exactly; scaling them up takes the counting noise out of the test for a change.
    return _detect_stages(starts, 100 * counts, np.ones(len(starts)), 2 * DAILY_VARIATION)


def segment_by_search_index(search_index: tuple[tuple[date, float], ...], times: pl.Series) -> list[StageDefinition]:
    """Detect stages from change points in a daily `search_index` of arbitrary unit."""
    days, values = [day for day, _ in search_index], np.array([value for _, value in search_index])
    if not days or not values.any():
        raise InsufficientDataError("topics.stages.no_index")
    if days[0] > times[-1].date() or days[-1] < times[0].date():
        raise InsufficientDataError("topics.stages.index_elsewhere", first=str(days[0]), last=str(days[-1]))
    return _detect_stages(
        [_get_midnight(day) for day in days], 10_000 * values / values.max(), np.ones(len(days)), DAILY_VARIATION
    )


def segment_by_weeks(times: pl.Series, coverage: ImportCoverage, onset: date | None) -> list[StageDefinition]:
    """Return the brand paper's stages: week 1, weeks 2 and 3, and the remainder.

    `onset` defaults to the detected outbreak.
    """
    if onset is None:
        onset = next(stage.start for stage in segment_by_volume(times, coverage) if stage.phase != "latent").date()
    weekly_stages = [
        StageDefinition(_get_midnight(onset + timedelta(weeks=week)), phase) for week, phase in _PHASE_START_WEEKS
    ]
    return [StageDefinition(times[0], "latent"), *weekly_stages] if times[0] < weekly_stages[0].start else weekly_stages


def build_stage_table(
    stages: list[StageDefinition], times: pl.Series, time_range: pl.Series, bin_hours: int
) -> pl.DataFrame:
    """Clip `stages` to `time_range`, the first and last time of all posts, so that each post has exactly one stage."""
    first_bin_start, last_bin_start = time_range.dt.truncate(f"{bin_hours}h")
    started_count = sum(stage.start <= time_range[0] for stage in stages)
    stages = [stage for stage in stages[max(started_count - 1, 0) :] if stage.start <= time_range[1]] or stages[:1]
    edges = pl.Series(
        [first_bin_start, *(stage.start for stage in stages[1:]), last_bin_start + timedelta(hours=bin_hours)],
        dtype=TIME_DTYPE,
    )
    columns = [
        range(1, len(stages) + 1),
        [stage.phase for stage in stages],
        [stage.name for stage in stages],
        edges[:-1],
        edges[1:],
        times.search_sorted(edges).diff()[1:],
        [stage is stages[-1] for stage in stages],
        np.cumsum([1, *(stage.phase == "resurgence" for stage in stages[1:])]),
    ]
    return pl.DataFrame(dict(zip(STAGES_SCHEMA, columns, strict=True))).cast(STAGES_SCHEMA)


def find_stages(
    posts: pl.DataFrame,
    coverage: ImportCoverage,
    settings: StageSettings,
    hotspots: pl.DataFrame | None = None,
    off_topic_times: pl.Series | None = None,
) -> pl.DataFrame:
    """Return the stage table of `posts` (time, counted), given the times of the posts excluded as off-topic.

    The last detected stage is provisional, since more data can change it.
    """
    times = posts.filter("counted")["time"]
    if times.is_empty():
        raise InsufficientDataError("topics.nothing_counted")
    match settings.method:
        case "volume":
            stages = segment_by_volume(times, coverage)
            if off_topic_times is not None:
                stages = remove_collection_waves(stages, times, off_topic_times)
        case "centres":
            stages = segment_by_centres(times, coverage, hotspots)
        case "weeks":
            stages = segment_by_weeks(times, coverage, settings.onset)
        case "index":
            stages = segment_by_search_index(settings.index, times)
        case "manual":
            stages = normalize_manual_stages(settings.by_hand)
    table = build_stage_table(stages, times, posts["time"][[0, -1]], choose_bin_hours(times, coverage.has_clock))
    return table.with_columns(pl.col("provisional") & (settings.method not in ("weeks", "manual")))
