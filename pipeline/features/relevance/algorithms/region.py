"""The event's region, and the posts that report an incident outside it."""

from functools import cache

import polars as pl

from ....core.admin_units import load_units
from ....core.foreign_places import load_foreign_places
from ...sentiment.algorithms.linear import FloatArray

#: An event has a region if one province or foreign country is named in this share of its posts.
_MIN_REGION_SHARE = 0.2
#: Provinces and countries with this share of the leading one's posts belong to the region.
_MIN_RELATIVE_SHARE = 0.1
#: The score of a neighbouring province, which the event may affect.
_NEIGHBOUR_SCORE = 0.4
#: A place is the subject of a post if it starts within this number of characters.
_MAX_PLACE_OFFSET = 40


@cache
def load_area_by_name() -> dict[str, str]:
    """Return the area, a province's adcode or a foreign country, of each prefecture, province and foreign place."""
    units = (*load_units().values(), *load_units("province").values())
    return {unit.short_name: unit.province for unit in units} | load_foreign_places()


def _compute_area_shares(texts: pl.Series, core_weights: FloatArray) -> dict[str, float]:
    """Return the share of `core_weights` of the `texts` that name each area, in descending order."""
    area_by_name = load_area_by_name()
    names = texts.str.extract_many(list(area_by_name), leftmost=True)
    shares = (
        pl.DataFrame({"name": names, "share": core_weights / core_weights.sum()})
        .with_row_index()
        .explode("name")
        .drop_nulls()
        .with_columns(area=pl.col("name").replace_strict(area_by_name, return_dtype=pl.String))
        .unique(["index", "area"], maintain_order=True)
        .group_by("area")
        .agg(pl.col("share").cast(pl.Float64).sum().round(6))
        .sort("share", "area", descending=True)
    )
    return dict(shares.iter_rows())


def select_elsewhere_score(
    text: pl.Expr, opening: pl.Expr, reference_texts: pl.Series, core_weights: FloatArray
) -> pl.Expr:
    """Return 1 if `opening` names a place outside the event's region and `text` names none inside it, and otherwise 0.

    A neighbouring province gives `_NEIGHBOUR_SCORE`. Without a region, only foreign places are outside.
    """
    shares, area_by_name = _compute_area_shares(reference_texts, core_weights), load_area_by_name()
    provinces = load_units("province")
    leading_area, leading_share = next(iter(shares.items()), ("", 0.0))
    region = {area for area, share in shares.items() if share >= _MIN_RELATIVE_SHARE * leading_share}
    if leading_share < _MIN_REGION_SHARE:
        region.update(provinces)
    neighbours = provinces[leading_area].neighbours if leading_area in provinces else ()
    # Many county names are also common words, so a county is evidence only for the region.
    counties = load_units("county").values() if leading_share >= _MIN_REGION_SHARE else ()
    region_names = [name for name, area in area_by_name.items() if area in region]
    region_names += [unit.short_name for unit in counties if unit.province in region and len(unit.short_name) > 1]
    neighbour_names = [name for name, area in area_by_name.items() if area in neighbours]
    return (
        pl.when(text.str.contains_any(region_names))
        .then(0.0)
        .when(text.str.contains_any(neighbour_names) if neighbour_names else False)
        .then(_NEIGHBOUR_SCORE)
        .otherwise(1.0)
    ) * opening.str.head(_MAX_PLACE_OFFSET).str.contains_any(list(area_by_name))
