"""Selection, cleaning and trimming of the quotations in pages and reports."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from heapq import nlargest
from math import log1p, sqrt
from typing import Any, Literal

import polars as pl

from ..core.formatting import format_number
from ..core.i18n import t
from ..rendering.blocks import QUOTE_COLUMNS
from ..storage.results import Result, Results
from ..storage.table_files import ROW_GROUP_SIZE
from ..text.claims import DOUBT_WORDS, asserts_claim, extract_doubted_claims
from ..text.excerpts import MAX_EXCERPT_LENGTH, extract_bigrams, extract_excerpt
from .event_type import get_event_type
from .quotation_scores import (
    MAX_SEARCHED_LENGTH,
    Candidate,
    Criteria,
    compile_cues,
    rescore_candidates,
    score_excerpts,
    select_varied_candidates,
)
from .schema import POSTS_STEP, RELEVANCE_STEP, WORDS_STEP
from .selection import ENGAGEMENT, load_posts_by_row, summarize_selection_sentiment

#: The candidates are the posts with the most engagement plus a sample, read from a bounded number of row groups.
TOP_CANDIDATE_COUNT, CANDIDATE_COUNT, MAX_ROW_GROUP_COUNT = 100, 400, 8
DOUBTING_POST_COUNT = 300
#: A post may be counted on weak evidence of relevance, but a quotation needs strong evidence.
RELEVANCE_EXPONENT = 6
#: Up to this many cues are the words of one wording, so a quotation needs two of them.
MAX_WORDING_CUE_COUNT = 5
#: A lower count is no evidence of reach, and is not printed.
MIN_NOTED_COUNT = 10
MIN_POLARITY_PROBABILITY = 0.6
_COUNT_COLUMNS = ("reposts", "comments", "likes")
_COLUMNS = ("row", *QUOTE_COLUMNS, *_COUNT_COLUMNS)


@lru_cache(maxsize=16)
def _has_engagement_cached(result: Result) -> bool:
    return bool(result.scan_table("posts").select((ENGAGEMENT > 0).any()).collect().item())


def has_engagement_counts(results: Results) -> bool:
    """Return whether any post has a repost, comment or like. No text may claim reach otherwise."""
    return _has_engagement_cached(results[POSTS_STEP])


@lru_cache(maxsize=16)
def _load_doubted_claims(words: Result, posts: Result) -> list[str]:
    """Return the claims that the first `DOUBTING_POST_COUNT` posts with a word of doubt deny or call a rumour."""
    word_ids = words.scan_table("vocabulary").select(pl.col("word").is_in(DOUBT_WORDS).arg_true()).collect().to_series()
    if word_ids.is_empty():
        return []
    has_doubt = pl.any_horizontal(pl.col("words").list.contains(word_id) for word_id in word_ids)
    rows = words.scan_table("words").with_row_index().filter(has_doubt).select("index").head(DOUBTING_POST_COUNT)
    texts = posts.read_rows("posts", rows.collect(engine="streaming")["index"].to_list(), ["text"])["text"]
    return extract_doubted_claims(texts.str.head(MAX_SEARCHED_LENGTH).unique(maintain_order=True))


def _is_dispute(results: Results) -> bool:
    """Return whether the event is no disaster and has more negative than positive posts, or concerns a brand."""
    event_type, sentiment = get_event_type(results), summarize_selection_sentiment(results)
    return event_type == "brand" or (event_type != "disaster" and sentiment["negative"] > sentiment["positive"])


def _load_main_word(results: Results) -> str | None:
    """Return the word that the most posts contain, or None if the vocabulary is empty."""
    return next(iter(results[WORDS_STEP].scan_table("vocabulary").select("word").head(1).collect()["word"]), None)


def _sample_candidate_rows(posts: pl.LazyFrame, prior: pl.Expr) -> pl.DataFrame:
    """Return `row`, `prior` and `engagement` of up to `CANDIDATE_COUNT` posts, one per copy group."""
    # A multiplicative hash of the timestamp is unaffected by an append, which renumbers the rows.
    sample_key = (pl.col("time").dt.epoch("s") % 1_000_003 + pl.col("source_row")) * 2_654_435_761 % 2**32 / 2**32
    ranked = posts.select("row", "copy_group", prior=prior, engagement=ENGAGEMENT, key=sample_key + 0.5).collect()
    top_posts = ranked.filter(pl.col("engagement") > 0).top_k(TOP_CANDIDATE_COUNT, by=["engagement", "row"])
    sample = ranked.with_columns(pl.col("key") * pl.col("prior")).top_k(4 * CANDIDATE_COUNT, by=["key", "row"])
    candidates = pl.concat(
        [top_posts.sort("engagement", "row", descending=True), sample.sort("key", "row", descending=True)],
        how="vertical_relaxed",
    ).unique("copy_group", keep="first", maintain_order=True)
    row_group = pl.col("row") // ROW_GROUP_SIZE
    retained_groups = row_group.unique(maintain_order=True).head(MAX_ROW_GROUP_COUNT).implode()
    return candidates.filter(row_group.is_in(retained_groups)).head(CANDIDATE_COUNT)


def _load_relevance(results: Results, rows: Sequence[int]) -> pl.Series:
    """Return for each of `rows` the relevance model's probability that the post is on-topic; 1 if it has none."""
    relevance = results.get(RELEVANCE_STEP)
    if relevance is None or "logits" not in relevance.manifest.tables:
        return pl.ones(len(rows), eager=True)
    return (1 / (1 + relevance.read_rows("logits", rows)["off_topic_logit"].exp())).fill_null(1)


def _load_candidate_words(results: Results, rows: Sequence[int]) -> tuple[list[list[str]], dict[str, float]]:
    """Return the content words of each post, and a weight per word that grows with its frequency among these posts
    and with its overrepresentation relative to the event.
    """
    id_lists = results[WORDS_STEP].read_rows("words", rows)["words"].list.unique(maintain_order=True).to_list()
    frequencies = Counter(word_id for word_ids in id_lists for word_id in word_ids)
    vocabulary = results[WORDS_STEP].read_rows("vocabulary", list(frequencies), ["word", "posts"])
    event_post_count = results[WORDS_STEP].scan_table("words").select(pl.len()).collect().item()
    weights = {
        word: sqrt((frequency - 1) / len(rows)) * log1p(frequency / len(rows) / (post_count / event_post_count))
        for frequency, (word, post_count) in zip(frequencies.values(), vocabulary.rows(), strict=True)
    }
    word_by_id = dict(zip(frequencies, vocabulary["word"], strict=True))
    return [[word_by_id[word_id] for word_id in word_ids] for word_ids in id_lists], weights


def _format_reach(post: Mapping[str, Any], count_columns: Sequence[str]) -> str:
    """Return the largest of the `count_columns` of `post` as text; empty below `MIN_NOTED_COUNT`."""
    column = max(count_columns, key=lambda name: post[name] or 0)
    return t(f"posts.count.{column}", n=format_number(post[column])) if (post[column] or 0) >= MIN_NOTED_COUNT else ""


def _attach_excerpts(
    posts: pl.DataFrame, excerpts: Sequence[str], count_columns: Sequence[str] = _COUNT_COLUMNS
) -> pl.DataFrame:
    notes = [_format_reach(post, count_columns) for post in posts.iter_rows(named=True)]
    return posts.select("row", *QUOTE_COLUMNS).with_columns(
        text=pl.Series(excerpts, dtype=pl.String), note=pl.Series(notes, dtype=pl.String)
    )


def select_quotations(
    results: Results,
    posts: pl.LazyFrame,
    count: int,
    *,
    subject: str = "",
    cues: Sequence[str] = (),
    polarity: Literal["negative", "positive"] | None = None,
    prior: pl.Expr | None = None,
    excluded_texts: Sequence[str] = (),
    max_length: int = MAX_EXCERPT_LENGTH,
) -> pl.DataFrame:
    """Return up to `count` representative and mutually dissimilar quotations from `posts`, a `select_posts` frame.

    The result has `row`, the `QUOTE_COLUMNS` with the excerpt in `text`, and a `note` with the post's own engagement
    count, if any. `subject` is the heading to support. Given `cues`, each quotation contains one of them without a
    negation. `polarity` restricts the result to opinions of that polarity. `prior` is a positive weight per post. No
    quotation resembles one of `excluded_texts`.
    """
    weight = (pl.lit(1.0) if prior is None else prior) * pl.when("is_repost").then(0.5).otherwise(1.0)
    weight *= pl.when(pl.col("kind") == "opinion").then(1.0).otherwise(0.7)
    weight *= pl.when(pl.col("text_origin") == "own").then(1.0).otherwise(0.7)
    # A news item that many outlets repeat is more representative than a single one.
    weight *= (
        pl.when(text_origin="news").then(pl.col("copies").clip(upper_bound=25).sqrt()).otherwise(1.0) if cues else 1
    )
    # Help requests identify individuals, and belong in the help list only.
    posts = posts.filter(pl.col("kind") != "help")
    if polarity:
        probability = pl.col(f"p_{polarity}")
        posts = posts.filter(pl.col("polarity") == polarity, probability >= MIN_POLARITY_PROBABILITY, kind="opinion")
        posts = posts.filter(pl.col("text_origin") != "news")
        weight *= probability**2
    sample = _sample_candidate_rows(posts, weight)
    rows = sample["row"].to_list()
    sample = sample.with_columns(pl.col("prior") * _load_relevance(results, rows) ** RELEVANCE_EXPONENT)
    loaded_posts = load_posts_by_row(results, rows, [*_COLUMNS, "truncated", "own_text", "text_origin"])
    word_lists, word_weights = _load_candidate_words(results, rows)
    criteria = Criteria(
        word_weights,
        extract_bigrams(subject),
        polarity,
        _load_main_word(results) if polarity == "positive" and _is_dispute(results) else None,
        max_length,
        compile_cues(cues),
        min(2, len(cues)) if 0 < len(cues) <= MAX_WORDING_CUE_COUNT else 1,
    )
    candidates = []
    for post, words, (post_weight, engagement) in zip(
        loaded_posts.iter_rows(named=True), word_lists, sample.select("prior", "engagement").rows(), strict=True
    ):
        candidates += [
            Candidate(
                score * post_weight * (1 + log1p(engagement) / 4), post["row"], excerpt, post["author"], is_headline
            )
            for score, excerpt, is_headline in nlargest(2, score_excerpts(post, words, criteria))
        ]
    texts = loaded_posts["own_text"].str.head(MAX_EXCERPT_LENGTH).to_list()
    candidates = rescore_candidates(candidates, texts, set() if cues else criteria.subject_bigrams)
    claims = _load_doubted_claims(results[WORDS_STEP], results[POSTS_STEP])
    candidates = [candidate for candidate in candidates if not asserts_claim(candidate.excerpt, claims)]
    selected = select_varied_candidates(candidates, count, excluded_texts)
    selected_posts = loaded_posts.select(pl.all().gather([rows.index(candidate.row) for candidate in selected]))
    return _attach_excerpts(selected_posts, [candidate.excerpt for candidate in selected])


def load_quotations(
    results: Results,
    rows: Sequence[int],
    subjects: Sequence[str] = (),
    max_length: int = MAX_EXCERPT_LENGTH,
    count_columns: Sequence[str] = _COUNT_COLUMNS,
) -> pl.DataFrame:
    """Return the posts at `rows` in the format of `select_quotations`, for callers that choose the posts themselves.

    Each is trimmed to the excerpt that best matches its entry in `subjects`. A post without an excerpt is omitted.
    The note gives the largest of `count_columns`.
    """
    posts = load_posts_by_row(results, rows, _COLUMNS)
    excerpts = [
        extract_excerpt(text, subject, max_length)
        for text, subject in zip(posts["text"], subjects or [""] * len(rows), strict=True)
    ]
    return _attach_excerpts(posts, excerpts, count_columns).filter(pl.col("text") != "")
