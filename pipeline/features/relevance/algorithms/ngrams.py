"""Character unigram and bigram counts of a post's body, hashtags and forwarded text.

The bundled weights depend on every constant here: changing one means training them again.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ...sentiment.algorithms.linear import FloatArray

BUCKET_COUNT = 1 << 19
#: Buckets below this index are unigrams. Bucket 0 is the separator, which always has weight 0.
UNIGRAM_BUCKET_COUNT = 1 << 15
_BIGRAM_BUCKET_COUNT = BUCKET_COUNT - UNIGRAM_BUCKET_COUNT
#: Unigram buckets below this index are letters, digits and symbols.
FIRST_HAN_BUCKET = 128
TEXT_COLUMNS = ("own_text", "relayed", "quoted")
#: A title or first sentence, which states the subject of a long post.
LEAD_LENGTH = 30
_MAX_BODY_LENGTH, _MAX_FORWARDED_LENGTH = 240, 120
#: A shorter content, separators included, can be about any subject, so its hashtags are part of its identity.
_MIN_DISTINCTIVE_LENGTH = 10
HASHTAG_PATTERN = r"#[^#\n]+#"
MARKUP_PATTERN = r"https?://[!-~]+|(?:回复 ?)?@[0-9A-Za-z一-鿿_-]+|\[[0-9A-Za-z一-鿿_]{1,8}\]"


@cache
def _build_character_table() -> NDArray[np.uint32]:
    """Return the id of each code point below 65,536: case-insensitive, one for all digits, 0 for separators."""
    table = np.zeros(1 << 16, np.uint32)
    table[0x4E00:0xA000] = np.arange(0x4E00, 0xA000) - 0x4E00 + FIRST_HAN_BUCKET
    table[ord("a") : ord("z") + 1] = table[ord("A") : ord("Z") + 1] = np.arange(1, 27)
    table[ord("0") : ord("9") + 1] = 27
    table[[ord(symbol) for symbol in "【《￥¥|｜丨+"]] = [28, 29, 30, 30, 31, 31, 31, 32]
    return table


def count_ngrams(texts: pl.Series) -> csr_array:
    """Return one row of n-gram counts per text. Duplicate entries are not merged, which avoids a sort."""
    lines = texts.fill_null("")
    code_points = np.frombuffer((lines + " ").str.join("").item().encode("utf-32-le"), np.int32)
    characters = _build_character_table().take(code_points, mode="clip")
    # A run such as 啊啊啊啊 counts as two characters, or it would outweigh the rest of the text.
    is_repeated = characters[1:] == characters[:-1]
    run_indices = np.flatnonzero(is_repeated[1:] & is_repeated[:-1]) + 2
    characters[run_indices[characters[run_indices] >= FIRST_HAN_BUCKET]] = 0
    first, second = characters[:-1], characters[1:]
    hashes = first << 15
    hashes |= second
    hashes *= np.uint32(0x9E3779B1)
    hashes >>= 9
    hashes *= np.uint32(_BIGRAM_BUCKET_COUNT >> 10)
    hashes >>= 13
    hashes += UNIGRAM_BUCKET_COUNT
    hashes *= np.minimum(first, second) > 0
    buckets = np.empty((len(characters), 2), np.uint32)
    buckets[:, 0], buckets[:-1, 1], buckets[-1:, 1] = characters, hashes, 0
    offsets = np.append(0, 2 * np.cumsum(lines.str.len_chars().to_numpy() + 1)).astype(np.int32)
    return csr_array(
        (np.ones(buckets.size, np.float32), buckets.ravel().view(np.int32), offsets), shape=(len(texts), BUCKET_COUNT)
    )


def _hash_rows(counts: csr_array) -> NDArray[np.uint64]:
    """Return an order-independent hash of each row of `counts` from `count_ngrams`. Separators contribute 0."""
    ngram_pairs = np.ascontiguousarray(counts.indices, np.int32).view(np.uint64)
    return np.add.reduceat(ngram_pairs * ngram_pairs, counts.indptr[:-1] // 2)


@dataclass(frozen=True)
class PostNgrams:
    """The n-gram counts of the three parts of each post."""

    body: csr_array
    hashtags: csr_array
    forwarded: csr_array

    @classmethod
    def from_posts(cls, posts: pl.DataFrame) -> "PostNgrams":
        """Count the n-grams of `posts`, which has `TEXT_COLUMNS`."""
        own_text = pl.col("own_text").fill_null("").str.head(_MAX_BODY_LENGTH)
        forwarded = pl.concat_str(
            pl.col("relayed", "quoted").str.head(_MAX_FORWARDED_LENGTH), separator=" ", ignore_nulls=True
        )
        parts = posts.select(
            body=own_text.str.replace_all(f"{HASHTAG_PATTERN}|{MARKUP_PATTERN}", " "),
            hashtags=own_text.str.extract_all(HASHTAG_PATTERN).list.join(""),
            forwarded=forwarded.str.replace_all(MARKUP_PATTERN, " "),
        )
        return cls(*map(count_ngrams, parts))

    def merge_parts(self, include_hashtags: bool = True) -> csr_array:
        """Return the counts of whole posts in canonical form, without the separator."""
        counts = self.body + self.forwarded
        if include_hashtags:
            counts += self.hashtags
        counts.data[counts.indices == 0] = 0
        counts.eliminate_zeros()
        counts.sort_indices()
        return counts

    def select_rows(self, rows: NDArray[np.integer]) -> "PostNgrams":
        """Return the counts of the posts at `rows`."""
        return PostNgrams(self.body[rows], self.hashtags[rows], self.forwarded[rows])

    def hash_contents(self) -> NDArray[np.uint64]:
        """Return a hash of each post's body and forwarded text, and of its hashtags if those are short."""
        is_short = np.diff(self.body.indptr + self.forwarded.indptr) < 2 * _MIN_DISTINCTIVE_LENGTH
        return _hash_rows(self.body) + _hash_rows(self.forwarded) + _hash_rows(self.hashtags) * is_short

    def sum_weights(self, weights: FloatArray) -> FloatArray:
        """Return the sums of `weights` (bucket, column) with shape (part, post, column)."""
        return np.stack([part @ weights for part in (self.body, self.hashtags, self.forwarded)])


def sum_leading_weights(counts: csr_array, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the sums of `weights` over each text's first `LEAD_LENGTH` characters, and over the whole text.

    `counts` must come from `count_ngrams`, whose entries are in text order.
    """
    offsets = np.repeat(counts.indptr, 2)[:-1]
    offsets[1::2] = np.minimum(counts.indptr[:-1] + 2 * LEAD_LENGTH, counts.indptr[1:])
    sums = csr_array((counts.data, counts.indices, offsets), shape=(len(offsets) - 1, BUCKET_COUNT)) @ weights
    return sums[::2], sums[::2] + sums[1::2]


def build_length_weights() -> FloatArray:
    """Return the weights whose sum over a text is its number of characters."""
    weights = np.zeros(BUCKET_COUNT, np.float32)
    weights[1:UNIGRAM_BUCKET_COUNT] = 1
    return weights
