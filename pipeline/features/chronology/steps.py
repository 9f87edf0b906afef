"""The step that extracts the chronology."""

import polars as pl

from ...engine.step import Step, build_cache_key
from ...engine.step_context import StepContext
from ...posts.schema import LABELLED_STEP, WORDS_STEP
from ...posts.text_steps import load_corpus
from ...storage.results import StepOutput
from ..voices.schema import STANCE_STEP
from .schema import CHRONOLOGY_STEP


def _run_chronology_step(context: StepContext) -> StepOutput:
    from .algorithms.documents import NEWS_INPUT_COLUMNS, describe_news_texts
    from .algorithms.extraction import extract_chronology
    from .pattern_search import PatternSearch

    party_names = context[STANCE_STEP].metadata["names"]
    news_texts = context.map_stored_posts(
        context[LABELLED_STEP], NEWS_INPUT_COLUMNS, describe_news_texts, batch_size=60_000
    )
    fit_key = build_cache_key("patterns", context.step.compute_revision())
    previous = context.load_reusable_result(fit_key)
    search = PatternSearch(context, previous.read_table("patterns")["pattern"].to_list() if previous else [])
    posts = context[LABELLED_STEP].scan_table("posts")
    output = extract_chronology(posts, news_texts, search.find_matches, load_corpus(context), party_names)
    patterns = pl.DataFrame({"pattern": search.cached_patterns}, {"pattern": pl.String})
    return StepOutput({**output.tables, "patterns": patterns}, {**output.metadata, "fit_key": fit_key})


STEPS = (
    Step(
        CHRONOLOGY_STEP,
        _run_chronology_step,
        version=13,
        assets=(
            "chronology/weights.parquet",
            "concerns/token_vectors.parquet",
            "concerns/vectors.parquet",
            "geo/foreign_places.txt",
            "geo/units.csv",
            "quotations/weights.json",
            "words/terms.txt",
        ),
        required_steps=(LABELLED_STEP, WORDS_STEP, STANCE_STEP),
    ),
)
