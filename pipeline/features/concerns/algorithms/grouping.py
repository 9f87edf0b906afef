"""Extraction of key points from posts: concerns, which call for an answer, and viewpoints.

Only original public texts determine the clusters: a copied text counts once, and media posts are excluded. Copies
and media posts are counted afterwards. Posts that make no point, such as copied blessings, do not affect the
result.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from ....core.errors import InsufficientDataError
from ....text.excerpts import compute_overlap
from ....text.sentence_vectors import find_applicable_aspects, load_aspects
from ..settings import ConcernSettings
from .clusters import MAX_FIT_SIZE, Cluster, SentenceIndex, assign_sentences, select_clusters
from .indices import build_indices
from .institution_answers import find_institution_answers
from .keys import assign_keys, find_common_words
from .quotation_scores import score_quotations
from .sentence_model import build_keyword_matrix
from .sentences import extract_candidate_sentences, remove_markup
from .source_texts import append_repeat_members, relabel_published_sentences, select_source_texts
from .space import ConcernSpace, extract_word_vectors, find_main_aspect
from .spans import score_sentences

MAX_TYPICAL_SENTENCE_COUNT = 12
#: Titles are retained until the number of source texts differs by this share from when they were chosen.
MAX_REUSE_GROWTH = 0.25
#: A sentence is matched if it reaches either: the probability of making a point, or the quality of its best span.
_MIN_PROBABILITY, _MIN_QUALITY = 0.35, 0.08
#: A small part of a post often depends on the rest, so a span's quality is multiplied by this power of its share.
_TITLE_SHARE_EXPONENT = 0.35
#: A sparse export has few paraphrases, so the similarity threshold is lowered by up to this margin.
_SPARSE_SIMILARITY_MARGIN = 0.12
#: An export is sparse up to the first number of sentences, and dense from the second.
_SENTENCE_COUNT_RANGE = (500, 2_000)
#: A point restates an earlier one from this cosine between the words of their titles.
_RESTATEMENT_COSINE = 0.6
#: A critical viewpoint also restates a point from this overlap of their titles' distinctive characters.
_RESTATEMENT_CHARACTER_SHARE = 0.6
_MAX_TEXT_OVERLAP = 0.5
#: The least mean probability that a concern's sentences raise a concern.
_MIN_MEAN_CONCERN = 0.45
_MIN_TAG_WORD_SHARE, _MAX_TAG_SAMPLE_SIZE = 0.5, 200
MAX_SENTENCES_PER_POST = 3
_INTERNAL_COLUMNS = (
    "text",
    "focus",
    "probability",
    "concern_probability",
    "title",
    "quality",
    "quotable",
    "polarity",
    "grievance",
)

#: A row of the `concerns` table, and its members.
Point = tuple[dict[str, object], pl.DataFrame]
#: Like `StepContext.map_posts`: applies a row-wise function to a table, and may cache the rows under a key.
RowMapper = Callable[[pl.DataFrame, Callable[[pl.DataFrame], pl.DataFrame], object], pl.DataFrame]


@dataclass(frozen=True)
class PreviousFit:
    """The `clusters` of the previous run, whose titles were chosen from `text_count` source texts."""

    clusters: Sequence[Cluster]
    text_count: int


@dataclass(frozen=True)
class ConcernsResult:
    """`concerns`: concern, key, aliases, title, exemplars, aspect, is_viewpoint, typical, is_covered.

    `answers`: concern, row, sentence, time, author.

    `members`: row, concern, speaker (own, copy or media), weight (the number of posts that it represents), and for
    the first post with a text: part, sentence, question, fit, quotation_score and emotion.
    """

    concerns: pl.DataFrame
    members: pl.DataFrame
    answers: pl.DataFrame
    sample_share: float
    #: Words in so many of the sentences, such as the event's name, that they are not discriminative.
    common_words: list[str]
    #: The number of source texts from which the titles were chosen.
    fitted_text_count: int


def _analyse_texts(texts: pl.DataFrame) -> pl.DataFrame:
    """Return, for each of `texts` (`text`, `polarity`), the list of its `sentences` with their best spans."""
    texts = texts.with_row_index("said")
    sentences = extract_candidate_sentences(texts).with_row_index("text")
    text_lengths = texts.select(remove_markup(pl.col("text"), "").str.len_chars()).to_series()
    title_share = (pl.col("title").str.len_chars() / pl.lit(text_lengths).gather("said")).clip(0.1, 1)
    sentences_by_text = (
        sentences.join(score_sentences(sentences["sentence"]), on="text", maintain_order="left")
        .with_columns(pl.col("quality") * title_share**_TITLE_SHARE_EXPONENT)
        .filter((pl.col("probability") >= _MIN_PROBABILITY) | (pl.col("quality") >= _MIN_QUALITY))
        .sort(pl.col("probability") + pl.col("quality"), descending=True, maintain_order=True)
        .group_by("said")
        .agg(sentences=pl.struct(pl.exclude("text", "said")).head(MAX_SENTENCES_PER_POST))
    )
    return texts.join(sentences_by_text, on="said", how="left", maintain_order="left").select("sentences")


def _assign_members(
    index: SentenceIndex, fit_index: SentenceIndex, clusters: Sequence[Cluster], settings: ConcernSettings
) -> list[tuple[Cluster, pl.DataFrame]]:
    """Return the `settings.most` largest clusters, each with the best sentence per text by descending `fit`."""
    fits = fit_index.compute_fits(clusters, index.vectors)
    sentences = index.sentences.with_row_index("text").with_columns(
        label=assign_sentences(fits, settings.similarity), fit=fits.max(1).astype(float).round(4)
    )
    sentences = sentences.sort("fit", "text", descending=True).unique(
        ["said", "label"], keep="first", maintain_order=True
    )
    groups = [(cluster, sentences.filter(label=label).drop("label")) for label, cluster in enumerate(clusters)]
    groups = [group for group in groups if group[1].filter(speaker="own").height >= settings.min_posts]
    return sorted(groups, key=lambda group: -group[1].filter(speaker="own").height)[: settings.most]


def _find_tag(space: ConcernSpace, title: str, sentences: pl.Series) -> int | None:
    """Return the aspect of `title`, if the title or most of `sentences` have one of its words.

    The aspect selects the advice. One that only the word vectors suggest is often a neighbouring subject.
    """
    if (aspect := find_main_aspect(space.encode_titles([title]))) is None:
        return None
    has_word = build_keyword_matrix(pl.Series([title, *sentences.head(_MAX_TAG_SAMPLE_SIZE)]))[:, aspect]
    return aspect if has_word[0] or has_word.mean() >= _MIN_TAG_WORD_SHARE else None


def _describe_cluster(index: SentenceIndex, cluster: Cluster, members: pl.DataFrame) -> dict[str, object]:
    """Return a row of the `concerns` table. `typical` is the title followed by the most typical sentences."""
    own_members = members.filter(speaker="own")
    typical = own_members.sort(pl.col("fit") * pl.col("probability"), descending=True, maintain_order=True)["focus"]
    return {
        "key": cluster.key,
        "title": cluster.title,
        "exemplars": list(cluster.exemplars),
        "aspect": _find_tag(index.space, cluster.title, own_members["sentence"]),
        "is_viewpoint": cluster.is_viewpoint,
        "typical": [cluster.title, *typical.unique(maintain_order=True).head(MAX_TYPICAL_SENTENCE_COUNT)],
    }


def _raises_concern(members: pl.DataFrame) -> bool:
    """Return whether the sentences of `members` ask or complain, instead of only mentioning their subject."""
    sentences = members.filter(speaker="own").unique("sentence")
    return sentences.select((pl.col("probability") * pl.col("concern_probability")).mean() >= _MIN_MEAN_CONCERN).item()


def _find_points(
    index: SentenceIndex,
    settings: ConcernSettings,
    retained: Sequence[Cluster],
    is_viewpoint: bool,
    sentence_count: int,
) -> list[Point]:
    """Return a row of the `concerns` table and the members for each cluster of `index`, by descending size.

    `sentence_count` is the number of the public's own sentences in the event.
    """
    own_rows = (index.sentences["speaker"] == "own").arg_true()
    fit_rows = own_rows.head(MAX_FIT_SIZE)
    if len(fit_rows) < settings.min_posts:
        return []
    fit_index = SentenceIndex(index.sentences[fit_rows], index.vectors[fit_rows], index.space)
    clusters = select_clusters(fit_index, settings, sentence_count * len(fit_rows) / len(own_rows), retained)
    clusters = [replace(cluster, is_viewpoint=is_viewpoint) for cluster in clusters]
    return [
        (
            _describe_cluster(index, cluster, members),
            members.with_columns(score_quotations(members, cluster.title, index)).drop(_INTERNAL_COLUMNS),
        )
        for cluster, members in (_assign_members(index, fit_index, clusters, settings) if clusters else [])
        if is_viewpoint or cluster.key or _raises_concern(members)
    ]


def _is_critical_viewpoint(row: dict[str, Any]) -> bool:
    stance = None if row["aspect"] is None else load_aspects()["stance"][row["aspect"]]
    return row["is_viewpoint"] and stance not in ("defending", "approving")


def _remove_restatements(points: list[Point], space: ConcernSpace) -> list[Point]:
    """Return `points` without those whose title has nearly the words of an earlier one, and without the viewpoints
    whose texts mostly belong to one earlier point.
    """
    vectors = extract_word_vectors(space.encode_titles([str(row["title"]) for row, _ in points]))
    # Two concerns with different aspects may share words, as 罚款太轻 and 一投诉就罚款 do.
    is_tagged_concern = np.array([row["aspect"] is not None and not row["is_viewpoint"] for row, _ in points])
    is_similar = (vectors @ vectors.T >= _RESTATEMENT_COSINE) & ~np.outer(is_tagged_concern, is_tagged_concern)
    characters = [space.extract_distinctive_characters(str(row["title"])) for row, _ in points]
    # A defence shares the words of a complaint in order to oppose it.
    is_critical = [_is_critical_viewpoint(row) for row, _ in points]
    is_similar |= np.array(
        [
            [is_selected and compute_overlap(own, other) >= _RESTATEMENT_CHARACTER_SHARE for other in characters]
            for own, is_selected in zip(characters, is_critical, strict=True)
        ]
    )
    is_restatement = np.tril(is_similar, -1).any(1)
    text_ids = [set(members["said"]) for _, members in points]
    is_restatement |= [
        bool(row["is_viewpoint"])
        and any(len(ids & other) > _MAX_TEXT_OVERLAP * len(ids) for other in text_ids[:position])
        for position, ((row, _), ids) in enumerate(zip(points, text_ids, strict=True))
    ]
    return [point for point, is_removed in zip(points, is_restatement, strict=True) if not is_removed]


def _select_retained_clusters(previous_fit: PreviousFit, sentences: pl.Series, is_sample: bool) -> list[Cluster]:
    """Return the previous clusters whose title is still a verbatim part of a counted post, as far as is known."""
    return [
        cluster
        for cluster in previous_fit.clusters
        if is_sample or sentences.str.contains(cluster.title, literal=True).any()
    ]


def find_concerns(
    posts: pl.LazyFrame,
    settings: ConcernSettings,
    event_type: str = "general",
    dictionary: tuple[str, ...] = (),
    previous_fit: PreviousFit | None = None,
    map_rows: RowMapper = lambda table, function, key: function(table),
) -> ConcernsResult:
    """Find the concerns and then the viewpoints in `posts`, each by descending size, and number them from 1.

    After a small change, the clusters of `previous_fit` keep their titles and keys, and only new ones are added.
    """
    texts, sample_share = select_source_texts(posts)
    sentences = (
        map_rows(texts.select("text", "polarity"), _analyse_texts, [])
        .with_row_index("said")
        .drop_nulls()
        .explode("sentences", empty_as_null=False)
        .unnest("sentences")
        .join(texts.drop("text", "polarity"), on="said", maintain_order="left")
    )
    sentences = relabel_published_sentences(sentences, texts)
    own_sentences = sentences.filter(speaker="own")["sentence"]
    margin = np.interp(len(own_sentences), _SENTENCE_COUNT_RANGE, (_SPARSE_SIMILARITY_MARGIN, 0))
    settings = replace(settings, similarity=settings.similarity - float(margin))
    text_count, retained_clusters = round(texts.height / sample_share), []
    if previous_fit and abs(text_count - previous_fit.text_count) <= MAX_REUSE_GROWTH * previous_fit.text_count:
        text_count = previous_fit.text_count
        retained_clusters = _select_retained_clusters(previous_fit, sentences["sentence"], sample_share < 1)
    points = []
    if len(own_sentences) >= settings.min_posts:
        fit_texts = texts["text"].head(MAX_FIT_SIZE)
        space = ConcernSpace.fit(fit_texts, find_applicable_aspects(fit_texts, event_type))
        for is_viewpoint, index in enumerate(build_indices(sentences, space)):
            retained = [cluster for cluster in retained_clusters if cluster.is_viewpoint == is_viewpoint]
            points += _find_points(index, settings, retained, bool(is_viewpoint), len(own_sentences))
    if not points:
        raise InsufficientDataError("voices.concerns.none", least=settings.min_posts)
    points = _remove_restatements(points, space)
    concerns = pl.DataFrame([row for row, _ in points], schema_overrides={"aspect": pl.UInt32})
    concerns = assign_keys(concerns.with_row_index("concern", 1), space, dictionary)
    members = pl.concat(
        members.with_columns(concern=pl.lit(rank, pl.UInt32)) for rank, (_, members) in enumerate(points, 1)
    )
    common_words = find_common_words(own_sentences, dictionary)
    answers, covered_ids = find_institution_answers(posts, concerns.filter(is_viewpoint=False), common_words)
    return ConcernsResult(
        concerns.with_columns(is_covered=pl.col("concern").is_in(covered_ids)),
        append_repeat_members(members, posts),
        answers,
        sample_share,
        common_words,
        text_count,
    )
