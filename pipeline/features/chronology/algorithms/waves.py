"""Later waves of discussion in a file without news items, and the terms that are new in each."""

from dataclasses import dataclass
from datetime import date, timedelta
from statistics import median

import polars as pl

from ....core.schema import POST_DATE
from ....text.corpus import Corpus
from ....text.segmenting import get_tokenizer
from .distinctive_terms import count_word_posts

MAX_WAVE_COUNT = 2
_WAVE_LENGTH, _BASELINE_DAY_COUNT = timedelta(days=3), 5
#: A wave's first day has this many posts, this share of the busiest day's, and this multiple of the baseline's median.
_MIN_POST_COUNT, _MIN_PEAK_SHARE, _MIN_GROWTH = 30, 0.08, 3
#: A new term is in this many posts and this share of the wave, which is this multiple of its earlier share.
_MIN_TERM_POST_COUNT, _MIN_TERM_SHARE, _MIN_TERM_GROWTH = 5, 0.02, 5
_MAX_TERM_COUNT = 3


@dataclass(frozen=True)
class Wave:
    """A wave from `start`, the `rows` of its sampled posts, and the nouns that it adds to the discussion."""

    start: date
    rows: list[int]
    terms: list[str]


def _find_starts(daily_counts: dict[date, int], onset: date) -> list[date]:
    starts = [onset]
    min_count = max(_MIN_POST_COUNT, _MIN_PEAK_SHARE * max(daily_counts.values()))
    for day in sorted(daily_counts):
        baseline = median(daily_counts.get(day - timedelta(days=1 + index), 0) for index in range(_BASELINE_DAY_COUNT))
        if day - starts[-1] > _WAVE_LENGTH and daily_counts[day] >= max(min_count, _MIN_GROWTH * baseline):
            starts.append(day)
    return sorted(sorted(starts[1:], key=lambda day: -daily_counts[day])[:MAX_WAVE_COUNT])


def _list_new_terms(corpus: Corpus, rows: pl.Series, earlier_rows: pl.Series) -> list[str]:
    growth = pl.col("count") / len(rows) / ((pl.col("count_right").fill_null(0) + 1) / len(earlier_rows))
    word_ids = (
        count_word_posts(corpus, rows)
        .join(count_word_posts(corpus, earlier_rows), on="id", how="left")
        .filter(pl.col("count") >= max(_MIN_TERM_POST_COUNT, _MIN_TERM_SHARE * len(rows)), growth >= _MIN_TERM_GROWTH)
        .sort(-growth.log() * pl.col("count"), "id")["id"]
    )
    terms: list[str] = []
    for word in corpus.vocabulary["word"].gather(word_ids):
        is_noun = get_tokenizer().tag(word)[-1][1].startswith(("n", "j", "vn"))
        if is_noun and not any(word in term or term in word for term in terms):
            terms.append(word)
    return terms[:_MAX_TERM_COUNT]


def find_waves(posts: pl.DataFrame, corpus: Corpus, onset: date) -> list[Wave]:
    """Return the largest waves after `onset` among `posts` (`row`, `time`) that bring new terms, in time order."""
    waves = []
    for start in _find_starts(dict(posts.group_by(POST_DATE).len().rows()), onset):
        rows = posts.filter(POST_DATE.is_between(start, start + _WAVE_LENGTH, closed="left"))["row"]
        if terms := _list_new_terms(corpus, rows, posts.filter(POST_DATE.lt(start))["row"]):
            waves.append(Wave(start, rows.to_list(), terms))
    return waves
