"""Report options and the analyst's edits. No step reads them."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal, get_args

from ..core.settings import SettingsGroup

REPORT_FORMATS = ("docx", "pdf", "html", "xlsx")
#: The presentation's format. Its contents are the slides, not a report's sections.
PRESENTATION_FORMAT = "pptx"
ReportKind = Literal["briefing", "daily", "weekly", "stage", "full"]
REPORT_KINDS: tuple[ReportKind, ...] = get_args(ReportKind)
#: The prefix of the name of a section, or the key of a paragraph, that the analyst added.
CUSTOM_PREFIX = "custom-"


@dataclass(frozen=True)
class ParagraphEdit:
    """The analyst's text for one paragraph. Empty text omits the paragraph."""

    text: str = ""
    #: The item's `digest` when the text was saved or confirmed. The edit is stale once the two differ.
    digest: str = ""


@dataclass(frozen=True)
class ReportDraft:
    """The edits of one report. An item's key is `SECTION/NAME`; see `document.py`."""

    kind: ReportKind = "full"
    language: str = "zh"
    #: The period that the edits were written for; None for a report on the whole event.
    start: datetime | None = None
    end: datetime | None = None
    #: The stage number of a format 1 draft whose period could not be recovered.
    stage: int | None = None
    title: str = ""
    issue: str = ""
    section_order: tuple[str, ...] = ()
    #: Overrides of the default inclusion, by section name.
    section_visibility: dict[str, bool] = field(default_factory=dict)
    #: By section name. Includes every custom section.
    section_titles: dict[str, str] = field(default_factory=dict)
    #: Sections whose generated paragraphs are all replaced by custom ones.
    replaced_sections: tuple[str, ...] = ()
    #: By item key. Custom paragraphs are printed in the order of their keys.
    paragraphs: dict[str, ParagraphEdit] = field(default_factory=dict)
    #: The label keys of the posts to quote, by item key.
    quotations: dict[str, tuple[str, ...]] = field(default_factory=dict)
    #: The digest of the chosen excerpt of each quoted post, by label key.
    excerpt_digests: dict[str, str] = field(default_factory=dict)
    #: The keys of omitted charts, tables and metrics.
    hidden_items: tuple[str, ...] = ()


@dataclass(frozen=True)
class ReportPlan:
    """The type, period and edits of one report."""

    kind: ReportKind = "full"
    #: For a stage report; by default the latest stage.
    stage: int | None = None
    #: For a daily or weekly report, any day of its period; by default the latest period with enough posts.
    day: date | None = None
    #: The cut-off of an earlier report, to tell what has changed since.
    since: datetime | None = None
    #: The source files of that report. Earlier posts from any other file were collected late.
    known_sources: tuple[str, ...] = ()
    #: Names from `contents.REPORT_SECTIONS` to include instead of the defaults for `kind`.
    sections: tuple[str, ...] | None = None
    draft: ReportDraft = field(default_factory=ReportDraft)


@dataclass(frozen=True)
class ReportDrafts(SettingsGroup):
    """Saved drafts by an opaque key; `drafts.find_draft` selects the draft of a plan."""

    section = "report_edits"
    drafts: dict[str, ReportDraft] = field(default_factory=dict)


@dataclass(frozen=True)
class PinnedPosts(SettingsGroup):
    """The label keys of the posts that the analyst pinned for quotation, in the order of pinning."""

    section = "pinned_posts"
    keys: tuple[str, ...] = ()


@dataclass(frozen=True)
class PinnedChart:
    """A chart or map as it was displayed when the analyst pinned it."""

    #: From `chart_pins.build_chart_key`.
    key: str
    #: The name of the attachment that holds the block.
    attachment: str
    #: The digest of the event's figures at that time. The chart is stale once they differ.
    digest: str


@dataclass(frozen=True)
class PinnedCharts(SettingsGroup):
    """The pinned charts and maps, in the order of pinning."""

    section = "pinned_charts"
    charts: tuple[PinnedChart, ...] = ()


@dataclass(frozen=True)
class Letterhead(SettingsGroup):
    """The issuing organisation and its Word template, stored in the workspace for all events."""

    section = "letterhead"
    organisation: str = ""
    #: The file name in the workspace's `templates` directory; empty for the built-in layout.
    template_file: str = ""
    #: The name under which the template was uploaded.
    template_name: str = ""
