"""Mapping of columns to fields: by known headers, then by header hints and value patterns."""

from collections.abc import Mapping

import polars as pl

from ...core.errors import UserError
from ...core.formatting import format_list
from ...storage.readers import value_patterns
from ...storage.readers.column_aliases import ALIASES, FIELD_OF, FOREIGN, HINTS, PUBLISHED, normalize_header
from ...storage.readers.sheets import SAMPLE_ROWS, Sheet, is_unnamed

COUNT_FIELDS = ("reposts", "comments", "likes")
_COMMENT_FIELDS = {"comment_text": "text", "comment_time": "time", "comment_author": "author", "comment_likes": "likes"}
_PROVINCES = (
    "北京|天津|上海|重庆|河北|山西|辽宁|吉林|黑龙江|江苏|浙江|安徽|福建|江西|山东|河南|湖北|湖南|广东|海南|四川|贵州|云南|陕西"
    "|甘肃|青海|台湾|内蒙古|广西|西藏|宁夏|新疆|香港|澳门|海外|其他"
)
IP_PREFIX = r"^(?:发布于|来自|IP属地[:：]?)\s*"


def infer_column_mapping(table: pl.DataFrame) -> dict[str, str]:
    """Return the inferred column name per field, omitting fields with more than one candidate."""
    sample = table.head(SAMPLE_ROWS)
    mapping = _map_columns_by_alias(sample)
    if "text" not in mapping and "comment_text" in mapping:
        mapping |= {field: mapping.pop(key) for key, field in _COMMENT_FIELDS.items() if key in mapping}
    _resolve_location_column(sample, mapping)

    def list_unmapped_columns() -> list[str]:
        return [
            column
            for column in sample.columns
            if normalize_header(column) not in FIELD_OF
            and column not in mapping.values()
            and not FOREIGN.search(normalize_header(column))
        ]

    _resolve_time_column(sample, mapping, list_unmapped_columns())
    for field, pattern in (("url", value_patterns.POST_URL), ("id", value_patterns.MID)):
        candidates = [
            column
            for column in list_unmapped_columns()
            if value_patterns.compute_match_fraction(sample[column], pattern) > 0.8
            and sample[column].null_count() < sample.height / 5
        ]
        if field not in mapping and len(candidates) == 1:
            mapping[field] = candidates[0]
    if "text" not in mapping and (text_column := _infer_text_column(sample, list_unmapped_columns())):
        mapping["text"] = text_column
    if (
        "ip_region" not in mapping
        and len(candidates := [column for column in list_unmapped_columns() if _is_ip_region_column(sample[column])])
        == 1
    ):
        mapping["ip_region"] = candidates[0]
    for field in (*COUNT_FIELDS, "ip_region", "checkin", "author"):
        candidates = [
            column
            for column in list_unmapped_columns()
            if HINTS[field].search(normalize_header(column)) and _is_plausible_column(field, sample[column])
        ]
        if field not in mapping and len(candidates) == 1:
            mapping[field] = candidates[0]
    return mapping


def resolve_column_mapping(sheet: Sheet, manual_mappings: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """Return the inferred mapping, overridden by the `manual_mappings` for this header.

    An empty column name unmaps the field.
    """
    sample = sheet.sample()
    column_by_folded_name = {normalize_header(column): column for column in sheet.first.columns}
    mapping = infer_column_mapping(sample)
    for field, column in manual_mappings.get(sheet.signature(), {}).items():
        mapping[field] = (
            column
            if column in sample.columns
            else column_by_folded_name.get(normalize_header(column), "")
            if column
            else ""
        )
    return mapping


def require_fields(sheet: Sheet, mapping: Mapping[str, str], *fields: str) -> None:
    """Raise `UserError` if `mapping` has no column for one of `fields`."""
    for field in fields:
        if not mapping.get(field):
            columns = [column[:30] for column in sheet.sample().columns]
            column_list = format_list(columns[:25]) + ("…" if len(columns) > 25 else "")
            raise UserError(f"ingest.error.no_{field}_column", file=sheet.name, columns=column_list)


def find_alias_columns(columns: list[str], field: str) -> list[str]:
    """Return the `columns` whose header is an alias of `field`, in order of preference."""
    aliases = ALIASES[field]
    return sorted(
        (column for column in columns if normalize_header(column) in aliases),
        key=lambda column: aliases.index(normalize_header(column)),
    )


def _is_plausible_column(field: str, cells: pl.Series) -> bool:
    if field in COUNT_FIELDS:
        return (
            value_patterns.drop_empty_cells(cells).is_empty()
            or value_patterns.compute_match_fraction(cells, value_patterns.COUNT) >= 0.5
        )
    return value_patterns.compute_match_fraction(cells, r"^https?://|^[\d.]+$|[。！]") < 0.5


def _is_ip_region_column(cells: pl.Series) -> bool:
    """Whether the values carry Weibo's IP region prefix, or are bare provinces under the header `region`."""
    if (
        value_patterns.compute_match_fraction(
            cells, rf"{IP_PREFIX}(?:中国)?(?:{_PROVINCES})$|^(?:发布于|IP属地[:：]?) *\p{{Han}}{{2,8}}$"
        )
        > 0.6
    ):
        return True
    return (
        normalize_header(cells.name) == "region"
        and value_patterns.compute_match_fraction(cells, f"^(?:中国)?(?:{_PROVINCES})$") > 0.6
    )


def _map_columns_by_alias(sample: pl.DataFrame) -> dict[str, str]:
    mapping = {}
    for field in ALIASES:
        columns = find_alias_columns(sample.columns, field)
        if field in COUNT_FIELDS:
            columns = [column for column in columns if _is_plausible_column(field, sample[column])]
        if len(columns) > 1:
            expected_pattern = {"id": value_patterns.MID + r"|^\w{9}$|E\+15", "text": value_patterns.PROSE}.get(
                field, "."
            )
            columns.sort(
                key=lambda column: value_patterns.compute_match_fraction(sample[column], expected_pattern) < 0.3
            )
        if columns:
            mapping[field] = columns[0]
    if not mapping.keys() & {"text", "comment_text", "comments"} and (
        columns := find_alias_columns(sample.columns, "comments")
    ):
        # 评论 can head the comments themselves as well as their number.
        mapping["comment_text"] = columns[0]
    return mapping


def _resolve_location_column(sample: pl.DataFrame, mapping: dict[str, str]) -> None:
    """A column called just "location" may hold the IP region or the profile's address instead of a check-in."""
    if normalize_header(mapping.get("checkin", "")) not in ("location", "位置", "地点"):
        return
    cells = sample[mapping["checkin"]]
    if value_patterns.compute_match_fraction(cells, IP_PREFIX) > 0.5:
        mapping.setdefault("ip_region", mapping.pop("checkin"))
    elif value_patterns.compute_match_fraction(cells, rf"^(?:{_PROVINCES})(?: \S+)?$") > 0.9 and len(
        value_patterns.drop_empty_cells(cells)
    ) > 0.8 * len(cells):
        del mapping["checkin"]


def _resolve_time_column(sample: pl.DataFrame, mapping: dict[str, str], unmapped_columns: list[str]) -> None:
    aliased_columns = find_alias_columns(sample.columns, "time")
    if mapping.get("time") and mapping["time"] not in aliased_columns:
        return
    time_columns = [
        column
        for column in aliased_columns
        if value_patterns.compute_match_fraction(sample[column], value_patterns.TIME) >= 0.5
    ]
    if not time_columns:
        hinted_columns = {column for column in unmapped_columns if HINTS["time"].search(normalize_header(column))}
        candidates = [
            column
            for column in unmapped_columns
            if value_patterns.compute_match_fraction(
                sample[column], value_patterns.TIME if column in hinted_columns else value_patterns.DATE
            )
            >= 0.6
        ]
        time_columns = (
            candidates
            if len(candidates) == 1
            else [column for column in candidates if PUBLISHED.search(normalize_header(column))]
        )
        if len(time_columns) != 1:
            return
    mapping["time"] = time_columns[0]
    dates = sample[time_columns[0]].str.strip_chars()
    if value_patterns.compute_match_fraction(dates, r"\d[:：点时]|^\d{10}") >= 0.5:
        return
    for column in aliased_columns + unmapped_columns:
        cells = sample[column].str.strip_chars()
        if value_patterns.compute_match_fraction(cells, value_patterns.CLOCK) >= 0.6 and "clock" not in mapping:
            mapping["clock"] = column
        elif (
            is_unnamed(column)
            and value_patterns.compute_match_fraction(cells, r"\d:\d") > 0.9
            and (cells.str.head(10) == dates).all()
        ):
            mapping["time"] = column


def _infer_text_column(sample: pl.DataFrame, unmapped_columns: list[str]) -> str | None:
    """The one column of prose that is much longer than any other, or that alone has a header like "content"."""
    mean_lengths = {}
    for column in unmapped_columns:
        if HINTS["checkin"].search(normalize_header(column)) and not HINTS["text"].search(normalize_header(column)):
            continue
        cells = value_patterns.drop_empty_cells(sample[column])
        is_prose = (
            value_patterns.compute_match_fraction(cells, value_patterns.PROSE) > 0.6
            and value_patterns.compute_match_fraction(cells, f"^https?://\\S+$|{value_patterns.DATE}") < 0.7
        )
        if is_prose and len(cells) >= sample.height / 3:
            mean_lengths[column] = int(cells.str.len_chars().sum()) / len(cells)
    ranked_columns = sorted(mean_lengths, key=mean_lengths.__getitem__, reverse=True)
    if not ranked_columns:
        return None
    hinted_columns = [column for column in ranked_columns if HINTS["text"].search(normalize_header(column))]
    if len(hinted_columns) == 1 and mean_lengths[hinted_columns[0]] >= mean_lengths[ranked_columns[0]] / 2:
        return hinted_columns[0]
    second_length = mean_lengths[ranked_columns[1]] if len(ranked_columns) > 1 else 0
    if sample.width == 1 or mean_lengths[ranked_columns[0]] >= max(8, 1.6 * second_length):
        return ranked_columns[0]
    return None
