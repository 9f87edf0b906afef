"""Assignment of each post to one prefecture by a vote among the places that it names.

Follows the "relative majority voting" of the flood paper. `compute_place_votes` handles posts independently, so its
results can be cached; `resolve_ties` then uses the day's leading city. The result is deterministic, and null
without a match.
"""

from pathlib import Path

import polars as pl

from ....core.admin_units import load_units
from ....core.schema import IMPORTED_POST_SCHEMA, PLACE_SCHEMA
from ....text.conditional_rewrite import find_first_occurrences
from ..gazetteer import NAME_TYPES, Gazetteer, load_gazetteer
from ..settings import PlaceSettings
from ..shapes import find_counties
from .context import classify_mentions
from .mentions import find_mentions

#: The columns that `compute_place_votes` reads.
INPUT_COLUMNS = ("text", "quoted", "checkin", "latitude", "longitude")

_NAME_TYPE_WEIGHTS = {
    "province": 0.6,
    "prefecture": 1.0,
    "county": 1.0,
    "nickname": 1.0,
    "landmark": 0.9,
    "township": 0.85,
}
#: A check-in says where the author is, so it counts for less than any place in the text.
_COLUMN_WEIGHTS = {"text": 1.0, "quoted": 0.9, "checkin": 0.5}
_COORDINATE_WEIGHT = 0.2
#: The vote of a name that may be no place, which only the day's leader can confirm.
_TENTATIVE_WEIGHT = 0.001
#: A post that names this many places equally is a list, and about none of them.
_MIN_LIST_LENGTH = 4
#: A city leads a day when it has this many of the day's located posts, and this share of them.
_MIN_LEADER_POSTS, _MIN_LEADER_SHARE = 5, 0.1

_ROW, _PLACE, _KIND = pl.col("row"), pl.col("place"), pl.col("kind")
_CITY_KEY, _PROVINCE_KEY = _ROW * 1_000_000 + _PLACE, _ROW * 100 + _PLACE // 10_000
_IS_PROVINCE = _KIND == "province"


def _has_matching_row(key: pl.Expr, condition: pl.Expr) -> pl.Expr:
    return key.is_in(key.filter(condition).implode())


def _extract_meanings(posts: pl.DataFrame, place_gazetteer: Gazetteer) -> pl.DataFrame:
    """Return one row for each meaning of each name in the posts."""
    parts = pl.concat(
        posts.select("row", words=name, column_weight=pl.lit(weight), checkin=name == "checkin").drop_nulls("words")
        for name, weight in _COLUMN_WEIGHTS.items()
    )
    unsure_ids = place_gazetteer.meanings.filter(~pl.col("sure"))["id"].implode()
    # Many reposts quote one original, so each distinct text is searched once.
    parts = parts.with_columns(first_index=find_first_occurrences(parts["words"])).with_row_index("text")
    distinct_parts = parts.filter(pl.col("text") == pl.col("first_index"))
    mentions = find_mentions(distinct_parts["words"], place_gazetteer)
    mentions = classify_mentions(mentions.with_columns(is_sure=~pl.col("id").is_in(unsure_ids)))
    mentions = mentions.with_columns(distinct_parts["first_index"].gather(mentions["text"])).drop("text")
    mentions = parts.drop("words").join(mentions, on="first_index", maintain_order="left_right")
    mentions = mentions.drop("first_index").with_row_index("mention")
    # In 北京·南京大牌档 the city comes first, and the rest only refines it.
    is_venue = pl.col("checkin") & ~pl.col("text").is_first_distinct()
    return (
        mentions.with_columns(
            vote=pl.col("column_weight")
            * pl.when(is_venue).then(0.1).when("checkin").then(1.0).otherwise("context_weight"),
            has_place_context=pl.col("has_place_context") | (pl.col("checkin") & ~is_venue),
        )
        .join(place_gazetteer.meanings, on="id", maintain_order="left")
        .filter(~pl.col("is_road") | ((_KIND == "landmark") & (pl.col("word").str.len_chars() > 2)))
        .with_columns(sure=pl.col("sure") & ~pl.col("is_ambiguous"))
        .drop("text", "id", "column_weight", "checkin", "context_weight", "is_ambiguous", "is_road")
    )


def _build_coordinate_votes(posts: pl.DataFrame) -> pl.DataFrame:
    """Return the columns of `_extract_meanings` for the posts' coordinates, ordered after every name."""
    points = posts.drop_nulls(["longitude", "latitude"])
    prefectures = {adcode: int(unit.prefecture) for adcode, unit in load_units("county").items()}
    points = points.with_columns(find_counties(points["longitude"], points["latitude"])).drop_nulls("county")
    return points.select(
        "row",
        mention=(2**31 + _ROW).cast(pl.UInt32),
        word=pl.lit("GPS"),
        kind=pl.lit("county", NAME_TYPES),
        place=pl.col("county").replace_strict(prefectures, return_dtype=pl.Int64),
        county=pl.col("county").cast(pl.Int64),
        vote=_COORDINATE_WEIGHT,
        **dict.fromkeys(("sure", "usual", "has_one_meaning", "has_place_context"), True),
        is_adjacent=False,
    )


def _resolve_meanings(meanings: pl.DataFrame) -> pl.DataFrame:
    """Keep the meanings that the rest of the post supports best, and add `accepted`."""
    is_certain = pl.col("sure") & pl.col("has_one_meaning")
    is_minor = _KIND.is_in(["landmark", "township"]) | ~is_certain
    # 惠州西湖 is not Hangzhou's: a lesser name straight after a city or county belongs to it.
    after_city = (pl.col("mention") - 1).is_in(pl.col("mention").filter(~is_minor & ~_IS_PROVINCE).implode())
    meanings = meanings.filter(
        ~(is_minor & pl.col("is_adjacent") & after_city) | _has_matching_row(_CITY_KEY, ~is_minor)
    )
    in_province = _has_matching_row(_PROVINCE_KEY, is_certain) & (pl.col("sure") | (_KIND != "township"))
    support = pl.col("support")
    return (
        meanings.with_columns(
            support=pl.when(_has_matching_row(_CITY_KEY, is_certain)).then(2).otherwise(in_province.cast(pl.Int32))
        )
        .filter(support == support.max().over("mention"))
        .with_columns(
            accepted=(support > 0)
            | ((pl.col("sure") | pl.col("has_place_context")) & pl.col("usual").any().over("mention"))
        )
    )


def _count_votes(meanings: pl.DataFrame) -> pl.DataFrame:
    """Return the places with the most votes in each post, in order of first mention."""
    accepted, votes = pl.col("accepted"), pl.col("votes")
    weight = _KIND.replace_strict(_NAME_TYPE_WEIGHTS, return_dtype=pl.Float64) * pl.col("vote")
    # A province boosts its cities if one is named; otherwise it competes with all cities as "no place".
    has_named_city = _has_matching_row(_PROVINCE_KEY, accepted & ~_IS_PROVINCE)
    places = (
        meanings.with_columns(
            votes=pl.when(accepted).then(weight).otherwise(_TENTATIVE_WEIGHT),
            has_province_support=_has_matching_row(_PROVINCE_KEY, _IS_PROVINCE & accepted) & accepted & ~_IS_PROVINCE,
        )
        .filter(~(_IS_PROVINCE & has_named_city))
        .sort("row", "mention", "usual", descending=[False, False, True], maintain_order=True)
        .group_by("row", "place", maintain_order=True)
        .agg(
            votes.sum(),
            pl.col("accepted", "has_province_support").any(),
            pl.col("county").first(ignore_nulls=True),
            pl.col("mention").first(),
            "word",
            province=_IS_PROVINCE.first(),
        )
        .with_columns((votes * (1 + 0.3 * pl.col("has_province_support"))).round(4))
        .filter(votes == votes.max().over("row"))
        .filter(~pl.col("province"))
    )
    return places.select(
        "row",
        "accepted",
        "mention",
        pl.col("place", "county").cast(pl.String),
        place_evidence=pl.col("word").list.unique(maintain_order=True).list.head(4).list.join(" "),
    )


def compute_place_votes(posts: pl.DataFrame, settings: PlaceSettings, poi_path: Path | None = None) -> pl.DataFrame:
    """Return each post's best place (`PLACE_SCHEMA`) and the candidates for `resolve_ties` in `options`.

    `posts` holds `INPUT_COLUMNS`. `options` is null unless there is a tie or an unconfirmed name.
    """
    place_gazetteer = load_gazetteer(settings, poi_path)
    posts = posts.select(INPUT_COLUMNS).with_columns(row=pl.int_range(pl.len()))
    if not settings.checkins:
        posts = posts.with_columns(checkin=pl.lit(None, pl.String), latitude=pl.lit(None, pl.Float64))
    meanings = _extract_meanings(posts, place_gazetteer)
    if posts["latitude"].count():
        meanings = pl.concat([meanings, _build_coordinate_votes(posts)], how="diagonal")
    top_places = _count_votes(_resolve_meanings(meanings))
    is_list = pl.col("mention").is_first_distinct().sum().over("row") >= _MIN_LIST_LENGTH
    first_choices = top_places.filter(_ROW.is_first_distinct() & pl.col("accepted") & ~is_list)
    options = (
        top_places.filter(_ROW.is_duplicated() | ~pl.col("accepted"))
        .group_by("row")
        .agg(options=pl.struct(*PLACE_SCHEMA))
    )
    return (
        posts.select("row")
        .join(first_choices, on="row", how="left", maintain_order="left")
        .join(options, on="row", how="left", maintain_order="left")
        .select(*PLACE_SCHEMA, "options")
    )


def resolve_ties(votes: pl.DataFrame, days: pl.Series) -> pl.DataFrame:
    """Return `PLACE_SCHEMA`, assigning each undecided post to the option that leads its day, if any."""
    posts = votes.with_columns(day=days).with_row_index("row")
    leaders = (
        posts.select("day", "place")
        .filter(posts["options"].is_null() & _PLACE.is_not_null())
        .group_by("day", "place")
        .len("lead")
        .filter(
            pl.col("lead") >= pl.max_horizontal(_MIN_LEADER_POSTS, _MIN_LEADER_SHARE * pl.col("lead").sum().over("day"))
        )
    )
    selected_options = (
        posts.select("row", "day", "options")
        .drop_nulls("options")
        .explode("options")
        .unnest("options")
        .join(leaders, on=["day", "place"], maintain_order="left")
        .sort("lead", descending=True, maintain_order=True)
        .unique("row", keep="first")
    )
    return _replace_places(votes, selected_options)


def _replace_places(places: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """Return `PLACE_SCHEMA` of `places`, with the values of `changes` at its `row` indices."""
    changes = changes.sort("row")
    return pl.DataFrame(places[name].scatter(changes["row"], changes[name]) for name in PLACE_SCHEMA)


def inherit_parent_places(places: pl.DataFrame, posts: pl.DataFrame | pl.LazyFrame) -> pl.DataFrame:
    """Give an unlocated repost without own text its parent's place.

    `posts` holds `id`, `parent` and `has_no_own_text`.
    """
    rows = posts.lazy().with_row_index("row")
    reposts = rows.filter("has_no_own_text").select("row", id="parent").drop_nulls().collect(engine="streaming")
    reposts = reposts.filter(places["place"].gather(reposts["row"]).is_null())
    if reposts.is_empty():
        return places
    parents = rows.select("row", "id").filter(pl.col("id").is_in(reposts["id"].implode())).collect(engine="streaming")
    parent_places = places[parents["row"]].with_columns(parents["id"]).drop_nulls("place")
    return _replace_places(places, reposts.join(parent_places, on="id"))


def add_missing_inputs(table: pl.DataFrame) -> pl.DataFrame:
    """Add each missing member of `INPUT_COLUMNS` to `table` as a null column."""
    return table.with_columns(
        pl.lit(None, IMPORTED_POST_SCHEMA[name]).alias(name) for name in INPUT_COLUMNS if name not in table
    )


def locate_posts(posts: pl.DataFrame | pl.Series, settings: PlaceSettings | None = None) -> pl.DataFrame:
    """Return `PLACE_SCHEMA` for texts, or a table with `text` and optional `INPUT_COLUMNS`, treated as one day."""
    table = add_missing_inputs(posts.cast(pl.String).to_frame("text") if isinstance(posts, pl.Series) else posts)
    batches = table.iter_slices(20_000) if table.height else [table]
    votes = pl.concat(compute_place_votes(batch, settings or PlaceSettings()) for batch in batches)
    return resolve_ties(votes, pl.zeros(table.height, pl.Int8, eager=True))
