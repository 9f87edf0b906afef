"""The `stages` step."""

from ...core.label_values import OFF_TOPIC_REASONS
from ...engine.step import Step
from ...engine.step_context import StepContext
from ...posts.schema import HOTSPOTS_STEP, LABELLED_STEP, STAGES_STEP, WINDOW_STEP
from ...posts.settings import StageSettings
from ...storage.import_schema import IMPORT_STEP
from ...storage.results import StepOutput


def _is_centres_method(settings: StageSettings) -> bool:
    return settings.method == "centres"


def _run_stages_step(context: StepContext) -> StepOutput:
    from .algorithms.methods import find_stages
    from .algorithms.volume import ImportCoverage

    window, settings = context[WINDOW_STEP], context.load_settings(StageSettings)
    coverage = ImportCoverage(
        window.read_table("gaps"), window.metadata["covered_until"], context[IMPORT_STEP].metadata["has_clock"]
    )
    hotspots = context.get(HOTSPOTS_STEP) if _is_centres_method(settings) else None
    posts = context[LABELLED_STEP].read_table("posts", ["time", "counted", "relevant", "exclusion_reason"])
    off_topic_times = posts["time"].filter(posts["exclusion_reason"].is_in(OFF_TOPIC_REASONS))
    hotspot_table = hotspots.read_table("hotspots") if hotspots else None
    return StepOutput(
        {"stages": find_stages(posts.filter("relevant"), coverage, settings, hotspot_table, off_topic_times)}
    )


STEPS = (
    Step(
        STAGES_STEP,
        _run_stages_step,
        required_steps=(IMPORT_STEP, WINDOW_STEP, LABELLED_STEP),
        version=4,
        optional_steps=(HOTSPOTS_STEP,),
        uses_optional_steps=_is_centres_method,
        settings_types=(StageSettings,),
    ),
)
