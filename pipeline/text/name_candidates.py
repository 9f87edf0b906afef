"""Every span of many texts that could be a personal name, with its log odds against ordinary words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .code_points import (
    MAX_TOKEN_LENGTH,
    Indices,
    JoinedTexts,
    Scores,
    ScoreTable,
    build_character_mask,
    build_lattice,
    is_han,
    score_prefixes,
    score_suffixes,
    split_clauses,
)
from .name_cues import HAN, NICKNAME_PREFIXES, PLACE_SUFFIXES, PLACEHOLDER, TITLE
from .name_model import FREQUENT_WORD_SCORE, read_log_probabilities
from .name_thresholds import DISTRESS_THRESHOLD, NUMBER_THRESHOLD

_UNKNOWN_CHARACTER_SCORE, _UNKNOWN_GIVEN_SCORE, _REDUPLICATION_SCORE = -17.0, -11.0, -3.0
#: Added to the surname's log probability for a partial name, such as 王先生, 老王 or 王某.
_PARTIAL_NAME_SCORE = -2.0
#: Log probabilities of a given name's length, and of a title by its length.
_SHORT_GIVEN_SCORE, _LONG_GIVEN_SCORE, _SHORT_TITLE_SCORE, _LONG_TITLE_SCORE = -1.2, -0.4, -3.5, -1.5
#: A character with a higher log probability completes a name after one placeholder, as in 王某强.
_FREQUENT_GIVEN_SCORE = -5.5
#: The log odds compare the segmentations of these offsets from a candidate's start.
_CONTEXT_OFFSETS = np.arange(-MAX_TOKEN_LENGTH, 2 * MAX_TOKEN_LENGTH)[:, None]
#: Keeps the arrays of one batch in the CPU cache.
_BATCH_START_COUNT = 20_000

_IS_NICKNAME_PREFIX, _PRECEDES_GIVEN_NAME = build_character_mask(NICKNAME_PREFIXES), build_character_mask("小阿")
#: Before a title, as in 和妈妈, these are surnames only beside a number or a label.
_IS_FUNCTION_WORD = build_character_mask("和但那位")
#: Place suffixes, pronouns and particles.
_ENDS_NO_NAME = build_character_mask(PLACE_SUFFIXES + "我你他她了么吗呢吧啊喔啦")
_IS_PLACEHOLDER = build_character_mask("*＊×xX")
#: Patterns of the text after a surname, each with a mask of the characters that it can start with.
_Suffix = tuple[re.Pattern[str], NDArray[np.bool_]]
_TITLE: _Suffix = re.compile(TITLE), build_character_mask(TITLE)
_HOUSEHOLD: _Suffix = re.compile("家[一二两三四五六七八九]+[口位个人]"), build_character_mask("家")
_PLACEHOLDER: _Suffix = PLACEHOLDER, build_character_mask("某*＊×xX")
#: Lists pad a two-character name with a space. The lookbehinds exclude the middle of a word or of a padded name.
_PADDED_GIVEN_NAME: _Suffix = (
    re.compile(f"(?<!{HAN}.)(?<![^一-鿿]{HAN} .) (?![男女]){HAN}(?!{HAN})"),
    build_character_mask(" "),
)


@dataclass(frozen=True)
class _ScoreTables:
    words: ScoreTable
    surnames: ScoreTable
    given_characters: ScoreTable
    given_names: ScoreTable
    #: Whether a name can start with a character, by code.
    is_initial: NDArray[np.bool_]


@dataclass(frozen=True)
class _Form:
    """One form of name at the start positions that `indices` selects. The other fields are scalars or one per start."""

    indices: Indices
    #: The number of characters to mask.
    length: Indices | int
    #: The log probability of the first `scored_length` characters; with a `scored_length` of 0, the log odds.
    score: Scores | float
    scored_length: Indices | int


@cache
def _load_score_tables() -> _ScoreTables:
    words, surnames, given_characters, given_names = read_log_probabilities()
    return _ScoreTables(
        ScoreTable(words[:, 0], words[:, 1], _UNKNOWN_CHARACTER_SCORE),
        ScoreTable(surnames[:, 0], surnames[:, 1]),
        ScoreTable(given_characters[:, 0], given_characters[:, 1]),
        ScoreTable(given_names[:, 0], given_names[:, 1]),
        is_initial=build_character_mask("".join(surnames[:, 0].str.head(1)) + NICKNAME_PREFIXES),
    )


def list_candidates(texts: pl.Series, min_log_odds: Scores) -> pl.DataFrame:
    """Return `row`, `start`, `end` and `log_odds` of the possible names above each text's `min_log_odds`."""
    # No word or name crosses punctuation, and reposts and copies repeat most clauses, so each is scored once.
    clauses = split_clauses(texts)
    clauses = clauses.with_columns(min_log_odds=pl.Series(min_log_odds).gather(clauses["row"]))
    distinct_clauses = clauses.group_by("clause").agg(pl.min("min_log_odds"))
    candidates = _score_texts(distinct_clauses["clause"], distinct_clauses["min_log_odds"].to_numpy())
    candidates = candidates.with_columns(distinct_clauses["clause"].gather(candidates["row"])).drop("row")
    candidates = clauses.join(candidates, on="clause").filter(pl.col("log_odds") > pl.col("min_log_odds"))
    return candidates.select("row", pl.col("start", "end") + pl.col("offset"), "log_odds")


def _score_texts(texts: pl.Series, min_log_odds: Scores) -> pl.DataFrame:
    """Return the columns of `list_candidates`, from a scan of all of `texts`."""
    joined = JoinedTexts.from_series(texts)
    all_starts = np.flatnonzero(_load_score_tables().is_initial.take(joined.codes))
    batches = []
    for offset in range(0, max(1, len(all_starts)), _BATCH_START_COUNT):
        starts = _filter_starts(joined, all_starts[offset : offset + _BATCH_START_COUNT])
        batches.append(_score_starts(joined, starts, min_log_odds))
    return pl.DataFrame(
        dict(zip(("row", "start", "end", "log_odds"), map(np.concatenate, zip(*batches, strict=True)), strict=True))
    )


def compute_full_name_log_odds(term: str) -> float:
    """Return the log odds that the whole of `term` is a surname and a given name; minus infinity if it cannot be."""
    joined = JoinedTexts.from_series(pl.Series([term]))
    starts, log_odds = joined.row_starts, [-np.inf]
    for surname_length in (1, 2):
        if len(term) - surname_length in (1, 2):
            surname_score = _load_score_tables().surnames.get_scores(joined.get_keys(starts), surname_length)
            given_score = _score_given_names(joined, starts + surname_length)[len(term) - surname_length - 1]
            log_odds += list(surname_score + given_score - _score_words(joined, starts, len(term))[-1])
    return max(log_odds)


def _filter_starts(joined: JoinedTexts, starts: Indices) -> Indices:
    """Remove the positions at which a frequent word starts, and those within a mark such as 〔门牌〕."""
    starts = starts[_load_score_tables().words.get_scores(joined.get_keys(starts), 2) <= FREQUENT_WORD_SCORE]
    return starts[np.all([joined.codes.take(starts - distance) != ord("〔") for distance in (1, 2, 3)], axis=0)]


def _score_words(joined: JoinedTexts, starts: Indices, length: int) -> Scores:
    """Return the log probabilities of the first 0 to `length` characters at `starts` as ordinary words."""
    keys = joined.get_keys(starts + np.arange(length)[:, None])
    return score_prefixes(build_lattice(_load_score_tables().words, keys))


def _score_starts(
    joined: JoinedTexts, starts: Indices, min_log_odds: Scores
) -> tuple[Indices, Indices, Indices, Scores]:
    """Return the columns of `list_candidates` for the names at `starts`."""
    forms = list(_iter_forms(joined, starts))
    indices = np.concatenate([form.indices for form in forms])
    lengths, scores, scored_lengths = (
        np.concatenate([np.broadcast_to(getattr(form, name), form.indices.shape) for form in forms])
        for name in ("length", "score", "scored_length")
    )
    rows = joined.find_rows(starts)[indices]
    # Context can only lower the log odds, so the words of the span alone rule out most candidates.
    span_scores = np.vstack([_score_words(joined, starts, MAX_TOKEN_LENGTH - 1), np.full(len(starts), -np.inf)])
    selected = np.flatnonzero(scores - span_scores[scored_lengths, indices] > min_log_odds[rows])
    starts, rows, lengths = starts[indices[selected]], rows[selected], lengths[selected]
    log_odds = _compute_log_odds(joined, starts, scored_lengths[selected], scores[selected])
    is_likely, starts = log_odds > min_log_odds[rows], starts - joined.row_starts[rows]
    return rows[is_likely], starts[is_likely], (starts + lengths)[is_likely], log_odds[is_likely]


def _compute_log_odds(joined: JoinedTexts, starts: Indices, lengths: Indices, scores: Scores) -> Scores:
    """Return the log odds of each span being one token with log probability `scores`, against ordinary words."""
    distinct_starts, columns = np.unique(starts, return_inverse=True)
    lattice = build_lattice(_load_score_tables().words, joined.get_keys(distinct_starts + _CONTEXT_OFFSETS))
    left_scores = score_prefixes([word_scores[: MAX_TOKEN_LENGTH - index] for index, word_scores in enumerate(lattice)])
    suffix_scores = score_suffixes(lattice)
    right_scores = suffix_scores[MAX_TOKEN_LENGTH + lengths, columns]
    return np.where(lengths == 0, scores, left_scores[-1, columns] + scores + right_scores - suffix_scores[0, columns])


def _iter_forms(joined: JoinedTexts, starts: Indices) -> Iterator[_Form]:
    tables, keys = _load_score_tables(), joined.get_keys(starts)
    indices = np.flatnonzero(_IS_NICKNAME_PREFIX.take(joined.codes.take(starts)))
    prefixes, stems = joined.codes[starts[indices]], joined.codes[starts[indices] + 1]
    given_scores = np.where(_PRECEDES_GIVEN_NAME[prefixes], tables.given_characters.character_scores[stems], -np.inf)
    stem_scores = np.maximum(tables.surnames.character_scores[stems], given_scores)
    yield _Form(indices, 2, stem_scores + 2 * _PARTIAL_NAME_SCORE, 2)
    for surname_length in (1, 2):
        surname_scores = tables.surnames.get_scores(keys, surname_length)
        indices = np.flatnonzero(np.isfinite(surname_scores))
        for mask, *columns in _iter_surname_forms(joined, starts[indices], surname_length, surname_scores[indices]):
            selected = np.flatnonzero(mask)
            yield _Form(indices[selected], *(column[selected] if np.ndim(column) else column for column in columns))


def _iter_surname_forms(joined: JoinedTexts, starts: Indices, length: int, scores: Scores) -> Iterator[tuple]:
    """Yield a mask of `starts` and the other fields of `_Form`, for surnames of `length` characters with `scores`."""
    codes, ends, partial_scores = joined.codes, starts + length, scores + _PARTIAL_NAME_SCORE

    title_lengths = _measure_suffixes(joined, ends, _TITLE)
    has_title, is_function_word = title_lengths > 0, _IS_FUNCTION_WORD.take(codes.take(starts)) & (length == 1)
    next_codes = codes.take(ends + title_lengths)
    yield (
        has_title & is_function_word & ~is_han(next_codes) & ~_IS_PLACEHOLDER.take(next_codes),
        length,
        NUMBER_THRESHOLD,
        0,
    )
    title_scores = np.where(title_lengths == 1, _SHORT_TITLE_SCORE, _LONG_TITLE_SCORE)
    yield has_title & ~is_function_word, length, partial_scores + title_scores, length + title_lengths

    has_household = _measure_suffixes(joined, ends, _HOUSEHOLD) > 0
    yield has_household, length, partial_scores, length + 1
    is_introduced = (codes.take(starts - 1) == ord("姓")) & (codes.take(starts - 2) != ord("百"))
    yield is_introduced & ~has_title & ~has_household, length, DISTRESS_THRESHOLD + 1, 0

    placeholder_lengths = _measure_suffixes(joined, ends, _PLACEHOLDER)
    has_placeholder = placeholder_lengths > 0
    last_scores = _load_score_tables().given_characters.character_scores.take(codes.take(ends + 1))
    name_lengths = length + placeholder_lengths + ((placeholder_lengths == 1) & (last_scores > _FREQUENT_GIVEN_SCORE))
    yield has_placeholder, name_lengths, partial_scores, name_lengths

    yield _measure_suffixes(joined, ends, _PADDED_GIVEN_NAME) > 0, length + 2, NUMBER_THRESHOLD, 0
    for given_length, given_scores in enumerate(_score_given_names(joined, ends), 1):
        is_excluded = _ENDS_NO_NAME.take(codes.take(ends + given_length - 1))
        is_name = np.isfinite(given_scores) & ~is_excluded & ~has_placeholder & (title_lengths < 2)
        yield is_name, length + given_length, scores + given_scores, length + given_length


def _measure_suffixes(joined: JoinedTexts, positions: Indices, suffix: _Suffix) -> Indices:
    """Return the length of the match of `suffix` at each of `positions`, or 0."""
    pattern, is_initial = suffix
    lengths, indices = np.zeros_like(positions), np.flatnonzero(is_initial.take(joined.codes.take(positions)))
    matches = (pattern.match(joined.text, position) for position in positions[indices].tolist())
    lengths[indices] = [len(match[0]) if match else 0 for match in matches]
    return lengths


def _score_given_names(joined: JoinedTexts, starts: Indices) -> tuple[Scores, Scores]:
    """Return the log probabilities of given names of one and two characters at `starts`; minus infinity if not Han."""
    tables, keys = _load_score_tables(), joined.get_keys(starts)
    first_codes, second_codes = joined.codes.take(starts), joined.codes.take(starts + 1)
    first_scores, second_scores = (
        np.where(np.isfinite(scores), scores, np.where(is_han(codes), _UNKNOWN_GIVEN_SCORE, -np.inf))
        for codes in (first_codes, second_codes)
        for scores in [tables.given_characters.character_scores.take(codes)]
    )
    long_scores = first_scores + second_scores + _LONG_GIVEN_SCORE
    long_scores = np.where(
        first_codes == second_codes, np.maximum(long_scores, long_scores / 2 + _REDUPLICATION_SCORE), long_scores
    )
    return (
        np.maximum(first_scores + _SHORT_GIVEN_SCORE, tables.given_names.get_scores(keys, 1)),
        np.maximum(long_scores, tables.given_names.get_scores(keys, 2)),
    )
