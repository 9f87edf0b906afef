"""The `keywords` and `word_vectors` steps."""

import polars as pl

from ...engine.step import Step
from ...engine.step_context import StepContext
from ...posts.schema import COPIES_STEP, KEYWORDS_STEP, POSTS_STEP, WORDS_STEP, KeywordsMetadata
from ...posts.text_steps import load_corpus
from ...storage.import_schema import IMPORT_STEP
from ...storage.results import StepOutput
from ...text.settings import StopWords
from .schema import WORD_VECTORS_STEP


def _run_keywords_step(context: StepContext) -> StepOutput:
    from ..stages.algorithms.volume import choose_bin_hours
    from .algorithms.hashtags import build_hashtag_tables, extract_hashtags
    from .algorithms.signatures import extract_signatures
    from .algorithms.word_tables import REQUIRED_COLUMNS, build_word_tables

    posts = context[POSTS_STEP].read_table("posts", REQUIRED_COLUMNS)
    posts = posts.hstack(
        context.map_stored_posts(context[IMPORT_STEP], ["text"], extract_signatures, name="signatures")
    )
    hashtags = context.map_stored_posts(context[IMPORT_STEP], ["text"], extract_hashtags)
    hashtags = hashtags.with_row_index("row").drop_nulls().explode("term").drop_nulls()
    times = posts["time"].filter(posts["counted"]) if posts["counted"].any() else posts["time"]
    bin_hours = choose_bin_hours(times, context[IMPORT_STEP].metadata["has_clock"])
    tables = build_word_tables(load_corpus(context), posts, bin_hours, context.load_settings(StopWords).words)
    return StepOutput(
        {
            **tables,
            **build_hashtag_tables(hashtags, posts, bin_hours),
            "tagged": hashtags,
            "signatures": posts.select("row", "signature").drop_nulls(),
        },
        KeywordsMetadata(hours=bin_hours),
    )


def _run_word_vectors_step(context: StepContext) -> StepOutput:
    from ..topics.algorithms.sampling import sample_post_rows
    from .algorithms.related_words import MAX_TRAINING_POST_COUNT, train_word_vectors

    # Noise and irrelevant posts are included: analysts look up their words in order to exclude them.
    posts = context[IMPORT_STEP].read_table("posts", ["time"]).hstack(context[COPIES_STEP].read_table("copies"))
    return StepOutput(
        {
            "vectors": train_word_vectors(
                load_corpus(context).select_posts(sample_post_rows(posts, pl.lit(True), MAX_TRAINING_POST_COUNT)),
                context.report_progress,
            )
        }
    )


STEPS = (
    Step(
        KEYWORDS_STEP,
        _run_keywords_step,
        assets=("geo/units.csv", "words/*.txt", "keywords/*.txt"),
        version=6,
        required_steps=(IMPORT_STEP, WORDS_STEP, POSTS_STEP),
        settings_types=(StopWords,),
    ),
    Step(
        WORD_VECTORS_STEP, _run_word_vectors_step, required_steps=(IMPORT_STEP, WORDS_STEP, COPIES_STEP), on_demand=True
    ),
)
