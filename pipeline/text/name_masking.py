"""Masking the names of contacts, victims and missing persons.

Only the windows around cues are searched. There, a candidate that starts with a surname is masked when its log odds
exceed a threshold set by its context. Names with no known surname are found by form and position alone. Each stage
tests all windows with polars or NumPy, and calls Python only for those that it may change.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import groupby
from operator import itemgetter

import polars as pl

from . import name_cues as cues
from .conditional_rewrite import find_matching_rows
from .name_cues import PERSON
from .name_fields import build_field_prefilter, find_field_names
from .name_model import load_name_model
from .name_rules import mask_by_form, mask_by_position
from .name_spans import Spans, find_likely_names
from .name_windows import find_windows

_MAX_PASSES = 4


def mask_names(texts: pl.Series) -> pl.Series:
    """Replace private names with `PERSON`. Numbers in `texts` must already be masked: their marks are cues."""
    windows = find_windows(texts)
    if windows.is_empty():
        return texts
    start, end = pl.col("start"), pl.col("end")
    windows = windows.with_columns(window=pl.lit(texts.gather(windows["row"])).str.slice(start, end - start))
    results = _mask_windows(windows["window"].unique())
    changed_windows = windows.filter(pl.col("window").is_in(pl.Series(list(results), dtype=pl.String).implode()))
    text_by_row = _get_rows(texts, changed_windows["row"].unique().to_list())
    for row, row_windows in groupby(changed_windows.iter_rows(), itemgetter(0)):
        text, pieces, names, previous_end = text_by_row[row], [], set[str](), 0
        for _, start_index, end_index, window in row_windows:
            masked_window, window_names = results[window]
            pieces += [text[previous_end:start_index], masked_window]
            names |= window_names
            previous_end = end_index
        # A name that a window contains is masked throughout its text.
        text_by_row[row] = _mask_occurrences("".join(pieces) + text[previous_end:], names)
    return _replace_rows(texts, text_by_row)


def _mask_windows(windows: pl.Series) -> dict[str, tuple[str, set[str]]]:
    """Return the masked text and the names that it contained, for each of the distinct `windows` that changes."""
    results: dict[str, tuple[str, set[str]]] = {}
    texts, names_by_row = windows, defaultdict[int, set[str]](set)
    # A mask is a cue for the next name of a list, so each text is searched again until a pass leaves it unchanged.
    for _ in range(_MAX_PASSES):
        masked = mask_by_form(texts)
        masked = _mask_spans(masked, find_likely_names(masked), names_by_row)
        named_texts = _get_rows(masked, list(names_by_row))
        masked = _replace_rows(
            masked, {row: _mask_occurrences(text, names_by_row[row]) for row, text in named_texts.items()}
        )
        masked = mask_by_position(masked)
        field_texts = _get_rows(masked, find_matching_rows(masked, build_field_prefilter()).to_list())
        masked = _mask_spans(masked, {row: find_field_names(text) for row, text in field_texts.items()}, names_by_row)
        rows = (masked != texts).arg_true().to_list()
        if not rows:
            break
        names = [names_by_row[row] for row in rows]
        windows, texts, names_by_row = windows.gather(rows), masked.gather(rows), defaultdict(set, enumerate(names))
        results.update(zip(windows, zip(texts, names, strict=True), strict=True))
    return results


def _get_rows(texts: pl.Series, rows: list[int]) -> dict[int, str]:
    return dict(zip(rows, texts.gather(rows).to_list(), strict=True))


def _replace_rows(texts: pl.Series, text_by_row: Mapping[int, str]) -> pl.Series:
    rows = sorted(text_by_row)
    return texts.clone().scatter(rows, pl.Series([text_by_row[row] for row in rows])) if rows else texts


def _mask_spans(texts: pl.Series, spans_by_row: Mapping[int, Spans], names_by_row: dict[int, set[str]]) -> pl.Series:
    """Replace the ascending spans of each row with `PERSON`, and add those of several characters to `names_by_row`."""
    text_by_row = _get_rows(texts, list(spans_by_row))
    for row, spans in spans_by_row.items():
        text, pieces, previous_end = text_by_row[row], [], 0
        for start, end in spans:
            pieces.append(text[previous_end:start])
            previous_end = end
        names_by_row[row].update(text[start:end] for start, end in spans if end - start > 1)
        text_by_row[row] = PERSON.join([*pieces, text[previous_end:]])
    return _replace_rows(texts, text_by_row)


def _mask_occurrences(text: str, names: set[str]) -> str:
    """Mask every occurrence of `names` and of their given names, except dictionary words and parts of places."""
    given_names = {name[1:] for name in names if len(name) == 3 and name[1] not in "某*＊xX×"}
    for name in sorted(names | given_names, key=lambda name: (-len(name), name)):
        if name not in load_name_model().words:
            first_piece, *remaining_pieces = text.split(name)
            text = first_piece + "".join(
                (name if cues.PLACE_AFTER.match(piece) else PERSON) + piece for piece in remaining_pieces
            )
    return text
