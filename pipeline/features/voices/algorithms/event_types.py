"""Event type detection from the share of posts that contain each type's general vocabulary."""

import polars as pl

from ....posts.schema import EventType, EventTypeMetadata
from .vocabulary import load_pattern

#: A type requires this share of posts, and `MIN_CUE_POST_COUNT` posts, with its vocabulary.
MIN_CUE_SHARE = 0.15
MIN_CUE_POST_COUNT = 3
MIN_CASUALTY_SHARE = 0.02


def detect_event_type(texts: pl.Series, is_positive: pl.Series, override: EventType | None = None) -> EventTypeMetadata:
    """Detect the event type of `texts`. A tie is a disaster, because a brand event has no help list."""
    counts = {
        name: int(texts.str.contains(load_pattern("event_types", name)).sum())
        for name in ("disaster", "brand", "casualties")
    }
    text_count = max(len(texts), 1)
    leading_type: EventType = "brand" if counts["brand"] > counts["disaster"] else "disaster"
    is_supported = counts[leading_type] >= max(MIN_CUE_POST_COUNT, MIN_CUE_SHARE * text_count)
    detected_type: EventType = leading_type if is_supported else "general"
    is_solidarity = texts.filter(is_positive).str.contains(load_pattern("event_types", "solidarity"))
    return EventTypeMetadata(
        event_type=override or detected_type,
        detected_type=detected_type,
        disaster_share=counts["disaster"] / text_count,
        brand_share=counts["brand"] / text_count,
        has_casualties=counts["casualties"] >= max(MIN_CUE_POST_COUNT, MIN_CASUALTY_SHARE * text_count),
        solidarity_share=int(is_solidarity.sum()) / max(len(is_solidarity), 1),
    )
