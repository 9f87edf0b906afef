"""Reconciling the columns that state whether an account is a verified organisation."""

import polars as pl

from ...storage.readers.column_aliases import ALIASES, normalize_header

_FLAG_HEADERS = ("verified", "user.verified", "isverified", "是否认证")
#: Values that mean an unverified or personal account, in a flag column or a type column.
_PERSONAL_VALUE = r"(?i)^\s*(?:-1|0|2[02]0)(?:\.0)?\s*$|^\s*(?:false|no|否)\s*$|普通|[未无非]认证|个人|达人|[黄橙红金]v"


def reconcile_verification(cells: pl.DataFrame, batch: pl.DataFrame) -> pl.DataFrame:
    """Set `cells["verified"]` to -1 (unverified) where any verification column of `batch` denies an organisation."""
    columns = [column for column in batch.columns if normalize_header(column) in (*ALIASES["verified"], *_FLAG_HEADERS)]
    if not columns:
        return cells
    if "verified" not in cells.columns:
        # A flag column alone does not tell an institution from a verified person, so the account name decides.
        cells = cells.with_columns(verified=pl.lit("true"))
    is_personal = batch.select(pl.any_horizontal(pl.col(column).str.contains(_PERSONAL_VALUE) for column in columns))
    return cells.with_columns(verified=pl.when(is_personal.to_series()).then(pl.lit("-1")).otherwise("verified"))
