"""Counts as pages and spreadsheets spell them."""

import re
import unicodedata
from decimal import Decimal

import polars as pl

_UNITS = {"": 1, "千": 10**3, "k": 10**3, "万": 10**4, "萬": 10**4, "w": 10**4, "m": 10**6, "亿": 10**8, "億": 10**8}
_LABEL = re.compile(r"^(?:转发|评论|点赞|赞|轉發|評論|讚)[数量]?:?")
_COUNT = re.compile(
    r"[\[(>+]?([0-9]{1,15}(?:[.,][0-9]{1,20})?(?:e\+?[0-9]{1,2})?)([千万萬亿億kwm]?)\+?[次条个人]?[\])]?"
)
_GROUPED = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}([,.'])[0-9]{3}(?:\1[0-9]{3})*(?![0-9e千万萬亿億kwm])")
_LARGEST = 10**12


def parse_counts(cells: pl.Series) -> pl.Series:
    """Whole numbers, null where blank or unreadable. A bare label such as 转发 is 0; `100万+` is its lower bound."""
    plain = cells.cast(pl.Int64, strict=False)
    spelled = cells.filter(plain.is_null()).drop_nulls().unique()
    if len(spelled):
        plain = plain.fill_null(
            cells.replace_strict(spelled, pl.Series(map(_parse_count, spelled), dtype=pl.Int64), default=None)
        )
    return pl.select(pl.when(plain.is_between(0, _LARGEST)).then(plain).alias(cells.name)).to_series()


def _parse_count(cell: str) -> int | None:
    text = re.sub(r"^'|[\s\ue000-\uf8ff\u200b]", "", unicodedata.normalize("NFKC", cell).lower())
    figure = _LABEL.sub("", text)
    if not figure:
        return 0 if text else None
    # A count has no fraction, so 1.921 can only be a thousands separator.
    found = _COUNT.fullmatch(_GROUPED.sub(lambda grouped: grouped[0].replace(grouped[1], ""), figure))
    if not found:
        return None
    count = Decimal(found[1].replace(",", ".")) * _UNITS[found[2]]
    return int(count) if count <= _LARGEST and (found[2] or count == int(count)) else None
