"""Conversion of raw rows to displayable posts: cleaned, in simplified script, masked and pseudonymised."""

from contextlib import closing
from pathlib import Path

import polars as pl

from ...core.errors import UserError
from ...storage.readers.sheets import is_unnamed
from ...storage.readers.tables import open_sheets
from ...text.account_types import classify_authors, lookup_account_types
from ...text.cleaning import (
    clean_posts,
    convert_to_simplified,
    extract_own_part,
    extract_repost_chain,
    is_relayed,
    remove_emoticons,
)
from ...text.conditional_rewrite import transform_distinct
from ...text.masking import mask_contacts, mask_emails
from ...text.pseudonyms import Pseudonymizer
from .field_columns import iter_field_batches
from .layouts import require_fields, resolve_column_mapping
from .rows import parse_text_fields

_SHORT_TEXT_LENGTH = 12
_REDACTED_COLUMNS = ("text", "quoted", "checkin", "written_time")


def collect_account_names(rows: pl.LazyFrame, secret: str) -> Pseudonymizer:
    """Collect the institutions and mentioned names of each `file` in `rows`."""
    mentioned_names = (
        rows.drop_nulls("mentions")
        .select("file", name=pl.col("mentions").str.extract_all(r"[^,，;；@\s]+"))
        .explode("name")
        .drop_nulls()
        .unique()
    )
    return Pseudonymizer(secret, classify_authors(rows), frozenset(mentioned_names.collect().iter_rows()))


def prepare_posts(names: Pseudonymizer, rows: pl.DataFrame) -> pl.DataFrame:
    """Clean, mask and pseudonymise `rows`.

    To save memory, `own_text` is null where it equals `text`, as in most rows.
    """

    def replace_names(column: str) -> pl.Series:
        return names.replace_account_names(rows[column], rows["file"])

    rows = _redact_texts(names, clean_posts(rows))
    full_texts = rows["text"]
    own_texts, display_texts = extract_own_part(full_texts), remove_emoticons(full_texts)
    has_quote = pl.col("quoted").is_not_null() | pl.col("parent_author").is_not_null()
    return rows.with_columns(
        text=display_texts,
        own_text=pl.when(own_texts != display_texts).then(own_texts),
        relayed=pl.when(own_texts.str.len_chars() < _SHORT_TEXT_LENGTH).then(extract_repost_chain(full_texts)),
        quoted=transform_distinct(rows["quoted"], remove_emoticons),
        is_repost=(pl.col("is_repost") | has_quote | is_relayed(full_texts)) & ~pl.col("is_comment"),
        account_type=lookup_account_types(names.accounts, rows["author"], rows["file"]).fill_null("public"),
        **{column: replace_names(column) for column in ("author", "account", "parent_author")},
    ).drop("verified", "mentions")


def _redact_texts(names: Pseudonymizer, rows: pl.DataFrame) -> pl.DataFrame:
    """Pseudonymise, simplify and mask `_REDACTED_COLUMNS` as one series, so that each pattern is compiled once."""
    columns = [column for column in _REDACTED_COLUMNS if column in rows.columns]
    texts = pl.concat([rows[column] for column in columns], rechunk=True)
    indices = texts.is_not_null().arg_true()
    files = rows["file"].gather(indices % rows.height)

    def redact_texts(distinct_texts: pl.Series) -> pl.Series:
        return mask_contacts(convert_to_simplified(names.replace_mentions(mask_emails(distinct_texts), files)))

    texts = texts.scatter(indices, transform_distinct(texts.gather(indices), redact_texts, files))
    return rows.with_columns(
        texts.slice(index * rows.height, rows.height).alias(column) for index, column in enumerate(columns)
    )


def read_texts(path: Path, secret: str) -> pl.DataFrame:
    """Return one prepared row per row of the first table with a text column, in order.

    No time column is required and no row is skipped. In a single-column table, a blank line is an empty text.
    """
    first_error = None
    with closing(open_sheets(path)) as sheets:
        for sheet in sheets:
            mapping = resolve_column_mapping(sheet, {})
            try:
                require_fields(sheet, mapping, "text")
            except UserError as error:
                first_error = first_error or error
                continue
            is_single_column = sum(not is_unnamed(column) for column in sheet.sample().columns) == 1
            cells = pl.concat(iter_field_batches(sheet, mapping, keep_blank=is_single_column), how="diagonal")
            if cells.is_empty():
                raise UserError("ingest.error.no_rows", file=sheet.name)
            rows = parse_text_fields(cells).with_columns(file=cells["table"])
            posts = prepare_posts(collect_account_names(rows.lazy(), secret), rows).drop("file")
            return posts.with_columns(pl.col("own_text").fill_null(pl.col("text")))
    raise first_error or UserError("ingest.error.no_rows", file=path.name)
