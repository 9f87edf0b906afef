"""The gazetteer: bundled and custom place names with their possible meanings."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...core.admin_units import GEO_DIRECTORY, find_unit
from ...text.code_points import TokenTrie
from .settings import PlaceSettings

NAME_TYPES = pl.Enum(["none", "province", "prefecture", "county", "nickname", "landmark", "township"])

#: One row per meaning of a name. Kind `none` is a word that names no place and hides the names inside it.
ENTRY_SCHEMA = pl.Schema(
    {
        "name": pl.String(),
        "kind": NAME_TYPES,
        "place": pl.Int64(),  # the prefecture's adcode; a province has its own
        "county": pl.Int64(),
        "sure": pl.Boolean(),  # false when the name is often something else, as 日照 is
        "usual": pl.Boolean(),  # the default meaning when the context supports no other
        "odds": pl.Float32(),  # log probability as a word; see `mentions.py`
    }
)
_POI_LOG_PROBABILITY = -13.0


@dataclass(frozen=True)
class Gazetteer:
    """Place names and their matcher. `meanings.id` is an index into `names`."""

    names: pl.Series
    log_probabilities: NDArray[np.float32]
    meanings: pl.DataFrame
    matcher: TokenTrie


def _build_custom_entries(settings: PlaceSettings) -> pl.DataFrame:
    blocked_rows = [(word, "none", 0, None, False, False, 0.0) for word in settings.blocked]
    added_rows = [
        (
            name,
            "nickname",
            int(admin_unit.prefecture),
            int(code) if admin_unit.level == "county" else None,
            True,
            True,
            0.0,
        )
        for name, code in settings.added
        if (admin_unit := find_unit(code)) and admin_unit.prefecture
    ]
    table = pl.DataFrame([*blocked_rows, *added_rows], ENTRY_SCHEMA, orient="row")
    return table.filter(pl.col("name") != "").unique("name", keep="first", maintain_order=True)


def _read_poi_entries(path: Path) -> pl.DataFrame:
    return pl.read_parquet(path, glob=False).select(
        "name",
        kind=pl.lit("landmark", NAME_TYPES),
        place=pl.col("place").cast(pl.Int64),
        county=pl.col("county").cast(pl.Int64),
        sure=pl.col("name").str.len_chars() > 2,
        usual=pl.col("name").is_unique(),
        odds=pl.lit(_POI_LOG_PROBABILITY, pl.Float32),
    )


@lru_cache(maxsize=2)
def load_gazetteer(settings: PlaceSettings, poi_path: Path | None = None) -> Gazetteer:
    """Load the gazetteer. Custom names override bundled ones, which override those in `poi_path`."""
    entries = _build_custom_entries(settings)
    for source_entries in (
        pl.read_parquet(GEO_DIRECTORY / "gazetteer.parquet", glob=False),
        *([_read_poi_entries(poi_path)] if poi_path else []),
    ):
        entries = pl.concat([entries, source_entries.join(entries, on="name", how="anti")])
    entries = entries.sort("name", "place").with_columns(id=pl.col("name").rle_id().cast(pl.Int64))
    names = entries.filter(pl.col("id").is_first_distinct())
    return Gazetteer(
        names["name"],
        names["odds"].to_numpy(),
        entries.filter(pl.col("kind") != "none").select(
            "id", "kind", "place", "county", "sure", "usual", has_one_meaning=pl.col("id").is_unique()
        ),
        TokenTrie(names["name"]),
    )
