"""Train the relevance model, and evaluate it with each event left out in turn.

Usage: python -m scripts.train_relevance DATA
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import expit, softmax

from pipeline.features.relevance.algorithms import features
from pipeline.features.relevance.algorithms.classifier import compute_component_logits
from pipeline.features.relevance.algorithms.event_model import EventModel, fit_event_model
from pipeline.features.relevance.algorithms.exclusion import assign_exclusion_reasons
from pipeline.features.relevance.algorithms.scoring import score_texts, select_sample
from pipeline.features.relevance.algorithms.weights import RelevanceWeights, save_weights

from . import relevance_data
from .event_labels import ROW_KEY
from .relevance_data import POSTS_PER_TEMPLATE, SOURCES, renumber_posts
from .relevance_genres import GenreCorpus, compute_background_shares, fit_whitening

IS_ON_TOPIC = pl.col("relevance") == "on_topic"
#: The weight in training of each variant of an export. See `build_variants`.
VARIANT_WEIGHTS = {"real": 2.0, "small": 0.15, "clean": 0.3, "burst": 0.07, "long_riders": 0.2, "short_riders": 0.7}
#: The events whose on-topic posts are mostly everyday chat, which says little about the wording of an incident.
_EVERYDAY_SOURCES = ("beijing_rain_2020.csv", "brand_search_2024.csv")
#: Off-topic posts above this share of a variant are down-weighted, so that its false positive rate stays low.
_MAX_OFF_TOPIC_SHARE = 0.25
_INDEX = pl.int_range(pl.len())
_FOLD_COUNT = len(SOURCES)


@dataclass(frozen=True)
class Variant:
    """An export derived from the source of index `fold`, scored with genre weights that omit that fold."""

    fold: int
    name: str
    posts: pl.DataFrame
    scores: pl.DataFrame
    event: EventModel

    def compute_row_weights(self) -> np.ndarray:
        """Return the training weight of each post; 0 where it is unlabelled."""
        off_topic_share = (~IS_ON_TOPIC).mean()
        class_weight = (
            pl.when(~IS_ON_TOPIC)
            .then(((_MAX_OFF_TOPIC_SHARE / off_topic_share) ** 0.7).clip(None, 1))
            .when(IS_ON_TOPIC)
            .then(1 + 0.5 * pl.col("polarity").eq_missing("negative"))
        )
        scale = VARIANT_WEIGHTS[self.name] * (1000 / self.posts["relevance"].count()) ** 0.5
        return self.posts.select(class_weight.fill_null(0) * scale).to_series().to_numpy()


def build_genre_corpus(
    exports: dict[str, pl.DataFrame], everyday_posts: pl.DataFrame, emotion_posts: pl.DataFrame
) -> GenreCorpus:
    """Return all labelled texts, weighted so that no export or corpus dominates."""
    tables = []
    for fold, (source, posts) in enumerate(exports.items()):
        on_topic_weight = 0.1 if source in _EVERYDAY_SOURCES else (300 / pl.len()).clip(None, 0.5)
        weight = pl.when(IS_ON_TOPIC).then(on_topic_weight).otherwise((150 / (~IS_ON_TOPIC).sum()).clip(None, 0.5))
        tables.append(posts.drop_nulls("relevance").with_columns(fold=fold, weight=weight))
    return GenreCorpus.from_tables(
        [
            *tables,
            relevance_data.generate_invented_posts().with_columns(weight=0.25, fold=pl.col("template") % _FOLD_COUNT),
            relevance_data.load_short_texts("posts").with_columns(weight=6.0, fold=_INDEX % _FOLD_COUNT),
            relevance_data.load_short_texts("words").with_columns(weight=6.0),
            everyday_posts.drop_nulls("relevance").with_columns(weight=0.5),
            emotion_posts.with_columns(weight=pl.when(IS_ON_TOPIC).then(0.02).otherwise(0.005)),
        ]
    )


def _interleave(*tables: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of `tables` in the order of their `position`."""
    posts = pl.concat(tables, how="diagonal_relaxed").sort("position", maintain_order=True)
    return posts.with_columns(pl.col("matches_word_lists").fill_null(True), pl.col("kind").fill_null("opinion"))


def build_variants(
    fold: int, posts: pl.DataFrame, everyday_posts: pl.DataFrame, weights: RelevanceWeights
) -> list[Variant]:
    """Return the export `posts` and the synthetic exports that are built from its on-topic posts.

    `small` is a sample of the export and `clean` its on-topic posts. `burst` places those over everyday posts that
    begin earlier. The riders are everyday posts and the invented texts of `fold`, mostly under an event hashtag, which
    half of the on-topic posts also get so that it does not predict the label.
    """

    def score_variant(name: str, variant_posts: pl.DataFrame) -> Variant:
        variant_posts = renumber_posts(variant_posts)
        event = fit_event_model(select_sample(variant_posts), weights)
        scores = variant_posts.hstack(score_texts(variant_posts, event, weights))
        return Variant(fold, name, variant_posts, features.add_mixture_logits(scores, event), event)

    clean = score_variant("clean", posts.filter(IS_ON_TOPIC))
    text, position = pl.col("own_text"), _INDEX / pl.len()
    tagged_text = f"#{''.join(clean.event.keywords[:2])}#" + text
    on_topic_posts = clean.posts.filter(_INDEX.shuffle(0) < 700).with_columns(position=position)
    needs_hashtag = (_INDEX % 2 == 0) & text.str.contains("^[^#]+$")
    host_posts = on_topic_posts.with_columns(own_text=pl.when(needs_hashtag).then(tagged_text).otherwise(text))
    everyday_posts = everyday_posts.filter(pl.col("relevance").is_null()).gather_every(_FOLD_COUNT, fold)
    everyday_posts = everyday_posts.with_columns(relevance=pl.lit("other_subject"))

    def tag_riders(riders: pl.DataFrame, sample: str) -> pl.DataFrame:
        return riders.with_columns(
            id=sample + pl.col("id"),
            own_text=pl.when(_INDEX % 4 > 0).then(tagged_text).otherwise(text),
            sample=pl.lit(sample),
            position=position.shuffle(0),
        )

    template_posts = relevance_data.generate_invented_posts().filter(
        pl.col("template") % _FOLD_COUNT == fold, _INDEX % POSTS_PER_TEMPLATE < 2
    )
    long_riders = (
        tag_riders(template_posts, "template"),
        tag_riders(everyday_posts.filter(text.str.len_chars() > 30).tail(100), "everyday"),
    )
    short_riders = tag_riders(relevance_data.load_short_texts("posts").gather_every(_FOLD_COUNT, fold), "short")
    variants = {
        "real": posts,
        "small": posts.drop_nulls("relevance").filter(_INDEX.shuffle(1) < 250),
        "burst": _interleave(on_topic_posts, everyday_posts.head(1000).with_columns(position=1.6 * position - 0.6)),
        "long_riders": _interleave(host_posts, *long_riders),
        "short_riders": _interleave(host_posts.filter(_INDEX.shuffle(0) < 300), short_riders),
    }
    return [clean, *(score_variant(name, variant_posts) for name, variant_posts in variants.items())]


def fit_stage(
    variants: Sequence[Variant], tables: Sequence[pl.DataFrame], component_features: Sequence[str], penalty: float
) -> np.ndarray:
    """Return the coefficients, none negative but the bias, of components whose odds add up to the odds of off-topic.

    `tables` holds the features of each of `variants`. A component reads only its `component_features`.
    """
    row_weights = np.concatenate([variant.compute_row_weights() for variant in variants])
    is_labelled = row_weights > 0
    labels = pl.concat(variant.posts.select(~IS_ON_TOPIC.fill_null(False)) for variant in variants).to_series()
    targets, row_weights = labels.to_numpy()[is_labelled], row_weights[is_labelled]
    inputs = pl.concat(table.cast(pl.Float64) for table in tables).with_columns(bias=1.0).to_numpy()[is_labelled].T
    is_used = np.array([[name in names.split() for names in component_features] for name in tables[0].columns])
    initial = np.vstack([0.3 * is_used, np.full(len(component_features), -3.0)])
    penalties = np.vstack([penalty * is_used, np.zeros(len(component_features))])

    def compute_loss(flat_coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = flat_coefficients.reshape(initial.shape)
        component_logits = coefficients.T @ inputs
        logits = np.logaddexp(*component_logits)
        loss = row_weights @ (np.logaddexp(0, logits) - targets * logits) + (penalties * coefficients**2).sum() / 2
        gradient = inputs @ (softmax(component_logits, axis=0) * row_weights * (expit(logits) - targets)).T
        return loss, (gradient + penalties * coefficients).ravel()

    bounds = [(0, None if used else 0) for used in is_used.ravel()] + [(None, None)] * len(component_features)
    solution = minimize(compute_loss, initial.ravel(), jac=True, bounds=bounds, options={"maxiter": 80})
    return np.asarray(solution.x.reshape(initial.shape), np.float32)


def fit_classifier(variants: Sequence[Variant], weights: RelevanceWeights) -> RelevanceWeights:
    """Return `weights` with both stages fitted on `variants`."""
    variants = [variant for variant in variants if variant.event.keywords]
    text_tables = [
        variant.scores.select(**features.select_text_features(variant.scores, variant.event)) for variant in variants
    ]
    text_coefficients = fit_stage(variants, text_tables, features.COMPONENT_FEATURES, 5.0)
    context_tables = [
        features.build_context_features(
            variant.scores, variant.event, compute_component_logits(table, text_coefficients)
        )
        for variant, table in zip(variants, text_tables, strict=True)
    ]
    context_coefficients = fit_stage(variants, context_tables, features.COMPONENT_CONTEXT_FEATURES, 5.0)
    return replace(weights, text_coefficients=text_coefficients, context_coefficients=context_coefficients)


def evaluate_fold(variants: Sequence[Variant], fold: int, weights: RelevanceWeights) -> dict[str, pl.DataFrame]:
    """Return the labels and decisions of the variants of `fold`, by a classifier fitted without them."""
    weights = fit_classifier([variant for variant in variants if variant.fold != fold], weights)
    decisions = {
        variant.name: variant.posts.select(*ROW_KEY, "sample", "relevance", "polarity", "is_help")
        .with_columns(source=pl.lit(SOURCES[fold]))
        .hstack(assign_exclusion_reasons(variant.posts, weights).table)
        for variant in variants
        if variant.fold == fold and variant.name not in ("small", "burst")
    }
    return {
        "random labels": decisions["real"].filter(sample="random"),
        "all labels": decisions["real"].drop_nulls("relevance"),
        "test labels": decisions["real"].drop("relevance", "polarity").join(relevance_data.load_test_labels(), ROW_KEY),
        "on-topic posts alone": decisions["clean"],
        "held-out invented templates": decisions["long_riders"].filter(sample="template"),
        "held-out invented short posts": decisions["short_riders"].filter(sample="short"),
        "everyday posts as riders": decisions["long_riders"].filter(sample="everyday"),
    }


def summarize_decisions(decisions: pl.DataFrame) -> pl.DataFrame:
    """Return the shares of off-topic posts excluded and of on-topic posts retained, per source and in total."""
    is_retained = pl.col("relevant")
    metrics = {
        "off_topic": (~IS_ON_TOPIC).sum(),
        "excluded": (~is_retained).filter(~IS_ON_TOPIC).mean(),
        "on_topic": IS_ON_TOPIC.sum(),
        "retained": is_retained.filter(IS_ON_TOPIC).mean(),
        "negative": is_retained.filter(IS_ON_TOPIC, polarity="negative").mean(),
        "help_requests": (IS_ON_TOPIC & pl.col("is_help")).sum(),
        "help": is_retained.filter(IS_ON_TOPIC, pl.col("is_help")).mean(),
    }
    rows = pl.concat([decisions, decisions.with_columns(source=pl.lit("total"))])
    return rows.group_by("source", maintain_order=True).agg(**metrics)


def main(data_directory: Path) -> None:
    """Save the weights fitted on all sources, and print the leave-one-event-out evaluation."""
    exports = relevance_data.load_exports(data_directory)
    everyday_posts = relevance_data.load_everyday_posts(data_directory)
    emotion_posts = relevance_data.load_emotion_posts(data_directory)
    background = [everyday_posts, emotion_posts.filter(~IS_ON_TOPIC), relevance_data.load_older_posts(data_directory)]
    background_shares = compute_background_shares(pl.concat(background, how="diagonal"))
    whitening = fit_whitening(emotion_posts.filter(~IS_ON_TOPIC).head(8_000))
    corpus = build_genre_corpus(exports, everyday_posts, emotion_posts)

    def fit_genres(held_out_fold: int | None) -> RelevanceWeights:
        no_coefficients = np.zeros((2, 0), np.float32)
        return RelevanceWeights(corpus.fit_weights(held_out_fold), background_shares, *whitening, *no_coefficients)

    fold_weights = [fit_genres(fold) for fold in range(_FOLD_COUNT)]
    variants = [
        variant
        for fold, posts in enumerate(exports.values())
        for variant in build_variants(fold, posts, everyday_posts, fold_weights[fold])
    ]
    save_weights(fit_classifier(variants, fit_genres(None)))
    evaluations = [evaluate_fold(variants, fold, weights) for fold, weights in enumerate(fold_weights)]
    with pl.Config(float_precision=3, tbl_cols=-1, tbl_width_chars=140, tbl_formatting="NOTHING"):
        for name in evaluations[0]:
            print(name, summarize_decisions(pl.concat(evaluation[name] for evaluation in evaluations)), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
