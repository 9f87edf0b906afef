"""Removal of the least important generated content of a briefing that exceeds its length limit or its page."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ..core.i18n import get_language
from ..rendering.layout import Paragraph, build_text_layout
from ..rendering.one_page import has_room_for_chart
from ..rendering.report import Report
from .document import DocumentSection

#: Of a briefing's generated text, with its title, headings and attributions.
MAX_BRIEFING_LENGTH = {"zh": 1500, "en": 3600}
#: Reserved for the masthead, issuer, date and figure caption.
_RESERVED_LENGTH = 50
#: In ascending order of importance: the key prefix of the items, and how many of them are retained.
_REMOVAL_RULES = (
    ("advice/concern.", 3),
    ("key_concerns/others", 0),
    ("key_concerns/quotation.", 1),
    ("advice/concern.", 2),
    ("summary/details", 0),
    ("key_concerns/quotation.", 0),
    ("key_concerns/concern.", 4),
    ("reactions/viewpoint.", 3),
    ("reactions/rumours", 0),
    ("reactions/hashtags", 0),
    ("key_concerns/concern.", 3),
    ("event/day.", 1),
)


def _remove_item(document: Sequence[DocumentSection], key: str) -> list[DocumentSection]:
    return [replace(section, items=[item for item in section.items if item.key != key]) for section in document]


def _iter_shorter_documents(document: Sequence[DocumentSection]) -> Iterator[Sequence[DocumentSection]]:
    """Yield `document`, then successive versions that each lack one more item."""
    yield document
    items = [item for section in document for item in section.items]
    for prefix, retained_count in _REMOVAL_RULES:
        for item in reversed([item for item in items if item.key.startswith(prefix)][retained_count:]):
            yield (document := _remove_item(document, item.key))


def limit_briefing_length(
    document: Sequence[DocumentSection], build_report: Callable[[Sequence[DocumentSection]], Report]
) -> list[DocumentSection]:
    """Return the longest version of `document` that is within `MAX_BRIEFING_LENGTH` and leaves room for its chart."""
    for candidate in _iter_shorter_documents(document):
        layout = build_text_layout(build_report(candidate))
        paragraphs = [element for element in layout.elements if isinstance(element, Paragraph)]
        length = _RESERVED_LENGTH + len(layout.title) + sum(len(item.label + item.text) for item in paragraphs)
        if length <= MAX_BRIEFING_LENGTH[get_language()] and has_room_for_chart(layout):
            break
    return list(candidate)
