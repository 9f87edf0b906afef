"""The Parquet file in which an event archive carries an import: its posts, its skipped rows and its ledger."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from ...core.errors import UserError
from ...core.i18n import Message
from ...core.schema import IMPORTED_POST_SCHEMA, TIME_DTYPE
from .exports import Export, TableSummary, require_posts
from .rows import SKIP_REASON

_LEDGER_METADATA_KEY = "guanchao.ledger"
#: The columns beside a post's. Format 1 has neither them nor the ledger.
_EXTRA_COLUMNS = pl.Schema({"skip": SKIP_REASON, "written_time": pl.String(), "label_key": pl.String()})


@dataclass(frozen=True)
class _Ledger:
    tables: list[TableSummary]
    repairs: dict[str, int]


def _redact_rejection_reasons(tables: list[TableSummary]) -> list[TableSummary]:
    """The reason for leaving a table out quotes its first row unmasked, so only the fact is kept."""
    return [replace(table, left_out=table.left_out and Message("ingest.ledger.left_out")) for table in tables]


def write_archived_posts(
    path: Path, posts: pl.LazyFrame, skipped: pl.LazyFrame, import_metadata: Mapping[str, Any]
) -> None:
    """Write the `import` step's `posts` (with `label_key` added), `skipped` rows and `import_metadata` to `path`."""
    ledger = msgspec.convert(import_metadata, _Ledger)
    ledger = replace(ledger, tables=_redact_rejection_reasons(ledger.tables))
    skipped = skipped.rename({"reason": "skip", "time": "written_time"})
    pl.concat([posts, skipped], how="diagonal").sink_parquet(
        path, compression="zstd", metadata={_LEDGER_METADATA_KEY: msgspec.json.encode(ledger).decode()}
    )


def read_archived_posts(path: Path, file_name: str) -> Export:
    """Read the prepared rows of an earlier import, with the names of their original files."""
    try:
        with path.open("rb") as file:
            metadata = pl.read_parquet_metadata(file)
            file.seek(0)
            schema = {**IMPORTED_POST_SCHEMA, **_EXTRA_COLUMNS}
            rows = pl.read_parquet(file)
        if "account_type" not in rows.columns:
            # Format 1 stores the type as `voice`, where a private account is `ordinary` or null.
            rows = rows.with_columns(
                account_type=pl.col("voice").cast(pl.String).replace("ordinary", "public").fill_null("public")
            )
        rows = rows.select(list(schema if _LEDGER_METADATA_KEY in metadata else IMPORTED_POST_SCHEMA))
        rows = pl.concat([_EXTRA_COLUMNS.to_frame(), rows], how="diagonal_relaxed").cast(pl.Schema(schema))
        if _LEDGER_METADATA_KEY in metadata:
            ledger = msgspec.json.decode(metadata[_LEDGER_METADATA_KEY], type=_Ledger)
        else:
            counts = rows.group_by("source", maintain_order=True).len().rows()
            ledger = _Ledger([TableSummary(source, "Guanchao", {}, row_count) for source, row_count in counts], {})
    except (pl.exceptions.PolarsError, msgspec.DecodeError):
        raise UserError("ingest.error.damaged", file=file_name) from None
    rows = rows.drop("row").with_columns(
        own_text=pl.when(pl.col("own_text") != pl.col("text")).then("own_text"),
        crawled=pl.lit(None, TIME_DTYPE),
        account=pl.lit(None, pl.String),
        beside_comment=False,
        is_archived=True,
        file=pl.lit(0, pl.UInt32),
    )
    require_posts(file_name, rows)
    return Export([rows.lazy()], _redact_rejection_reasons(ledger.tables), ledger.repairs)
