"""Detects text that was decoded with the wrong encoding. It is never repaired, because the lost bytes are unknown."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import polars as pl

from ...core.errors import UserError

#: Above this share of misdecoded rows a table is rejected; at or below it those rows are skipped.
MAX_MISDECODED_SHARE = 0.02
#: The GBK readings of the first two UTF-8 bytes of a Chinese character. All are rare in real text.
_GBK_MARKERS = "[{}]".format(
    bytes(byte for lead in range(0xE4, 0xEA) for trail in range(0x80, 0xC0) for byte in (lead, trail)).decode("gbk")
)
_UTF8_HAN_RUN = re.compile(rb"(?:[\xe4-\xe9][\x80-\xbf]{2}){2,}")
#: The non-ASCII characters of Latin-1 and Windows-1252, and the replacement for an undefined byte.
_WESTERN = "[\u0080-\u00ffŒœŠšŸŽžƒˆ˜–—‘’‚“”„†‡•…‰‹›€™\ufffd]"
#: A letter of three UTF-8 bytes, which bytes in another encoding rarely form by chance.
_WIDE_LETTER = r"[\p{L}&&[\u0800-\uffff]]"


def detect_misdecoded(texts: pl.Series) -> pl.Series:
    """Whether each text is UTF-8 read as GBK, GBK read as UTF-8, or either read as Windows-1252."""
    result = pl.repeat(False, len(texts), eager=True)
    indices = texts.str.contains(f"{_GBK_MARKERS}|[À-ÿ]|\ufffd|锟斤拷").arg_true()
    if indices.is_empty():
        return result
    candidates = texts.gather(indices)
    count = candidates.str.count_matches
    non_ascii_count = candidates.str.replace_all(r"[\x00-\x7f]+", "").str.len_chars()
    read_as_western = (
        candidates.str.contains(f"{_WESTERN}{{4}}")
        & (count("[À-ÖØ-öø-ÿ]") >= 2)
        & (count("[À-ÿ]") * 5 > non_ascii_count)
    ) & (count(_WESTERN) > 0.9 * non_ascii_count)
    # About one GBK character in five is a valid two-byte UTF-8 sequence, which distinguishes it from lost emoji.
    read_as_utf8 = detect_undecodable(candidates) & (count("\ufffd") >= 4) & (count("[\u0080-\u07ff]") > 0)
    replaced_twice = (count("锟斤拷") >= 2) & (count("锟") * 5 > non_ascii_count)
    read_as_gbk = (count(_GBK_MARKERS) >= 2) & (count(_GBK_MARKERS) * 8 > non_ascii_count)
    marked = read_as_gbk.arg_true()
    read_as_gbk.scatter(marked, pl.Series(map(_is_utf8_in_gbk, candidates.gather(marked)), dtype=pl.Boolean))
    return result.scatter(indices, read_as_western | read_as_utf8 | replaced_twice | read_as_gbk)


def detect_undecodable(texts: pl.Series) -> pl.Series:
    """Whether U+FFFD has replaced the words of each text, as opposed to emoji between words that are still legible."""
    result = pl.repeat(False, len(texts), eager=True)
    indices = texts.str.contains("\ufffd", literal=True).arg_true()
    indices = indices.filter(~texts.gather(indices).str.contains(f"{_WIDE_LETTER}{{3}}"))
    count = texts.gather(indices).str.count_matches
    return result.scatter(indices, count(_WIDE_LETTER) * 10 <= count("\ufffd"))


@lru_cache(maxsize=16)
def _is_misdecoded_header(header: str) -> bool:
    return detect_misdecoded(pl.Series([header])).item()


def check_header_encoding(name: str, header: Iterable[str | None], row_number: int) -> None:
    """Raise `UserError` if `header` is misdecoded, since no column could then be identified."""
    if _is_misdecoded_header(" ".join(filter(None, header))):
        raise UserError("ingest.error.misdecoded", file=name, row=row_number)


def detect_encoding_faults(texts: pl.Series) -> pl.DataFrame:
    """Return `is_misdecoded`, and `is_replaced`: whether a text was saved as `?`, or null for a null text."""
    is_replaced = texts.str.contains(r"^[\x00-\x7f]*\?{4}[\x00-\x7f]*$")
    return pl.DataFrame({"is_misdecoded": detect_misdecoded(texts), "is_replaced": is_replaced})


def check_text_encoding(table_names: Sequence[str], rows: pl.DataFrame) -> None:
    """Raise `UserError` if over `MAX_MISDECODED_SHARE` of a table's texts are misdecoded, or most were saved as `?`.

    `rows` has `table`, an index into `table_names`, `source_row` and the columns of `detect_encoding_faults`.
    """
    for column, error, max_count in (
        ("is_misdecoded", "misdecoded", MAX_MISDECODED_SHARE * pl.len()),
        ("is_replaced", "question_marks", pl.col("is_replaced").count() / 2),
    ):
        if rows[column].any():
            is_rejected = (pl.col(column).sum() > pl.max_horizontal(1, max_count)).over("table")
            for table, row in rows.filter(column, is_rejected).select("table", "source_row").head(1).rows():
                raise UserError(f"ingest.error.{error}", file=table_names[table], row=row)


def _is_utf8_in_gbk(text: str) -> bool:
    encoded = re.sub(r"[\x00-\x7f]+", " ", text).encode("gb18030")
    return sum(map(len, _UTF8_HAN_RUN.findall(encoded))) >= 0.3 * len(encoded)
