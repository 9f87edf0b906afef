"""Scoring of a concern's sentences as the quotation that supports its title."""

import polars as pl

from ....text.quotability import score_quotability
from ....text.usability import predict_usability
from .clusters import SentenceIndex
from .space import extract_word_vectors

_MAX_CANDIDATE_COUNT = 80
_PREFERRED_MIN_LENGTH, _PREFERRED_MAX_LENGTH = 14, 32
_MIN_QUALITY, _MIN_PROBABILITY = 0.03, 0.45
#: A reply to another poster, a personal question, a hypothesis, or a sentence that was cut before its point.
_CONVERSATION = "[你您]|，请问|^(?:如果|要是)|^(?:我[想先就]|本来|话说|不管)|[是说]$"
#: A short sentence, or one that adds few characters to the title, has its score multiplied by the factor.
_MIN_ADDED_LENGTH, _REPEATED_TITLE_FACTOR = 8, 0.05
#: Another post adds more to a title than the rest of the title's own sentence.
_CONTAINED_TITLE_FACTOR = 0.3
#: A sentence with a lower usability, or a lower cosine to the title, must not be quoted.
_MIN_USABILITY, _MIN_TITLE_COSINE = 0.25, 0.55
#: Multiplies the score of a sentence that does not mention the event.
_NO_MENTION_FACTOR = 0.1
_MIN_WORD_COSINE, _WORD_COSINE_OFFSET = 0.3, 0.2


def score_quotations(members: pl.DataFrame, title: str, index: SentenceIndex) -> pl.Series:
    """Return the `quotation_score` of each of a cluster's `members`; 0 if it must not be quoted.

    A quotation has a span that could be a title, so it states the concern rather than mentions it.
    """
    sentence, length = pl.col("sentence"), pl.col("sentence").str.len_chars()
    candidates = (
        members.with_row_index("member")
        .filter("quotable", pl.col("quality") >= _MIN_QUALITY, pl.col("probability") >= _MIN_PROBABILITY, speaker="own")
        .filter(~sentence.str.contains(_CONVERSATION))
        .sort(pl.col("quality") * pl.col("fit"), descending=True, maintain_order=True)
        .head(_MAX_CANDIDATE_COUNT)
    )
    vectors = index.space.encode_titles([title, *candidates["title"]])
    word_vectors = extract_word_vectors(vectors)
    is_repetition = (sentence.str.replace(title, "", literal=True).str.len_chars() < _MIN_ADDED_LENGTH) | (
        length < _PREFERRED_MIN_LENGTH
    )
    candidates = (
        candidates.with_columns(
            cosine=vectors[1:] @ vectors[0],
            mentions_event=pl.Series(map(index.space.mentions_event, candidates["sentence"]), dtype=pl.Boolean),
            word_cosine=(word_vectors[1:] @ word_vectors[0]).clip(0),
            usability=pl.Series(predict_usability(candidates["sentence"].to_list()), dtype=pl.Float64),
        )
        .filter(pl.col("cosine") >= _MIN_TITLE_COSINE, pl.col("usability") >= _MIN_USABILITY)
        .filter(pl.col("word_cosine") >= _MIN_WORD_COSINE)
        .with_columns(
            score=sentence.map_elements(score_quotability, pl.Float64)
            * pl.col("usability")
            * pl.col("probability")
            * pl.col("quality").sqrt()
            * (_WORD_COSINE_OFFSET + pl.col("word_cosine")) ** 2
            * (_PREFERRED_MAX_LENGTH / length).clip(upper_bound=1)
            * pl.when("mentions_event").then(1).otherwise(_NO_MENTION_FACTOR)
            * pl.when(sentence.str.contains(title, literal=True)).then(_CONTAINED_TITLE_FACTOR).otherwise(1)
            * pl.when(is_repetition).then(_REPEATED_TITLE_FACTOR).otherwise(1)
        )
    )
    scores = pl.zeros(members.height, pl.Float64, eager=True)
    return scores.scatter(candidates["member"], candidates["score"]).alias("quotation_score")
