"""Display text for times, durations, models, alert levels and probabilities of a forecast."""

from datetime import datetime

from ....core.formatting import MISSING_VALUE_TEXT, format_date, format_datetime, format_percent
from ....core.i18n import t
from ....rendering import palette
from ..schema import HOURLY, NAIVE_MODEL, TimeUnit
from ..settings import ALERT_LEVELS

MEASURE_COLOURS = {"negative": palette.POLARITY["negative"], "all": palette.PRIMARY}


def format_time(unit: TimeUnit, time: datetime) -> str:
    """Format `time` at the resolution of `unit`."""
    return format_datetime(time) if unit == HOURLY else format_date(time)


def format_duration(unit: TimeUnit, period_count: float) -> str:
    """Format `period_count` as hours or days."""
    return t(f"forecast.{unit.name}.length", n=f"{period_count:g}")


def translate_unit_text(unit: TimeUnit, key: str) -> str:
    """Translate the variant of the message `key` for `unit`."""
    return t(f"forecast.{unit.name}.{key}")


def format_model_name(unit: TimeUnit, model: str) -> str:
    """Return the display name of `model`. The names of the baselines depend on `unit`."""
    return translate_unit_text(unit, model) if model in (NAIVE_MODEL, "seasonal") else t(f"forecast.model.{model}")


def format_alert_level(level: int | None) -> str:
    """Return the display name of a 1-based alert `level`; 0 means no alert and None unknown."""
    return t(f"forecast.level.{'unknown' if level is None else ('none', *ALERT_LEVELS)[level]}")


def format_threshold_name(level: str) -> str:
    """Return the display name of the threshold of `level`."""
    return t("forecast.line", level=t(f"forecast.level.{level}"))


def format_probability(value: float | None) -> str:
    """Format `value` as a percentage, bounded by "<1%" and ">99%" because the simulation cannot resolve more."""
    if value is None:
        return MISSING_VALUE_TEXT
    return "<1%" if value < 0.01 else ">99%" if value > 0.99 else format_percent(value, 0)
