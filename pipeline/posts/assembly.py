"""Assembly of per-post results, in which analysts' corrections override model predictions."""

import polars as pl

from ..core.admin_units import load_units
from ..core.label_values import POLARITIES
from ..core.schema import EXCLUSION_REASON_DTYPE, KIND_DTYPE

_EMOTIONS_BY_POLARITY = {"negative": ("angry", "sad", "fear"), "neutral": ("neutral",), "positive": ("happy",)}
_CORRECTABLE_FIELDS = ("kind", "polarity", "emotion", "place")


def _resolve_exclusions(posts: pl.LazyFrame) -> pl.LazyFrame:
    """Apply the corrected kind `new_kind` to `exclusion_reason`, and derive `counted` and `relevant` from the result.

    `relevant` also covers bare reposts of relevant posts. A counted post never has the kind `noise`.
    """
    reason, corrected_kind = pl.col("exclusion_reason"), pl.col("new_kind")
    content_kind = pl.when(pl.col("opinion") == 1).then(pl.lit("opinion")).otherwise(pl.lit("report"))
    return posts.with_columns(
        exclusion_reason=pl.when(corrected_kind.is_null() | reason.is_in(["word_list", "manual", "outside_window"]))
        .then(reason)
        .when(corrected_kind == "noise")
        .then(pl.lit("manual", EXCLUSION_REASON_DTYPE))
    ).with_columns(
        counted=reason.is_null(),
        relevant=reason.is_null() | (reason == "no_content"),
        kind=pl.when(reason.is_null() & (pl.col("kind") == "noise"))
        .then(content_kind.cast(KIND_DTYPE))
        .otherwise("kind"),
    )


def apply_corrections(posts: pl.LazyFrame, corrections: pl.DataFrame) -> pl.LazyFrame:
    """Apply (id, field, value) corrections, and add `corrected`, `counted` and `relevant`.

    A corrected polarity is certain, so it sets the probabilities. An emotion that contradicts it becomes unknown.
    A corrected place is the adcode of a prefecture or of a county, and sets both `place` and `county`.
    """
    corrections_by_post = corrections.group_by("id").agg(
        pl.col("value").filter(pl.col("field") == field).first().alias(f"new_{field}") for field in _CORRECTABLE_FIELDS
    )
    kind, polarity, emotion, place = (pl.col(f"new_{field}") for field in _CORRECTABLE_FIELDS)
    probabilities = {
        name: pl.coalesce((polarity == name).cast(pl.Float32), f"p_{name}").alias(f"p_{name}") for name in POLARITIES
    }
    is_emotion_consistent = pl.any_horizontal(
        polarity.is_null(),
        pl.col("emotion") == "surprise",
        *((polarity == name) & pl.col("emotion").is_in(emotions) for name, emotions in _EMOTIONS_BY_POLARITY.items()),
    )
    implied_emotion = polarity.replace_strict({"positive": "happy", "neutral": "neutral"}, default=None)
    prefecture_by_county = {adcode: county.prefecture for adcode, county in load_units("county").items()}
    is_place_unchanged, schema = place.is_null(), posts.collect_schema()
    return (
        posts.join(corrections_by_post.lazy(), on="id", how="left", maintain_order="left")
        .with_columns(
            *probabilities.values(),
            kind=pl.coalesce(kind.cast(schema["kind"]), "kind"),
            opinion=pl.when(kind.is_in(["opinion", "report"]))
            .then((kind == "opinion").cast(pl.Int8))
            .otherwise("opinion"),
            polarity=pl.coalesce(polarity.cast(schema["polarity"]), "polarity"),
            sentiment=pl.when(polarity.is_null())
            .then("sentiment")
            .otherwise(probabilities["positive"] + probabilities["neutral"] / 2),
            emotion=pl.coalesce(
                emotion.cast(schema["emotion"]),
                pl.when(is_emotion_consistent).then("emotion").otherwise(implied_emotion.cast(schema["emotion"])),
            ),
            place=pl.when(is_place_unchanged).then("place").when(place != "").then(place.replace(prefecture_by_county)),
            county=pl.when(is_place_unchanged).then("county").when(place.is_in(list(prefecture_by_county))).then(place),
            place_evidence=pl.when(is_place_unchanged).then("place_evidence"),
            corrected=pl.any_horizontal(pl.col(f"new_{field}").is_not_null() for field in _CORRECTABLE_FIELDS),
        )
        .pipe(_resolve_exclusions)
        .drop(f"new_{field}" for field in _CORRECTABLE_FIELDS)
    )


def assign_stages_and_topics(times: pl.Series, stages: pl.DataFrame | None, topics: pl.Series | None) -> pl.DataFrame:
    """Return each post's stage and topic; null if it has none or the analysis is unavailable."""
    posts = times.to_frame("time")
    if stages is None:
        posts = posts.with_columns(stage=pl.lit(None, pl.Int32))
    else:
        spans = stages.select("stage", pl.col("start", "end").cast(times.dtype)).sort("start")
        posts = posts.join_asof(spans, left_on="time", right_on="start").with_columns(
            stage=pl.when(pl.col("time") < pl.col("end")).then("stage")
        )
    return posts.select("stage", topic=pl.lit(None, pl.Int32) if topics is None else topics)
