"""An analyst's tables of points of interest, of population and of real events.

Each reader takes a table of text cells and returns the rows that it could use, or raises `UserError` when there are
none. Places may be given as adcodes or as names, in one column or spread over province, city and county columns.
"""

import re

import polars as pl

from ...core.admin_units import load_units
from ...core.errors import UserError
from ...storage.readers.counts import parse_counts
from ...storage.readers.times import parse_times
from .algorithms.locating import add_missing_inputs, compute_place_votes
from .settings import PlaceSettings
from .shapes import find_counties

_HEADER_PATTERNS = {
    "name": "name|poi|poiname|title|名称|地名|地点名称|poi名称|兴趣点|地标",
    "adcode": "adcode|code|citycode|行政区划代码|区划代码|行政代码|代码|区域编码",
    "province": "province|pname|省|省份",
    "city": "city|cityname|prefecture|市|城市|地市|市州|地级市|所在城市|所属城市",
    "county": "county|district|adname|区县|县区|县|区|县市区|所在区县|所属区县",
    "place": "place|region|area|location|地点|地区|区域|行政区|位置",
    "longitude": "longitude|lon|lng|x|经度",
    "latitude": "latitude|lat|y|纬度",
    "people": "population|people|pop|(常住|户籍|总)?人口数?",
    "date": "date|time|day|日期|时间",
    "what": "what|event|whathappened|description|事件|事项|内容|情况|发生了什么",
}
_PLACE_COLUMNS = ("province", "city", "county", "place")
#: A name in more cities than this is a chain or a common word.
_MAX_CITIES_PER_NAME = 3
_MAX_NAME_LENGTH, _MAX_DESCRIPTION_LENGTH = 30, 200


def _match_columns(table: pl.DataFrame) -> dict[str, pl.Series]:
    """Map field names to the columns whose headers match, ignoring a parenthesised unit after a header."""
    normalized_headers = {name: re.sub(r"[（(].*|[\s_]", "", name).lower() for name in reversed(table.columns)}
    return {
        field: table[name]
        for field, pattern in _HEADER_PATTERNS.items()
        for name, header in normalized_headers.items()
        if re.fullmatch(pattern, header)
    }


def _require_column(columns: dict[str, pl.Series], field: str, file_name: str, file_type: str) -> pl.Series:
    if field not in columns:
        raise UserError(f"geo.files.{file_type}.columns", file=file_name)
    return columns[field]


def _resolve_place_names(columns: dict[str, pl.Series]) -> pl.Series:
    """Return each row's most specific adcode, resolved from the names in `columns`."""
    names = pl.select(text=pl.concat_str(list(columns.values()), ignore_nulls=True))
    unique_names = names.unique()
    code_by_name = {unit.name: code for code, unit in load_units("prefecture").items()}
    votes = compute_place_votes(add_missing_inputs(unique_names.select(checkin="text")), PlaceSettings())
    codes = unique_names.with_columns(votes.select("county", "place")).select(
        "text", code=pl.coalesce(pl.col("text").replace_strict(code_by_name, default=None), "county", "place")
    )
    return names.join(codes, on="text", how="left", maintain_order="left")["code"]


def _resolve_places(columns: dict[str, pl.Series], file_name: str, file_type: str) -> pl.DataFrame:
    """Return `place` and `county` per row, from its adcode, else its names, else its coordinates."""
    prefectures = {
        code: unit.prefecture for level in ("county", "prefecture") for code, unit in load_units(level).items()
    }
    names = {field: columns[field] for field in _PLACE_COLUMNS if field in columns}
    codes = [columns[field].str.extract(r"^(\d{6})") for field in ("adcode", *_PLACE_COLUMNS[::-1]) if field in columns]
    if names:
        codes.append(_resolve_place_names(names))
    if {"longitude", "latitude"} <= columns.keys():
        codes.append(
            find_counties(*(columns[axis].cast(pl.Float64, strict=False) for axis in ("longitude", "latitude")))
        )
    if not codes:
        raise UserError(f"geo.files.{file_type}.columns", file=file_name)
    code = pl.coalesce(
        pl.when(pl.lit(candidate_code).is_in(list(prefectures))).then(candidate_code) for candidate_code in codes
    )
    return pl.select(
        place=code.replace_strict(prefectures, default=None, return_dtype=pl.String),
        county=pl.when(code.is_in(list(load_units("county")))).then(code),
    )


def _require_rows(rows: pl.DataFrame, file_name: str, file_type: str) -> pl.DataFrame:
    if rows.is_empty():
        raise UserError(f"geo.files.{file_type}.no_rows", file=file_name)
    return rows


def parse_place_names(text: str) -> tuple[str, ...]:
    """Split `text` on whitespace, commas and semicolons into unique names of at least two characters."""
    names = tuple(dict.fromkeys(re.findall(r"[^\s,，、;；]+", text)))
    for name in names:
        if len(name) < 2:
            raise UserError("geo.names.too_short", name=name)
    return names


def parse_points_of_interest(table: pl.DataFrame, file_name: str) -> pl.DataFrame:
    """Return `name`, `place` and `county`, with one row per name and prefecture."""
    columns, name, county = _match_columns(table), pl.col("name"), pl.col("county")
    rows = (
        _resolve_places(columns, file_name, "poi")
        .with_columns(name=_require_column(columns, "name", file_name, "poi"))
        .filter(pl.col("place").is_not_null(), name.str.len_chars().is_between(2, _MAX_NAME_LENGTH))
        .filter(name.str.contains(r"\p{Han}.*\p{Han}"))
        .group_by("name", "place")
        .agg(county=county.min(), other=county.max())
        .select("name", "place", pl.when(county == pl.col("other")).then(county))
        .filter(pl.len().over("name") <= _MAX_CITIES_PER_NAME)
    )
    return _require_rows(rows.sort("name", "place"), file_name, "poi")


def parse_population(table: pl.DataFrame, file_name: str) -> pl.DataFrame:
    """Return `adcode` and `people`, keeping the largest value per adcode.

    A header with 万 scales values by 10,000.
    """
    columns = _match_columns(table)
    cells = _require_column(columns, "people", file_name, "population")
    if "name" in columns and "place" not in columns:
        columns["place"] = columns["name"]
    scaled_values = cells.str.replace_all(r"[,，\s]", "").cast(pl.Float64, strict=False) * (
        10_000 if "万" in cells.name else 1
    )
    rows = _resolve_places(columns, file_name, "population").select(
        adcode=pl.coalesce("county", "place"), people=pl.coalesce(pl.lit(scaled_values), parse_counts(cells))
    )
    rows = rows.drop_nulls().filter(pl.col("people").is_between(1, 2e9)).group_by("adcode").max()
    return _require_rows(rows.sort("adcode"), file_name, "population")


def parse_incidents(table: pl.DataFrame, file_name: str, year: int) -> pl.DataFrame:
    """Return `date`, `place`, `county`, `where` (the original text) and `what`.

    Rows with an unresolved place are retained. `year` completes dates that have none.
    """
    columns = _match_columns(table)
    dates = parse_times(_require_column(columns, "date", file_name, "incidents"), year).dt.date()
    descriptions = _require_column(columns, "what", file_name, "incidents").str.head(_MAX_DESCRIPTION_LENGTH)
    columns.setdefault("place", pl.repeat(None, table.height, dtype=pl.String, eager=True))
    place_text = pl.concat_str([columns[field] for field in _PLACE_COLUMNS if field in columns], ignore_nulls=True)
    rows = _resolve_places(columns, file_name, "incidents").with_columns(
        date=dates, where=place_text, what=descriptions
    )
    return _require_rows(rows.drop_nulls(["date", "what"]).sort("date", maintain_order=True), file_name, "incidents")
