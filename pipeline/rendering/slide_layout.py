"""Measurement and pagination of the labelled lines of a slide. Lengths are in inches and font sizes in points."""

import math
from collections.abc import Sequence
from itertools import pairwise

from .document_text import measure_width_ems

#: A label and a text. The text may have a quotation after a line feed.
Line = tuple[str, str]

CONTENT_WIDTH, CONTENT_HEIGHT = 12.1, 5.3
#: A slide that would need a smaller font is split.
MIN_FONT_SIZE = 18
#: Of labels and quotations, relative to the text.
SECONDARY_FONT_RATIO = 0.8
_CELL_PADDING = 0.2


def estimate_text_height(text: str, font_size: float, width: float) -> float:
    """Return the height of `text` when wrapped to `width`. PowerPoint shrinks overflowing text only after an edit."""
    sizes = [font_size] + [SECONDARY_FONT_RATIO * font_size] * text.count("\n")
    return sum(
        math.ceil(1.05 * measure_width_ems(paragraph) / ((width - _CELL_PADDING) * 72 / size - 1)) * 1.35 * size / 72
        for paragraph, size in zip(text.split("\n"), sizes, strict=True)
    )


def compute_label_width(lines: Sequence[Line], font_size: float) -> float:
    """Return the width of a column in which no label of `lines` wraps, up to a third of `CONTENT_WIDTH`."""
    width_ems = max(measure_width_ems(label) for label, _ in lines)
    return min(1.4 * width_ems * SECONDARY_FONT_RATIO * font_size / 72 + 2 * _CELL_PADDING, CONTENT_WIDTH / 3)


def estimate_row_heights(lines: Sequence[Line], font_size: float) -> list[float]:
    """Return the height of each of `lines` as a table row, with its label in a column of its own."""
    text_width = CONTENT_WIDTH - compute_label_width(lines, font_size)
    return [estimate_text_height(text, font_size, text_width) + _CELL_PADDING for _, text in lines]


def paginate_lines(lines: Sequence[Line]) -> list[Sequence[Line]]:
    """Split `lines` evenly into the fewest slides that each fit `CONTENT_HEIGHT` at `MIN_FONT_SIZE`."""
    pages: list[Sequence[Line]] = []
    for page_count in range(1, len(lines) + 1):
        bounds = [math.ceil(index * len(lines) / page_count) for index in range(page_count + 1)]
        pages = [lines[start:end] for start, end in pairwise(bounds)]
        if all(sum(estimate_row_heights(page, MIN_FONT_SIZE)) <= CONTENT_HEIGHT for page in pages):
            break
    return pages
