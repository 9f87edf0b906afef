"""Separation of a post's body from its hashtags, which authors attach whatever their subject is."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ....text.corpus import Corpus, build_list_series, flatten_lists
from ....text.segmenting import HASHTAG

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_BODY_LENGTH = 140
_HEADLINE_HASHTAG = r"【\s?#([^#\n]{2,40})#"
#: A comment of this length stands without the repost chain after it.
_CHAIN_AFTER_COMMENT = r"(?s)^([^/]{12,})//\s?@.*"
_MENTION = r"(?://\s?)?@[\w-]*[:：]?"


def split_hashtags(texts: pl.Series) -> pl.DataFrame:
    """Return `body` and `hashtags` (concatenated) per text.

    A hashtag that opens a 【headline】, or is all that the text says, belongs to the body.
    """
    text, body = pl.col("text"), pl.col("body")
    has_body = body.str.contains(r"[\p{Han}🙏🕯🆘]")
    return (
        texts.str.replace(_HEADLINE_HASHTAG, "【$1 ")
        .to_frame("text")
        .with_columns(
            body=text.str.replace_all(HASHTAG, " ")
            .str.replace(_CHAIN_AFTER_COMMENT, "$1")
            .str.replace_all(_MENTION, " ")
        )
        .select(
            body=pl.when(has_body).then(body).otherwise(text).str.strip_chars().str.head(MAX_BODY_LENGTH),
            hashtags=pl.when(has_body).then(text.str.extract_all(HASHTAG).list.join("")).otherwise(pl.lit("")),
        )
    )


def build_body_matrix(corpus: Corpus, hashtags: pl.Series) -> "csr_array":
    """Return the binary post-by-word matrix of `corpus` without the occurrences in each post's `hashtags`."""
    if not corpus.words:
        return corpus.build_matrix()
    distinct_hashtags = hashtags.unique().sort()
    words = distinct_hashtags.str.to_lowercase().str.extract_many(corpus.words, overlapping=True)
    word_ids, offsets = flatten_lists(words.cast(pl.List(pl.Enum(corpus.words))))
    hashtag_corpus = Corpus(build_list_series(word_ids, offsets).to_frame(), corpus.vocabulary)
    hashtag_counts = hashtag_corpus.build_matrix(use_counts=True)[distinct_hashtags.search_sorted(hashtags).to_numpy()]
    return (corpus.build_matrix(use_counts=True) > hashtag_counts).astype(np.float32)


def remove_hashtag_words(corpus: Corpus, hashtags: pl.Series) -> Corpus:
    """Return `corpus` with each post's distinct words outside its `hashtags`."""
    matrix = build_body_matrix(corpus, hashtags)
    return Corpus(build_list_series(matrix.indices, matrix.indptr).to_frame(), corpus.vocabulary)
