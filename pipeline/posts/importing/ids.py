"""Parsing of Weibo post ids: the 16-digit mid, its base-62 form (bid), and ids corrupted by spreadsheets."""

import hashlib
import string

import polars as pl

from ...storage.readers import value_patterns

_BASE62 = {character: value for value, character in enumerate(string.digits + string.ascii_letters)}
#: The upper bits of a mid count seconds from this Unix time. Undocumented; good to about two minutes.
_MID_EPOCH = 515_483_463
_MID_RANGE = (3_300_000_000_000_000, 8_000_000_000_000_000)
#: What tools write for "no parent", two hashes among them; and names and phone numbers, which ids must not expose.
_INVALID_ID_PATTERN = (
    r"^(?:|0|-1|d41d8cd98f00b204e9800998ecf8427e|e6fda0f0d3e0adfff69e334462d1ef6a|1[3-9]\d{9})$|[^!-?A-~]"
)
_ROUNDED_ID_PATTERN = r"^\d(?:[.,]\d+)?[eE]\+?\d+$"


def _clean_id_cells(cells: pl.Series) -> pl.Series:
    """Ids without the guards that keep a spreadsheet from reading them as numbers."""
    if cells.null_count() == len(cells):
        return cells
    cells = cells.str.strip_chars("'=\"\t ").str.strip_suffix(".0")
    return cells.scatter(cells.str.contains(_INVALID_ID_PATTERN).arg_true(), None)


def _parse_mids(codes: pl.Series) -> pl.Series:
    """The mid, as a number, of each cell that holds a mid or a bid."""
    mids = codes.cast(pl.Int64, strict=False)
    bid_indices = ((codes.str.len_bytes() == 9) & mids.is_null()).arg_true()
    if len(bid_indices):
        bids = codes.gather(bid_indices)
        digits = [
            bids.str.slice(index, 1).replace_strict(_BASE62, default=None, return_dtype=pl.Int64) for index in range(9)
        ]
        middle, low = (((a * 62 + b) * 62 + c) * 62 + d for a, b, c, d in (digits[1:5], digits[5:]))
        decoded_mids = pl.when((middle < 10**7) & (low < 10**7)).then(digits[0] * 10**14 + middle * 10**7 + low)
        mids = mids.scatter(bid_indices, pl.select(decoded_mids).to_series())
    return pl.select(pl.when(mids.is_between(*_MID_RANGE)).then(mids)).to_series()


def _parse_id_cells(cells: pl.Series) -> pl.DataFrame:
    """Return `exact` (the id, if the cell holds all of it), `near` (a rounded id) and `slack` (its maximum error)."""
    cells = _clean_id_cells(cells)
    numbers = cells.cast(pl.Int64, strict=False)
    if numbers.null_count() == cells.null_count():
        return pl.select(exact=cells, near=pl.lit(None, pl.Int64), slack=0.0)
    rounded_id = pl.when(cells.str.contains(_ROUNDED_ID_PATTERN)).then(cells.str.replace(",", ".", literal=True))
    digit_count = rounded_id.str.extract(r"^([\d.]+)").str.len_bytes().cast(pl.Int64) - 1
    approximate_id = rounded_id.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False)
    return pl.select(
        exact=pl.when(rounded_id.is_null())
        .then(pl.coalesce(_parse_mids(cells).cast(pl.String), cells))
        .when(digit_count >= 16)
        .then(approximate_id.cast(pl.String)),
        near=approximate_id,
        slack=pl.lit(10.0).pow(16 - digit_count.clip(1)),
    )


def recover_ids(ids: pl.Series, bids: pl.Series, urls: pl.Series) -> pl.DataFrame:
    """Return `id` (null if unrecoverable), `written` (the spelling that parent cells use) and the flag `recovered`.

    A spreadsheet keeps at most 15 digits. The id in `bids` or `urls` replaces a rounded id if it matches the
    remaining digits.
    """
    parsed_ids = _parse_id_cells(ids)
    exact_id = pl.col("exact")
    number = exact_id.cast(pl.Int64, strict=False)
    alternative_mid = _parse_mids(_clean_id_cells(bids)).fill_null(
        _parse_mids(urls.str.extract(value_patterns.POST_URL))
    )
    is_consistent = (
        pl.when(exact_id.is_not_null())
        .then((number % 10 == 0) & ((number - alternative_mid).abs() < 10))
        .otherwise(((pl.col("near") - alternative_mid).abs() <= pl.col("slack")).fill_null(True))
    ) & alternative_mid.is_not_null()
    return parsed_ids.select(
        id=pl.when(is_consistent).then(alternative_mid.cast(pl.String)).otherwise(exact_id),
        written=exact_id,
        recovered=(is_consistent & ids.is_not_null() & exact_id.ne_missing(alternative_mid.cast(pl.String))).fill_null(
            False
        ),
    )


def parse_parent_ids(cells: pl.Series) -> pl.DataFrame:
    """Return `parent` (null if a spreadsheet rounded it) and `names_parent` (whether the cell refers to a parent)."""
    parsed_ids = _parse_id_cells(cells)
    return parsed_ids.select(parent="exact", names_parent=pl.col("exact").is_not_null() | pl.col("near").is_not_null())


def is_exact_mid(ids: pl.Series) -> pl.Series:
    """Return whether each id is a mid that does not end in 0, a digit that a spreadsheet may have substituted."""
    return (_parse_mids(ids) % 10 != 0).fill_null(False)


def extract_id_times(ids: pl.Series) -> pl.Series:
    """Return the naive China time encoded in each mid; null for other ids."""
    seconds = _parse_mids(ids) // 2**22 + (_MID_EPOCH + 8 * 3600)
    return (seconds * 1_000_000).cast(pl.Datetime("us"))


def derive_ids(keys: pl.Series) -> pl.Series:
    """Hash `keys` into ids for posts without one. The result is stable across releases and machines."""
    return pl.Series(["x" + hashlib.blake2b(key.encode(), digest_size=9).hexdigest() for key in keys], dtype=pl.String)


def is_derived(ids: pl.Expr) -> pl.Expr:
    """Return whether each id came from `derive_ids`."""
    return ids.str.contains("^x[0-9a-f]{18}$")


def parse_account_ids(cells: pl.Expr) -> pl.Expr:
    """Return account ids without spreadsheet escapes; null for placeholders and rounded ids."""
    cells = cells.str.strip_chars("'=\"\t ").str.strip_suffix(".0")
    return pl.when(~cells.str.contains(f"^(?:|0|-1|-|None|null|NaN|nan)$|{_ROUNDED_ID_PATTERN}")).then(cells)
