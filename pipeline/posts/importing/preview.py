"""The first rows of a file as the import will read them. Like every page, a preview shows no name or contact detail."""

from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import polars as pl

from ...core.errors import UserError
from ...core.i18n import t
from ...rendering.blocks import Table
from ...storage.readers import value_patterns
from ...storage.readers.sheets import SAMPLE_ROWS, Sheet, is_unnamed
from ...storage.readers.tables import open_sheets
from ...storage.spool import Spool
from .exports import require_posts
from .field_columns import iter_field_batches
from .layouts import require_fields, resolve_column_mapping
from .preparation import collect_account_names, prepare_posts
from .rows import parse_table_rows
from .settings import ImportSettings

_MAX_SHEET_COUNT = 30
_PREVIEW_ROW_COUNT = 6
_PREVIEW_COLUMNS = ("time", "author", "text", "quoted", "reposts", "comments", "likes", "checkin", "ip_region")


@dataclass(frozen=True)
class ImportPreview:
    """Either a `table` of the first posts or the `error` that prevents their import."""

    table: Table | None = None
    error: UserError | None = None


def read_sheet_heads(path: Path, name: str) -> list[Sheet]:
    """Return the first rows of each table in the file, as sheets that can be read repeatedly."""
    with closing(open_sheets(path, name)) as sheets:
        heads = (replace(sheet, first=sheet.first.head(SAMPLE_ROWS), rest=iter(())) for sheet in sheets)
        return list(islice(heads, _MAX_SHEET_COUNT))


def build_import_preview(sheet: Sheet, settings: ImportSettings, secret: str) -> ImportPreview:
    """Return the first masked posts of `sheet` as `settings` would import them, or the import error."""
    mapping = resolve_column_mapping(sheet, settings.mappings)
    try:
        require_fields(sheet, mapping, "text", "time")
        with Spool() as spool:
            batches = parse_table_rows(
                [sheet.name], iter_field_batches(sheet, mapping), mapping, settings, spool
            ).batches
            rows = pl.concat(batches).rename({"table": "file"}).collect()
        require_posts(sheet.name, rows)
    except UserError as error:
        return ImportPreview(error=error)
    retained_rows = (
        rows.filter(pl.col("skip").is_null()).unique("id", keep="first", maintain_order=True).head(_PREVIEW_ROW_COUNT)
    )
    posts = prepare_posts(collect_account_names(rows.lazy(), secret), retained_rows)
    time = pl.col("time").dt
    posts = posts.with_columns(
        time=pl.when("has_clock").then(time.strftime("%Y-%m-%d %H:%M")).otherwise(time.strftime("%F"))
    )
    visible_columns = posts.select(name for name in _PREVIEW_COLUMNS if posts[name].null_count() < posts.height)
    skipped_count = rows.height - rows["skip"].null_count()
    note = t("ingest.page.preview_skipped", n=skipped_count, rows=rows.height) if skipped_count else ""
    return ImportPreview(Table("", visible_columns.rename(lambda name: t(f"ingest.column.{name}")), note=note))


def format_column_label(sheet: Sheet, column: str) -> str:
    """Return the header of `column`, or its value type if it has none, since its values may be names."""
    if not is_unnamed(column):
        return column
    type_patterns = {"time": value_patterns.DATE, "number": r"^[\d.,]+$", "text": r"\S{15}", "words": "."}
    value_type = next(
        (
            value_type
            for value_type, pattern in type_patterns.items()
            if value_patterns.compute_match_fraction(sheet.first[column], pattern) > 0.5
        ),
        "words",
    )
    return t(f"ingest.page.unnamed.{value_type}", n=column[1:])
