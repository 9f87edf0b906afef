"""Precomputed tables for the words page. Copies of a text count once per day."""

from collections.abc import Iterable
from datetime import timedelta

import numpy as np
import polars as pl

from ....core.errors import InsufficientDataError
from ....core.schema import POST_DATE, build_period_start
from ....posts.schema import ALL_STAGES
from ....posts.tendency import Z95
from ....text.corpus import Corpus, Ids, Scores
from ..schema import COMPARED_POLARITIES
from .bursts import detect_bursts
from .informative_words import select_informative_word_ids
from .ranking import compute_text_rank, compute_tf_idf, select_top_indices
from .signatures import remove_signature_words
from .word_counts import WordCounts

MAX_VOCABULARY_SIZE = 10_000
KEYWORD_COUNT, NETWORK_WORD_COUNT, DAILY_WORD_COUNT = 80, 36, 10
#: jieba's extractors loop in Python, so a stage with at least twice this many tokens is sampled down to about it.
TF_IDF_TOKEN_BUDGET, TEXT_RANK_TOKEN_BUDGET = 100_000, 30_000
#: Only a stage's most frequent words are nodes of its TextRank graph.
TEXT_RANK_CANDIDATE_COUNT = 150
#: A keyword occurs in this many distinct texts, or in one fewer in a stage under `SMALL_STAGE_POST_COUNT` posts.
MIN_KEYWORD_POST_COUNT, SMALL_STAGE_POST_COUNT = 3, 100
#: A word's score is scaled down as far as its mean number of uses per post exceeds this.
MAX_USES_PER_POST = 2
REQUIRED_COLUMNS = ("row", "time", "counted", "copy_group", "polarity", "stage", "topic")
#: A word is assigned to a polarity when its share there is this many times its share in the opposite one.
MIN_POLARITY_RATIO = 1.5


def _select_polar_words(term_counts: pl.DataFrame, totals: pl.DataFrame, scope_column: str, count: int) -> pl.DataFrame:
    """Return, per `scope_column` and polarity, the `count` most frequent words that are overrepresented relative to
    the opposite polarity, and significantly so relative to all posts.
    """
    polarity_totals = (
        totals.group_by(scope_column, "polarity")
        .agg(pl.sum("total"))
        .with_columns(all=pl.sum("total").over(scope_column))
    )
    share, overall_share = pl.col("share"), pl.col("overall_share")
    # The hypergeometric standard deviation of the share, times the square root of the polarity's post count.
    overall_deviation = (overall_share * (1 - overall_share) * (1 - pl.col("total") / pl.col("all"))).sqrt()
    return (
        term_counts.group_by(scope_column, "polarity", "term")
        .agg(pl.sum("posts"))
        .join(polarity_totals, on=[scope_column, "polarity"])
        .with_columns(
            share=pl.col("posts") / pl.col("total"),
            overall_share=pl.sum("posts").over(scope_column, "term") / pl.col("all"),
        )
        .filter(pl.col("polarity").is_in(COMPARED_POLARITIES))
        .filter(
            share >= MIN_POLARITY_RATIO * (share.sum().over(scope_column, "term") - share),
            (share - overall_share) * pl.col("total").sqrt() >= Z95 * overall_deviation,
            pl.col("posts") >= MIN_KEYWORD_POST_COUNT,
        )
        .sort(scope_column, "polarity", "posts", "term", descending=[False, False, True, False])
        .filter(pl.int_range(pl.len()).over(scope_column, "polarity") < count)
        .select(scope_column, "polarity", "term", "posts")
    )


def _detect_scope_bursts(term_counts: pl.DataFrame, totals: pl.DataFrame, scope_column: str) -> pl.DataFrame:
    period = pl.col(scope_column).alias("period")
    return detect_bursts(
        term_counts.group_by(period, "term").agg(pl.sum("posts")), totals.group_by(period).agg(pl.sum("total"))
    )


def _compute_word_support(corpus: Corpus) -> Scores:
    """Return a factor per word: 0 if too few posts contain it, and below 1 if a few posts repeat it."""
    post_counts = corpus.count_posts_per_word()
    min_post_count = MIN_KEYWORD_POST_COUNT - (len(corpus) < SMALL_STAGE_POST_COUNT)
    factors = (MAX_USES_PER_POST * post_counts / corpus.count_word_occurrences().clip(1)).clip(max=1)
    return factors * (post_counts >= min_post_count)


def _rank_keywords(
    counts_by_stage: dict[int, WordCounts], vocabulary: pl.DataFrame, copy_groups: pl.Series, ranked_stage: int | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    keywords, pairs = [], []
    post_count = len(counts_by_stage[ALL_STAGES].rows)
    inverse_frequencies = np.log((post_count + 1) / np.maximum(vocabulary["posts"].to_numpy(), 1))
    idf_by_word = dict(zip(vocabulary["word"].to_list(), inverse_frequencies.tolist(), strict=True))
    for stage, counts in counts_by_stage.items():
        if ranked_stage not in (None, stage):
            continue
        uses = counts.occurrences
        tf_idf_rows = counts.rows[:: max(1, uses.sum() // TF_IDF_TOKEN_BUDGET)]
        text_rank_rows = counts.rows[:: max(1, uses.sum() // TEXT_RANK_TOKEN_BUDGET)]
        tf_idf_sample = counts.select_posts(tf_idf_rows)
        distinct_indices = copy_groups.gather(tf_idf_rows).is_first_distinct().arg_true()
        support = _compute_word_support(tf_idf_sample.select_posts(distinct_indices))
        scores: dict[str, Scores] = {"tfidf": compute_tf_idf(tf_idf_sample, idf_by_word) * support}
        if ranked_stage is None:
            candidate_ids = select_top_indices(uses * support, TEXT_RANK_CANDIDATE_COUNT)
            scores["textrank"] = compute_text_rank(counts.select_posts(text_rank_rows), candidate_ids)
        for method, score in scores.items():
            word_ids = select_top_indices(score, KEYWORD_COUNT)
            keyword_columns = {"term": word_ids, "weight": score[word_ids], "uses": uses[word_ids]}
            keywords.append(pl.DataFrame(keyword_columns).with_columns(stage=stage, method=pl.lit(method)))
        word_ids = select_top_indices(scores["tfidf"], NETWORK_WORD_COUNT)
        pair_columns = {
            "term": np.repeat(word_ids, len(word_ids)),
            "other": np.tile(word_ids, len(word_ids)),
            "posts": counts.count_cooccurrences(word_ids).ravel(),
        }
        pairs.append(pl.DataFrame(pair_columns).with_columns(stage=stage))
    return pl.concat(keywords), pl.concat(pairs)


def _compute_word_topics(counts: WordCounts, topics: pl.Series, word_ids: Ids) -> pl.Series:
    """Return the most frequent topic among the posts of each of `word_ids`."""
    distinct_ids, indices = np.unique(word_ids, return_inverse=True)
    topic_numbers = topics.fill_null(0).to_numpy()
    topic_counts = counts.count_posts_by_group(topic_numbers, int(topic_numbers.max()) + 1, distinct_ids).toarray()
    topic_counts[0] = 0
    return pl.Series(topic_counts.argmax(axis=0)[indices], dtype=pl.Int32).replace(0, None)


def build_word_tables(
    corpus: Corpus, posts: pl.DataFrame, bin_hours: int, stop_words: Iterable[str] = (), ranked_stage: int | None = None
) -> dict[str, pl.DataFrame]:
    """Build the word tables from the `REQUIRED_COLUMNS` of the corpus's `posts`, detecting bursts in periods of
    `bin_hours`.

    The tables are `keywords` (stage, method, word, weight, uses), `cooccurrence` (stage, word, other, posts,
    topic), `daily` (date, polarity, word, posts), `leaning` (stage, polarity, word, posts) and, in the format of
    `detect_bursts`, `new` (by stage) and `bursts` (each word's strongest). `ranked_stage` restricts the first two to
    that stage and to TF-IDF. With a `signature` column in `posts`, the last two omit signature words.
    """
    all_posts = posts.with_row_index().with_columns(
        pl.col("stage").fill_null(ALL_STAGES), date=POST_DATE, start=build_period_start(timedelta(hours=bin_hours))
    )
    daily_copy_key = pl.col("copy_group").cast(pl.Int64) * 100_000 + pl.col("date").cast(pl.Int64)
    is_selected = all_posts.select(pl.col("counted") & pl.when("counted").then(daily_copy_key).is_first_distinct())
    posts = all_posts.drop("row", "time", "copy_group", "topic", strict=False).filter(is_selected.to_series())
    if posts.is_empty():
        raise InsufficientDataError("topics.words.too_little_text")
    word_ids = select_informative_word_ids(corpus, corpus.get_usable_word_ids(stop_words, MAX_VOCABULARY_SIZE))
    counts_by_stage = {
        stage: WordCounts.from_posts(corpus, stage_posts["index"].to_numpy(), word_ids)
        for (stage,), stage_posts in posts.select("stage", "index").group_by("stage", maintain_order=True)
    }
    has_stages = ALL_STAGES not in counts_by_stage
    counts = counts_by_stage[ALL_STAGES] = WordCounts.concat(list(counts_by_stage.values()))

    group_columns = ["start", "date", "stage", "polarity"]
    totals = posts.lazy().group_by(group_columns).len("total").sort(group_columns).collect(engine="streaming")
    members = posts.lazy().join(totals.lazy().with_row_index("group"), on=group_columns, nulls_equal=True)
    post_indices, post_groups = members.select("index", "group").collect(engine="streaming")
    group_indices = np.zeros(len(corpus), np.int32)
    group_indices[post_indices.to_numpy()] = post_groups.to_numpy()
    group_counts = counts.count_posts_by_group(group_indices, totals.height)
    document_frequencies = group_counts.sum(axis=0).astype(np.int64)
    if (document_frequencies >= 2).sum() < 3:
        raise InsufficientDataError("topics.words.too_little_text")
    vocabulary = corpus.vocabulary[word_ids].with_columns(posts=document_frequencies)
    sparse_counts = group_counts.tocoo()
    term_counts = totals[sparse_counts.row].select(
        *group_columns, term=sparse_counts.col, posts=sparse_counts.data.astype(np.int64)
    )

    keywords, pairs = _rank_keywords(counts_by_stage, vocabulary, all_posts["copy_group"], ranked_stage)
    all_stages = pl.lit(ALL_STAGES, totals["stage"].dtype)
    polar_words = [
        _select_polar_words(
            term_counts.with_columns(stage=all_stages), totals.with_columns(stage=all_stages), "stage", KEYWORD_COUNT
        )
    ]
    if has_stages:
        polar_words.append(_select_polar_words(term_counts, totals, "stage", KEYWORD_COUNT))
    words = vocabulary["word"]
    tables = {
        "keywords": keywords,
        "cooccurrence": pairs.with_columns(
            other=words.gather(pairs["other"]),
            topic=_compute_word_topics(counts, all_posts["topic"], pairs["term"].to_numpy()),
        ),
        "daily": _select_polar_words(term_counts, totals, "date", DAILY_WORD_COUNT),
        "leaning": pl.concat(polar_words),
        "new": _detect_scope_bursts(term_counts, totals, "stage"),
        "bursts": _detect_scope_bursts(term_counts, totals, "start").unique("term", keep="first", maintain_order=True),
    }
    tables = {
        name: table.with_columns(term=words.gather(table["term"])).rename({"term": "word"})
        for name, table in tables.items()
    }
    if "signature" in posts.columns:
        tables |= {
            name: remove_signature_words(tables[name], posts["signature"], vocabulary) for name in ("new", "bursts")
        }
    return tables
