"""The `event_type`, `stance` and `reactions` steps."""

import polars as pl

from ...engine.step import Step
from ...engine.step_context import StepContext
from ...posts.event_type import EventTypeSettings
from ...posts.sampling import sample_rows
from ...posts.schema import EVENT_TYPE_STEP, LABELLED_STEP
from ...storage.results import StepOutput
from .schema import REACTIONS_STEP, STANCE_STEP, StanceMetadata
from .settings import StanceSettings

_IS_OWN_VOICE = pl.col("counted") & (pl.col("text_origin") == "own")
_EVENT_TYPE_SAMPLE_SIZE = 4_000
_PARTY_SAMPLE_SIZE = 5_000
_STANCE_SAMPLE_SIZE = 30_000
_REACTION_SAMPLE_SIZE = 30_000


def _sample_posts(context: StepContext, predicate: pl.Expr, columns: list[str], sample_size: int) -> pl.DataFrame:
    """Return `columns` of at most `sample_size` of the posts that match `predicate`, in time order."""
    rows = sample_rows(context[LABELLED_STEP].scan_table("posts").filter(predicate), sample_size)
    return context[LABELLED_STEP].read_rows("posts", rows.to_list(), columns)


def _run_event_type_step(context: StepContext) -> StepOutput:
    from .algorithms.event_types import detect_event_type

    posts = _sample_posts(context, pl.col("counted"), ["text", "quoted", "polarity"], _EVENT_TYPE_SAMPLE_SIZE)
    texts = posts["text"] + " " + posts["quoted"].fill_null("")
    override = context.load_settings(EventTypeSettings).event_type
    return StepOutput({}, detect_event_type(texts, posts["polarity"] == "positive", override))


def _run_stance_step(context: StepContext) -> StepOutput:
    if context[EVENT_TYPE_STEP].metadata["event_type"] != "brand":
        return StepOutput({}, StanceMetadata(names={}, brand_name=""))
    from ...text.segmenting import HASHTAG
    from .algorithms.parties import find_party_names
    from .algorithms.stance import classify_stances

    texts = _sample_posts(context, pl.col("counted"), ["own_text"], _PARTY_SAMPLE_SIZE)["own_text"]
    names = find_party_names(texts.unique(maintain_order=True))
    names |= {party: list(terms) for party, terms in context.load_settings(StanceSettings).names.items()}
    posts = _sample_posts(context, _IS_OWN_VOICE, ["row", "own_text", "p_negative", "p_positive"], _STANCE_SAMPLE_SIZE)
    # A hashtag states the subject, not the author's view.
    posts = posts.with_columns(text=pl.col("own_text").str.replace_all(HASHTAG, " "))
    metadata = StanceMetadata(names=names, brand_name=next(iter(names["brand"]), ""))
    return StepOutput({"stances": classify_stances(posts, names)}, metadata)


def _run_reactions_step(context: StepContext) -> StepOutput:
    from .algorithms.reactions import detect_reactions

    posts = _sample_posts(context, _IS_OWN_VOICE, ["row", "own_text", "emotion"], _REACTION_SAMPLE_SIZE)
    reactions = context.map_posts(posts.drop("row"), detect_reactions, executor_type="here", batch_size=posts.height)
    return StepOutput({"reactions": posts.select("row").hstack(reactions)})


STEPS = (
    Step(REACTIONS_STEP, _run_reactions_step, assets=("voices/reactions.toml",), required_steps=(LABELLED_STEP,)),
    Step(
        EVENT_TYPE_STEP,
        _run_event_type_step,
        assets=("voices/event_types.toml",),
        required_steps=(LABELLED_STEP,),
        settings_types=(EventTypeSettings,),
        version=3,
    ),
    Step(
        STANCE_STEP,
        _run_stance_step,
        assets=(
            "concerns/vectors.parquet",
            "voices/event_types.toml",
            "voices/stance.toml",
            "words/*.txt",
            "privacy/*.parquet",
            "privacy/*.toml",
        ),
        required_steps=(LABELLED_STEP, EVENT_TYPE_STEP),
        settings_types=(StanceSettings,),
        version=4,
    ),
)
