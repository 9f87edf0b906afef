"""The steps that locate posts and find each day's opinion centres."""

from functools import partial

import polars as pl

from ...core.errors import InsufficientDataError
from ...core.schema import POST_DATE
from ...engine.step import Step
from ...engine.step_context import StepContext
from ...posts.schema import HOTSPOTS_STEP, LABELLED_STEP, PLACE_STEP
from ...storage.import_schema import IMPORT_STEP
from ...storage.results import StepOutput
from .settings import HotspotSettings, PlaceSettings


def _run_place_step(context: StepContext) -> StepOutput:
    from .algorithms import locating
    from .algorithms.product_names import remove_product_places

    settings = context.load_settings(PlaceSettings)
    vote_batch = partial(
        locating.compute_place_votes,
        settings=settings,
        poi_path=context.get_attachment_path(settings.poi) if settings.poi else None,
    )
    inputs = context[IMPORT_STEP].scan_table("posts")
    votes = context.map_stored_posts(context[IMPORT_STEP], locating.INPUT_COLUMNS, vote_batch, settings)
    places = locating.resolve_ties(votes, inputs.select(POST_DATE).collect().to_series())
    places = remove_product_places(places, inputs.select("text"), [name for name, _ in settings.added])
    hashes = context[IMPORT_STEP].scan_hashes("posts", ["own_text"])
    is_empty = hashes.select(has_no_own_text=pl.col("own_text") == pl.Series([""]).hash()[0]).collect()
    posts = inputs.select("id", "parent").with_columns(is_empty.to_series())
    return StepOutput({"places": locating.inherit_parent_places(places, posts)})


def _run_hotspots_step(context: StepContext) -> StepOutput:
    from ...core.admin_units import load_units
    from .algorithms.hotspots import compute_hotspots, count_posts_by_group

    posts = context[LABELLED_STEP].scan_table("posts").filter("counted")
    counts = count_posts_by_group(posts, POST_DATE, pl.col("place").alias("adcode"))
    if not counts["adcode"].count():
        raise InsufficientDataError("geo.no_places")
    return StepOutput(
        {
            "hotspots": compute_hotspots(
                counts, "date", list(load_units().values()), context.load_settings(HotspotSettings)
            )
        }
    )


STEPS = (
    Step(
        PLACE_STEP,
        _run_place_step,
        version=4,
        assets=("geo/*",),
        required_steps=(IMPORT_STEP,),
        settings_types=(PlaceSettings,),
    ),
    Step(
        HOTSPOTS_STEP,
        _run_hotspots_step,
        version=2,
        assets=("geo/*",),
        required_steps=(LABELLED_STEP,),
        settings_types=(HotspotSettings,),
    ),
)
