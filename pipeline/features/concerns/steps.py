"""The step that clusters concerns and viewpoints."""

from functools import partial

import polars as pl

from ...engine.step import Step, build_cache_key
from ...engine.step_context import StepContext
from ...posts.schema import EVENT_TYPE_STEP, LABELLED_STEP
from ...storage.results import StepOutput
from ...text.settings import UserDictionary
from .schema import CONCERNS_STEP, ConcernsMetadata
from .settings import ConcernSettings


def _run_concerns_step(context: StepContext) -> StepOutput:
    from .algorithms.clusters import Cluster
    from .algorithms.grouping import PreviousFit, find_concerns
    from .algorithms.source_texts import DRAW_INPUT_COLUMNS, compute_draws

    settings, dictionary = context.load_settings(ConcernSettings), context.load_settings(UserDictionary).words
    event_type = context[EVENT_TYPE_STEP].metadata["event_type"]
    fit_key = build_cache_key("fit", context.step.compute_revision(), settings, dictionary, event_type)
    previous_fit = None
    if previous_result := context.load_reusable_result(fit_key):
        rows = previous_result.read_table("concerns", ["title", "exemplars", "key", "is_viewpoint"]).rows()
        clusters = [Cluster(title, tuple(exemplars), *fields) for title, exemplars, *fields in rows]
        previous_fit = PreviousFit(clusters, previous_result.metadata["fitted_on"])
    draws = context.map_stored_posts(
        context[LABELLED_STEP], DRAW_INPUT_COLUMNS, compute_draws, name="draws", batch_size=60_000
    )
    result = find_concerns(
        pl.concat([context[LABELLED_STEP].scan_table("posts"), draws.lazy()], how="horizontal"),
        settings,
        event_type,
        dictionary,
        previous_fit,
        partial(context.map_posts, executor_type="here", progress=lambda *_: None),
    )
    metadata = ConcernsMetadata(
        concerns=result.concerns.height,
        share_read=result.sample_share,
        common=result.common_words,
        fitted_on=result.fitted_text_count,
        fit_key=fit_key,
    )
    return StepOutput({"concerns": result.concerns, "members": result.members, "answers": result.answers}, metadata)


STEPS = (
    Step(
        CONCERNS_STEP,
        _run_concerns_step,
        version=15,
        assets=(
            "concerns/aspects.csv",
            "concerns/examples.toml",
            "concerns/model.safetensors",
            "concerns/token_vectors.parquet",
            "concerns/vectors.parquet",
            "lexicon/*",
            "quotations/weights.json",
            "words/*.txt",
        ),
        required_steps=(LABELLED_STEP, EVENT_TYPE_STEP),
        settings_types=(ConcernSettings, UserDictionary),
    ),
)
