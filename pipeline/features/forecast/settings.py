"""Settings of the forecast and its alert thresholds."""

from dataclasses import dataclass

from ...core.errors import UserError
from ...core.settings import SettingsGroup

ALERT_LEVELS = ("blue", "yellow", "orange", "red")
MIN_WINDOW_HOURS, MAX_WINDOW_HOURS = 4, 24


@dataclass(frozen=True)
class ForecastSettings(SettingsGroup):
    """Forecast model options and alert thresholds."""

    section = "forecast"

    window: int = MAX_WINDOW_HOURS  # hours that the networks read; the paper uses 4
    adapt: bool = True  # correct the pre-trained models by their errors on this series so far
    history_days: int = 90  # an hourly series keeps only its latest days

    multiples: tuple[float, ...] = (1.5, 2.0, 3.0, 5.0)  # each level's threshold as a multiple of the baseline
    least_posts: int = 5  # the lowest threshold is never below this
    fixed_lines: tuple[int, ...] = ()  # negative posts per period; replaces the whole event's derived thresholds
    warn_chance: float = 0.3  # an early warning fires at this short-span exceedance probability

    def __post_init__(self) -> None:
        if not MIN_WINDOW_HOURS <= self.window <= MAX_WINDOW_HOURS:
            raise UserError("forecast.error.window", low=MIN_WINDOW_HOURS, high=MAX_WINDOW_HOURS)
        for thresholds in (self.multiples, self.fixed_lines or self.multiples):
            if (
                len(thresholds) != len(ALERT_LEVELS)
                or thresholds[0] <= 0
                or list(thresholds) != sorted(set(thresholds))
            ):
                raise UserError("forecast.error.lines")
