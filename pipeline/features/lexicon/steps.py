"""The on-demand step that suggests lexicon words."""

import polars as pl

from ...engine.step import Step
from ...engine.step_context import StepContext
from ...posts.schema import KEYWORDS_STEP, LABELLED_STEP, WORDS_STEP
from ...storage.results import StepOutput
from ...text.settings import StopWords, UserDictionary
from .schema import LEXICON_STEP, LexiconMetadata
from .settings import DiscoverySettings


def _run_lexicon_step(context: StepContext) -> StepOutput:
    from .algorithms.discovery import sample_opinion_texts, select_candidate_keywords, suggest_words

    texts = sample_opinion_texts(context[LABELLED_STEP].scan_table("posts"))
    keywords_result = context.get(KEYWORDS_STEP)
    keywords = select_candidate_keywords(
        keywords_result.read_table("keywords")["word"] if keywords_result else pl.Series(dtype=pl.String),
        context[WORDS_STEP].read_table("vocabulary"),
        context.load_settings(StopWords).words,
    )
    words = suggest_words(
        texts, keywords, context.load_settings(DiscoverySettings), context.load_settings(UserDictionary).words
    )
    return StepOutput({"words": words}, LexiconMetadata(posts=len(texts)))


STEPS = (
    Step(
        LEXICON_STEP,
        _run_lexicon_step,
        assets=("concerns/vectors.parquet", "lexicon/*", "words/*.txt"),
        required_steps=(LABELLED_STEP, WORDS_STEP),
        optional_steps=(KEYWORDS_STEP,),
        settings_types=(DiscoverySettings, UserDictionary, StopWords),
        on_demand=True,
    ),
)
