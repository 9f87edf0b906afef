"""The parts of texts that are close enough to a cue to be searched for private names."""

import numpy as np
import polars as pl

from .code_points import JoinedTexts, build_character_mask
from .conditional_rewrite import replace_pattern
from .name_cues import ROW_CUES

_WINDOW_RADIUS = 50
#: Noncharacters that enclose each cue, since polars returns only the position of a pattern's first match.
_CUE_START, _CUE_END = "\ufdd0", "\ufdd1"
_IS_MARK, _IS_SENTENCE_END = build_character_mask(f"{_CUE_START}{_CUE_END}。！？，"), build_character_mask("。！？")


def find_windows(texts: pl.Series) -> pl.DataFrame:
    """Return `row`, `start` and `end` of the disjoint ranges that cover `_WINDOW_RADIUS` characters around each cue.

    A range starts with a clause and ends with a sentence. The ranges are in ascending order.
    """
    unmarked_texts = replace_pattern(texts, f"[{_CUE_START}{_CUE_END}]", " ")
    marked_cue = f"{_CUE_START}${{0}}{_CUE_END}"
    marked_texts = replace_pattern(unmarked_texts, ROW_CUES[0], marked_cue).str.replace_all(ROW_CUES[1], marked_cue)
    cued_rows = (marked_texts.str.len_bytes() > unmarked_texts.str.len_bytes()).arg_true()
    texts, joined = texts.gather(cued_rows), JoinedTexts.from_series(marked_texts.gather(cued_rows))
    positions = np.flatnonzero(_IS_MARK.take(joined.codes))
    marks = joined.codes[positions]
    is_cue_start, is_cue_end = marks == ord(_CUE_START), marks == ord(_CUE_END)
    is_delimiter = is_cue_start | is_cue_end
    rows = joined.find_rows(positions[is_cue_start])
    # From here on, positions refer to the joined texts without the delimiters.
    row_starts = joined.row_starts - 2 * np.searchsorted(rows, np.arange(len(texts)))
    row_ends = row_starts + texts.str.len_chars().to_numpy()
    positions -= np.cumsum(is_delimiter) - is_delimiter
    clause_starts = np.r_[0, positions[~is_delimiter] + 1]
    sentence_ends = np.r_[positions[_IS_SENTENCE_END[marks]] + 1, len(joined.codes) + _WINDOW_RADIUS]
    start_indices = np.searchsorted(clause_starts, positions[is_cue_start] - _WINDOW_RADIUS, "right") - 1
    starts = np.maximum(clause_starts[start_indices.clip(0)], row_starts[rows])
    end_indices = np.searchsorted(sentence_ends, positions[is_cue_end] + _WINDOW_RADIUS, "right")
    ends = np.minimum(sentence_ends[end_indices], row_ends[rows])
    is_first = starts > np.r_[-1, ends][:-1]
    rows, starts, ends = rows[is_first], starts[is_first], ends[np.roll(is_first, -1)]
    return pl.DataFrame(
        {"row": cued_rows.gather(rows), "start": starts - row_starts[rows], "end": ends - row_starts[rows]}
    )
