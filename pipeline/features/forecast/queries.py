"""Forecasts for a selection of posts."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import polars as pl

from ...core.schema import TIME_DTYPE
from ...posts.presenters.naming import get_topic_names
from ...posts.schema import STAGES_STEP
from ...posts.selection import ALL_POSTS, Selection, select_posts
from ...storage.results import Results
from .algorithms.event_forecast import forecast_posts
from .algorithms.series import CountSeries
from .schema import FORECAST_STEP, TIME_UNITS, ForecastTables, TimeUnit
from .settings import ForecastSettings


@dataclass(frozen=True)
class ForecastResult:
    """The tables of `build_forecast_tables` for one series, and the selection of its posts."""

    measure: str
    unit: TimeUnit
    tables: ForecastTables
    selection: Selection
    settings: ForecastSettings
    topics: dict[int, str]

    @property
    def issue_times(self) -> list[datetime]:
        """The times at which forecasts were issued, in ascending order."""
        return self.tables["paths"]["issued"].unique().sort().to_list()

    def get_status(self, issue_time: datetime) -> dict[str, Any]:
        """Return the last observed period before `issue_time`, with the thresholds and probabilities issued then."""
        history = self.tables["status"].filter(pl.col("time") < issue_time)
        latest = history.drop_nulls("count").select("time", "count", "level")
        return history.row(-1, named=True) | latest.row(-1, named=True)


def load_forecast(results: Results, selection: Selection = ALL_POSTS, measure: str = "negative") -> ForecastResult:
    """Load the whole event's stored forecast, or compute that of `selection` in a fraction of a second.

    The selection's dates and stage only determine where the series ends.
    """
    stored_result, settings = results[FORECAST_STEP], results.load_settings(ForecastSettings)
    unit, is_measure = TIME_UNITS[stored_result.metadata["unit"]], pl.col("series") == measure
    scope = selection.apply_filters(start=None, end=None, stage=None, polarities=())
    ends = [selection.end] if selection.end else []
    if selection.stage is not None:
        ends += results[STAGES_STEP].read_table("stages").filter(stage=selection.stage)["end"].to_list()
    status = stored_result.read_table("status").filter(is_measure)
    retained_status = (
        status.filter(pl.col("time") + unit.period <= pl.lit(min(ends)).cast(TIME_DTYPE)) if ends else status
    )
    if scope == ALL_POSTS and len(retained_status) == len(status):
        tables = {
            name: stored_result.scan_table(name).filter(is_measure).collect() for name in stored_result.manifest.tables
        }
    else:
        grid = CountSeries(measure, unit, status["time"][0], retained_status["count"].cast(pl.Float64).to_numpy())
        tables = forecast_posts(select_posts(results, scope), grid, settings, measure)
    posts = scope.apply_filters(polarities=("negative",)) if measure == "negative" else scope
    return ForecastResult(measure, unit, tables, posts, settings, get_topic_names(results))


def select_highest_alert(forecast: ForecastResult) -> Selection | None:
    """Return the selection of the highest alert's posts, or None if there is no alert."""
    spans = forecast.tables["alerts"].sort("level", "peak").select("start", "end")
    return forecast.selection.apply_filters(**spans.row(-1, named=True)) if len(spans) else None
