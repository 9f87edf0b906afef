"""Steps for segmentation and near-duplicate grouping."""

from typing import TYPE_CHECKING

import polars as pl

from ..engine.step import Step
from ..engine.step_context import StepContext
from ..storage.import_schema import IMPORT_STEP
from ..storage.results import StepOutput
from ..text.settings import CopySettings, RetainedWords, UserDictionary
from .schema import COPIES_STEP, WORDS_STEP, CopiesMetadata

if TYPE_CHECKING:
    from ..text.corpus import Corpus


def load_corpus(context: StepContext) -> "Corpus":
    """Load the corpus from the result of the `words` step."""
    from ..text.corpus import Corpus

    return Corpus(context[WORDS_STEP].read_table("words"), context[WORDS_STEP].read_table("vocabulary"))


def _compute_batch_signatures(batch: pl.DataFrame) -> pl.DataFrame:
    from ..text.copies import compute_signatures
    from ..text.segmenting import select_display_text

    return compute_signatures(batch.select(select_display_text()).to_series())


def _run_words_step(context: StepContext) -> StepOutput:
    from .segmentation import segment_posts

    return segment_posts(context)


def _run_copies_step(context: StepContext) -> StepOutput:
    from ..text.copies import group_copies

    signature_table = context.map_stored_posts(context[IMPORT_STEP], ("own_text", "quoted"), _compute_batch_signatures)
    copies = group_copies(signature_table, context.load_settings(CopySettings).similarity)
    return StepOutput({"copies": copies}, CopiesMetadata(distinct=copies["copy_group"].n_unique()))


STEPS = (
    Step(
        WORDS_STEP,
        _run_words_step,
        version=3,
        assets=("words/*.txt",),
        required_steps=(IMPORT_STEP,),
        settings_types=(UserDictionary, RetainedWords),
    ),
    Step(COPIES_STEP, _run_copies_step, required_steps=(IMPORT_STEP,), settings_types=(CopySettings,)),
)
