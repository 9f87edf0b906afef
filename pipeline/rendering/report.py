"""The format-independent report model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from .blocks import Section


@dataclass(frozen=True)
class Report:
    """The metadata, sections and annexes of a report, before layout."""

    title: str
    issuer: str
    date: datetime
    #: The data source and cut-off time.
    note: str
    sections: Sequence[Section]
    annexes: Sequence[Section] = ()
    one_page: bool = False
    #: Whether a briefing overflows to a second page instead of dropping its images.
    retains_images: bool = False
    synthetic: bool = False
    #: Whether the event covers several calendar years, so that every date needs its year.
    spans_years: bool = False
    #: Empty for the default of a briefing or a report.
    masthead: str = ""
    #: Values for a Word template's placeholders, besides the title, the date and the masthead.
    fields: Mapping[str, str] = field(default_factory=dict)
