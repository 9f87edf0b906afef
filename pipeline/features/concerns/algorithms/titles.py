"""The choice of a point's title among the spans of its sentences."""

import math

import numpy as np
import polars as pl

from ....text.quotability import has_profanity
from ....text.sentence_vectors import Matrix, load_aspects, normalize_vectors
from ....text.usability import predict_usability
from .examples import compute_resemblances
from .space import ConcernSpace, find_family, find_main_aspect, get_family

MIN_TITLE_QUALITY = 0.005
_MAX_CANDIDATE_COUNT = 60
#: A title's score is the product of these factors, each raised to its exponent. docs/methods/concerns.md defines them.
_EXPONENTS = {"quality": 0.9, "centrality": 1.5, "resemblance": 1.3, "usability": 0.5, "length": 0.7, "count": 0.5}
#: The resemblance to an example title that earns the factor 1, and that assumed for a cluster without an aspect.
_FULL_RESEMBLANCE, _PRIOR_RESEMBLANCE = 0.6, np.float32(0.4)
#: A span with fewer distinct characters tends to omit its subject.
_PREFERRED_MIN_LENGTH = 13
_LONE_SUGGESTION_COUNT = 0.4


def select_title_candidates(sentences: pl.DataFrame, max_count: int) -> pl.DataFrame:
    """Return up to `max_count` rows of `sentences` with distinct usable titles, by descending quality."""
    candidates = (
        sentences.filter(pl.col("quality") >= MIN_TITLE_QUALITY)
        .sort("quality", "title", descending=True)
        .unique("title", keep="first", maintain_order=True)
        .head(max_count)
    )
    return candidates.filter(~pl.Series(map(has_profanity, candidates["title"]), dtype=pl.Boolean))


def _count_support(title: str, joined_text: str) -> float:
    """Return the occurrences of `title`, discounting a suggestion that nobody repeats, which is often sarcasm."""
    count = joined_text.count(title)
    return _LONE_SUGGESTION_COUNT if count == 1 and title.startswith("建议") else count


def rank_titles(sentences: pl.DataFrame, vectors: Matrix, space: ConcernSpace) -> pl.DataFrame:
    """Return `title` and `score` for the best spans of a cluster's `sentences` that have its aspect, best first."""
    candidates = select_title_candidates(sentences, _MAX_CANDIDATE_COUNT)
    titles, aspect = candidates["title"].to_list(), find_main_aspect(vectors)
    title_vectors, joined_text = space.encode_titles(titles), "\n".join(sentences["sentence"].unique())
    resemblances = _PRIOR_RESEMBLANCE if aspect is None else compute_resemblances(titles, load_aspects()["en"][aspect])
    factors = {
        "quality": candidates["quality"].to_numpy(),
        "centrality": (title_vectors @ normalize_vectors(vectors.mean(0))).clip(0),
        "resemblance": np.clip(resemblances / _FULL_RESEMBLANCE, 0.15, 1),
        "usability": np.array(predict_usability(titles)),
        "length": np.array([min(1, len(set(title)) / _PREFERRED_MIN_LENGTH) for title in titles]),
        "count": np.array([_count_support(title, joined_text) for title in titles]),
    }
    scores = math.prod(factors[name] ** exponent for name, exponent in _EXPONENTS.items())
    has_aspect = [find_family(vector) == get_family(aspect) for vector in title_vectors]
    table = candidates.select("title").with_columns(score=pl.Series(np.asarray(scores, np.float64)))
    return table.filter(pl.Series(has_aspect, dtype=pl.Boolean)).sort("score", "title", descending=True)
