"""Steps for the random audit, active learning, adaptation of `fast` and model comparison."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import polars as pl

from ...core.schema import POLARITY_DTYPE
from ...engine.step import Step
from ...engine.step_context import StepContext
from ...posts.schema import CLASSIFY_STEP, COPIES_STEP, LABELLED_STEP, RELEVANCE_STEP
from ...storage.import_schema import IMPORT_STEP
from ...storage.label_keys import get_label_keys
from ...storage.results import StepOutput
from ...storage.staging import create_staging_directory
from .schema import (
    ADAPT_STEP,
    AUDIT_STEP,
    COMPARE_MODELS_STEP,
    DRAW_STEP,
    INFORMATIVE_STEP,
    TRAIN_FILTER_STEP,
    AdaptationMetadata,
    AuditMetadata,
    ComparisonMetadata,
    FilterTrainingMetadata,
)
from .settings import AdaptationSettings, ComparisonSettings, FilterTrainingRequest


def _run_draw_step(context: StepContext) -> StepOutput:
    from .algorithms.audit import sample_audit_posts

    # Ranking by label key keeps the sample when post ids change.
    post_ids = context[IMPORT_STEP].read_table("posts", ["id"])["id"]
    order = sample_audit_posts(get_label_keys(post_ids, context[IMPORT_STEP]))
    return StepOutput({"order": order.with_columns(id=post_ids.gather(order["row"]))})


def _run_audit_step(context: StepContext) -> StepOutput:
    from .algorithms.audit import compute_audit

    # The model's own scores: corrected ones could depend on which posts the analyst saw in the sample.
    scores = context[CLASSIFY_STEP].read_table("scores", ["polarity", "p_negative"])
    posts = scores.hstack(context[LABELLED_STEP].read_table("posts", ["counted"]))
    order = context[DRAW_STEP].read_table("order")
    labels = (
        context.read_labels("audit").filter(field="polarity").select("id", label=pl.col("value").cast(POLARITY_DTYPE))
    )
    queue = order.hstack(posts[order["row"]]).filter("counted").join(labels, "id", "left", maintain_order="left")
    audit_result = compute_audit(queue, posts.filter("counted"))
    return StepOutput(
        {"queue": queue.select("row", "id", "polarity", "label")},
        AuditMetadata(audit=asdict(audit_result) if audit_result else None),
    )


def _run_informative_step(context: StepContext) -> StepOutput:
    from .algorithms.active_learning import rank_by_diversity, select_uncertain_posts

    tables = (
        context[CLASSIFY_STEP].read_table("scores"),
        context[COPIES_STEP].read_table("copies"),
        context[RELEVANCE_STEP].read_table("relevance"),
    )
    candidates = select_uncertain_posts(pl.concat(tables, how="horizontal"))
    texts = context[IMPORT_STEP].read_rows("posts", candidates["row"].to_list(), ["id", "own_text"])
    return StepOutput({"queue": rank_by_diversity(candidates.hstack(texts)).select("row", "id")})


def _run_adapt_step(context: StepContext) -> StepOutput:
    from ..sentiment.algorithms import cache
    from ..sentiment.labelled_examples import deduplicate_examples, load_event_examples
    from .algorithms.adaptation import adapt_and_evaluate

    examples, audit_examples = (
        load_event_examples(context[IMPORT_STEP], context.read_labels(origin), "polarity")
        for origin in context.step.label_origins
    )
    if attachment_name := context.load_settings(AdaptationSettings).examples:
        uploaded_examples = pl.read_parquet(context.get_attachment_path(attachment_name))
        examples = deduplicate_examples(
            pl.concat([examples, uploaded_examples.sample(fraction=1, shuffle=True, seed=0)])
        )
    model, example_count, evaluations = adapt_and_evaluate(
        cache.get_fast_engine(), cache.get_default_engine(), examples, audit_examples, context.report_progress
    )
    with create_staging_directory() as directory:
        model.save(directory)
        model_files = {file.name: file.read_bytes() for file in directory.iterdir()}
    return StepOutput(
        {"tests": evaluations},
        AdaptationMetadata(examples=example_count, model=f"fast-{model.revision[:8]}"),
        model_files,
    )


def _run_compare_models_step(context: StepContext) -> StepOutput:
    from .algorithms.comparison import compare_models

    settings = context.load_settings(ComparisonSettings)
    comparison = compare_models(
        pl.read_parquet(context.get_attachment_path(settings.examples)), settings, context.report_progress
    )
    skipped = {model: asdict(reason) for model, reason in comparison.skipped.items()}
    return StepOutput(
        comparison.tables, ComparisonMetadata(posts=comparison.post_count, skipped=skipped, settings=asdict(settings))
    )


def _run_train_filter_step(context: StepContext) -> StepOutput:
    from ..sentiment.algorithms.opinion_filters import train_opinion_filters

    request = context.load_parameters(FilterTrainingRequest)
    examples = pl.read_parquet(context.get_attachment_path(request.examples))
    settings = replace(request.settings, trained=train_opinion_filters(examples, request.settings.pairs))
    return StepOutput(metadata=FilterTrainingMetadata(settings=asdict(settings)))


def _get_model_revisions(models: Sequence[str]) -> list[str]:
    from ..sentiment.model_choices import find_model_card

    return [model_card.revision for model_card in map(find_model_card, models) if model_card]


STEPS = (
    Step(DRAW_STEP, _run_draw_step, required_steps=(IMPORT_STEP,)),
    Step(
        AUDIT_STEP, _run_audit_step, required_steps=(DRAW_STEP, CLASSIFY_STEP, LABELLED_STEP), label_origins=("audit",)
    ),
    Step(
        INFORMATIVE_STEP,
        _run_informative_step,
        required_steps=(IMPORT_STEP, CLASSIFY_STEP, COPIES_STEP, RELEVANCE_STEP),
    ),
    Step(
        ADAPT_STEP,
        _run_adapt_step,
        assets=("models/*/*", "lexicon/*", "words/*.txt"),
        required_steps=(IMPORT_STEP,),
        settings_types=(AdaptationSettings,),
        label_origins=("correction", "audit"),
        fingerprint=lambda _: _get_model_revisions(["fast", "bigru"]),
        version=2,
        on_demand=True,
    ),
    Step(
        COMPARE_MODELS_STEP,
        _run_compare_models_step,
        assets=("models/*/*", "lexicon/*", "words/*.txt"),
        settings_types=(ComparisonSettings,),
        fingerprint=lambda settings: _get_model_revisions(settings.ready),
        version=2,
        on_demand=True,
    ),
    Step(TRAIN_FILTER_STEP, _run_train_filter_step, assets=("lexicon/*", "words/*.txt"), on_demand=True),
)
