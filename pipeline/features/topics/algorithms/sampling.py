"""The posts and words that a topic model is fitted on."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ....core.errors import InsufficientDataError
from ....text.corpus import Corpus, Ids
from ....text.segmenting import get_tokenizer
from ....text.sentence_vectors import load_word_frequencies
from .hashtags import remove_hashtag_words

MIN_POST_COUNT = 30
MIN_VOCABULARY_SIZE = 20
MAX_VOCABULARY_SIZE = 5_000
#: A long article would otherwise outweigh dozens of posts.
MAX_WORDS_PER_POST = 40
#: Posts that end in this many of the same words are short comments on one quoted post, and count once.
DUPLICATE_SUFFIX_LENGTH = 12
#: Posts whose bodies start with this many of the same letters differ only in hashtags or length, and count once.
DUPLICATE_PREFIX_LENGTH = 24
#: A word outside the dictionary needs this many distinct neighbours on each side, in this many occurrences.
MIN_NEIGHBOUR_COUNT, NEIGHBOUR_SAMPLE_SIZE = 3, 30
_FRAGMENT_CHARACTERS = "的了在个就都也还又才再是有没则仅来去着过这那我你他她它吗呢吧啊"
#: A bare repost is not counted, but is sampled, since the text that it forwards is often missing from the export.
IS_SAMPLING_CANDIDATE = pl.col("counted") | pl.col("is_repost") & pl.col("relevant")


@dataclass(frozen=True)
class TrainingSample:
    """`corpus` holds the distinct body words of the posts in `documents`, which are in random order.

    `word_ids` maps its vocabulary to the event's.
    """

    corpus: Corpus
    #: The result of `TopicInputs.load_documents`, where `copies` counts all posts that the row represents.
    documents: pl.DataFrame
    word_ids: Ids


def compute_post_weights(documents: pl.DataFrame) -> NDArray[np.floating]:
    """Return each document's weight: `copies` to the power 0.75 for news, else growing logarithmically."""
    copies = documents["copies"].to_numpy()
    return np.where(documents["is_news"].to_numpy(), copies**0.75, 1 + np.log(copies) / 4)


def sample_post_rows(posts: pl.DataFrame, predicate: pl.Expr, sample_size: int, seed: int = 0) -> Ids:
    """Return the rows of up to `sample_size` posts that satisfy `predicate`, one per copy group, in random order.

    Each day is sampled in proportion to the square root of its volume, so low-volume stages are represented.
    """
    candidates = (
        posts.select("copy_group", among=predicate, day=pl.col("time").dt.epoch("d"))
        .with_row_index()
        .with_columns(chance=np.random.default_rng(seed).random(posts.height))
        .filter("among")
        .filter(pl.col("copy_group").is_first_distinct())
        .with_columns(rank=pl.col("chance") * pl.len().over("day").sqrt())
    )
    return candidates.bottom_k(sample_size, by="rank").sort("chance")["index"].to_numpy()


def _remove_duplicates(corpus: Corpus, documents: pl.DataFrame) -> pl.DataFrame:
    suffixes = corpus.select_posts(documents["row"]).table["words"].list.tail(DUPLICATE_SUFFIX_LENGTH)
    distinct_mask = suffixes.is_first_distinct() | (suffixes.list.len() < DUPLICATE_SUFFIX_LENGTH)
    prefix = pl.col("body").str.replace_all(r"[^\p{Han}]", "").str.head(DUPLICATE_PREFIX_LENGTH)
    return (
        documents.filter(distinct_mask)
        .with_columns(key=pl.when(prefix != "").then(prefix).otherwise(pl.col("row").cast(pl.String)))
        .with_columns(pl.sum("copies").over("key"))
        .unique("key", keep="first", maintain_order=True)
        .drop("key")
    )


def _find_fragments(words: list[str], bodies: pl.Series, dictionary: tuple[str, ...]) -> NDArray[np.bool_]:
    """Return the mask of the `words` that the segmenter guessed from the ends of two other words (死点 in 堵死点).

    Such a word is rare in general text, and has too few distinct neighbours in `bodies` or a function character.
    """
    tokenizer, text = get_tokenizer(dictionary), f" {' '.join(bodies)} "

    def is_fragment(word: str) -> bool:
        is_known = len(tokenizer.cut(word, False)) == 1
        if not is_known and not set(word).isdisjoint(_FRAGMENT_CHARACTERS):
            return True
        if is_known and word in load_word_frequencies():
            return False
        starts = [match.start() for match in islice(re.finditer(re.escape(word), text), NEIGHBOUR_SAMPLE_SIZE)]
        neighbours = [{text[start + offset] for start in starts} for offset in (-1, len(word))]
        min_count = min(len(starts), 2 if is_known else MIN_NEIGHBOUR_COUNT)
        return any(len(side) < min_count and "".join(side).isalpha() for side in neighbours)

    return np.array(
        [len(word) == 2 and not word.isascii() and word not in dictionary and is_fragment(word) for word in words], bool
    )


def build_training_sample(
    corpus: Corpus, documents: pl.DataFrame, stop_words: Iterable[str] = (), dictionary: tuple[str, ...] = ()
) -> TrainingSample:
    """Return the distinct `documents` of `corpus`, without rare words, fragments, `stop_words` and hashtag words.

    A word of the user `dictionary` is never a fragment.
    """
    documents = _remove_duplicates(corpus, documents)
    corpus = corpus.select_posts(documents["row"])
    min_frequency = int(np.clip(len(corpus) // 300, 2, 5))
    usable_ids = corpus.get_usable_word_ids(stop_words)
    usable_ids = usable_ids[corpus.count_posts_per_word()[usable_ids] >= min_frequency]
    corpus = remove_hashtag_words(corpus.select_words(usable_ids), documents["hashtags"])
    word_ids = (
        corpus.vocabulary.select("word", id=pl.int_range(pl.len()), posts=corpus.count_posts_per_word())
        .filter(pl.col("posts") >= min_frequency)
        .sort("posts", "word", descending=[True, False])["id"][:MAX_VOCABULARY_SIZE]
        .to_numpy()
    )
    words = corpus.vocabulary["word"].gather(word_ids).to_list()
    word_ids = word_ids[~_find_fragments(words, documents["body"], dictionary)]
    corpus = corpus.select_words(word_ids)
    word_lists = corpus.table["words"].list.head(MAX_WORDS_PER_POST)
    if (post_count := (word_lists.list.len() >= 2).sum()) < MIN_POST_COUNT:
        raise InsufficientDataError("topics.too_little_text", posts=post_count, needed=MIN_POST_COUNT)
    if len(word_ids) < MIN_VOCABULARY_SIZE:
        raise InsufficientDataError("topics.too_few_words", needed=MIN_VOCABULARY_SIZE)
    return TrainingSample(Corpus(word_lists.to_frame(), corpus.vocabulary), documents, usable_ids[word_ids])
