"""The spans that the name model accepts as private names in their context."""

import re
from collections import defaultdict
from functools import cache

import polars as pl

from . import name_cues as cues
from .code_points import gather_excerpts
from .name_candidates import list_candidates
from .name_exemptions import PublicHashtags, is_homograph, is_public_person
from .name_fields import is_common_word, is_rare_character
from .name_model import load_name_model
from .name_thresholds import CONTEXT_RADIUS, Evidence, compute_min_thresholds, filter_by_threshold

Spans = list[tuple[int, int]]

_RARE_GIVEN_SCORE = -9.5
#: Function words that follow a name far more often than they end one.
_TRAILING_WORDS = "的家于与在是说被等住用"
#: No name contains these characters, and a request is incomplete without them.
_DANGER_CHARACTER = re.compile("[断淹塌漏困没救]")
_CONJOINED_KINSHIP = re.compile(f"和(?:{cues.KINSHIP})")
_CONJOINED_PERSON = re.compile(f"和(?:[我他她]|{cues.RELATION})")
_KINSHIP, _HAN = re.compile(cues.KINSHIP), re.compile(cues.HAN)


def find_likely_names(texts: pl.Series) -> dict[int, Spans]:
    """Return the disjoint `(start, end)` spans of names in ascending order, by the index of each text that has one."""
    candidates = list_candidates(texts, compute_min_thresholds(texts))
    if candidates.is_empty():
        return {}
    rows = candidates["row"].to_numpy()
    excerpts, offsets = gather_excerpts(texts, rows, candidates["start"].to_numpy(), CONTEXT_RADIUS)
    candidates = candidates.with_columns(text=excerpts, offset=offsets)
    candidates = filter_by_threshold(candidates.with_columns(pl.col("start", "end") - pl.col("offset")), texts)
    length = pl.col("end") - pl.col("start")
    priority = pl.col("log_odds") - pl.col("threshold") / 2 + 2 * pl.col("delimiter_count") + length
    candidates = candidates.sort(priority, "offset", "start", "end", descending=True)
    spans_by_row: dict[int, Spans] = defaultdict(list)
    assigned_indices: set[tuple[int, int]] = set()
    get_hashtags = cache(lambda row: PublicHashtags.from_text(texts[row]))
    # Among overlapping candidates, the one with the highest priority decides.
    columns = candidates.select("row", "text", "offset", "start", "end", *Evidence._fields)
    for row, text, offset, start, end, *flags in columns.iter_rows():
        indices = [(row, offset + index) for index in range(start, end)]
        if not assigned_indices.isdisjoint(indices) or not _can_be_name(text, start, end):
            continue
        assigned_indices.update(indices)
        end -= end - start == 3 and _starts_next_word(text, end - 1)
        evidence = Evidence(*flags)
        if evidence.is_private or not (
            is_homograph(text, start, end, evidence)
            or cues.COMPANY.match(text, start)
            or is_public_person(text, start, end)
            or (end - start == 3 and _can_follow_name(text, end - 1) and is_public_person(text, start, end - 1))
            or get_hashtags(row).has_subject(offset + start, offset + end, evidence)
        ):
            spans_by_row[row].append((offset + start, offset + end))
    return {row: sorted(spans) for row, spans in spans_by_row.items()}


def _can_be_name(text: str, start: int, end: int) -> bool:
    """Whether the span neither starts a place, nor is a kinship term, nor describes a danger."""
    is_kinship = _KINSHIP.match(text, start) or _CONJOINED_KINSHIP.match(text, start)
    return not (is_kinship or cues.PLACE_AFTER.match(text, end) or _DANGER_CHARACTER.search(text, start, end))


def _can_follow_name(text: str, index: int) -> bool:
    """Whether the character at `index` is a function word, starts a dictionary word or is rare in given names."""
    model, bigram = load_name_model(), text[index : index + 2]
    is_rare = model.given_characters.get(text[index], -99) < _RARE_GIVEN_SCORE
    return is_rare or text[index] in "和与跟向也都又还就" or (len(bigram) == 2 and bigram in model.words)


def _starts_next_word(text: str, index: int) -> bool:
    """Whether the last character of a three-character candidate, at `index`, belongs to the following words."""
    model = load_name_model()
    if text[index - 1 : index + 1] in model.given_names or text[index - 2 : index] in model.surnames:
        return False
    if text[index] in _TRAILING_WORDS or _CONJOINED_PERSON.match(text, index):
        return True
    if not _HAN.match(text, index + 1) or cues.PLACEHOLDER.match(text, index):
        return False
    is_word = is_common_word(text[index : index + 2]) or not is_rare_character(text[index])
    return is_word and model.given_characters.get(text[index], -99) < _RARE_GIVEN_SCORE
