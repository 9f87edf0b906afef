"""Word statistics of a selection, and related words."""

from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from ...core.errors import InsufficientDataError
from ...core.formatting import format_list
from ...posts.schema import ALL_STAGES, KEYWORDS_STEP, STAGES_STEP, WORDS_STEP
from ...posts.selection import ALL_POSTS, Selection, build_word_predicate, select_posts
from ...storage.query_cache import cache_query
from ...storage.results import Results
from ...text.corpus import Corpus
from ...text.settings import StopWords
from .algorithms.hashtags import build_hashtag_tables
from .algorithms.related_words import find_related_words
from .algorithms.word_tables import REQUIRED_COLUMNS, build_word_tables
from .schema import WORD_VECTORS_STEP

#: Under a filter other than the stage, words are recounted in at most this many posts.
FILTERED_SAMPLE_SIZE = 10_000


@dataclass(frozen=True)
class WordStatistics:
    """The tables of the `keywords` step for one selection.

    `sample_size` is the number of sampled posts, or None if all selected posts were counted.
    """

    tables: dict[str, pl.DataFrame]
    stage: int
    bin_hours: int
    sample_size: int | None

    def get_stage_table(self, name: str) -> pl.DataFrame:
        """Return the rows of the table `name` for the selected stage."""
        return self.tables[name].filter(stage=self.stage)


@cache_query
def load_word_statistics(
    results: Results, selection: Selection = ALL_POSTS, ranks_every_stage: bool = False
) -> WordStatistics:
    """Return the word statistics of `selection`: stored if it filters by stage at most, otherwise recomputed.

    Recomputed keywords cover only the whole selection and only TF-IDF, unless `ranks_every_stage`.
    """
    keywords_result, stage = results[KEYWORDS_STEP], selection.stage or ALL_STAGES
    bin_hours, sample_size = keywords_result.metadata["hours"], None
    if selection.apply_filters(stage=None) == ALL_POSTS:
        tables = {
            name: keywords_result.read_table(name)
            for name in keywords_result.manifest.tables
            if name not in ("tagged", "signatures")
        }
    else:
        selected_posts = select_posts(results, selection).select(REQUIRED_COLUMNS).with_columns(counted=True).collect()
        if selected_posts.is_empty():
            raise InsufficientDataError("posts.none")
        posts = selected_posts.gather_every(-(-selected_posts.height // FILTERED_SAMPLE_SIZE))
        corpus = Corpus(
            results[WORDS_STEP].read_rows("words", posts["row"].to_list()), results[WORDS_STEP].read_table("vocabulary")
        )
        hashtags = keywords_result.scan_table("tagged").filter(pl.col("row").is_in(posts["row"].implode())).collect()
        signatures = keywords_result.read_table("signatures")
        posts = posts.join(signatures, on="row", how="left", maintain_order="left")
        tables = build_word_tables(
            corpus, posts, bin_hours, results.load_settings(StopWords).words, None if ranks_every_stage else stage
        ) | build_hashtag_tables(hashtags, posts, bin_hours)
        sample_size = posts.height if posts.height < selected_posts.height else None
    if stage not in tables["keywords"]["stage"]:
        raise InsufficientDataError("topics.words.too_little_text")
    if selection.stage:
        start, end = results[STAGES_STEP].read_table("stages").filter(stage=stage).select("start", "end").row(0)
        tables["daily"] = tables["daily"].filter(
            pl.col("date").is_between(start.date(), (end - timedelta(seconds=1)).date())
        )
        for name in ("bursts", "hashtag_bursts"):
            tables[name] = tables[name].filter(pl.col("period").is_between(start, end, "left"))
    return WordStatistics(tables, stage, bin_hours, sample_size)


def query_related_words(results: Results, words: tuple[str, ...]) -> pl.DataFrame:
    """Return the nearest words (word, posts, similarity). Raise `InsufficientDataError` if `words` have no vector."""
    similar_words = find_related_words(results[WORD_VECTORS_STEP].read_table("vectors"), words)
    if similar_words.is_empty():
        raise InsufficientDataError("topics.related.unknown", words=format_list(words))
    return similar_words


def count_burst_posts(results: Results, selection: Selection, bursts: pl.DataFrame, bin_hours: int) -> list[int]:
    """Count the selected posts that contain each burst's `word` in its `period`, copies included, as a list does."""
    periods = [Selection(start, start + timedelta(hours=bin_hours)).build_predicate() for start in bursts["period"]]
    matches = [
        period & build_word_predicate(word.split()) for period, word in zip(periods, bursts["word"], strict=True)
    ]
    posts = select_posts(results, selection).filter(pl.any_horizontal(False, *periods))
    counts = posts.select(match.sum().alias(str(index)) for index, match in enumerate(matches))
    return list(counts.collect().row(0)) if matches else []
