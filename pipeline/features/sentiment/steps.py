"""Steps that score posts, run a model trial and train a model."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import polars as pl
import psutil

from ...engine.step import Step
from ...engine.step_context import StepContext
from ...posts.schema import CLASSIFY_STEP, ClassifyMetadata
from ...storage.import_schema import IMPORT_STEP
from ...storage.results import StepOutput
from ...text.settings import LexiconSettings
from .cache_status import STATUS_NAME, CacheStatus, load_cache_status
from .schema import SCORING_LEXICON_STEP, TRAIN_MODEL_STEP, TRY_MODEL_STEP, TrainingMetadata
from .settings import KindSettings, SentimentSettings, TrainingRequest, TrialRequest, get_final_model

if TYPE_CHECKING:
    from .algorithms.scoring import Scorer

_UNLABELLED_SAMPLE_SIZE = 20_000


@contextmanager
def _record_cache_status(context: StepContext, scorer: "Scorer") -> Iterator[None]:
    """Save the loaded models and their throughput on exit, including after cancellation."""
    from .algorithms.cache import MODEL_CACHE

    try:
        yield
    finally:
        status, process_id = load_cache_status(context.workspace), psutil.Process().pid
        other_process_models = [
            model for model in status.loaded if model.process != process_id and psutil.pid_exists(model.process)
        ]
        context.workspace.save_status(
            STATUS_NAME,
            CacheStatus((*MODEL_CACHE.list_loaded_models(), *other_process_models), {**status.speeds, **scorer.speeds}),
        )


def _run_scoring_lexicon_step(context: StepContext) -> StepOutput:
    from ...text.lexicon import build_event_lexicon

    settings = context.load_settings(LexiconSettings)
    return StepOutput(
        {
            "lexicon": build_event_lexicon(
                settings, context.get_attachment_path(settings.dutir) if settings.dutir else None
            )
        }
    )


def _get_model_revisions(settings: SentimentSettings) -> list[str]:
    from .algorithms.kind import get_kind_revision
    from .model_store import get_model_revision

    return [
        get_kind_revision(),
        get_model_revision("fast"),
        get_model_revision(get_final_model(settings.model)),
    ]


def _run_classify_step(context: StepContext) -> StepOutput:
    from .algorithms.scoring import INPUT_COLUMNS, Scorer

    settings = context.load_settings(SentimentSettings)
    lexicon_result = context.get(SCORING_LEXICON_STEP) if settings.model == "lexicon" else None
    lexicon = lexicon_result.read_table("lexicon") if lexicon_result else None
    scorer = Scorer(settings, context.map_posts, context.report_progress, context.load_settings(KindSettings), lexicon)
    with _record_cache_status(context, scorer):
        scores = scorer.score_chunks(
            context.iter_chunks(context[IMPORT_STEP].scan_table("posts"), *INPUT_COLUMNS),
            lambda rows: context[IMPORT_STEP].read_rows("posts", rows.to_list(), INPUT_COLUMNS),
        )
    metadata: ClassifyMetadata = {
        "model": settings.model,
        "texts": scorer.text_count,
        "rescored": scorer.rescored_count,
    }
    return StepOutput({"scores": scores}, metadata)


def _run_try_model_step(context: StepContext) -> StepOutput:
    from .algorithms.scoring import Scorer
    from .algorithms.trial import run_model_trial, sample_rows

    request = context.load_parameters(TrialRequest)
    posts = context[IMPORT_STEP].read_rows("posts", sample_rows(context[IMPORT_STEP].metadata["posts"]), ["own_text"])
    scorer = Scorer(request.sentiment, progress=context.report_progress)
    with _record_cache_status(context, scorer):
        return StepOutput(*run_model_trial(scorer, posts["own_text"], request.text))


def _run_train_model_step(context: StepContext) -> StepOutput:
    from .algorithms.custom_models import train_custom_model
    from .algorithms.trial import sample_rows
    from .labelled_examples import deduplicate_examples, load_event_examples

    request, import_result = context.load_parameters(TrainingRequest), context[IMPORT_STEP]
    examples = load_event_examples(import_result, context.read_labels(), "polarity")
    if request.file:
        examples = deduplicate_examples(
            pl.concat([examples, pl.read_parquet(context.get_attachment_path(request.file))])
        )
    unlabelled_texts = import_result.read_rows(
        "posts", sample_rows(import_result.metadata["posts"], _UNLABELLED_SAMPLE_SIZE), ["own_text"]
    )["own_text"]
    notes = train_custom_model(
        request.name, request.kind, examples, request.training, context.report_progress, unlabelled_texts
    )
    return StepOutput(metadata=TrainingMetadata(name=request.name, notes=notes))


STEPS = (
    Step(SCORING_LEXICON_STEP, _run_scoring_lexicon_step, assets=("lexicon/*",), settings_types=(LexiconSettings,)),
    Step(
        CLASSIFY_STEP,
        _run_classify_step,
        assets=("models/*/*", "lexicon/*", "words/*.txt", "help/weights.json"),
        required_steps=(IMPORT_STEP,),
        optional_steps=(SCORING_LEXICON_STEP,),
        settings_types=(SentimentSettings, KindSettings),
        uses_optional_steps=lambda settings: settings.model == "lexicon",
        fingerprint=_get_model_revisions,
    ),
    Step(
        TRY_MODEL_STEP,
        _run_try_model_step,
        assets=("models/*/*", "lexicon/*", "words/*.txt"),
        required_steps=(IMPORT_STEP,),
        version=2,
        on_demand=True,
    ),
    Step(
        TRAIN_MODEL_STEP,
        _run_train_model_step,
        assets=("models/*/*", "lexicon/*", "words/*.txt"),
        required_steps=(IMPORT_STEP,),
        label_origins=("correction",),
        version=2,
        on_demand=True,
    ),
)
