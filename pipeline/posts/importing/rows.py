"""Parsing of table rows into posts with raw texts and names, marking each unusable row with a skip reason.

Fields that depend only on their own row are parsed batch by batch and spooled. Ids, times and skip reasons depend on
the whole table, and are resolved on narrow columns.
"""

from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import polars as pl

from ...core.errors import UserError
from ...storage.readers.column_aliases import normalize_header
from ...storage.readers.counts import parse_counts
from ...storage.readers.mojibake import check_text_encoding, detect_encoding_faults, detect_undecodable
from ...storage.readers.sheets import ROW
from ...storage.readers.value_patterns import WITHDRAWN
from ...storage.spool import Spool, attach_columns, combine_batches, prefetch_batches
from . import ids
from .layouts import COUNT_FIELDS, IP_PREFIX
from .post_times import TIME_FIELDS, resolve_post_times
from .settings import ImportSettings

#: Why a row is not a post of its own.
SKIP_REASON = pl.Enum(
    [
        "duplicate", "comment_row", "repeated_header", "unreadable", "garbled", "deleted", "no_text", "no_time",
        "bad_time", "year", "crawled_at", "date_order",
    ]
)  # fmt: skip
_AMBIGUOUS_TIME_REASONS = ("year", "crawled_at", "date_order")
#: Up to this share of rows with ambiguous times is skipped; above it the import fails and requests a setting.
_MAX_AMBIGUOUS_TIME_SHARE = 0.02
_COMMENT_HEADERS = ("commentid", "commentuser.nickname", "评论内容", "评论")
#: The source of each field of a comment that shares its row with its post, in order of preference.
_COMMENT_FIELDS = {
    "text": ("comment_text",), "time": ("comment_time", "time"), "author": ("comment_author",),
    "likes": ("comment_likes",), "parent_author": ("author",),
}  # fmt: skip
_BATCH_BYTES = 44 * 2**20


@dataclass(frozen=True)
class ParsedRows:
    """Parsed rows in `batches`, whose `table` column indexes the table names, with the number of repairs by type."""

    batches: list[pl.LazyFrame]
    #: How many rows had each kind of repair.
    repairs: dict[str, int]


def parse_table_rows(
    table_names: Sequence[str],
    batches: Iterable[pl.DataFrame],
    mapping: Mapping[str, str],
    settings: ImportSettings,
    spool: Spool,
) -> ParsedRows:
    """Parse the `batches` from `iter_field_batches` into posts, plus their comments if `settings.comments` is set."""
    is_comment = any(normalize_header(mapping.get(field, "")) in _COMMENT_HEADERS for field in ("id", "author", "text"))
    if mapping["time"] in (mapping.get("id"), mapping.get("bid"), mapping.get("url")):
        batches = (batch.drop("time") for batch in batches)
    stored_cells: list[pl.LazyFrame] = []
    present_fields: set[str] = set()

    def iter_batches() -> Generator[pl.DataFrame, None, None]:
        for cells in prefetch_batches(combine_batches(batches, _BATCH_BYTES)):
            present_fields.update(cells.columns)
            if settings.comments:
                fields = {field for sources in _COMMENT_FIELDS.values() for field in sources}
                columns = {field: _get_field_expression(cells, field) for field in fields}
                stored_cells.append(spool.store_table(cells.select(ROW, "table", "header", "broken", **columns)))
            yield cells

    # Closing waits for the prefetching thread, which reads the open file.
    with closing(iter_batches()) as cell_batches:
        posts = _parse_rows(table_names, cell_batches, settings, is_comment, spool)
    if not settings.comments or "comment_text" not in present_fields:
        return posts
    comment_fields = {
        field: source
        for field, sources in _COMMENT_FIELDS.items()
        if (source := next(filter(present_fields.__contains__, sources), None))
    }
    comment_cells = (
        cells.with_columns(post_batch.select(parent="id").collect())
        .filter(pl.col("comment_text").is_not_null() & ~pl.col("header"))
        .select(ROW, "table", "parent", "header", "broken", shifted=False, **comment_fields)
        .collect()
        for cells, post_batch in zip(stored_cells, posts.batches, strict=True)
    )
    rows = posts.batches + _parse_rows(table_names, comment_cells, settings, True, spool).batches
    return ParsedRows(
        [pl.concat(rows).sort("table", maintain_order=True).collect().lazy()] if len(table_names) > 1 else rows,
        posts.repairs,
    )


def parse_text_fields(
    cells: pl.DataFrame, is_comment: bool = False, has_parent: pl.Series | bool = False
) -> pl.DataFrame:
    """Parse the fields that depend on neither ids nor times."""
    get_field = partial(_get_field_expression, cells)
    original = get_field("original").str.to_lowercase()
    comment_mask = (original == "评论").fill_null(False) | is_comment
    is_flagged_repost = original.str.contains("^(?:false|0|no|否|[转轉])") | get_field("repost").str.contains(
        "(?i)^(?:true|1|yes|是)"
    )
    return cells.select(
        source_row=pl.col(ROW).cast(pl.Int64),
        author=pl.coalesce(get_field("author"), get_field("author_id")).str.strip_chars("'@ "),
        account=ids.parse_account_ids(get_field("author_id")),
        verified=get_field("verified"),
        parent_author=get_field("parent_author").str.strip_chars("'@ "),
        is_repost=(is_flagged_repost.fill_null(False) | get_field("quoted").is_not_null() | has_parent) & ~comment_mask,
        is_comment=comment_mask,
        beside_comment=get_field("comment_text").is_not_null(),
        text=_mask_matching(get_field("text"), WITHDRAWN).fill_null(""),
        quoted=_mask_matching(get_field("quoted"), WITHDRAWN),
        mentions=get_field("mentions"),
        checkin=_mask_matching(get_field("checkin"), "^#|https?://"),
        latitude=_parse_degrees(get_field("latitude"), 90),
        longitude=_parse_degrees(get_field("longitude"), 180),
        ip_region=_parse_ip_region(get_field("ip_region")),
    )


def _mask_matching(cells: pl.Expr, pattern: str) -> pl.Expr:
    return pl.when(~cells.str.contains(pattern)).then(cells)


def _get_field_series(cells: pl.DataFrame, field: str) -> pl.Series:
    return cells[field] if field in cells.columns else pl.repeat(None, cells.height, dtype=pl.String, eager=True)


def _get_field_expression(cells: pl.DataFrame, field: str) -> pl.Expr:
    return pl.col(field) if field in cells.columns else pl.lit(None, pl.String)


def _parse_batch(cells: pl.DataFrame, is_comment: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the fields that are final, and the narrow columns that `_parse_rows` resolves per table."""
    get_field = partial(_get_field_series, cells)
    recovered_ids = ids.recover_ids(*map(get_field, ("id", "bid", "url")))
    parents = ids.parse_parent_ids(get_field("parent"))
    counts = {field: parse_counts(get_field(field)) for field in COUNT_FIELDS}
    fields = parse_text_fields(cells, is_comment, parents["names_parent"]).with_columns(cells["table"], **counts)
    faults = detect_encoding_faults(cells["text"])
    text, is_repost = pl.col("text"), fields["is_repost"]
    # A repost without text is retained, since it still spreads a post.
    skip_reasons = {
        "repeated_header": pl.col("header"),
        "unreadable": pl.col("broken"),
        "garbled": pl.lit(faults["is_misdecoded"] | detect_undecodable(cells["text"])),
        "deleted": text.is_not_null() & (fields["text"] == "") & ~is_repost,
        "no_text": text.is_null() & ~is_repost,
    }
    spelling = pl.coalesce(_get_field_expression(cells, "id_hash"), recovered_ids["written"])
    unresolved = cells.select(
        "table", "shifted", *faults, parents["parent"], recovered_ids["id"], fields["source_row"],
        *(field for field in TIME_FIELDS if field in cells.columns),
        spelling=pl.when(spelling.ne_missing(recovered_ids["id"])).then(spelling),
        skip=_select_skip_reason(skip_reasons),
        ids=recovered_ids["recovered"],
        counts=pl.any_horizontal(counts[field].is_null() & get_field(field).is_not_null() for field in COUNT_FIELDS),
    )  # fmt: skip
    return fields, unresolved


def _parse_rows(
    table_names: Sequence[str],
    batches: Iterable[pl.DataFrame],
    settings: ImportSettings,
    is_comment: bool,
    spool: Spool,
) -> ParsedRows:
    stored_batches, unresolved_parts = [], []
    for cells in batches:
        fields, unresolved = _parse_batch(cells, is_comment)
        source = pl.Series("source", table_names).gather(fields["table"])
        stored_batches.append(spool.store_table(fields.with_columns(source)))
        unresolved_parts.append(unresolved)
    rows = pl.concat(unresolved_parts, how="diagonal")
    check_text_encoding(table_names, rows)
    times = resolve_post_times(rows, settings, is_comment)
    no_time, written_time = pl.lit(times["time"].is_null()), _get_field_expression(rows, "time")
    skip_reasons = {
        "no_time": written_time.is_null() & no_time,
        **{ambiguity: pl.lit(times["needs"] == ambiguity) for ambiguity in _AMBIGUOUS_TIME_REASONS},
        "bad_time": no_time,
    }
    rows = rows.with_columns(
        *times.select("time", "has_clock", "crawled", times="derived", zones="moved", crawl_times="replaced"),
        skip=pl.coalesce("skip", _select_skip_reason(skip_reasons)),
        written_time=pl.when(no_time).then(written_time),
    )
    _reject_ambiguous_times(table_names, rows, settings)
    rows = _resolve_parents(rows.with_columns(id=_derive_missing_ids(rows, stored_batches)))
    repair_flags = pl.col("ids", "times", "zones", "crawl_times", "shifted", "counts") & pl.col("skip").is_null()
    resolved = rows.select("id", "time", "has_clock", "crawled", "skip", "written_time", "parent")
    return ParsedRows(attach_columns(stored_batches, resolved), rows.select(repair_flags.sum()).row(0, named=True))


def _parse_degrees(cells: pl.Expr, limit: int) -> pl.Expr:
    degrees = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return pl.when((degrees.abs() <= limit) & (degrees != 0)).then(degrees)


def _parse_ip_region(cells: pl.Expr) -> pl.Expr:
    region = cells.str.replace(IP_PREFIX, "")
    return pl.when(
        region.str.contains(r"^\p{Han}[\p{Han} ,，/-]{1,20}$|^[A-Z][a-z ]{2,20}$") & (region != "未知")
    ).then(region)


def _select_skip_reason(conditions: Mapping[str, pl.Expr]) -> pl.Expr:
    """Return the first reason whose condition holds, or null."""
    return pl.coalesce(pl.when(condition).then(pl.lit(reason, SKIP_REASON)) for reason, condition in conditions.items())


def _reject_ambiguous_times(table_names: Sequence[str], rows: pl.DataFrame, settings: ImportSettings) -> None:
    for ambiguity in _AMBIGUOUS_TIME_REASONS:
        if not (rows["skip"] == ambiguity).any():
            continue
        is_ambiguous = pl.col("skip") == ambiguity
        is_rejected = is_ambiguous.sum() > _MAX_AMBIGUOUS_TIME_SHARE * pl.len()
        # Do not prompt again once `settings.year` is set: the ledger reports the rows that remain ambiguous.
        if ambiguity == "crawled_at" and settings.year is not None:
            is_rejected &= pl.col("skip").null_count() == 0
        rejected_rows = rows.filter(is_ambiguous & is_rejected.over("table"))
        for table, row, value in rejected_rows.select("table", "source_row", "written_time").head(1).rows():
            count = rejected_rows.filter(table=table).height
            raise UserError(
                f"ingest.error.needs_{ambiguity}", file=table_names[table], row=row, value=value[:40], count=count
            )


def _derive_missing_ids(rows: pl.DataFrame, batches: Sequence[pl.LazyFrame]) -> pl.Series:
    """Return `id`, with an id derived from author, time and text for each post that has none."""
    is_missing = rows["id"].is_null() & rows["skip"].is_null()
    if not is_missing.any():
        return rows["id"]
    key = pl.concat_str(
        pl.col("author").fill_null(""),
        pl.col("time").dt.epoch("s"),
        pl.col("text").str.replace_all(r"\s", ""),
        separator="\n",
    )
    derived_ids = [
        ids.derive_ids(batch.filter("is_missing").select(key).collect().to_series())
        for batch in attach_columns(batches, rows.select("time", is_missing=is_missing))
    ]
    return rows["id"].scatter(is_missing.arg_true(), pl.concat(derived_ids))


def _resolve_parents(rows: pl.DataFrame) -> pl.DataFrame:
    """Turn each `parent` that is spelled as its table spells an id into that id. No post is its own parent."""
    spellings = rows.filter(pl.col("spelling") != pl.col("id")).select("table", parent="spelling", parent_id="id")
    if spellings.height:
        spellings = spellings.unique().unique(["table", "parent"], keep="none")
        matches = rows.select("table", "parent").join(
            spellings, on=["table", "parent"], how="left", maintain_order="left"
        )
        rows = rows.with_columns(parent=pl.coalesce(matches["parent_id"], "parent"))
    return rows.with_columns(parent=pl.when(pl.col("parent").ne_missing(pl.col("id"))).then("parent"))
