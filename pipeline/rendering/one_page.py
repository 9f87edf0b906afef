"""Fitting a briefing on one page.

Word's layout cannot be queried, but every line has a fixed pitch, so the height is estimated by counting lines.
Word and PDF use the same pitches and spacing.
"""

import math
from dataclasses import replace

from .document_text import measure_width_ems
from .graphics.canvas import TEXT_WIDTH_MM
from .layout import BRIEFING_CHART_HEIGHT_MM, Element, Image, Layout, Paragraph, Typography

POINTS_PER_MM = 72 / 25.4
TEXT_WIDTH_POINTS = TEXT_WIDTH_MM * POINTS_PER_MM
#: Narrower than the GB/T 9704 margins, which would force a small font size.
MARGINS_MM = (18, 20)
#: The text area's height, less one line reserved for wider fonts.
TEXT_HEIGHT_POINTS = (297 - sum(MARGINS_MM)) * POINTS_PER_MM - 16
_IMAGE_SPACING_POINTS = 10
#: Tried in order.
TYPOGRAPHY_CANDIDATES = (
    Typography(masthead=28, title=18, body=14, pitch=22, quote=12, small=10.5),
    Typography(masthead=26, title=16, body=12, pitch=18, quote=12, small=9),
    Typography(masthead=26, title=16, body=11, pitch=16.5, quote=11, small=9),
    Typography(masthead=24, title=15, body=10.5, pitch=15, quote=10.5, small=8),
    Typography(masthead=22, title=14, body=10, pitch=13, quote=10, small=8),
)


def _count_lines(text: str, font_size: float, indent: int = 0) -> int:
    """Count wrapped lines, reserving one character per line for punctuation rules and word wrapping."""
    return math.ceil((measure_width_ems(text) + indent) / max(1, TEXT_WIDTH_POINTS // font_size - 1))


def _estimate_height(element: Element, typography: Typography) -> float:
    small_line_height = 1.4 * typography.small
    if isinstance(element, Image):
        return (
            element.height_mm * POINTS_PER_MM
            + _IMAGE_SPACING_POINTS
            + small_line_height * _count_lines(element.caption, typography.small)
        )
    if not isinstance(element, Paragraph):
        line_count = sum(
            max(_count_lines(text, typography.table / width) for text, width in zip(row, element.widths, strict=True))
            for row in element.rows
        )
        return 1.4 * typography.table * line_count + 5 * len(element.rows) + small_line_height + 24
    if element.style in ("note", "source"):
        return small_line_height * _count_lines(element.text, typography.small) + 4
    if element.style == "quote":
        return 1.55 * typography.quote * _count_lines(element.text, typography.quote, indent=4)
    return typography.pitch * _count_lines(element.label + element.text, typography.body, indent=2)


def _is_single_page(layout: Layout, reserved_height: float = 0) -> bool:
    typography = layout.type
    header_height = (
        1.4 * (typography.masthead + typography.quote + typography.title * _count_lines(layout.title, typography.title))
        + 24
    )
    body_height = sum(_estimate_height(element, typography) for element in layout.elements)
    return header_height + body_height + reserved_height <= TEXT_HEIGHT_POINTS


def has_room_for_chart(layout: Layout) -> bool:
    """Return whether `layout` and one captioned chart fit one page in the smallest typography."""
    typography = TYPOGRAPHY_CANDIDATES[-1]
    chart_height = BRIEFING_CHART_HEIGHT_MM * POINTS_PER_MM + _IMAGE_SPACING_POINTS + 1.4 * typography.small
    return _is_single_page(replace(layout, type=typography), math.ceil(chart_height))


def fit_to_one_page(layout: Layout, retains_images: bool = False) -> Layout:
    """Return `layout` in the largest typography that fits one page, dropping images unless `retains_images`.

    Text that still does not fit overflows to a second page and is never truncated.
    """
    text_elements: list[Element] = [element for element in layout.elements if not isinstance(element, Image)]
    candidates = [
        replace(layout, elements=elements, type=typography, margins=MARGINS_MM)
        for elements in (layout.elements, layout.elements if retains_images else text_elements)
        for typography in TYPOGRAPHY_CANDIDATES
    ]
    return next(filter(_is_single_page, candidates), candidates[-1])
