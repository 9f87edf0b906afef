"""Word clouds, for pages and reports."""

import io
from functools import lru_cache
from types import SimpleNamespace

from PIL import ImageFont
from wordcloud import WordCloud, wordcloud

from .. import palette
from ..blocks import Cloud
from ..fonts import SANS_FONT_PATH, replace_missing_glyphs

MAX_WORDS = 70

# wordcloud opens the font file again for every word and size, which takes a third of its time with a Chinese font.
wordcloud.ImageFont = SimpleNamespace(**vars(ImageFont) | {"truetype": lru_cache(maxsize=64)(ImageFont.truetype)})


def render_cloud_png(block: Cloud) -> bytes:
    """Render the `MAX_WORDS` highest-weighted words of `block` as PNG. The output is deterministic."""
    top_words = sorted(block.weights.items(), key=lambda item: -item[1])[:MAX_WORDS]
    return _render_words(
        tuple(
            (word, weight, block.colours.get(word, palette.get_category_colour(rank % 4)))
            for rank, (word, weight) in enumerate(top_words)
            if weight > 0 and replace_missing_glyphs(word) == word
        )
    )


@lru_cache(maxsize=32)
def _render_words(words: tuple[tuple[str, float, str], ...]) -> bytes:
    colours = {word: colour for word, _, colour in words}
    # Layout time grows with the pixel count, so the layout is computed at low resolution and scaled up.
    cloud = WordCloud(
        str(SANS_FONT_PATH),
        width=300,
        height=128,
        scale=4,
        margin=2,
        max_font_size=35,
        min_font_size=5,
        prefer_horizontal=1,
        background_color="white",
        random_state=0,
        relative_scaling=0.4,
        color_func=lambda word, **_: colours[word],
    )
    cloud.layout_ = []
    if words:
        cloud.generate_from_frequencies({word: weight for word, weight, _ in words})
    buffer = io.BytesIO()
    cloud.to_image().save(buffer, "png", compress_level=1)
    return buffer.getvalue()
