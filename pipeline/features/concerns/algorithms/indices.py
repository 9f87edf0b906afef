"""The two views of an event's sentences: by subject, for concerns, and by stance, for viewpoints.

A sentence such as 太贵了，再也不买 is in both, so it can count toward one concern and one viewpoint.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from ....core.label_values import POLARITIES
from ....text.sentence_vectors import Matrix, load_aspects
from .clusters import SentenceIndex
from .sentence_model import build_keyword_matrix
from .space import ConcernSpace, extract_aspect_probabilities

#: A sentence may state a viewpoint if it has a stance with this probability, or if it is unlikely to be a concern.
_MIN_STANCE_PROBABILITY, _MAX_CONCERN_PROBABILITY = 0.3, 0.4
#: Bounds the factor by which a doubt about its kind lowers a title's quality.
_MIN_KIND_FACTOR = 0.3
#: A title without a stance word seldom conveys the stance of its sentence.
_NO_STANCE_WORD_FACTOR = 0.1
#: By stance and polarity, the factor on a stance's probability. Praise in a negative post is ironic or incidental.
_POLARITY_FACTORS = {"critical": {"positive": 0.3}, "approving": {"negative": 0.0, "neutral": 0.4}}


def _compute_stance_factors(polarities: pl.Series) -> Matrix:
    """Return the entry of `_POLARITY_FACTORS` for each post (row) and aspect (column); 1 if there is none."""
    factors = [_POLARITY_FACTORS.get(stance, {}) for stance in load_aspects()["stance"]]
    table = np.array([[item.get(polarity, 1) for item in factors] for polarity in POLARITIES], np.float32)
    return table[polarities.cast(pl.Enum(POLARITIES)).to_physical().to_numpy()]


def build_indices(sentences: pl.DataFrame, space: ConcernSpace) -> tuple[SentenceIndex, SentenceIndex]:
    """Return the index for concerns and that for viewpoints. In each, `quality` is that of a title of its kind."""
    stances = load_aspects()["stance"]
    subject_space = replace(space, aspects=[aspect for aspect in space.aspects if stances[aspect] is None])
    stance_space = replace(space, aspects=[aspect for aspect in space.aspects if stances[aspect] is not None])
    has_stance_word = pl.Series(build_keyword_matrix(sentences["title"])[:, list(stance_space.aspects)].sum(1) > 0)
    # The focus counts twice, so that narration in the other clauses does not decide the cluster.
    texts = sentences["sentence"] + " " + sentences["focus"]
    quality, probability, grievance = pl.col("quality"), pl.col("concern_probability"), pl.col("grievance")

    concern_factor = pl.when(has_stance_word).then(_MIN_KIND_FACTOR).otherwise(probability.clip(_MIN_KIND_FACTOR))
    grievances = sentences.with_columns(quality * concern_factor * grievance**2).filter(grievance > 0)
    subject_vectors = subject_space.encode(
        texts.filter(sentences["grievance"] > 0), grievances.select(grievance).to_numpy()
    )

    stance_vectors = stance_space.encode(texts, _compute_stance_factors(sentences["polarity"]))
    has_stance = extract_aspect_probabilities(stance_vectors).max(1) >= _MIN_STANCE_PROBABILITY
    is_opinion = has_stance | (sentences["concern_probability"] <= _MAX_CONCERN_PROBABILITY).to_numpy()
    viewpoint_factor = (
        pl.when(pl.Series(has_stance))
        .then(pl.when(has_stance_word).then(1).otherwise(_NO_STANCE_WORD_FACTOR))
        .otherwise((1 - probability).clip(_MIN_KIND_FACTOR))
    )
    opinions = sentences.with_columns(quality * viewpoint_factor).filter(is_opinion)
    return (
        SentenceIndex(grievances, subject_vectors, subject_space),
        SentenceIndex(opinions, stance_vectors[is_opinion], stance_space),
    )
