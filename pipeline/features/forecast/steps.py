"""The forecast of the whole event's negative posts, and of all its posts."""

from ...engine.step import Step
from ...engine.step_context import StepContext
from ...posts.schema import POSTS_STEP, WINDOW_STEP
from ...storage.import_schema import IMPORT_STEP
from ...storage.results import StepOutput
from .schema import DAILY, FORECAST_STEP, HOURLY, MEASURES, ForecastMetadata
from .settings import ForecastSettings


def _run_forecast_step(context: StepContext) -> StepOutput:
    from .algorithms.event_forecast import forecast_posts
    from .algorithms.result_tables import concat_forecast_tables
    from .algorithms.series import build_event_grid

    import_result, settings = context[IMPORT_STEP], context.load_settings(ForecastSettings)
    window = context[WINDOW_STEP]
    unit = HOURLY if import_result.metadata["has_clock"] else DAILY
    times = import_result.read_table("posts", ["time"])["time"].filter(window.read_table("window")["in_window"])
    grid = build_event_grid(
        times, unit, window.read_table("gaps"), window.metadata["covered_until"], settings.history_days
    )
    posts = context[POSTS_STEP].scan_table("posts").filter("counted")
    return StepOutput(
        concat_forecast_tables(forecast_posts(posts, grid, settings, measure) for measure in MEASURES),
        ForecastMetadata(unit=unit.name),
    )


STEPS = (
    Step(
        FORECAST_STEP,
        _run_forecast_step,
        assets=("forecast/*",),
        required_steps=(IMPORT_STEP, WINDOW_STEP, POSTS_STEP),
        settings_types=(ForecastSettings,),
    ),
)
